"""The quadratic part of RFSC: gamma and the potentials, a block of sessions at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from semwum.arrays import Floats, Ints, batches
from semwum.similarity import SessionSimilarity, SessionVectors, dissimilarity
from semwum.workers import each

Reduction = Callable[[Floats, Ints], Floats]  # a block of distances, the counts -> one a row

BLOCK = 64  # sessions whose dissimilarities to all others are held at once
TASK = 256  # sessions given to a worker at once


def membership(distances: Floats, gamma: float) -> Floats:
    """`exp(-alpha R^2)` with `alpha = 4 / gamma^2` (equation 2)."""
    if not gamma:
        return (distances == 0).astype(np.float32)
    exponents = np.square(distances)
    exponents *= -4 / gamma**2
    return np.exp(np.maximum(exponents, -50, out=exponents), out=exponents)  # denormals are slow


@dataclass(frozen=True, eq=False)
class UniqueSessions:
    """Distinct sessions, each standing for a number of identical ones."""

    similarity: SessionSimilarity
    vectors: SessionVectors
    counts: Ints

    def distances(self, chosen: Ints) -> Floats:
        """Some sessions by all: their dissimilarity."""
        distances = dissimilarity(self.similarity, self.vectors, self.vectors.take(chosen))
        distances[np.arange(len(chosen)), chosen] = 0
        return distances

    def gamma(self, stride: int = 1) -> float:
        """The median, over every `stride`-th session, of its median dissimilarity to the others.

        Where that is 0, only non-zero dissimilarities count. It stays 0 if there is none.
        """
        if len(self.counts) < 2:
            return 0.0
        indices = np.arange(len(self.counts)).repeat(self.counts)
        chosen, counts = np.unique(indices[::stride], return_counts=True)
        if gamma := np.median(
            self._reduce_rows(_medians, chosen, "Measuring sessions").repeat(counts)
        ):
            return float(gamma)
        medians = self._reduce_rows(_nonzero_medians, chosen, "Measuring sessions").repeat(counts)
        return float(np.median(medians[medians > 0])) if medians.any() else 0.0

    def potentials(self, gamma: float) -> Floats:
        """The potential of each session: the sum of all memberships around it (equation 1)."""
        indices = np.arange(len(self.counts))
        return self._reduce_rows(partial(_potentials, gamma), indices, "Finding prototypes")

    def _reduce_rows(self, reduce: Reduction, chosen: Ints, description: str) -> Floats:
        """One number for each chosen session, reduced from its dissimilarities to all."""
        tasks = list(batches(chosen, TASK))
        return np.concatenate(each(_reduced, (self, reduce), tasks, description))


def _reduced(shared: tuple[UniqueSessions, Reduction], chosen: Ints) -> Floats:
    unique, reduce = shared
    blocks = batches(chosen, BLOCK)
    return np.concatenate([reduce(unique.distances(block), unique.counts) for block in blocks])


def _medians(distances: Floats, counts: Ints) -> Floats:
    """Each row's median without its smallest value, which is the session's own 0."""
    indices = np.arange(len(counts)).repeat(counts)
    size = len(indices)
    rows = np.empty((len(distances), size), np.float32)
    for part in batches(np.arange(size), TASK):  # a piece at a time transposes within the cache
        rows[:, part[0] : part[-1] + 1] = distances.T.take(indices[part], axis=0).T
    rows.partition(size // 2, axis=1)
    lower = rows[:, size // 2].astype(float)
    return (lower + rows[:, size // 2 + 1 :].min(axis=1)) / 2 if size % 2 else lower


def _nonzero_medians(distances: Floats, counts: Ints) -> Floats:
    rows = (row[row > 0].repeat(counts[row > 0]) for row in distances)
    return np.array([np.median(row) if len(row) else 0 for row in rows], float)


def _potentials(gamma: float, distances: Floats, counts: Ints) -> Floats:
    return np.einsum("ij,j->i", membership(distances, gamma), counts, dtype=float)
