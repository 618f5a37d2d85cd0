"""Related pages, "also try" queries, and search by clicks and text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.clicks.clusters.paper_features import THRESHOLD
from semwum.clicks.corpus import ClickCorpus, check_matches
from semwum.clicks.features import ItemFeatures
from semwum.clicks.graph import ClickGraph, Side, side_named
from semwum.clicks.inputs.reading import read_clicks
from semwum.clicks.simrank import simrank
from semwum.clicks.weighting import check_weight
from semwum.content import idf, read_texts, tf_idf
from semwum.core.arrays import (
    TINY,
    Floats,
    Mask,
    largest_positive,
    row_shares,
    scaled,
    unit_vectors,
)
from semwum.core.errors import SemwumError
from semwum.io.inputs import Inputs, Texts
from semwum.sessions import UNKNOWN

WEIGHT = 0.5
NEIGHBOURHOOD = 500  # the queries, and the pages, around a search on which SimRank is run
_K1, _B = 1.2, 0.75  # BM25's k1 and b
_NEGLIGIBLE = 1e-4


@dataclass(frozen=True)
class SearchResult:
    """A page or a query, with how well it matches."""

    item: str  # a page's URL, or a query
    score: float  # the weighted mean of the next two, each from 0 to 1
    clicks: float
    text: float


class ClickIndex:
    """An index of clicks and text, for similar pages, similar queries and search.

    Parameters
    ----------
    clicks
        A `ClickGraph`, or anything that `read_clicks` takes.
    text
        The pages' text: a table, a folder, or a mapping from URL to text.
    language
        For stemming and stop words: a name, a code or `"none"`.

    Examples
    --------
    >>> from semwum.clicks import ClickIndex
    >>> len(ClickIndex("clicks.csv", "pages.jsonl").graph.pages)
    76
    """

    def __init__(
        self, clicks: ClickGraph | Inputs, text: Texts | None = None, *, language: str = "english"
    ) -> None:
        graph, texts = read_clicks(clicks), read_texts(text)
        check_matches(graph, texts)
        self.graph = graph.with_pages(list(texts))
        self._corpus = ClickCorpus.of(self.graph, texts, language)
        self._features = {side: self._corpus.features(side) for side in ("pages", "queries")}

    def __repr__(self) -> str:
        return f"<ClickIndex of {self.graph!r}>"

    def similar(
        self, item: str, *, of: str | None = None, top: int = 10, weight: float = WEIGHT
    ) -> list[SearchResult]:
        """The pages most like a page, or the queries most like a query.

        Parameters
        ----------
        item
            A URL or a query. A query that nobody typed stands for those that share its words.
        of
            `"pages"` or `"queries"`, if `item` could be either.
        top
            The most results.
        weight
            From 0 for text alone to 1 for clicks alone.

        Returns
        -------
        list of SearchResult
            The best first. A withheld query is never among them.

        Examples
        --------
        >>> from semwum.clicks import ClickIndex
        >>> len(ClickIndex("clicks.csv").similar("/courses/cs101/", top=3))
        3
        """
        side = self.side_of(item) if of is None else side_named(of)
        features, at = self._features[side], self.graph.find(side, [item])[0]
        shown = np.array([bool(name) for name in self.graph.names(side)], bool)
        if at != UNKNOWN:
            shown[at] = False
            like = (np.arange(len(shown)) == at).astype(np.float32)
        elif side == "queries":
            like = self._matching_queries(item)
        else:
            raise SemwumError(f"{item} has no clicks and no text. Check its spelling.")
        return self._ranked(side, *_similarities(features, like), weight, top, shown)

    def search(self, query: str, *, top: int = 10, weight: float = WEIGHT) -> list[SearchResult]:
        """Find pages by the clicks of this query and those like it, and by BM25 on their text.

        Parameters
        ----------
        query
            Some words.
        top
            The most results.
        weight
            From 0 for text alone to 1 for clicks alone.

        Returns
        -------
        list of SearchResult
            The best first.

        Examples
        --------
        >>> from semwum.clicks import ClickIndex
        >>> ClickIndex("clicks.csv", "pages.jsonl").search("tuition")[0].item
        '/admissions/fees.html'
        """
        clicks = self._click_relevance(self._matching_queries(query))
        text = self._bm25 @ (self._terms(query) > 0)
        clicks, text = (scores / max(scores.max(), TINY) for scores in (clicks, text))
        return self._ranked("pages", clicks, text, weight, top, np.ones(len(clicks), bool))

    def side_of(self, item: str) -> Side:
        """Tell whether `similar` takes something for a page or for a query.

        Parameters
        ----------
        item
            A URL or a query.

        Returns
        -------
        str
            `"pages"` if it is a known page or looks like a URL, and otherwise `"queries"`.

        Examples
        --------
        >>> from semwum.clicks import ClickIndex
        >>> ClickIndex("clicks.csv").side_of("tuition fees")
        'queries'
        """
        is_url = item.startswith(("/", "http://", "https://"))
        return "pages" if is_url or self.graph.find("pages", [item])[0] != UNKNOWN else "queries"

    def _ranked(
        self, side: Side, clicks: Floats, text: Floats, weight: float, top: int, shown: Mask
    ) -> list[SearchResult]:
        check_weight(weight)
        if top < 1:
            raise SemwumError("`top=` must be at least 1.")
        if 0 < weight < 1 and not (clicks.any() and text.any()):
            weight = float(clicks.any())
        scores, names = weight * clicks + (1 - weight) * text, self.graph.names(side)
        return [
            SearchResult(names[at], float(scores[at]), float(clicks[at]), float(text[at]))
            for at in largest_positive(scores * shown * (scores > _NEGLIGIBLE), top).tolist()
        ]

    def _terms(self, query: str) -> Floats:
        if not query.strip():
            raise SemwumError("The query is empty. Give some words.")
        return self._corpus.vocabulary.count(query)

    def _matching_queries(self, query: str) -> Floats:
        """For each known query, the squared cosine between its terms and this query's."""
        words = self._corpus.query_terms
        weights = idf(words)
        wanted = unit_vectors((self._terms(query) * weights)[None])[0]
        matches = (tf_idf(words, weights) @ wanted) ** 2
        if (at := self.graph.find("queries", [query])[0]) != UNKNOWN:
            matches[at] = 1
        return matches

    def _click_relevance(self, matches: Floats) -> Floats:
        """The paper's `S_Q W`, summed over the matching queries, on the graph around them.

        W alone would rank a page with one stray click beside the one that everybody chose, so each
        page's sum is multiplied by the root of its clicks.
        """
        counts = self.graph.counts
        near_pages = row_shares(counts).T @ matches
        near = largest_positive(
            matches + row_shares(counts) @ near_pages / max(near_pages.sum(), TINY),
            NEIGHBOURHOOD,
        )
        if not len(near):
            return near_pages
        local = counts[near]
        pages = largest_positive(
            near_pages + _NEGLIGIBLE * local.sum(axis=0) / local.sum(), NEIGHBOURHOOD
        )
        similarity = simrank(local[:, pages], weighted=True)[0]
        related = matches[near] @ (similarity * (similarity >= THRESHOLD)) ** 2
        return related @ local / np.sqrt(np.maximum(counts.sum(axis=0), 1))

    @cached_property
    def _bm25(self) -> csr_array:
        counts = self._corpus.page_terms
        lengths = counts.sum(axis=1)
        relative = lengths * np.count_nonzero(lengths) / max(lengths.sum(), 1)
        damping = _K1 * (1 - _B + _B * relative)
        saturated = counts.copy()
        saturated.data /= saturated.data + damping.repeat(np.diff(counts.indptr))
        having = np.bincount(counts.indices, minlength=counts.shape[1])
        return scaled(saturated, columns=np.log((np.count_nonzero(lengths) + 1) / (having + 0.5)))


def _similarities(features: ItemFeatures, like: Floats) -> tuple[Floats, Floats]:
    """Each item's similarity to the items weighted by `like`: by clicks, and by text.

    Each is the mean of two cosines: the LSA vectors find the topic, and the raw rows rank in it.
    """

    def cosines(rows: csr_array | Floats) -> Floats:
        return np.clip(rows @ unit_vectors((like @ rows)[None])[0], 0, 1)

    words = tf_idf(features.words, idf(features.words))
    return (
        (cosines(features.click_vectors) + cosines(features.click_rows)) / 2,
        (cosines(features.text_vectors) + cosines(words)) / 2,
    )
