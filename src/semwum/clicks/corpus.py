"""A click graph together with the words of its pages and queries."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import scaled
from semwum.clicks.evidence import DIMENSIONS, Evidence
from semwum.clicks.graph import ClickGraph, Side
from semwum.clicks.keys import site_key
from semwum.clicks.matrices import shares
from semwum.clicks.naming import Namer
from semwum.clicks.words import Language, Vocabulary, count_words
from semwum.errors import SemwumError
from semwum.progress import notes
from semwum.sessions.pages import UNKNOWN

_NUMBERED = re.compile(r"(?<![^\W\d_])([^\W\d_]++)[-_](\d+)")  # apollo-13 gives apollo and apollo13
_FULL_MENTION = 4  # occurrences at which a word is fully about a page


@dataclass(frozen=True, eq=False)
class Corpus:
    graph: ClickGraph
    vocabulary: Vocabulary
    page_words: csr_array  # this and the next two are counts of terms
    url_words: csr_array
    query_words: csr_array

    @classmethod
    def of(cls, graph: ClickGraph, texts: Mapping[str, str], language: str) -> "Corpus":
        """Texts of pages that the graph lacks are left out."""
        size = len(graph.pages)
        matched = [""] * size
        for page, text in zip(graph.find("pages", texts).tolist(), texts.values(), strict=True):
            if page != UNKNOWN:
                matched[page] = max(matched[page], text, key=len)
        paths = [
            _NUMBERED.sub(r"\1 \1\2", unquote(site_key(url, graph.site))) for url in graph.pages
        ]
        counts, vocabulary = count_words(matched + paths + graph.queries, Language.named(language))
        return cls(graph, vocabulary, counts[:size], counts[size : 2 * size], counts[2 * size :])

    def evidence(self, side: Side, dimensions: int = DIMENSIONS) -> Evidence:
        written = scaled(self.page_words, columns=self.vocabulary.worded)
        if side == "pages":
            return Evidence(self.graph.counts.T.tocsr(), written, None, dimensions)
        typed = scaled(self.query_words, columns=self.vocabulary.worded)
        return Evidence(self.graph.counts, typed, written if written.nnz else None, dimensions)

    def namer(self, side: Side) -> Namer:
        """A page is described by its text, its URL and its queries. Private queries say nothing."""
        typed = scaled(self.query_words > 0, rows=self.graph.shared)
        if side == "queries":
            return Namer(typed, self.vocabulary)
        written = self.page_words.minimum(_FULL_MENTION) / _FULL_MENTION
        sought = shares(self.graph.counts.T.tocsr()) @ typed
        return Namer(written.maximum(sought).maximum((self.url_words > 0) / 2), self.vocabulary)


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
