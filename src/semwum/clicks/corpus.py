"""A click graph together with the term counts of its pages and queries."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array

from semwum.clicks.features import DIMENSIONS, QUERY_TERM_WEIGHT, ItemFeatures
from semwum.clicks.graph import ClickGraph, Side
from semwum.clicks.labelling import ClusterLabeller
from semwum.clicks.page_keys import site_key
from semwum.content import Embedder, Language, TermVocabulary, count_terms
from semwum.core.arrays import Floats, row_shares, scaled, unit_vectors
from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.runtime.progress import notes
from semwum.sessions import UNKNOWN

_NUMBERED = re.compile(r"(?<![^\W\d_])([^\W\d_]++)[-_](\d+)")  # apollo-13 gives apollo and apollo13
_MAX_TERM_COUNT = 4  # further occurrences in a page add nothing to a label


@dataclass(frozen=True, eq=False)
class ClickCorpus:
    graph: ClickGraph
    vocabulary: TermVocabulary
    page_terms: csr_array  # this and the next two are counts of terms
    url_terms: csr_array
    query_terms: csr_array
    texts: list[str]  # of each page, or ""

    @classmethod
    def of(cls, graph: ClickGraph, texts: Mapping[str, str], language: str) -> "ClickCorpus":
        """Texts of pages that the graph lacks are left out."""
        size = len(graph.pages)
        matched = [""] * size
        for page, text in zip(graph.find("pages", texts).tolist(), texts.values(), strict=True):
            if page != UNKNOWN:
                matched[page] = max(matched[page], text, key=len)
        paths = [
            _NUMBERED.sub(r"\1 \1\2", unquote(site_key(url, graph.site))) for url in graph.pages
        ]
        counts, vocabulary = count_terms(matched + paths + graph.queries, Language.named(language))
        parts = counts[:size], counts[size : 2 * size], counts[2 * size :]
        return cls(graph, vocabulary, *parts, matched)

    def features(
        self, side: Side, dimensions: int = DIMENSIONS, embedder: PathLike | None = None
    ) -> ItemFeatures:
        """The features of the pages or of the queries, without numbers and lone letters."""
        in_text = scaled(self.page_terms, columns=self.vocabulary.is_word)
        embedded = self._embedded(side, Embedder(embedder)) if embedder else None
        if side == "pages":
            return ItemFeatures(self.graph.counts.T.tocsr(), in_text, None, dimensions, embedded)
        in_query = scaled(self.query_terms, columns=self.vocabulary.is_word)
        return ItemFeatures(
            self.graph.counts, in_query, in_text if in_text.nnz else None, dimensions, embedded
        )

    def _embedded(self, side: Side, embedder: Embedder) -> Floats:
        """Sentence vectors. A query's is that of its clicked pages and of its own words."""
        if side == "pages" and not any(self.texts):
            raise SemwumError("`embedder=` reads the pages' text. Give it with `text=`.")
        pages = embedder.embed(self.texts)
        if side == "pages":
            return pages
        clicked = unit_vectors(self.graph.counts.log1p() @ pages)
        return unit_vectors(clicked + QUERY_TERM_WEIGHT * embedder.embed(self.graph.queries))

    def labeller(self, side: Side) -> ClusterLabeller:
        """The labeller for clusters of one side. Pages use their text, URL and queries' terms."""
        in_query = (self.query_terms > 0).astype(np.float32)
        if side == "queries":
            return ClusterLabeller(in_query, self.vocabulary)
        in_text = self.page_terms.minimum(_MAX_TERM_COUNT) / _MAX_TERM_COUNT
        in_queries = row_shares(self.graph.counts.T.tocsr()) @ in_query
        return ClusterLabeller(
            in_text.maximum(in_queries).maximum((self.url_terms > 0) / 2), self.vocabulary
        )


def check_matches(graph: ClickGraph, texts: Mapping[str, str]) -> None:
    """Refuse texts that belong to none of the clicked pages, and say how many pages have none."""
    if not texts or not graph.pages:
        return
    covered = np.count_nonzero(np.unique(graph.find("pages", texts)) != UNKNOWN)
    if not covered:
        raise SemwumError(
            f"None of the texts belongs to a clicked page: the clicks name pages such as "
            f"{graph.pages[0]}, and the texts {next(iter(texts))}. Spell the URLs alike."
        )
    if missing := len(graph.pages) - covered:
        notes.info("%s of %s clicked pages have no text.", f"{missing:,}", f"{len(graph.pages):,}")
