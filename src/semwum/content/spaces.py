"""Pages and short descriptions as vectors in one space, by LSA or by a sentence model."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from semwum.content.site import Site
from semwum.content.terms import Language, count_terms
from semwum.content.vectors import idf, lsa_axes, tf_idf
from semwum.core.arrays import TINY, Floats, scaled
from semwum.core.errors import SemwumError

DIMENSIONS = 200


def lsa_vectors(
    pages: Sequence[str], descriptions: Sequence[str], language: Language
) -> tuple[Floats, Floats]:
    """Unit vectors of pages, and of other texts in the pages' space. Zeros where no word counts."""
    counts, vocabulary = count_terms([*pages, *descriptions], language)
    counts = scaled(counts, columns=vocabulary.is_word & ~vocabulary.is_stop_word)
    linking = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)
    counts = counts[:, linking]
    rows = tf_idf(counts, idf(counts[: len(pages)]))
    vectors = unit_vectors(rows @ lsa_axes(rows[: len(pages)], DIMENSIONS))
    return vectors[: len(pages)], vectors[len(pages) :]


def site_language(site: Site | None, default: str = "en") -> Language:
    """The language that most of a site's pages state. An unknown one leaves words as they are."""
    stated = Counter(page.language for page in site.pages if page.language) if site else Counter()
    try:
        return Language.named(max(stated, key=stated.__getitem__, default=default))
    except SemwumError:
        return Language("none")


def unit_vectors(vectors: Floats) -> Floats:
    """Each row scaled to length 1. A row of zeros stays so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), TINY)
