"""What is known about the pages or the queries, and the vectors that the default makes of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import TINY, Floats, Mask, scaled, unit_rows
from semwum.clicks.matrices import unit
from semwum.clicks.words import rarity, tf_idf

DIMENSIONS = 64
WALKS = 2  # round trips over the click graph
_SLIGHT = 1e-4  # a variance that is rounding, and is not magnified
OWN_WORDS = 0.5  # what a query's own words count for, beside the text of its pages


@dataclass(frozen=True, eq=False)
class Evidence:
    """The two sources on some items, which are pages or queries."""

    clicks: csr_array  # items by the other side
    words: csr_array  # items by terms
    clicked_words: csr_array | None = None  # for queries: the pages by terms
    dimensions: int = DIMENSIONS

    @property
    def has_text(self) -> bool:
        return bool(self.text_vectors.any())

    @cached_property
    def click_profiles(self) -> csr_array:
        """Rows of length 1, in which repeated clicks and popular partners count for less."""
        damped = self.clicks.log1p()
        return unit_rows(scaled(damped, columns=np.maximum(damped.sum(axis=0), TINY) ** -0.5))

    @cached_property
    def click_vectors(self) -> Floats:
        """LSA of the clicks, then SimRank's premise: items that share clicks are alike."""
        profiles = self.click_profiles
        vectors = unit(profiles @ lsa_axes(profiles, self.dimensions))
        for _ in range(WALKS):
            vectors = unit(profiles @ unit(profiles.T @ vectors))
        return vectors

    @cached_property
    def text_vectors(self) -> Floats:
        """LSA of TF-IDF. Stop words stay in: they weigh little, and tell kinds of page apart."""
        corpus = self.words if self.clicked_words is None else self.clicked_words
        linking = np.flatnonzero(np.bincount(corpus.indices) > 1)  # one text's own words link none
        weights = rarity(corpus)[linking]
        texts = tf_idf(corpus[:, linking], weights)
        axes = lsa_axes(texts, self.dimensions)
        vectors = unit(texts @ axes)
        if self.clicked_words is None:
            return vectors
        own = unit(tf_idf(self.words[:, linking], weights) @ axes)
        return unit(unit(self.click_profiles @ vectors) + OWN_WORDS * own)

    def vectors(self, weight: float) -> Floats:
        """Both sources side by side. An item that lacks one has it inferred from the other."""
        return mixed(*self._completed, weight)

    def halves(self) -> tuple["Evidence", "Evidence"]:
        """Two independent accounts of the same items, each from half the partners and terms."""
        random = np.random.default_rng(0)
        partners, terms = (
            random.permutation(matrix.shape[1]) % 2 == 0 for matrix in (self.clicks, self.words)
        )
        return self._part(partners, terms), self._part(~partners, ~terms)

    def _part(self, partners: Mask, terms: Mask) -> "Evidence":
        clicked = None if self.clicked_words is None else self.clicked_words[partners]
        words = scaled(self.words, columns=terms)
        return Evidence(self.clicks[:, partners], words, clicked, self.dimensions)

    @cached_property
    def _completed(self) -> tuple[Floats, Floats]:
        clicks, text = self.click_vectors, self.text_vectors
        return _filled(clicks, text), _filled(text, clicks)


def mixed(clicks: Floats, text: Floats, weight: float) -> Floats:
    """Unit rows, in which `weight` of the variance comes from the clicks.

    Walking draws click vectors towards their mean, so first they get the spread of the text.
    """
    if weight in (0, 1):
        return clicks if weight else text
    scale = float(text.var(axis=0).sum() / max(clicks.var(axis=0).sum(), _SLIGHT))
    return unit(np.hstack([clicks * (weight * scale) ** 0.5, text * (1 - weight) ** 0.5]))


def lsa_axes(matrix: csr_array | Floats, dimensions: int) -> Floats:
    """Columns by dimensions: the leading right singular vectors."""
    from sklearn.utils.extmath import randomized_svd

    if not min(matrix.shape):
        return np.zeros((matrix.shape[1], 1), np.float32)
    dimensions = min(dimensions, *matrix.shape)
    return np.ascontiguousarray(randomized_svd(matrix, dimensions, n_iter=5, random_state=0)[2].T)


def _filled(vectors: Floats, others: Floats) -> Floats:
    """Where one source is silent on an item, what ridge regression from the other expects."""
    known = vectors.any(axis=1)
    if known.all():
        return vectors
    inputs = others[known]
    gram = inputs.T @ inputs + np.eye(others.shape[1], dtype=np.float32)
    filled = vectors.copy()
    filled[~known] = unit(others[~known] @ np.linalg.solve(gram, inputs.T @ vectors[known]))
    return filled
