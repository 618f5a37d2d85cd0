"""The quadratic part of RFSC: gamma and the potentials, a block of sessions at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.similarity import SessionSimilarity, Trails, dissimilarity
from semwum.workers import each

BLOCK = 32  # sessions whose dissimilarities to all others are held at once
TASK = 512


def membership(distances: Floats, gamma: float) -> Floats:
    """`exp(-alpha R^2)` with `alpha = 4 / gamma^2` (equation 2)."""
    if not gamma:
        return (distances == 0).astype(np.float32)
    exponents = np.square(distances)
    exponents *= -4 / gamma**2
    return np.exp(np.maximum(exponents, -50, out=exponents), out=exponents)  # denormals are slow


@dataclass(frozen=True, eq=False)
class Crowd:
    """Distinct sessions, each standing for a number of identical ones."""

    similarity: SessionSimilarity
    trails: Trails
    counts: Ints

    def distances(self, chosen: Ints) -> Floats:
        """The dissimilarity of some sessions to all."""
        distances = dissimilarity(self.similarity, self.trails, self.trails.take(chosen))
        distances[np.arange(len(chosen)), chosen] = 0
        return distances

    def gamma(self) -> float:
        """The median of each session's median dissimilarity to the others.

        Where that is 0, only non-zero dissimilarities count. It stays 0 if there is none.
        """
        if len(self.counts) < 2:
            return 0.0
        if gamma := np.median(self._sweep(_medians, "Measuring sessions").repeat(self.counts)):
            return float(gamma)
        medians = self._sweep(_nonzero_medians, "Measuring sessions").repeat(self.counts)
        return float(np.median(medians[medians > 0])) if medians.any() else 0.0

    def potentials(self, gamma: float) -> Floats:
        """Equation 1."""
        return self._sweep(partial(_potentials, gamma), "Finding prototypes")

    def _sweep(self, reduce: Callable[[Floats, Ints], Floats], description: str) -> Floats:
        tasks = list(batches(np.arange(len(self.counts)), TASK))
        return np.concatenate(each(_reduced, (self, reduce), tasks, description))


def batches(items: Ints, size: int) -> Iterator[Ints]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _reduced(shared: tuple[Crowd, Callable[[Floats, Ints], Floats]], chosen: Ints) -> Floats:
    crowd, reduce = shared
    blocks = batches(chosen, BLOCK)
    return np.concatenate([reduce(crowd.distances(block), crowd.counts) for block in blocks])


def _medians(distances: Floats, counts: Ints) -> Floats:
    """Each row's median without its smallest value, which is the session's own 0."""
    repeats = np.arange(len(counts)).repeat(counts - 1)
    distances = np.hstack([distances, distances.take(repeats, axis=1)])
    size = distances.shape[1]
    distances.partition(size // 2, axis=1)
    lower = distances[:, size // 2].astype(float)
    return (lower + distances[:, size // 2 + 1 :].min(axis=1)) / 2 if size % 2 else lower


def _nonzero_medians(distances: Floats, counts: Ints) -> Floats:
    rows = (row[row > 0].repeat(counts[row > 0]) for row in distances)
    return np.array([np.median(row) if len(row) else 0 for row in rows], float)


def _potentials(gamma: float, distances: Floats, counts: Ints) -> Floats:
    memberships = membership(distances, gamma)
    memberships *= counts.astype(np.float32)
    return memberships.sum(axis=1).astype(float)
