"""Statistics of an attribute and a target page. They serve pages with no usage."""

from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Mask, scaled, top_n_product
from semwum.recommend.blend import constants as const
from semwum.recommend.blend.first_views import PageCounts
from semwum.recommend.blend.index import TopKIndex


class AttributeStat(IntEnum):
    """The columns of the index from an attribute to its targets."""

    FORWARD = 0  # the rate of transitions to the target, averaged over the attribute's pages
    MEMBER = 1  # the target has the attribute, and this share of its pages' sessions


def attribute_index(counts: PageCounts, members: csr_array, allowed: Mask) -> TopKIndex:
    """Each attribute's strongest `allowed` targets. `members` is attributes by pages."""

    def shares(page_weights: Floats) -> csr_array:
        return scaled(members, 1 / (members @ page_weights + 1), page_weights)

    forward = top_n_product(shares(counts.departures**0.5), counts.forward, const.MAX_PAIRS)
    columns = [forward, shares(np.sqrt(counts.sessions * counts.recent) + const.RATE_PSEUDOCOUNT)]
    limits = const.ATTRIBUTE_TARGETS_PER_PAGE * np.diff(members.indptr)
    return TopKIndex.of(columns, [1, 1], limits.clip(max=const.ATTRIBUTE_TARGETS), allowed)
