"""Groups for the sessions that view one landing page or section and leave.

Such sessions are too short to be clustered. Without groups of their own they would swell
whichever group fits them least badly.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, largest
from semwum.profiles.mixture import Mixture

MIN_SESSIONS, MIN_SHARE = 10, 0.03  # of the smallest group
MIN_LIFT = 2.0  # a landing feature's share of short sessions' pages, over its share of the others'
SMOOTHING = 1.0  # pseudo-counts for each group, spread as the whole site's views are
OTHER = -1  # in place of a feature: the group of all landings too small for one each


@dataclass(frozen=True, eq=False)
class LandingGroups:
    """Further components for the mixture, largest first, each around one feature."""

    features: Ints  # of each group, or OTHER
    log_likelihoods: Floats  # features by groups
    shares: Floats  # of all sessions

    def __len__(self) -> int:
        return len(self.features)

    @classmethod
    def find(cls, X: csr_array, is_short: Mask) -> "LandingGroups":
        in_short, in_long = is_short @ X, ~is_short @ X
        is_landing = in_short * in_long.sum() > MIN_LIFT * in_long * in_short.sum()
        short = X[is_short & (np.diff(X.indptr) > 0)]
        first, last = short.indices[short.indptr[:-1]], short.indices[short.indptr[1:] - 1]
        landed = (first == last) & is_landing[first]  # a short session has two pages at most
        short, landings = short[landed], first[landed]

        min_size = max(MIN_SESSIONS, MIN_SHARE * len(is_short))
        landings = np.where(np.bincount(landings)[landings] >= min_size, landings, OTHER)
        features, sizes = np.unique(landings, return_counts=True)
        order = largest(sizes, int((sizes >= min_size).sum()))
        site = in_short + in_long + 0.01
        counts = (features[order, None] == landings) @ short + SMOOTHING * site / site.sum()
        log_likelihoods = np.log(counts.T / counts.sum(axis=1), dtype=np.float32)
        return cls(features[order], log_likelihoods, sizes[order] / len(is_short))

    def take(self, groups: Ints) -> "LandingGroups":
        return LandingGroups(
            self.features[groups], self.log_likelihoods[:, groups], self.shares[groups]
        )

    def appended_to(self, mixture: Mixture) -> Mixture:
        """A mixture with these groups after its own, whose priors are scaled down to make room."""
        log_priors = np.append(
            mixture.log_priors + np.log1p(-self.shares.sum()), np.log(self.shares)
        )
        log_likelihoods = np.hstack([mixture.log_likelihoods, self.log_likelihoods])
        return Mixture(log_likelihoods, log_priors.astype(np.float32))
