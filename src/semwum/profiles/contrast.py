"""What sets each group of sessions apart from the whole site: lift and KL divergence."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from semwum.arrays import Floats, Ints, Mask
from semwum.hierarchy import Hierarchy

TOP, MAX_SHARED = 5, 2  # two groups may share at most two of their top five pages


@dataclass(frozen=True, eq=False)
class Contrast:
    """Each group's distribution over items, which are pages or concepts, beside the site's."""

    weights: Floats  # groups by items: P(item | group)
    site: Floats  # P(item)
    nameable: Mask  # the items that may be shown

    @classmethod
    def of(cls, counts: Ints, nameable: Mask) -> "Contrast":
        weights = counts / counts.sum(axis=1, keepdims=True)
        return cls(weights, counts.sum(axis=0) / counts.sum(), nameable)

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

    @cached_property
    def near_duplicates(self) -> tuple[int, int] | None:
        """The two groups that share the most top items, if that is more than MAX_SHARED."""
        top = [set(self.ranked(group)[:TOP].tolist()) for group in range(len(self.weights))]
        shared = {(a, b): len(top[a] & top[b]) for a, b in combinations(range(len(top)), 2)}
        pair = max(shared, key=shared.__getitem__, default=None)
        return pair if pair and shared[pair] > MAX_SHARED else None
