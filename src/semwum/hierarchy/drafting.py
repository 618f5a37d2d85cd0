"""Drafting a table of pages and concepts, by matching concepts' labels to the words of URLs."""

import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import log
from urllib.parse import unquote

import numpy as np
import polars as pl

from semwum.hierarchy.builder import local_name
from semwum.hierarchy.dag import ROOT, Hierarchy
from semwum.hierarchy.placing import url_tree
from semwum.hierarchy.summary import tree_order

MIN_MATCH = 0.5  # how much of a label a URL must spell, with rare words counting for more
BLANK_ROWS = 50  # the most viewed pages left without a match, for the user to fill in
_COMMON = 100  # a word of more labels than this does not bring them all up for comparison
_WORD = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*|\d+")
_STOP_WORDS = {"a", "an", "and", "for", "in", "of", "on", "or", "the", "to", "with"}
_EXTENSION = re.compile(r"\.(?:s?html?|php\d?|aspx?|jsp|cfm|txt|pdf)(?=$|\?)", re.IGNORECASE)
_SCHEMA = {"page": pl.String, "concept": pl.String}


@dataclass(frozen=True)
class DraftRow:
    """One proposed claim."""

    page: str  # a URL or a glob
    concept: str  # a label, or an IRI where the label is ambiguous; empty if nothing matched
    views: int


def draft_table(hierarchy: Hierarchy) -> list[DraftRow]:
    """Propose concepts for the public pages that no concept claims, from the words of their URLs.

    Parameters
    ----------
    hierarchy : Hierarchy
        A taxonomy with a site's pages, as from `build_hierarchy(taxonomy, log)`.

    Returns
    -------
    list of DraftRow
        Each has a `page` or glob, a `concept` and `views`. The most viewed pages without a match
        come last, with no concept.

    Examples
    --------
    >>> from semwum.hierarchy import build_hierarchy, make_hierarchy
    >>> taxonomy = make_hierarchy({"urn:x:a": "Courses", "urn:x:b": "People"})
    >>> row = draft_table(build_hierarchy(taxonomy, "access.log"))[0]
    >>> row.page, row.concept
    ('/courses/**', 'Courses')
    """
    unclaimed = np.flatnonzero(~hierarchy.claimed & hierarchy.pages.public)
    tree = url_tree(hierarchy.pages.take(unclaimed), hierarchy.views[unclaimed])
    has_children = tree.parents.sum(axis=0) > 0
    matcher = _LabelMatcher(hierarchy)
    rows: list[DraftRow] = []
    blanks: list[DraftRow] = []
    path_above: list[
        tuple[set[str], set[int]]
    ] = []  # the words and concepts of each directory above
    for node, level in tree_order(tree):
        del path_above[level - 1 :]
        above, inherited = path_above[-1] if path_above else (set(), set())
        path = local_name(tree.iris[node])
        words = matcher.words(_EXTENSION.sub("", unquote(path.rpartition("/")[2])))
        page = path.replace("*", "%2A") + "/**" * bool(has_children[node])
        concept = matcher.best(words, above)
        if concept is not None and concept not in inherited:
            rows.append(DraftRow(page, matcher.name(concept), int(tree.counts[node])))
            inherited = inherited | set(hierarchy.above(concept).tolist())
        elif not inherited and not has_children[node] and node != ROOT:
            blanks.append(DraftRow(page, "", int(tree.counts[node])))
        path_above.append((above | words, inherited))
    return rows + sorted(blanks, key=lambda row: -row.views)[:BLANK_ROWS]


def draft_frame(rows: list[DraftRow]) -> pl.DataFrame:
    """The two columns that `load_hierarchy` reads."""
    return pl.DataFrame([(row.page, row.concept or None) for row in rows], _SCHEMA, orient="row")


class _LabelMatcher:
    """The concepts by the stemmed words of their labels, synonyms and local names."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        from Stemmer import Stemmer

        self._hierarchy, self._stem = hierarchy, Stemmer("english").stemWords
        own = np.flatnonzero(~hierarchy.from_urls)[1:].tolist()  # the root says nothing of a page
        self._labels = Counter(label.casefold() for label in hierarchy.labels)
        names = {(frozenset(self.words(hierarchy.labels[c])), c) for c in own}
        locals_ = ((local_name(hierarchy.iris[c]), c) for c in own)
        names |= {(frozenset(self.words(name)), c) for name, c in locals_ if name.isalpha()}
        names |= {(frozenset(self.words(_run_together(hierarchy.labels[c]))), c) for c in own}
        names |= {
            (frozenset(self.words(spelling)), c)
            for c in own
            for synonym in hierarchy.synonyms.get(hierarchy.iris[c], ())
            for spelling in (synonym, _run_together(synonym))
        }
        frequency = Counter(word for word, _ in {(w, c) for words, c in names for w in words})
        self._idf = {word: log(1 + len(own) / count) for word, count in frequency.items()}
        self._by_word = defaultdict(list)
        for words, concept in names:
            for word in words:
                if frequency[word] <= _COMMON or len(words) == 1:
                    self._by_word[word].append((words, concept))

    def words(self, text: str) -> set[str]:
        letters = unicodedata.normalize("NFKD", text)
        plain = re.sub("[\u0300-\u036f]", "", letters)
        return set(
            self._stem([w for w in map(str.lower, _WORD.findall(plain)) if w not in _STOP_WORDS])
        )

    def best(self, words: set[str], above: set[str]) -> int | None:
        """The concept that a URL's last segment spells best, helped by the directories above."""
        spelled, matches = words | above, []
        for name, concept in {entry for word in words for entry in self._by_word.get(word, ())}:
            found = self._total_idf(name & spelled)
            share = found / self._total_idf(name)
            if share == 1 or (share >= MIN_MATCH and words <= name):
                matches.append((share, len(name & words), found, -concept))
        return -max(matches)[-1] if matches else None

    def name(self, concept: int) -> str:
        label = self._hierarchy.labels[concept]
        return label if self._labels[label.casefold()] == 1 else self._hierarchy.iris[concept]

    def _total_idf(self, words: frozenset[str]) -> float:
        return sum(sorted(self._idf[word] for word in words))


def _run_together(label: str) -> str:
    """`Machine learning` as some URLs spell it."""
    return re.sub(r"\W", "", label.lower())
