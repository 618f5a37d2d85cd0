"""Second-order transitions: where visitors go after the same two pages."""

from dataclasses import dataclass

import numpy as np

from semwum.arrays import Floats, Ints, largest, scaled
from semwum.recommend.blend.history import History
from semwum.recommend.blend.table import NONE, Table, shares, tally

KEEP = 20
ROUTES = 200_000  # the most travelled ones are kept


@dataclass(frozen=True, eq=False)
class Routes:
    keys: Ints  # sorted; the last matches nothing
    steps: Floats  # taken after each route
    table: Table  # the share of those steps to each page: overall, and lately

    @classmethod
    def of(cls, history: History) -> "Routes":
        sessions, moved = history.sessions, ~history.opening
        views, targets = history.views[moved], history.pages[moved]
        began = views - 1 == sessions.offsets[history.rows[moved]]
        keys = _keys(np.where(began, NONE, sessions.views[views - 2]), history.sources[moved])
        keys, routes, steps = np.unique(keys, return_inverse=True, return_counts=True)
        kept = np.sort(largest(steps, ROUTES))
        columns = [
            shares(tally(routes, targets, (len(keys), history.width), weights)[kept])
            for weights in (1, history.recency[moved] ** 0.7)
        ]
        table = Table.of(scaled(columns[0], None, sessions.pages.recommendable), KEEP, columns)
        last = np.iinfo(np.int64).max
        return cls(
            np.append(keys[kept], [last]), np.append(steps[kept], [0]).astype(np.float32), table
        )

    def find(self, previous: Ints, last: Ints) -> Ints:
        """The row of each route, or NONE. Where a visit began at `last`, `previous` is NONE."""
        keys = _keys(previous, last)
        rows = self.keys.searchsorted(keys)
        return np.where(self.keys[rows] == keys, rows, NONE)


def _keys(previous: Ints, last: Ints) -> Ints:
    return (previous.astype(np.int64) << 32) + last
