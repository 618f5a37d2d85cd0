"""The quadratic part of RFSC: gamma and the potentials, a block of sessions at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from semwum.core.arrays import Floats, Ints, batches
from semwum.runtime.workers import each
from semwum.similarity import SessionSimilarity, SessionVectors, dissimilarity

BLOCK = 128  # sessions whose dissimilarities to all others are held at once
MAX_CELLS = 1 << 23  # pages times a block's sessions, so that a large site gets smaller blocks
TASK = 512  # sessions given to a worker at once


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
        gamma, everyone = self._gamma(stride), np.arange(len(self.counts))
        parts = list(batches(everyone, TASK))
        terms = each(_potential_terms, (self, gamma), parts, "Finding prototypes")
        return gamma, reduce(np.add, terms)

    def blocks(self, chosen: Ints) -> Iterator[Ints]:
        """The chosen sessions, in blocks that are small enough for `distances`."""
        return batches(chosen, np.clip(MAX_CELLS // self.vectors.weights.shape[1], 1, BLOCK))

    def _gamma(self, stride: int) -> float:
        """The median, over sessions, of each one's median dissimilarity to the others.

        Where that is 0, only non-zero dissimilarities count. It stays 0 if there is none.
        """
        if len(self.counts) < 2:
            return 0.0
        indices = np.arange(len(self.counts)).repeat(self.counts)
        chosen, counts = np.unique(indices[::stride], return_counts=True)
        parts = list(batches(chosen, TASK))
        medians = np.concatenate(each(_medians, self, parts, "Measuring sessions"))
        if gamma := np.median(medians.repeat(counts)):
            return float(gamma)
        medians = np.concatenate(each(_nonzero_medians, self, parts, "Measuring sessions"))
        return float(np.median(medians.repeat(counts * (medians > 0)))) if medians.any() else 0.0


def _medians(unique: UniqueSessions, chosen: Ints) -> Floats:
    """Each chosen session's median dissimilarity, without its own 0, which is the smallest."""
    indices = np.arange(len(unique.counts)).repeat(unique.counts)
    size, medians = len(indices), []
    for block in unique.blocks(chosen):
        distances, rows = unique.distances(block).T, np.empty((len(block), size), np.float32)
        for start in range(0, size, TASK):  # a piece at a time transposes within the cache
            rows[:, start : start + TASK] = distances.take(indices[start : start + TASK], axis=0).T
        rows.partition(size // 2, axis=1)
        lower = rows[:, size // 2].astype(float)
        medians.append((lower + rows[:, size // 2 + 1 :].min(axis=1)) / 2 if size % 2 else lower)
    return np.concatenate(medians)


def _nonzero_medians(unique: UniqueSessions, chosen: Ints) -> Floats:
    rows = (row for block in unique.blocks(chosen) for row in unique.distances(block))
    nonzero = (row.repeat(unique.counts * (row > 0)) for row in rows)
    return np.array([np.median(row) if len(row) else 0 for row in nonzero], float)


def _potential_terms(shared: tuple[UniqueSessions, float], part: Ints) -> Floats:
    """What the pairs of a run of sessions with those and all later ones add to each potential.

    Membership is symmetric, so a pair with a later session is measured once and counts for both.
    """
    unique, gamma = shared
    first, size = part[0], len(part)
    rest = np.arange(first, len(unique.counts))
    later = UniqueSessions(unique.similarity, unique.vectors.take(rest), unique.counts[rest])
    terms, counts = np.zeros(len(rest)), later.counts.astype(np.float32)
    for block in later.blocks(np.arange(size)):
        memberships = membership(later.distances(block), gamma)
        terms[block] += np.einsum("ij,j->i", memberships, counts, dtype=float)
        terms[size:] += np.einsum("ij,i->j", memberships[:, size:], counts[block])
    return np.pad(terms, (first, 0))
