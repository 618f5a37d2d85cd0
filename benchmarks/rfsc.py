"""RFSC and its recommenders on synthetic sessions: at the thesis's size, and at a large site's.

Each case runs in a process of its own, so that its peak memory is its own.
"""

import resource
import subprocess
import sys
from dataclasses import replace

import numpy as np
from common import timed

from semwum.core.arrays import offsets_of
from semwum.hierarchy import place
from semwum.profiles import AudienceFinder, RfscSettings
from semwum.profiles.rfsc import rfsc
from semwum.recommend import Catalogue, MethodSpec, Usage
from semwum.sessions import Pages, Sessions, Visit
from semwum.similarity import SessionVectors, page_similarity, session_similarity

CASES = [
    (10_864, 12_685, "url"),
    (10_864, 12_685, "sesm"),
    (100_000, 100_000, "url"),
    (1_000_000, 100_000, "url"),
    (1_000_000, 100_000, "sesm"),
]
PUBLISHED = RfscSettings(accept=0.5, reject=0.15, exact=True)


def random_sessions(count, page_count):
    """Sessions of 7.35 views, as in the thesis, each mostly in one part of a random URL tree."""
    rng = np.random.default_rng(0)
    folders = [""]
    for number in range(page_count // 10):
        folders.append(f"{folders[rng.integers(len(folders))]}/section{number}")
    urls = sorted(f"{folders[rng.integers(len(folders))]}/p{n}.html" for n in range(page_count))
    lengths = 5 + rng.poisson(2.35, count)
    centres = rng.integers(page_count, size=200)[(200 * rng.random(count) ** 3).astype(int)]
    steps = np.round(rng.standard_t(1, lengths.sum()) * page_count / 2000).astype(int)
    views = (centres.repeat(lengths) + steps) % page_count
    views[rng.choice(len(views), page_count, replace=False)] = np.arange(page_count)
    return Sessions(
        pages=replace(Pages.of(urls), sizes=rng.lognormal(9, 1, page_count)),
        offsets=offsets_of(lengths),
        views=views,
        seconds=rng.lognormal(3, 1, len(views)),
        starts=np.arange(count, dtype=float),
        visitors=np.arange(count, dtype=np.uint64),
    ).recounted()


def answer_time(method, usage):
    """Milliseconds for ten pages with reasons: the 90th percentile over 300 visits."""
    sessions, catalogue = usage.sessions, Catalogue(usage.sessions)
    recommender = MethodSpec(method).build(usage)
    urls = sessions.pages.urls

    def answer(path):
        visit = Visit.of(sessions.pages, [urls[page] for page in path])
        return catalogue.rank(recommender.score(visit, "next"), visit, 10)

    paths = [sessions.path(session) for session in range(300)]
    return 1000 * np.percentile([timed(lambda p=path: answer(p))[1] for path in paths], 90)


def run(count, page_count, name):
    sessions = random_sessions(count, page_count)
    hierarchy = place(None, sessions)

    def measures():
        pages = page_similarity(name, hierarchy)
        return pages, session_similarity("wss", hierarchy, pages)

    print(f"{count:,} sessions, {len(sessions.pages):,} pages, {name}")
    if count <= RfscSettings().sample:
        clustering, seconds = timed(lambda: rfsc(sessions, measures()[1], PUBLISHED))
        distinct = len(SessionVectors.of(sessions).distinct()[0])
        print(
            f"  exact WSS and RFSC   {seconds:6.2f} s   {clustering.sessions:,} clustered, "
            f"{distinct:,} distinct, {len(clustering.prototypes)} prototypes"
        )
    audiences, seconds = timed(
        lambda: AudienceFinder(sessions, hierarchy, *measures(), RfscSettings()).find()
    )
    print(f"  audiences            {seconds:6.2f} s   {len(audiences.profiles)} profiles")
    print(f"  peak memory          {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:6} MB")
    usage = Usage(sessions, hierarchy, audiences, measures)
    for method in ("model", "hybrid", "profiles", "item"):
        print(f"  {method:20} {answer_time(method, usage):6.2f} ms")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
    else:
        for case in CASES:
            subprocess.run([sys.executable, __file__, *map(str, case)], check=True)
