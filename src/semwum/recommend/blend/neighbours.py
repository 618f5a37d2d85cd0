"""The past sessions that share at least two pages with a visit, and what else they viewed."""

from dataclasses import dataclass

import numpy as np

from semwum.arrays import Floats, Ints, offsets_of
from semwum.recommend.blend.history import History
from semwum.recommend.blend.table import Hits, Table, strongest_first, tally

LATEST = 100  # of the sessions that view a page, this many are looked at
NEAREST = 12
LONGEST = 16  # steps kept of a session
PLACE_BITS = 5


@dataclass(frozen=True, eq=False)
class Neighbours:
    sessions_of: Table  # a page's latest sessions
    pages_of: Table  # a session's pages, with their significance and whether it ended there

    @classmethod
    def of(cls, history: History) -> "Neighbours":
        count = len(history.sessions)
        positions = (
            np.arange(len(history.rows))
            - np.flatnonzero(history.opening)[history.opening.cumsum() - 1]
        )
        usable = (history.lengths > 2) & (positions < LONGEST)
        rows = history.rows[usable]
        latest = tally(history.pages[usable], rows, (history.width, count), rows + 1.0)
        sessions_of = Table.of(latest, LATEST, [])
        usable &= np.isin(history.rows, sessions_of.targets, kind="table")
        values = np.column_stack([0.5 + history.significance, positions == history.lengths - 1])
        pages_of = Table(
            offsets_of(np.bincount(history.rows[usable], minlength=count)),
            history.pages[usable].astype(np.int32),
            values[usable].astype(np.float32),
        )
        return cls(sessions_of, pages_of)

    def votes(self, pages: Ints, weights: Floats) -> tuple[Hits, Floats]:
        """The nearest sessions' pages, and for each the cosine of its session with the visit."""
        found = self.sessions_of.hits(pages)
        codes = (((found.cases << 32) + found.targets) << PLACE_BITS) + found.places
        codes.sort()
        keys = codes >> PLACE_BITS
        again = np.zeros(len(keys) + 1, bool)  # the same case and session as the code before
        again[1:-1] = keys[1:] == keys[:-1]
        shared = (again[1:] | again[:-1]).nonzero()[0]
        keys, places, first = keys[shared], codes[shared] % (1 << PLACE_BITS), ~again[shared]
        overlap = np.bincount(first.cumsum(), weights[places, keys >> 32])[1:]
        cases, sessions = np.divmod(keys[first], 1 << 32)
        norms = self.pages_of.lengths[sessions] * (weights * weights).sum(axis=0)[cases]
        cosines = overlap / np.sqrt(norms)
        best = strongest_first(cases, cosines)
        best = best[np.arange(len(best)) - cases.searchsorted(cases) < NEAREST]
        viewed = self.pages_of.hits(sessions[best, None])
        voters = best[viewed.places]
        return Hits(viewed.places, cases[voters], *viewed[2:]), cosines[voters]
