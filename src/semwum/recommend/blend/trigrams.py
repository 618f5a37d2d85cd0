"""Second-order transitions: where visitors go after the same two pages."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from semwum.core.arrays import Floats, Ints, largest, scaled
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import NONE, TopKIndex, count_matrix, row_rates


class TrigramStat(IntEnum):
    """The columns of the index from a context to its targets."""

    FORWARD = 0  # of the transitions after the context, the share that go to the target
    FORWARD_RECENT = 1  # the same with recent sessions weighted up


@dataclass(frozen=True, eq=False)
class Trigrams:
    """A context is the last two views. Where a session has had only one, the first is NONE."""

    contexts: Ints  # sorted codes; the last matches nothing
    counts: Floats  # the transitions after each context
    index: TopKIndex

    @classmethod
    def of(cls, views: FirstViews) -> "Trigrams":
        sessions, moved = views.sessions, ~views.is_entry
        at, targets = views.indices[moved], views.pages[moved]
        is_second = at - 1 == sessions.offsets[views.rows[moved]]
        codes = _codes(np.where(is_second, NONE, sessions.views[at - 2]), views.previous[moved])
        codes, rows, counts = np.unique(codes, return_inverse=True, return_counts=True)
        kept = np.sort(largest(counts, const.TRIGRAM_CONTEXTS))
        forward, recent = (
            row_rates(count_matrix(rows, targets, (len(codes), views.page_count), weights)[kept])
            for weights in (1, views.recency[moved] ** const.TRIGRAM_RECENCY_POWER)
        )
        strength = scaled(forward, None, sessions.pages.recommendable)
        return cls(
            np.append(codes[kept], [np.iinfo(np.int64).max]),
            np.append(counts[kept], [0]).astype(np.float32),
            TopKIndex.of(strength, const.TRIGRAM_TARGETS, [forward, recent]),
        )

    def find(self, previous: Ints, last: Ints) -> Ints:
        """The key of each context in the index, or NONE."""
        codes = _codes(previous, last)
        rows = self.contexts.searchsorted(codes)
        return np.where(self.contexts[rows] == codes, rows, NONE)


def _codes(previous: Ints, last: Ints) -> Ints:
    return (previous.astype(np.int64) << 32) + last
