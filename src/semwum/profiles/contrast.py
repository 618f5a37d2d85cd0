"""What sets each group of sessions apart from the whole site: lift and KL divergence."""

from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import Floats, Ints, Mask
from semwum.hierarchy import Hierarchy
from semwum.profiles.rules import is_signed_in
from semwum.sessions import Sessions


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each group's distribution over items, which are pages or concepts, beside the site's."""

    weights: Floats  # groups by items: P(item | group)
    site: Floats  # P(item)
    nameable: Mask  # the items that may be shown

    @classmethod
    def of(cls, sessions: Sessions, groups: Ints, nameable: Mask) -> "Contrast":
        """The contrast of pages. `groups` has each session's."""
        viewed, width = sessions.weights, np.int64(len(nameable))
        cells = groups.repeat(sessions.distinct) * width + viewed.indices
        counts = np.bincount(cells, minlength=(groups.max() + 1) * width).reshape(-1, width)
        return cls(counts / counts.sum(axis=1, keepdims=True), site_weights(sessions), nameable)

    def over_concepts(self, hierarchy: Hierarchy) -> "Contrast":
        """From a contrast of pages, that of the concepts above them. The root is not nameable."""
        nameable = hierarchy.needed_by(self.nameable) & (np.arange(len(hierarchy)) > 0)
        return Contrast(self.weights @ hierarchy.ancestry, self.site @ hierarchy.ancestry, nameable)

    def lift(self, group: int, items: Ints) -> Floats:
        return self.weights[group, items] / self.site[items]

    def kl_terms(self, group: int, items: Ints) -> Floats:
        """`weight * log(lift)`: each item's term of the group's KL divergence from the site."""
        return self.weights[group, items] * np.log(self.lift(group, items)).round(9)

    def ranked(self, group: int) -> Ints:
        """The nameable items with a lift of at least 1, largest KL term first."""
        weights = self.weights[group]
        items = np.flatnonzero(self.nameable & (weights > 0) & (weights >= self.site * (1 - 1e-9)))
        return items[np.lexsort((-weights[items], -self.kl_terms(group, items)))]


def site_weights(sessions: Sessions) -> Floats:
    """Each page's share of the pages of all sessions but the signed-in. Lifts are over this."""
    viewed = sessions.weights.indices[~is_signed_in(sessions).repeat(sessions.distinct)]
    return np.bincount(viewed, minlength=len(sessions.pages)) / max(len(viewed), 1)
