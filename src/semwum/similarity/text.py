"""The `text` page similarity: the cosine of two pages' TF-IDF vectors."""

import numpy as np
from scipy.sparse import csr_array

from semwum.content import Site, count_terms, idf, site_language, tf_idf
from semwum.core.arrays import Floats, scaled, top_n, top_n_product, unit_rows, without_diagonal
from semwum.hierarchy import Hierarchy, UrlWords

MAX_TERMS = 60  # the heaviest of each page
MAX_POSTINGS = 200  # of each term, in a search for the nearest pages


def page_texts(hierarchy: Hierarchy, site: Site | None) -> list[str]:
    """Each public page's title and text, or else its title and its URL's words; "" for others."""
    texts = [""] * len(hierarchy.pages)
    for page in np.flatnonzero(hierarchy.pages.public).tolist():
        url = hierarchy.pages.urls[page]
        if own := site and site.get(url):
            texts[page] = f"{own.title}\n{own.text}".strip()
        texts[page] = texts[page] or f"{hierarchy.titles[page]} {url_text(url)}"
    return texts


def url_text(url: str) -> str:
    """The words of a URL that say something of its topic."""
    words = UrlWords.of(url)
    return " ".join([*words.path, *words.query])


class TextSimilarity:
    """Compares public pages by title and text, or by the words of URLs where the site has none.

    A page with no words is like only itself.
    """

    def __init__(self, hierarchy: Hierarchy, site: Site | None = None) -> None:
        texts = page_texts(hierarchy, site)
        counts, vocabulary = count_terms([*texts, "a"], site_language(site))  # so none is empty
        counts = scaled(counts[:-1], columns=vocabulary.is_word & ~vocabulary.is_stop_word)
        self._vectors = unit_rows(top_n(tf_idf(counts, idf(counts)), MAX_TERMS))
        self._is_blank = np.diff(self._vectors.indptr) == 0

    def multiply(self, block: csr_array) -> Floats:
        terms = self._vectors.T @ block
        return (self._vectors @ terms + scaled(block, rows=self._is_blank)).toarray()

    def nearest(self, count: int) -> csr_array:
        """Each page's most similar others. A term leads only to the pages where it weighs most."""
        postings = top_n(self._vectors.T, MAX_POSTINGS)
        return without_diagonal(top_n_product(self._vectors, postings, count + 1))
