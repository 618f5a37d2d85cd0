"""Groups for the sessions that view one landing page or section and leave.

Such sessions are too short to be clustered. Without groups of their own they would swell
whichever group fits them least badly.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, largest
from semwum.hierarchy import ROOT, Hierarchy
from semwum.profiles.mixture import Mixture
from semwum.profiles.naming import DisplayNames

MIN_SESSIONS, MIN_SHARE = 10, 0.03  # of the smallest group
MIN_LIFT = 2.0  # a landing feature's share of short sessions' pages, over its share of the others'
MOSTLY_SHORT = 0.75  # with this share of short sessions, plain counts may show a landing too
# A group of its own needs this many times the square root of all sessions, which keeps them few in
# a small log:
PAGE_FACTOR, CONCEPT_FACTOR = 2.8, 2.0
SMOOTHING = 1.0  # pseudo-counts for each group, spread as the whole site's views are
OTHER = -1  # the group of all landings too small for one each. A concept's is OTHER - concept


@dataclass(frozen=True, eq=False)
class LandingGroups:
    """Further components for the mixture, largest first, each around a page or a concept."""

    log_likelihoods: Floats  # features by groups
    shares: Floats  # of all sessions

    def __len__(self) -> int:
        return len(self.shares)

    @classmethod
    def find(
        cls, X: csr_array, viewed: csr_array, is_short: Mask, hierarchy: Hierarchy
    ) -> "LandingGroups":
        """`X` is all sessions by features, and `viewed` the same sessions by pages."""
        in_short, in_long = is_short @ X, ~is_short @ X
        is_landing = in_short * in_long.sum() > MIN_LIFT * in_long * in_short.sum()
        if is_short.mean() >= MOSTLY_SHORT:
            is_landing |= in_short > MIN_LIFT * in_long
        rows = np.flatnonzero(is_short & (np.diff(X.indptr) > 0))
        first, last = X.indices[X.indptr[rows]], X.indices[X.indptr[rows + 1] - 1]
        landed = (first == last) & is_landing[first]  # a short session has two pages at most
        rows = rows[landed]
        pages = viewed.indices[viewed.indptr[rows]]

        min_size = max(MIN_SESSIONS, MIN_SHARE * len(is_short))
        page_size, concept_size = (
            max(min_size, factor * min(len(is_short) ** 0.5, len(is_short) / 16))
            for factor in (PAGE_FACTOR, CONCEPT_FACTOR)
        )
        landings = _named_pages(pages, hierarchy, page_size)
        left = landings == OTHER
        concepts = hierarchy.ancestry[pages[left]]
        landings[left] = OTHER - _shared_concepts(concepts, hierarchy.named, concept_size)
        keys, sizes = np.unique(landings, return_counts=True)
        order = largest(sizes, int((sizes >= min_size).sum()))
        site = in_short + in_long + 0.01
        counts = (keys[order, None] == landings) @ X[rows] + SMOOTHING * site / site.sum()
        log_likelihoods = np.log(counts.T / counts.sum(axis=1), dtype=np.float32)
        return cls(log_likelihoods, sizes[order] / len(is_short))

    def take(self, groups: Ints) -> "LandingGroups":
        return LandingGroups(self.log_likelihoods[:, groups], self.shares[groups])

    def appended_to(self, mixture: Mixture) -> Mixture:
        """A mixture with these groups after its own, whose priors are scaled down to make room."""
        log_priors = np.append(
            mixture.log_priors + np.log1p(-self.shares.sum()), np.log(self.shares)
        )
        log_likelihoods = np.hstack([mixture.log_likelihoods, self.log_likelihoods])
        return Mixture(log_likelihoods, log_priors.astype(np.float32))


def _named_pages(pages: Ints, hierarchy: Hierarchy, min_size: float) -> Ints:
    """For each landing, a number for its page's name if that gathers enough, or else OTHER."""
    names, numbers = DisplayNames(hierarchy), {"": 0}
    sizes = np.bincount(pages, minlength=len(hierarchy.pages))
    number_of = np.zeros(len(sizes), int)
    for page in np.flatnonzero(hierarchy.pages.recommendable & (sizes >= min_size / 10)).tolist():
        number_of[page] = numbers.setdefault(names.topic_of_page(page), len(numbers))
    found = number_of[pages]
    return np.where((found > 0) & (np.bincount(found)[found] >= min_size), found, OTHER)


def _shared_concepts(above: csr_array, nameable: Mask, min_size: float) -> Ints:
    """For each row of `above`, the smallest concept that gathers enough rows, or else the root."""
    chosen, columns = np.full(above.shape[0], ROOT), above.tocsc()
    sizes = np.diff(columns.indptr)
    large = np.flatnonzero(nameable & (sizes >= min_size))[::-1]  # the deepest wins a tie
    for concept in large[sizes[large].argsort(kind="stable")].tolist():
        rows = columns.indices[columns.indptr[concept] : columns.indptr[concept + 1]]
        if len(free := rows[chosen[rows] == ROOT]) >= min_size:
            chosen[free] = concept
    return chosen
