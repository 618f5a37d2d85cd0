"""Second-order transitions: where visitors go after the same two pages."""

from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import Floats, Ints, Mask, largest
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import FirstViews
from semwum.recommend.blend.index import NONE, TopKIndex, count_matrix, row_rates


@dataclass(frozen=True, eq=False)
class Trigrams:
    """A context is the last two views. Where a session has had only one, the first is NONE."""

    contexts: Ints  # sorted codes; the last matches nothing
    counts: Floats  # the transitions after each context, plus one
    index: TopKIndex  # with one column: the share of those that go to the target

    @classmethod
    def of(cls, views: FirstViews, allowed: Mask) -> "Trigrams":
        moved = views.previous != NONE
        codes = _codes(views.before_previous[moved], views.previous[moved])
        distinct, counts = np.unique(codes, return_counts=True)
        kept = np.sort(largest(counts, const.TRIGRAM_CONTEXTS))
        contexts = np.append(distinct[kept], [np.iinfo(np.int64).max])
        keys = _keys(contexts, codes)
        found, shape = keys != NONE, (len(kept), views.page_count)
        rates = row_rates(count_matrix(keys[found], views.pages[moved][found], shape))
        index = TopKIndex.of([rates], [1], np.full(len(kept), const.TRIGRAM_TARGETS), allowed)
        return cls(contexts, np.append(counts[kept], [0]).astype(np.float32) + 1, index)

    def find(self, previous: Ints, last: Ints) -> Ints:
        """The key of each context in the index, or NONE."""
        return _keys(self.contexts, _codes(previous, last))


def _keys(contexts: Ints, codes: Ints) -> Ints:
    keys = contexts.searchsorted(codes)
    keys[contexts[keys] != codes] = NONE
    return keys


def _codes(previous: Ints, last: Ints) -> Ints:
    return (previous.astype(np.int64) << 32) + last
