"""The quadratic part of RFSC: gamma and the potentials, a block of sessions at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from semwum.core.arrays import Floats, Ints, batches
from semwum.runtime.workers import Workers, results, share, workers
from semwum.similarity import SessionSimilarity, SessionVectors, dissimilarity

Reduction = Callable[[Floats, Ints], Floats]  # a block of distances, the counts -> one a row

BLOCK = 64  # sessions whose dissimilarities to all others are held at once
TASK = 256  # sessions given to a worker at once
KEPT_CELLS = 1 << 25  # dissimilarities that are kept from gamma for the potentials: 128 MB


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

    def gamma_and_potentials(self, stride: int = 1) -> tuple[float, Floats]:
        """Gamma from every `stride`-th session, and each session's potential (equation 1).

        A potential is the sum of all memberships around a session.
        """
        with workers() as pool:
            rows = _DistanceRows(pool, self, KEPT_CELLS if stride == 1 else 0)
            gamma = self._gamma(rows, stride)
            everyone = np.arange(len(self.counts))
            return gamma, rows.reduce(partial(_potentials, gamma), everyone, "Finding prototypes")

    def _gamma(self, rows: "_DistanceRows", stride: int) -> float:
        """The median, over sessions, of each one's median dissimilarity to the others.

        Where that is 0, only non-zero dissimilarities count. It stays 0 if there is none.
        """
        if len(self.counts) < 2:
            return 0.0
        indices = np.arange(len(self.counts)).repeat(self.counts)
        chosen, counts = np.unique(indices[::stride], return_counts=True)
        if gamma := np.median(rows.reduce(_medians, chosen, "Measuring sessions").repeat(counts)):
            return float(gamma)
        medians = rows.reduce(_nonzero_medians, chosen, "Measuring sessions").repeat(counts)
        return float(np.median(medians[medians > 0])) if medians.any() else 0.0


class _DistanceRows:
    """The rows of the dissimilarity matrix, made on the workers, who keep its first `cells`."""

    def __init__(self, pool: Workers, unique: UniqueSessions, cells: int) -> None:
        self.pool, self.unique = pool, share(pool, unique)
        count = len(unique.counts)
        parts = list(batches(np.arange(count), TASK))[: cells // (count * TASK)]
        self.kept = {part.tobytes(): pool.submit(_blocks, self.unique, part) for part in parts}

    def reduce(self, reduction: Reduction, chosen: Ints, description: str) -> Floats:
        """One number for each chosen session, reduced from its dissimilarities to all."""
        futures = [
            self.pool.submit(_reduced, self.unique, reduction, part, self.kept.get(part.tobytes()))
            for part in batches(chosen, TASK)
        ]
        return np.concatenate(results(futures, description))


def _blocks(unique: UniqueSessions, chosen: Ints) -> list[Floats]:
    return [unique.distances(block) for block in batches(chosen, BLOCK)]


def _reduced(
    unique: UniqueSessions, reduction: Reduction, chosen: Ints, kept: list[Floats] | None
) -> Floats:
    blocks: Iterable[Floats] = kept or map(unique.distances, batches(chosen, BLOCK))
    return np.concatenate([reduction(block, unique.counts) for block in blocks])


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
