"""What sets each group of sessions apart from the whole site."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from semwum.arrays import Floats, Ints, Mask

LEADING, MOST_SHARED = 5, 2  # two audiences share at most two of their five leading pages


@dataclass(frozen=True, eq=False)
class Contrast:
    """Groups by things, which are pages or concepts."""

    weights: Floats  # each thing's share of a group's pages
    site: Floats  # and of the whole site's
    shown: Mask  # the things that may be named

    @classmethod
    def of(cls, counts: Ints, shown: Mask) -> "Contrast":
        weights = counts / counts.sum(axis=1, keepdims=True)
        return cls(weights, counts.sum(axis=0) / counts.sum(), shown)

    def lift(self, group: int, things: Ints) -> Floats:
        return self.weights[group, things] / self.site[things]

    def telling(self, group: int, things: Ints) -> Floats:
        """Each thing's part in the group's Kullback-Leibler divergence from the site."""
        return self.weights[group, things] * np.log(self.lift(group, things)).round(9)

    def ranked(self, group: int) -> Ints:
        """What the group views at least as much as the site does, most telling first."""
        weights = self.weights[group]
        things = np.flatnonzero(self.shown & (weights > 0) & (weights >= self.site * (1 - 1e-9)))
        return things[np.lexsort((-weights[things], -self.telling(group, things)))]

    @cached_property
    def twins(self) -> tuple[int, int] | None:
        """The two groups that share the most leading things, if that is too many."""
        leading = [set(self.ranked(group)[:LEADING].tolist()) for group in range(len(self.weights))]
        pairs = combinations(range(len(leading)), 2)
        shared = {(a, b): len(leading[a] & leading[b]) for a, b in pairs}
        pair = max(shared, key=shared.__getitem__, default=None)
        return pair if pair and shared[pair] > MOST_SHARED else None
