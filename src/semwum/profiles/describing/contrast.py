"""What sets each group of sessions apart from the whole site: lift and KL divergence."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, group_members
from semwum.hierarchy import Hierarchy
from semwum.profiles.rules import is_signed_in
from semwum.sessions import Sessions


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each group's distribution over items, which are pages or concepts, beside the site's."""

    weights: csr_array  # groups by items: P(item | group)
    site: Floats  # P(item)
    nameable: Mask  # the items that may be shown

    @classmethod
    def of(cls, sessions: Sessions, groups: Ints, nameable: Mask) -> "Contrast":
        """The contrast of pages. `groups` has each session's."""
        weights = (group_members(groups) @ sessions.viewed).astype(float).sorted_indices()
        weights.data /= weights.sum(axis=1).repeat(np.diff(weights.indptr))
        return cls(weights, site_weights(sessions), nameable)

    def over_concepts(self, hierarchy: Hierarchy) -> "Contrast":
        """From a contrast of pages, that of the concepts above them. The root is not nameable."""
        nameable = hierarchy.needed_by(self.nameable) & (np.arange(len(hierarchy)) > 0)
        return Contrast(self.weights @ hierarchy.ancestry, self.site @ hierarchy.ancestry, nameable)

    def leading(self, group: int, count: int) -> list[tuple[int, float, float]]:
        """A group's first nameable items with a lift of at least 1, each with its weight and lift.

        They are in order of `weight * log(lift)`, their term of its KL divergence from the site.
        """
        row = self.weights[[group]].sorted_indices()
        is_shown = self.nameable[row.indices] & (row.data >= self.site[row.indices] * (1 - 1e-9))
        items, weights = row.indices[is_shown], row.data[is_shown]
        lifts = weights / self.site[items]
        top = np.lexsort((-weights, -weights * np.log(lifts).round(9)))[:count]
        return list(
            zip(items[top].tolist(), weights[top].tolist(), lifts[top].tolist(), strict=True)
        )


def site_weights(sessions: Sessions) -> Floats:
    """Each page's share of the pages of all sessions but the signed-in. Lifts are over this."""
    counts = (~is_signed_in(sessions) @ sessions.viewed).astype(float)
    return counts / max(counts.sum(), 1)
