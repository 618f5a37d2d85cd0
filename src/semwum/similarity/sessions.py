"""Session similarities (Kabir 2012, equations 4, 5, 11 to 14 and 22 to 24)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from semwum.core.arrays import Floats
from semwum.similarity.pages import PageSimilarity
from semwum.similarity.vectors import SessionVectors

DIGITS = 5  # the decimals that can be trusted, since the measures work in single precision
ROUNDING = 10.0**-DIGITS


class SessionSimilarity(Protocol):
    """What a session similarity offers. `contract` checks it of plug-ins."""

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        """A dense array of `many` by `few`, from 0 to 1. Swapping the two only transposes it."""


def dissimilarity(
    similarity: SessionSimilarity, many: SessionVectors, few: SessionVectors
) -> Floats:
    """1 minus the similarity (equation 14), as `few` by `many`. Values under ROUNDING become 0."""
    values = np.subtract(1, similarity.between(many, few), dtype=np.float32)
    values[values < ROUNDING] = 0
    return values.T


class Cosine:
    """WSS1: the cosine of the significance vectors."""

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        return many.unit_vectors.dot(few.unit_vectors)


@dataclass(frozen=True)
class MeanPageSimilarity:
    """WSS2: the mean similarity of two sessions' pages, weighted by significance."""

    pages: PageSimilarity

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        return many.proportions @ self.pages.multiply(few.proportions.T.tocsr())


@dataclass(frozen=True)
class WeightedSimilarity:
    """WSS: the larger of WSS1 and WSS2. Over `sesm` it is WSS_sem."""

    pages: PageSimilarity

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        cosine = Cosine().between(many, few)
        return np.maximum(cosine, MeanPageSimilarity(self.pages).between(many, few), out=cosine)


@dataclass(frozen=True)
class BinarySimilarity:
    """BSS (Nasraoui et al.): WSS with every significance set to 1."""

    pages: PageSimilarity

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        return WeightedSimilarity(self.pages).between(many.unweighted, few.unweighted)


class Jaccard:
    """The pages that both sessions have, over those that either has."""

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        both = many.viewed.dot(few.viewed)
        sizes = np.add.outer(many.lengths, few.lengths, dtype=np.float32)
        return both / np.maximum(sizes - both, 1)


class Pearson:
    """The correlation of the significance vectors over all pages; a negative one counts as 0."""

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        (cosine_a, scale_a), (cosine_b, scale_b) = self._centring(many), self._centring(few)
        covariance = Cosine().between(many, few) - np.outer(cosine_a, cosine_b)
        return (covariance * np.outer(scale_a, scale_b)).clip(0, 1)

    def _centring(self, vectors: SessionVectors) -> tuple[Floats, Floats]:
        """Each session's cosine with a constant vector, and 1 over its sine (0 if it has none)."""
        cosine = vectors.sums / np.maximum(vectors.norms * vectors.weights.shape[1] ** 0.5, 1e-300)
        sine_squared = 1 - cosine**2
        scale = (sine_squared > ROUNDING) / np.sqrt(np.maximum(sine_squared, ROUNDING))
        return cosine.astype(np.float32), scale.astype(np.float32)


@dataclass(frozen=True)
class OrderedSimilarity:
    """The mean of WSS and the cosine of two sessions' steps from one new page to the next.

    A session of one page has no order to compare, so there it is WSS.
    """

    pages: PageSimilarity

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        content = WeightedSimilarity(self.pages).between(many, few)
        have_order = np.outer(many.lengths > 1, few.lengths > 1)
        return np.where(have_order, (content + many.transitions.dot(few.transitions)) / 2, content)
