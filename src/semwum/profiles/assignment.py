"""Assigning every session to a group, also the short sessions that were not clustered."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, descending
from semwum.hierarchy import Hierarchy
from semwum.profiles.contrast import Contrast
from semwum.profiles.landing_groups import LandingGroups
from semwum.profiles.merging import overlaps_of
from semwum.profiles.mixture import Mixture, SoftClustering
from semwum.profiles.rfsc import SESSIONS_PER_TASK

ENOUGH_SESSIONS = 30  # for a group; a log of under 400 sessions needs fewer


@dataclass(frozen=True, eq=False)
class Assignment:
    """The final groups, largest first. None is empty."""

    mixture: Mixture
    groups: Ints  # of each session
    pages: Contrast  # each group's pages against the site's
    is_landing: Mask  # the groups that come from `LandingGroups`

    @property
    def shares(self) -> Floats:
        return np.bincount(self.groups) / len(self.groups)


def assign(
    fitted: SoftClustering,
    X: csr_array,
    viewed: csr_array,
    is_short: Mask,
    hierarchy: Hierarchy,
    max_groups: int,
) -> Assignment:
    """Add landing groups to the fitted ones, and put each session in its likeliest group.

    `X` is all sessions by features, and `viewed` the same sessions by pages. Two groups that
    lead with the same recommendable pages are made one, a group of too few sessions is
    given up, and the sessions are assigned again.
    """
    parts = [X[at : at + SESSIONS_PER_TASK] for at in range(0, len(is_short), SESSIONS_PER_TASK)]
    landings = LandingGroups.find(X, viewed, is_short, hierarchy)
    landings = landings.take(np.arange(len(landings))[: max_groups - len(fitted)])
    min_size = min(ENOUGH_SESSIONS, 1.5 * len(is_short) ** 0.5, len(is_short) / 6)
    while True:
        mixture = landings.appended_to(fitted.mixture())
        likeliest = np.concatenate([mixture.log_joint(part).argmax(axis=1) for part in parts])
        sizes = np.bincount(likeliest)
        order = descending(sizes)
        groups, kept = order.argsort().astype(np.int32)[likeliest], order[sizes[order] > 0]
        pages = Contrast.of(page_counts(groups, viewed), hierarchy.pages.recommendable)
        small = kept[(sizes[kept] < min_size) & ((kept >= len(fitted)) | (len(fitted) > 1))]
        if pages.near_duplicates:
            first, second = sorted(kept[list(pages.near_duplicates)].tolist())
        elif len(small):
            second = int(small[-1])
            first = int(overlaps_of(fitted)[second].argmax()) if second < len(fitted) else 0
        else:
            return Assignment(mixture.take(kept), groups, pages, kept >= len(fitted))
        if second < len(fitted):
            fitted = fitted.merged(first, second)
        else:
            landings = landings.take(np.delete(np.arange(len(landings)), second - len(fitted)))


def page_counts(groups: Ints, viewed: csr_array) -> Ints:
    """Groups by pages: how many of a group's sessions view a page."""
    width = np.int64(viewed.shape[1])
    cells = groups.repeat(np.diff(viewed.indptr)) * width + viewed.indices
    return np.bincount(cells, minlength=(groups.max() + 1) * width).reshape(-1, width)
