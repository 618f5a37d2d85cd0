"""Drafting a table of pages and concepts, from the words of URLs and from the pages' text."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
import polars as pl

from semwum.content import Embedder, Language, Site, read_site, site_language
from semwum.core.arrays import largest
from semwum.core.errors import SemwumError
from semwum.core.wording import plain, words_of
from semwum.hierarchy.adjacency import link_matrix
from semwum.hierarchy.builder import local_name
from semwum.hierarchy.dag import ROOT, Hierarchy
from semwum.hierarchy.placing import url_tree
from semwum.hierarchy.summary import tree_order
from semwum.hierarchy.topics.filing import concept_confidences
from semwum.hierarchy.topics.url_words import without_ending
from semwum.io.files import PathLike
from semwum.io.inputs import Input, Inputs
from semwum.sessions import Sessions, as_sessions
from semwum.urls import page_key

MIN_MATCH = 0.5  # how much of a label a URL must spell, with rare words counting for more
MAX_URL_CONFIDENCE = 0.9
MAX_CONCEPTS, MIN_FURTHER = 3, 0.3  # of one page, and the confidence that all but its best need
BLANK_ROWS = 50  # the most viewed pages left without a match, for the user to fill in
_COMMON = 100  # a word of more labels than this does not bring them all up for comparison
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=\D)|(?<=[A-Z])(?=[A-Z][a-z]|\d)")  # in MySQL8
_SCHEMA = {"page": pl.String, "concept": pl.String, "confidence": pl.Float64}


@dataclass(frozen=True)
class DraftRow:
    """One proposed claim."""

    page: str  # a URL or a glob
    concept: str  # a label, or an IRI where the label is ambiguous; empty if nothing matched
    views: int
    confidence: float = 0.0  # from 0 to 1


def draft_table(
    hierarchy: Hierarchy,
    site: Site | Input | None = None,
    *,
    log: Sessions | Inputs | None = None,
    embedder: PathLike | None = None,
    language: str = "en",
) -> list[DraftRow]:
    """Propose concepts for the public pages that no concept claims.

    Parameters
    ----------
    hierarchy : Hierarchy
        A taxonomy with a site's pages, as from `build_hierarchy(taxonomy, log, site=site)`.
    site : Site, URL, folder or table, optional
        The pages' text. Without it the draft goes by the words of URLs, and has globs.
    log : Sessions or logs, optional
        With `site`, pages that are viewed together lean to the same concepts.
    embedder : str or path, optional
        With `site`, a sentence model: a folder, or a name on the Hugging Face hub.
    language : str
        For stemming and stop words, where the site's pages state none.

    Returns
    -------
    list of DraftRow
        Each has a `page` or glob, a `concept`, `views` and a `confidence`. A page's first row is
        its best. The most viewed pages without a match come last, with no concept.

    Examples
    --------
    >>> from semwum.hierarchy import build_hierarchy, make_hierarchy
    >>> taxonomy = make_hierarchy({"urn:x:a": "Courses", "urn:x:b": "People"})
    >>> row = draft_table(build_hierarchy(taxonomy, "access.log"))[0]
    >>> row.page, row.concept
    ('/courses/**', 'Courses')
    """
    if embedder and site is None:
        raise SemwumError("`embedder=` reads the pages' text. Give `site=` too.")
    site = None if site is None else read_site(site)
    matcher = _LabelMatcher(hierarchy, site_language(site, language))
    if site is None:
        rows = list(_url_rows(hierarchy, matcher))
    else:
        sessions = None if log is None else as_sessions(log, None)
        model = Embedder(embedder) if embedder else None
        rows = list(_text_rows(hierarchy, matcher, site, sessions, model))
    blanks = sorted((row for row in rows if not row.concept), key=lambda row: -row.views)
    return [row for row in rows if row.concept] + blanks[:BLANK_ROWS]


def draft_frame(rows: list[DraftRow]) -> pl.DataFrame:
    """The two columns that `load_hierarchy` reads, and the confidence."""
    cells = [(row.page, row.concept or None, row.confidence or None) for row in rows]
    return pl.DataFrame(cells, _SCHEMA, orient="row")


def _url_rows(hierarchy: Hierarchy, matcher: "_LabelMatcher") -> Iterator[DraftRow]:
    """A row for each URL or directory that spells a concept which none above it has."""
    unclaimed = np.flatnonzero(~hierarchy.claimed & hierarchy.pages.public)
    tree = url_tree(hierarchy.pages.take(unclaimed), hierarchy.views[unclaimed])
    has_children = tree.parents.sum(axis=0) > 0
    path_above: list[tuple[set[str], set[int]]] = []  # each directory's words and concepts
    for node, level in tree_order(tree):
        del path_above[level - 1 :]
        above, inherited = path_above[-1] if path_above else (set(), set())
        path = local_name(tree.iris[node])
        words = matcher.words(without_ending(unquote(path.rpartition("/")[2])))
        page = path.replace("*", "%2A") + "/**" * bool(has_children[node])
        concept, confidence = matcher.best(words, above)
        if concept is not None and concept not in inherited:
            yield DraftRow(page, matcher.name(concept), int(tree.counts[node]), confidence)
            inherited = inherited | set(hierarchy.above(concept).tolist())
        elif not inherited and not has_children[node] and node != ROOT:
            yield DraftRow(page, "", int(tree.counts[node]))
        path_above.append((above | words, inherited))


def _text_rows(
    hierarchy: Hierarchy,
    matcher: "_LabelMatcher",
    site: Site,
    sessions: Sessions | None,
    embedder: Embedder | None,
) -> Iterator[DraftRow]:
    """Rows for each page, the most viewed first. A page with no text goes by its URL."""
    pages = hierarchy.pages
    public = np.flatnonzero(pages.public).tolist()
    texts, spelled = [""] * len(pages), {}
    for page in public:
        own = site.get(pages.urls[page])
        texts[page] = f"{own.title}\n{own.text}" if own else ""
        segments = without_ending(unquote(page_key(pages.urls[page]))).split("/")
        found = map(matcher.along, [segments, *(own.topics if own else ())])
        spelled[page] = {concept: share for concept, share in found if concept is not None}
    hinted = [(page, concept) for page in public for concept in spelled[page]]
    hints = link_matrix([p for p, _ in hinted], [c for _, c in hinted], len(pages), len(hierarchy))
    viewed = None
    if sessions is not None:
        joined, at = pages.union(sessions.pages)
        viewed = sessions.weights @ link_matrix(np.arange(len(at)), at, len(at), len(joined))
    with_text, concepts, confidences = concept_confidences(
        hierarchy, texts, hints, matcher.language, embedder, viewed
    )
    for page, row in zip(with_text.tolist(), confidences, strict=True):
        top = largest(row, MAX_CONCEPTS)
        top = top[(row[top] > 0) & ((top == top[0]) | (row[top] >= MIN_FURTHER))]
        spelled[page] = dict(zip(concepts[top].tolist(), row[top].tolist(), strict=True))
    for page in sorted(public, key=lambda page: (-hierarchy.views[page], pages.urls[page])):
        url, views = pages.urls[page].replace("*", "%2A"), int(hierarchy.views[page])
        if not hierarchy.claimed[page]:
            for concept, confidence in spelled[page].items():
                yield DraftRow(url, matcher.name(concept), views, max(round(confidence, 2), 0.01))
            if not spelled[page]:
                yield DraftRow(url, "", views)


class _LabelMatcher:
    """The concepts by the stemmed words of their labels, synonyms and local names."""

    def __init__(self, hierarchy: Hierarchy, language: Language) -> None:
        self._hierarchy, self.language = hierarchy, language
        own = np.flatnonzero(~hierarchy.from_urls)[1:].tolist()  # the root says nothing of a page
        self._labels = Counter(label.casefold() for label in hierarchy.labels)
        names = {(frozenset(self.words(name)), c) for c in own for name in _names_of(hierarchy, c)}
        frequency = Counter(word for word, _ in {(w, c) for words, c in names for w in words})
        self._idf = {word: math.log(1 + len(own) / count) for word, count in frequency.items()}
        self._by_word = defaultdict(list)
        for words, concept in names:
            for word in words:
                if frequency[word] <= _COMMON or len(words) == 1:
                    self._by_word[word].append((words, concept))

    def words(self, text: str) -> set[str]:
        return set(self.language.telling_terms(words_of(plain(_JOINT.sub(" ", text)))))

    def best(self, words: set[str], above: set[str]) -> tuple[int | None, float]:
        """The concept that a URL's last segment spells best, helped by the directories above.

        The confidence falls with the words of the label that are missing, and of the segment that
        are left over.
        """
        spelled, matches = words | above, []
        for name, concept in {entry for word in words for entry in self._by_word.get(word, ())}:
            found = self._total_idf(name & spelled)
            share = found / self._total_idf(name)
            if share == 1 or (share >= MIN_MATCH and words <= name):
                matches.append((share, len(name & words), found, -concept))
        if not matches:
            return None, 0.0
        share, used, _, concept = max(matches)
        return -concept, round(MAX_URL_CONFIDENCE * share * (used / len(words)) ** 0.5, 2)

    def along(self, segments: Iterable[str]) -> tuple[int | None, float]:
        """As `best`, for the last of a path's segments that spells any concept."""
        above: set[str] = set()
        last: tuple[int | None, float] = None, 0.0
        for words in map(self.words, segments):
            found = self.best(words, above)
            last, above = last if found[0] is None else found, above | words
        return last

    def name(self, concept: int) -> str:
        label = self._hierarchy.labels[concept]
        return label if self._labels[label.casefold()] == 1 else self._hierarchy.iris[concept]

    def _total_idf(self, words: frozenset[str]) -> float:
        return sum(sorted(self._idf[word] for word in words))


def _names_of(hierarchy: Hierarchy, concept: int) -> set[str]:
    """A concept's local name, label and synonyms; those also run together, as in `deeplearning`."""
    iri = hierarchy.iris[concept]
    names = {hierarchy.labels[concept], *hierarchy.synonyms.get(iri, ())}
    names |= {"".join(words_of(name.lower())) for name in names}
    return names.union(filter(str.isalpha, [local_name(iri)]))
