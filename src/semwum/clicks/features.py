"""The click and text features of pages or queries, and the default method's vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.content import idf, lsa_axes, tf_idf
from semwum.core.arrays import TINY, Floats, Mask, scaled, unit_rows, unit_vectors

DIMENSIONS = 64
PROPAGATION_ROUNDS = 2  # round trips over the click graph
_MIN_VARIANCE = 1e-4  # a variance that is rounding, and is not magnified
EMBEDDING_WEIGHT = 0.8  # a sentence model's share of the text's variance
QUERY_TERM_WEIGHT = 0.5  # what a query's own words count for, beside the text of its pages


@dataclass(frozen=True, eq=False)
class ItemFeatures:
    """The click counts and term counts of some items, which are pages or queries."""

    clicks: csr_array  # items by the other side
    words: csr_array  # items by terms
    page_terms: csr_array | None = None  # for queries: the pages by terms
    dimensions: int = DIMENSIONS
    embedded: Floats | None = None  # the items' sentence vectors

    @property
    def has_text(self) -> bool:
        return bool(self.text_vectors.any())

    @cached_property
    def click_rows(self) -> csr_array:
        """The L2-normalised log counts, with popular columns down-weighted."""
        damped = self.clicks.log1p()
        return unit_rows(scaled(damped, columns=np.maximum(damped.sum(axis=0), TINY) ** -0.5))

    @cached_property
    def click_vectors(self) -> Floats:
        """LSA of the clicks, then smoothed by propagation over the click graph."""
        rows = self.click_rows
        vectors = unit_vectors(rows @ lsa_axes(rows, self.dimensions))
        for _ in range(PROPAGATION_ROUNDS):
            vectors = unit_vectors(rows @ unit_vectors(rows.T @ vectors))
        return vectors

    @cached_property
    def text_vectors(self) -> Floats:
        """LSA of the text, beside any sentence vectors."""
        if self.embedded is None:
            return self._lsa_vectors
        return weighted_concat(self.embedded, self._lsa_vectors, EMBEDDING_WEIGHT)

    @cached_property
    def _lsa_vectors(self) -> Floats:
        """LSA of TF-IDF. Stop words stay in: they weigh little, and tell kinds of page apart."""
        corpus = self.words if self.page_terms is None else self.page_terms
        linking = np.flatnonzero(np.bincount(corpus.indices) > 1)  # one text's own words link none
        weights = idf(corpus)[linking]
        texts = tf_idf(corpus[:, linking], weights)
        axes = lsa_axes(texts, self.dimensions)
        vectors = unit_vectors(texts @ axes)
        if self.page_terms is None:
            return vectors
        own = unit_vectors(tf_idf(self.words[:, linking], weights) @ axes)
        return unit_vectors(unit_vectors(self.click_rows @ vectors) + QUERY_TERM_WEIGHT * own)

    def vectors(self, weight: float) -> Floats:
        """Click and text vectors joined at a click `weight`. A missing one is imputed."""
        return weighted_concat(*self._imputed, weight)

    def halves(self) -> tuple["ItemFeatures", "ItemFeatures"]:
        """Two independent feature sets, each from a random half of the columns and terms."""
        random = np.random.default_rng(0)
        columns, terms = (
            random.permutation(matrix.shape[1]) % 2 == 0 for matrix in (self.clicks, self.words)
        )
        return self._part(columns, terms, 0), self._part(~columns, ~terms, 1)

    def _part(self, columns: Mask, terms: Mask, half: int) -> "ItemFeatures":
        clicked = None if self.page_terms is None else self.page_terms[columns]
        words = scaled(self.words, columns=terms)
        embedded = None if self.embedded is None else unit_vectors(self.embedded[:, half::2])
        return ItemFeatures(self.clicks[:, columns], words, clicked, self.dimensions, embedded)

    @cached_property
    def _imputed(self) -> tuple[Floats, Floats]:
        clicks, text = self.click_vectors, self.text_vectors
        return _impute(clicks, text), _impute(text, clicks)


def weighted_concat(clicks: Floats, text: Floats, weight: float) -> Floats:
    """Both vectors side by side in unit rows, with `weight` of the variance from the clicks.

    Propagation shrinks the click vectors' variance, so it is first scaled to that of the text.
    """
    if weight in (0, 1):
        return clicks if weight else text
    scale = float(text.var(axis=0).sum() / max(clicks.var(axis=0).sum(), _MIN_VARIANCE))
    return unit_vectors(np.hstack([clicks * (weight * scale) ** 0.5, text * (1 - weight) ** 0.5]))


def _impute(vectors: Floats, others: Floats) -> Floats:
    """`vectors`, with each row of zeros predicted from `others` by ridge regression."""
    known = vectors.any(axis=1)
    if known.all():
        return vectors
    inputs = others[known]
    gram = inputs.T @ inputs + np.eye(others.shape[1], dtype=np.float32)
    filled = vectors.copy()
    filled[~known] = unit_vectors(others[~known] @ np.linalg.solve(gram, inputs.T @ vectors[known]))
    return filled
