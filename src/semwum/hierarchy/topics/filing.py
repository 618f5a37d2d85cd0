"""Scoring pages against a taxonomy's concepts by their text: Rocchio's classifier, self-trained.

A concept starts as the vector of its own description and those above it. It then moves towards
the pages that are filed under it, and towards those that match it best.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from semwum.content import Embedder, Language, lsa_vectors
from semwum.core.arrays import Floats, Ints, row_shares, scaled, unit_vectors, without_diagonal
from semwum.hierarchy.dag import ROOT, Hierarchy

ANCESTORS = 0.4  # the weight of the descriptions above a concept, beside 1 for its own
FEEDBACK_PAGES = 30  # the best matches that a concept moves towards,
FEEDBACK, ROUNDS = 0.5, 4  # their weight, and how often
FILED = 0.5  # the weight of each filed page, up to MAX_FILED in all
MAX_FILED = 4.0
EMBEDDING = 0.8  # a sentence model's share of the score, beside LSA's
CO_VISITS = 0.5  # the weight of the scores of the pages that are viewed with a page
MAX_SESSION_PAGES = 50
HINT = 0.25  # added for a concept that a page's URL or the site's own topics spell
MIN_SCORE = 0.02  # a concept that scores less has no confidence
INNER = 0.05  # subtracted for a concept that has narrower ones
TEMPERATURE = 0.08  # of the softmax that turns scores into confidences
NO_MATCH = 0.2  # the score of "none of these concepts" in that softmax


def concept_confidences(
    hierarchy: Hierarchy,
    texts: Sequence[str],
    hints: csr_array,
    language: Language,
    embedder: Embedder | None = None,
    viewed: csr_array | None = None,
) -> tuple[Ints, Ints, Floats]:
    """The pages that have text, the taxonomy's concepts, and a confidence for each pair.

    `texts` has one for each page, or "". `hints` is pages by concepts, and `viewed` is sessions
    by pages.
    """
    pages = np.flatnonzero([bool(text.strip()) for text in texts])
    concepts = np.setdiff1d(np.flatnonzero(~hierarchy.from_urls), [ROOT])
    if not len(pages) or not len(concepts):
        return pages[:0], concepts, np.zeros((0, len(concepts)))
    own, descriptions = [texts[page] for page in pages.tolist()], _descriptions(hierarchy, concepts)
    spaces = [(1.0, *lsa_vectors(own, descriptions, language))]
    if embedder:
        vectors = embedder.embed(own + descriptions)
        embedded = EMBEDDING, vectors[: len(own)], vectors[len(own) :]
        spaces = [(1 - EMBEDDING, *spaces[0][1:]), embedded]
    X = np.hstack([weight**0.5 * _centred(vectors) for weight, vectors, _ in spaces])
    described = np.hstack([weight**0.5 * vectors for weight, _, vectors in spaces])

    closure = hierarchy.closure[concepts][:, concepts].astype(np.float32)
    start = unit_vectors(described + ANCESTORS * unit_vectors(closure @ described - described))
    filed = scaled(hierarchy.claims[pages][:, concepts], rows=hierarchy.claimed[pages]).T.tocsr()
    start += np.minimum(FILED * filed.sum(axis=1), MAX_FILED)[:, None] * unit_vectors(filed @ X)
    is_inner = (closure.sum(axis=0) > 1) & (filed.sum(axis=1) == 0)
    prior = HINT * hints[pages][:, concepts].toarray() - INNER * is_inner
    together = None if viewed is None else _co_visits(viewed[:, pages])

    def scores_of(centres: Floats) -> Floats:
        scores = X @ unit_vectors(centres).T
        if together is not None:
            scores += CO_VISITS * (together @ scores)
        return scores + prior

    scores = scores_of(start)
    for _ in range(ROUNDS):
        scores = scores_of(start + FEEDBACK * unit_vectors(_best_matches(scores) @ X))
    odds = np.exp((scores - NO_MATCH) / TEMPERATURE) * (scores >= MIN_SCORE)
    return pages, concepts, odds / (1 + odds.sum(axis=1, keepdims=True))


def _descriptions(hierarchy: Hierarchy, concepts: Ints) -> list[str]:
    """Each concept's label, synonyms and definition, as one text."""
    return [
        ". ".join(filter(None, [label, *hierarchy.synonyms.get(iri, ()), definition]))
        for iri, label in ((hierarchy.iris[c], hierarchy.labels[c]) for c in concepts)
        for definition in [hierarchy.definitions.get(iri, "")]
    ]


def _centred(vectors: Floats) -> Floats:
    """Unit vectors without what all pages share. A lone page keeps its own."""
    mean = vectors.sum(axis=0) / (len(vectors) + 1)
    return unit_vectors(vectors - mean * vectors.any(axis=1, keepdims=True))


def _best_matches(scores: Floats) -> csr_array:
    """Concepts by pages: of the pages that fit a concept best, the few that fit it most clearly."""
    best, top = scores.argmax(axis=1), scores.max(axis=1)
    order = np.lexsort((-top, best))
    rank = np.arange(len(order)) - best[order].searchsorted(best[order])
    chosen = order[(rank < FEEDBACK_PAGES) & (top[order] > 0)]
    return csr_array((top[chosen], (best[chosen], chosen)), scores.shape[::-1])


def _co_visits(viewed: csr_array) -> csr_array:
    """Pages by the others in their sessions, in rows that sum to 1. Popular pages count less."""
    viewed = scaled(viewed[np.diff(viewed.indptr) <= MAX_SESSION_PAGES] > 0)
    per_page = np.maximum(viewed.sum(axis=0), 1) ** -0.5
    per_session = 1 / np.maximum(np.diff(viewed.indptr), 1)
    links = scaled(viewed, rows=per_session).T @ scaled(viewed, columns=per_page)
    return row_shares(without_diagonal(links.tocsr()))
