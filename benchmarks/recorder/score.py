"""Precision and recall of semwum's page views on recorded traffic, against the clicks.

    python benchmarks/recorder/score.py [FOLDER]

FOLDER holds one folder for each recording. By default it is the tests' fixtures.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from semwum.core.errors import SemwumError
from semwum.sessions import read_sessions
from semwum.urls import page_key

FIXTURES = Path(__file__).resolve().parents[2] / "tests" / "traffic" / "recordings"
LOGS = ("combined", "headers")
SAME_MOMENT = 5  # seconds between a click and a view that is taken to identify its visitor


class View(NamedTuple):
    time: float
    page: str
    how: str | None = None  # in the truth: entry, click or back


@dataclass(frozen=True)
class Score:
    """Views as multisets of (address, page): semwum's, the true ones, and those not by Back."""

    found: Counter
    true: Counter
    forward: Counter

    @property
    def precision(self):
        return _share(self.found, self.true)

    @property
    def recall(self):
        return _share(self.true, self.found)

    @property
    def recall_without_back(self):
        return _share(self.forward, self.found)


def score(log, truth):
    """Compare the views that semwum reads from `log`, with no options, to the file `truth`.

    The recording's headers log must lie beside `truth`.
    """
    true, found = true_views(truth), Counter()
    arrivals = first_requests(next(Path(truth).parent.glob("headers.log*")))
    for views in found_views(log):
        address = whose(views, true, arrivals)
        found.update((address, view.page) for view in views)
    every = [(address, view) for address, views in true.items() for view in views]
    return Score(
        found,
        true=Counter((address, view.page) for address, view in every),
        forward=Counter((address, view.page) for address, view in every if view.how != "back"),
    )


def true_views(truth):
    """The views of each address in a truth file, oldest first."""
    views = defaultdict(list)
    for address, time, page, how in pl.read_csv(truth, try_parse_dates=True).iter_rows():
        views[address].append(View(time.timestamp(), page_key(page), how))
    return views


def found_views(log):
    """The views of each visitor that semwum finds, oldest first."""
    sessions, _ = read_sessions(log)
    views = defaultdict(list)
    for session, (visitor, time) in enumerate(zip(sessions.visitors, sessions.starts, strict=True)):
        dwells = np.nan_to_num(sessions.seconds[sessions.rows == session])
        for page, dwell in zip(sessions.path(session), dwells, strict=True):
            views[visitor].append(View(time, page_key(sessions.pages.urls[page])))
            time += dwell
    return list(views.values())


def first_requests(headers_log):
    """The second of each address's first request."""
    lines = pl.read_ndjson(headers_log)
    seconds = pl.col("msec").cast(pl.Float64).min().floor()
    return dict(lines.group_by("remote_addr").agg(seconds).iter_rows())


def whose(views, true, arrivals):
    """The address that a visitor's views belong to, since sessions keep no addresses.

    It is the one that opened most of these pages at these times, or else that arrived nearest.
    """

    def agreement(address):
        shared = sum(
            any(v.page == t.page and abs(v.time - t.time) <= SAME_MOMENT for v in views)
            for t in true[address]
        )
        return shared, -abs(views[0].time // 1 - arrivals[address])

    return max(true, key=agreement)


def _share(views, among):
    return (views & among).total() / views.total() if views else 0.0


def main(folder):
    print("site          log        true  found  precision  recall  without back")
    for truth in sorted(folder.glob("*/truth.csv*")):
        for name in LOGS:
            label = f"{truth.parent.name:<14}{name:<9}"
            try:
                result = score(next(truth.parent.glob(f"{name}.log*")), truth)
            except SemwumError as refusal:
                print(f"{label}  refused: {refusal}")
                continue
            print(
                f"{label}{result.true.total():>6}{result.found.total():>7}{result.precision:>11.3f}"
                f"{result.recall:>8.3f}{result.recall_without_back:>14.3f}"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else FIXTURES)
