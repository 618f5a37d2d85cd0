"""Filing Wikispeedia's pages under its subjects, with the links between the two removed.

    python benchmarks/drafting.py [EMBEDDER]

A page is right if its first drafted concept is exactly one that the site's makers gave it. The
constants of `hierarchy/topics/filing.py` were chosen on the pages whose name has an even CRC-32.
All figures here are of the other pages.
"""

import sys
from zlib import crc32

import numpy as np
from common import real_data

from semwum.content import read_site
from semwum.hierarchy import build_hierarchy, draft_table, load_hierarchy, make_hierarchy, rows_of
from semwum.sessions import read_sessions
from semwum.urls import page_key

FILED = 5  # pages for each concept, drawn from those that the constants were chosen on

truth = load_hierarchy(real_data("wikispeedia/site.ttl"))
site = read_site(real_data("wikispeedia/pages.jsonl.gz"))
sessions = read_sessions(real_data("wikispeedia/events.csv"))[0]
iris = truth.iris
labels = dict(zip(iris, truth.labels, strict=True))
links = [(iris[c], iris[p]) for c, parents in enumerate(rows_of(truth.parents)) for p in parents]
subjects = dict(zip(map(page_key, truth.pages.urls), rows_of(truth.claims), strict=True))
held_out = {page for page in subjects if crc32(page.rpartition("/")[2].encode()) % 2}


def filed_pages():
    """Up to FILED random pages of each concept. None of them is held out."""
    pages = np.random.default_rng(0).permutation(sorted(subjects.keys() - held_out)).tolist()
    return [
        (page, iri)
        for concept, iri in enumerate(iris)
        for page in [page for page in pages if concept in subjects[page]][:FILED]
    ]


def measure(name, claims=(), text=True, **options):
    hierarchy = build_hierarchy(make_hierarchy(labels, links, claims), site=site)
    first = {}
    for row in draft_table(hierarchy, site if text else None, **options):
        if row.concept and page_key(row.page) in held_out:
            first.setdefault(page_key(row.page), row)
    right = np.array(
        [
            any(row.concept in (truth.labels[c], iris[c]) for c in subjects[page])
            for page, row in first.items()
        ]
    )
    confidence = np.array([row.confidence for row in first.values()])
    sure = confidence >= 0.7
    print(
        f"{name:<44}{right.sum() / len(held_out):6.1%}   mean confidence {confidence.mean():.2f}; "
        f"0.7 or more: {sure.sum() / len(held_out):.0%} of pages, {right[sure].mean():.0%} right",
        flush=True,
    )


print(f"{len(held_out):,} pages held out, of {len(subjects):,}")
measure("URLs alone", text=False)
for embedder in [None, *sys.argv[1:2]]:
    name = embedder or "LSA"
    measure(name, embedder=embedder)
    measure(f"{name}, co-visits", embedder=embedder, log=sessions)
    measure(f"{name}, {FILED} filed", filed_pages(), embedder=embedder)
