"""Audiences that come for one thing and leave. Their sessions are too short to be clustered."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, largest
from semwum.profiles.mixture import Mixture

MIN_SESSIONS, MIN_SHARE = 10, 0.03  # of the smallest group
EXCESS = 2.0  # a landing's share of short sessions' pages, over its share of the others'
SMOOTHING = 1.0  # views borrowed from the whole site
SCATTERED = -1  # stands for the landings that are too small for a group each


@dataclass(frozen=True, eq=False)
class Landings:
    """Groups of short sessions, largest first, each around a trait that long ones have far less.

    Without them, such sessions would swell whichever audience is the least bad fit.
    """

    traits: Ints  # of each group, or SCATTERED
    log_chances: Floats  # traits by groups
    shares: Floats

    @classmethod
    def find(cls, held: csr_array, is_short: Mask) -> "Landings":
        brief, rest = is_short @ held, ~is_short @ held
        is_landing = brief * rest.sum() > EXCESS * rest * brief.sum()
        short = held[is_short & (np.diff(held.indptr) > 0)]
        leading, last = short.indices[short.indptr[:-1]], short.indices[short.indptr[1:] - 1]
        landed = (leading == last) & is_landing[leading]  # a short session has two pages at most
        short, leading = short[landed], leading[landed]

        enough = max(MIN_SESSIONS, MIN_SHARE * len(is_short))
        leading = np.where(np.bincount(leading)[leading] >= enough, leading, SCATTERED)
        traits, sizes = np.unique(leading, return_counts=True)
        order = largest(sizes, int((sizes >= enough).sum()))
        site = brief + rest + 0.01
        counts = (traits[order, None] == leading) @ short + SMOOTHING * site / site.sum()
        log_chances = np.log(counts.T / counts.sum(axis=1), dtype=np.float32)
        return cls(traits[order], log_chances, sizes[order] / len(is_short))

    def take(self, groups: Ints) -> "Landings":
        return Landings(self.traits[groups], self.log_chances[:, groups], self.shares[groups])

    def after(self, audiences: Mixture) -> Mixture:
        """One mixture of some audiences and then these groups."""
        log_shares = np.append(
            audiences.log_shares + np.log1p(-self.shares.sum()), np.log(self.shares)
        )
        return Mixture(
            np.hstack([audiences.log_chances, self.log_chances]), log_shares.astype(np.float32)
        )
