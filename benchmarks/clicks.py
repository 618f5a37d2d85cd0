"""Click clustering: quality, SimRank's speed and pruning error, and a graph of a million edges.

Name some of the parts (table, defaults, shapes, simrank, pruning, large), or run them all.
"""

import sys
import tempfile
import time
from dataclasses import astuple
from pathlib import Path

import numpy as np
import polars as pl
from common import SEMWUM, process_cost, real_data
from synthetic_clicks import planted
from threadpoolctl import threadpool_limits

from semwum.clicks import cluster, read_clicks
from semwum.clicks.clusters import paper_features
from semwum.clicks.clusters.metrics import evaluate, score
from semwum.clicks.inputs.reading import read_labels
from semwum.clicks.simrank import simrank
from semwum.content import read_texts
from semwum.core.arrays import row_shares, unit_vectors

SUBJECTS = 14


def wikispeedia(name):
    """The game's targets and the pages before them: a stand-in for a search log."""
    return real_data(f"wikispeedia/{name}")


def scored(name, side, text, **options):
    labels = wikispeedia("page-labels.csv" if side == "pages" else "query-labels.csv")
    return cluster(wikispeedia(name), text, of=side, clusters=SUBJECTS, labels=labels, **options)


def table():
    """The paper's table on clicks-1000.csv, as means of ten seeds."""
    text = read_texts(wikispeedia("pages.jsonl.gz"))
    print(f"{'':22}weight  purity    mean precis.  recall       F     NMI")
    rows = [(name, text, name) for name in paper_features.FEATURES]
    rows += [("default, clicks alone", None, "default"), ("default", text, "default")]
    for title, words, features in rows:
        result = scored("clicks-1000.csv", "pages", words, features=features)
        figures = (result.weight, *astuple(result.evaluation.mean))
        print(f"{title:22}" + "  ".join(f"{figure:6.3f}" for figure in figures))
    print(
        f"{'one cluster':30}" + "  ".join(f"{x:6.3f}" for x in astuple(result.evaluation.baseline))
    )


def beside_single_sources(title, run):
    text, clicks, both = (run(weight) for weight in (0, 1, None))
    nmi = [result.evaluation.mean.nmi for result in (text, clicks, both)]
    print(
        f"{title:22}text {nmi[0]:.3f}  clicks {nmi[1]:.3f}  default {nmi[2]:.3f} at {both.weight}"
    )


def defaults():
    """NMI on clicks.csv: the default beside each source alone."""
    text = read_texts(wikispeedia("pages.jsonl.gz"))
    for side in ("pages", "queries"):
        beside_single_sources(side, lambda w, side=side: scored("clicks.csv", side, text, weight=w))


def shapes():
    """The same on synthetic graphs of ten topics, in which either source may be poor or noise."""
    purities = {
        "clicks better": (0.7, 0.25),
        "text better": (0.45, 0.45),
        "both middling": (0.55, 0.3),
        "clicks are noise": (0, 0.4),
        "text is noise": (0.7, 0),
    }
    for title, (click_purity, text_purity) in purities.items():
        clicks, text, labels = planted(
            1000, 2000, 20_000, 10, click_purity=click_purity, text_purity=text_purity, words=60
        )
        given = {"clicks": clicks, "text": text, "labels": labels, "clusters": 10, "seeds": 5}
        beside_single_sources(title, lambda w, given=given: cluster(**given, weight=w))
        print(f"{'':22}chooses {len(cluster(clicks, text).clusters)} clusters")


def against_networkx(name="clicks-1000.csv"):
    """Method I beside NetworkX, both to a tolerance of 0.0001: processor time on one core."""
    import networkx
    from scipy.sparse import block_array

    counts = read_clicks(wikispeedia(name)).counts
    graph = networkx.from_scipy_sparse_array(
        block_array([[None, counts > 0], [counts.T > 0, None]])
    )
    with threadpool_limits(1):
        start = time.process_time()
        queries, pages = simrank(counts, tolerance=1e-4)
        middle = time.process_time()
        answer = networkx.simrank_similarity(graph, importance_factor=0.7, tolerance=1e-4)
        ours, theirs = middle - start, time.process_time() - middle
    full, split = np.array([list(row.values()) for row in answer.values()]), len(queries)
    gap = max(abs(full[:split, :split] - queries).max(), abs(full[split:, split:] - pages).max())
    print(
        f"semwum {ours:.2f} s, NetworkX {theirs:.1f} s: {theirs / ours:.0f}x; differ by {gap:.5f}"
    )


def pruning():
    """Pruned Method II beside the exact one on clicks.csv, and what that does to R2."""
    graph = read_clicks(wikispeedia("clicks.csv"))
    labels = read_labels(wikispeedia("page-labels.csv"), graph, "pages")

    def r2(similarity):
        kept = similarity * (similarity >= paper_features.THRESHOLD)
        features = row_shares(graph.counts.T.tocsr()) @ kept
        vectors = paper_features.lsa(features, SUBJECTS)
        runs = [paper_features.k_means(vectors, SUBJECTS, seed) for seed in range(10)]
        return unit_vectors(features), evaluate(runs, labels).mean.nmi

    exact = simrank(graph.counts, weighted=True)[0]
    features, nmi = r2(exact)
    print(f"exact: NMI {nmi:.3f}")
    for neighbours in (1000, 200, 50):
        pruned = simrank(graph.counts, weighted=True, neighbours=neighbours)[0].toarray()
        error, (near, nmi) = abs(pruned - exact), r2(pruned)
        print(
            f"{neighbours} neighbours: mean error {error.mean():.4f}, 99.9% within "
            f"{np.quantile(error, 0.999):.3f}, largest {error.max():.3f}; features' mean cosine "
            f"{(near * features).sum(axis=1).mean():.3f}; NMI {nmi:.3f}"
        )


def large(share=1.0, runs=("default", "text", "queries", "R2")):
    """The whole command on a skewed synthetic graph of 30 topics."""
    sizes = (int(share * size) for size in (100_000, 400_000, 1_250_000))
    clicks, text, labels = planted(*sizes, 30, click_purity=0.85, text_purity=0.4, words=100)
    print(
        f"{len(clicks):,} edges, {clicks['query'].n_unique():,} queries, "
        f"{clicks['page'].n_unique():,} pages; the largest page has "
        f"{clicks['page'].value_counts()['count'].max():,} queries"
    )
    with tempfile.TemporaryDirectory() as name:
        table, words, out = (Path(name, file) for file in ("in.csv", "text.csv", "out.csv"))
        clicks.write_csv(table)
        text.write_csv(words)
        options = {
            "default": [],
            "text": ["--text", words],
            "queries": ["--of", "queries"],
            "R2": ["--features", "R2", "--clusters", 30],
        }
        for run in runs:
            cost = process_cost(SEMWUM, "clicks", "cluster", table, "-o", out, *options[run])
            found = pl.read_csv(out)
            count = found["cluster"].n_unique()
            line = f"{run:8}{cost[0]:6.1f} s {cost[1]:6.0f} MB {count:4} clusters"
            if "page" in found.columns:
                both = found.join(labels, "page")
                line += (
                    f", NMI {score(both['cluster'].to_numpy(), both['label'].to_numpy()).nmi:.3f}"
                )
            print(line)


PARTS = {
    "table": table,
    "defaults": defaults,
    "shapes": shapes,
    "simrank": against_networkx,
    "pruning": pruning,
    "large": large,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        print(f"\n{PARTS[part].__doc__}")
        PARTS[part]()
