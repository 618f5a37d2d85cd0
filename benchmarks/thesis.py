"""The thesis's comparison on NASA and Wikispeedia: the tables of docs/evaluation.md."""

import numpy as np
import polars as pl
from common import real_data

from semwum.evaluate import as_frame, compare_as_published
from semwum.evaluate.thesis import BASELINES, HIDDEN_SETS, RECOMMENDERS, VARIATIONS
from semwum.hierarchy import load_hierarchy
from semwum.sessions import read_sessions

THESIS_SESSIONS = 13_580
PUBLISHED_CASES = 1_000


def sites():
    nasa = read_sessions(real_data("nasa/access.log.gz"))[0]
    wiki = read_sessions(real_data("wikispeedia/events.csv"))[0]
    subjects = load_hierarchy(real_data("wikispeedia/site.ttl"))
    return {"NASA": (nasa, None), "Wikispeedia": (wiki, subjects)}


def thesis_sized(sessions):
    """Sessions of three or more pages, and no more of them than the thesis had."""
    long = np.random.default_rng(0).permutation(np.flatnonzero(sessions.distinct >= 3))
    return sessions.take(np.sort(long[:THESIS_SESSIONS])).recounted()


def print_table(title, headers, rows):
    print(f"\n{title}\n")
    for row in (headers, ["---"] * len(headers), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def rates(rows):
    return f"{rows['recall'].mean():.3f} / {rows['mrhr'].mean():.3f}"


def published():
    for site, (sessions, hierarchy) in sites().items():
        sessions = thesis_sized(sessions)
        results = compare_as_published(sessions, hierarchy, top=20, cases=PUBLISHED_CASES)
        print_published(f"{site}, {len(sessions):,} sessions", as_frame(results))


def print_published(site, results):
    measure = pl.when(session_sim="wss").then("wss, " + pl.col("page_sim")).otherwise("session_sim")
    results = results.with_columns(measure=measure)
    plain = results.filter(pl.all_horizontal(pl.col("^option_.*$").is_null()))
    whole = plain.filter(subset="all")
    measures = plain["measure"].drop_nulls().unique(maintain_order=True)
    rows = [
        *({"method": method, "measure": name} for method in RECOMMENDERS for name in measures),
        *({"method": method} for method in BASELINES),
    ]
    print_table(
        f"{site}: recall / MRHR of the top 20, as the mean of the three splits",
        ["method", "measure", *HIDDEN_SETS, "high significance", "high rank", "ms"],
        [
            [
                row["method"],
                row.get("measure", ""),
                *(rates(whole.filter(**row, protocol=protocol)) for protocol in HIDDEN_SETS),
                *(rates(plain.filter(**row, subset=s)) for s in ("high-significance", "high-rank")),
                f"{whole.filter(**row)['time'].median() * 1000:.2f}",
            ]
            for row in rows
        ],
    )
    margins = whole.select(pl.col("interval_high") - pl.col("interval_low")).to_series() / 2
    print(f"\nCases in a split: {whole['cases'].min()} to {whole['cases'].max()}.", end=" ")
    print(f"Recall's 95% margin in one split: {margins.min():.3f} to {margins.max():.3f}.")

    thesis_measures = whole.filter(pl.col("method").is_in(RECOMMENDERS), page_sim="url")
    winners = thesis_measures.sort("recall").group_by("method", "protocol", "train").last()
    print("Best of the five measures by recall, over the 12 comparisons:", end=" ")
    print(dict(winners["measure"].value_counts(sort=True).rows()))

    def change(variation, measure):
        same = {"method": variation.name, "measure": measure, "subset": "all", "train": 0.8}
        options = {f"option_{name}": value for name, value in variation.options.items()}
        varied, usual = results.filter(**same, **options), plain.filter(**same)
        return f"{varied['recall'].mean() - usual['recall'].mean():+.3f}"

    print_table(
        f"{site}: change in recall of the top 20, at 80% training, over both hidden sets",
        ["method", "option", *measures],
        [
            [variation.name, f"{option}={value}", *(change(variation, name) for name in measures)]
            for variation in VARIATIONS
            for option, value in variation.options.items()
        ],
    )


if __name__ == "__main__":
    published()
