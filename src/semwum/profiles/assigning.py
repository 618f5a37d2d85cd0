"""Giving every session a profile, also the short ones that were not clustered."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, descending
from semwum.profiles.contrast import Contrast
from semwum.profiles.landings import SCATTERED, Landings
from semwum.profiles.mixture import Grouping, Mixture
from semwum.profiles.rfsc import SESSIONS_A_TASK


@dataclass(frozen=True, eq=False)
class Assignment:
    """Groups are in order of size, and none is empty."""

    mixture: Mixture
    groups: Ints  # of each session
    pages: Contrast
    brief: Mask  # the groups that are landings
    scattered: Mask  # the one of those, if any, whose sessions land all over the site

    @property
    def shares(self) -> Floats:
        return np.bincount(self.groups) / len(self.groups)


def assign(
    grouping: Grouping, held: csr_array, weights: csr_array, is_short: Mask, shown: Mask, most: int
) -> Assignment:
    """Put each session in its likeliest group, until no two groups read alike."""
    parts = [held[at : at + SESSIONS_A_TASK] for at in range(0, len(is_short), SESSIONS_A_TASK)]
    landings = Landings.find(held, is_short)
    landings = landings.take(np.arange(len(landings.traits))[: most - len(grouping)])
    while True:
        mixture = landings.after(grouping.mixture())
        likeliest = np.concatenate([mixture.log_odds(part).argmax(axis=1) for part in parts])
        sizes = np.bincount(likeliest)
        order = descending(sizes)
        groups, kept = order.argsort().astype(np.int32)[likeliest], order[sizes[order] > 0]
        pages = Contrast.of(_page_counts(groups, weights), shown)
        if not pages.twins:
            scattered = len(grouping) + np.flatnonzero(landings.traits == SCATTERED)
            return Assignment(
                mixture.take(kept), groups, pages, kept >= len(grouping), np.isin(kept, scattered)
            )
        first, second = sorted(kept[list(pages.twins)].tolist())
        if second < len(grouping):
            grouping = grouping.merged(first, second)
        else:
            landings = landings.take(
                np.delete(np.arange(len(landings.traits)), second - len(grouping))
            )


def _page_counts(groups: Ints, weights: csr_array) -> Ints:
    """Groups by pages: how many of a group's sessions view a page."""
    width = np.int64(weights.shape[1])
    cells = groups.repeat(np.diff(weights.indptr)) * width + weights.indices
    return np.bincount(cells, minlength=(groups.max() + 1) * width).reshape(-1, width)
