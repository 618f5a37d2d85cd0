"""What can be said of a page without its usage: its concepts, and the parts of its URL."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from semwum.arrays import Ints, columns_of
from semwum.hierarchy import Hierarchy
from semwum.recommend.blend.table import NONE, tally
from semwum.sessions.pages import UNKNOWN
from semwum.urls import page_key

CONCEPTS, WORDS, SERIES = 4, 4, 4  # how many of each are used
_WORD, _NUMBER = re.compile(r"[^\W_]+"), re.compile(r"\d+")
_EXTENSION = re.compile(r"\.(s?html?|php|aspx?|jsp)\b")


class Surroundings(NamedTuple):
    series: list[int]  # the SERIES pages that follow a URL in natural order, then those before it
    depth: int


@dataclass(frozen=True, eq=False)
class Traits:
    """A trait is a concept, or a directory or a word of a public page's URL."""

    hierarchy: Hierarchy
    words: list[str]  # numbered after the concepts; a directory is a word that begins with /
    sizes: Ints  # the pages with each trait; and last, none for NONE
    series: Ints  # the recommendable pages by depth, then as `sts-9` precedes `sts-10`
    depths: Ints  # of each page's URL; and last, of NONE

    @classmethod
    def of(cls, hierarchy: Hierarchy) -> tuple["Traits", csr_array]:
        """The traits, and a matrix of traits by the pages that have them."""
        keys = [page_key(url) if url else "" for url in hierarchy.pages.urls]
        words: dict[str, int] = {}
        found = [
            (words.setdefault(word, len(words)), page)
            for page, key in enumerate(keys)
            for word in _words(key) + (_directories(key) if hierarchy.claimed[page] else [])
        ]
        of_word, pages = np.array(found, int).reshape(-1, 2).T
        has = [hierarchy.ancestry, tally(pages, of_word, (len(keys), len(words)))]
        members = hstack(has, dtype=np.float32).T.tocsr()
        shown = np.flatnonzero(hierarchy.pages.recommendable).tolist()
        series = np.array(sorted(shown, key=lambda page: _natural(keys[page])), int)
        sizes = np.append(np.diff(members.indptr), [0])
        return cls(
            hierarchy, list(words), sizes, series, np.array([*map(_depth, keys), 0])
        ), members

    def of_page(self, page: int, url: str) -> list[int]:
        """The rarest concepts or directories, then words, that a page shares with any other."""
        if page == UNKNOWN:
            return self._shared(self.hierarchy.concepts_of(url), url, more_than=0)
        if page not in self._known:
            concepts = columns_of(self.hierarchy.ancestry, page)
            self._known[page] = self._shared(concepts, self.hierarchy.pages.urls[page], more_than=1)
        return self._known[page]

    def around(self, url: str) -> Surroundings:
        urls, key = self.hierarchy.pages.urls, page_key(url)

        def order(page: int) -> tuple[int, str]:
            return _natural(page_key(urls[page]))

        start = bisect_left(self.series, _natural(key), key=order)
        end = bisect_right(
            self.series, _natural(key), start, min(start + 1, len(self.series)), key=order
        )
        after, before = self.series[end : end + SERIES], self.series[:start][::-1]
        series = _padded(after.tolist(), SERIES) + _padded(before[:SERIES].tolist(), SERIES)
        return Surroundings(series, _depth(key))

    def is_sitewide(self, trait: int) -> bool:
        """Whether nearly every page has a trait, as with the root, so that it tells nothing."""
        return self._sizes[trait] > 0.9 * len(self.hierarchy.pages)

    def name(self, trait: int) -> str:
        """A trait as a phrase that follows "pages"."""
        if trait < len(self.hierarchy):
            label = self.hierarchy.labels[trait]
            return f"under {label}" if label else "in the same section"
        word = self.words[trait - len(self.hierarchy)]
        return f"under {word}" if word.startswith("/") else f'with "{word}" in the URL'

    @cached_property
    def levels(self) -> Ints:
        """Of each trait, in the hierarchy or the URL tree; 0 for a word, and last for NONE."""
        return np.append(self.hierarchy.levels, [*(word.count("/") for word in self.words), 0])

    def _shared(self, concepts: Ints, url: str, more_than: int) -> list[int]:
        index, sizes = self._word_index, self._sizes

        def rarest(traits: list[int], count: int) -> list[int]:
            shared = [trait for trait in traits if sizes[trait] > more_than]
            return _padded(sorted(shared, key=sizes.__getitem__), count)

        key = page_key(url) if url else ""
        words, directories = (
            [index[part] for part in parts if part in index]
            for parts in (_words(key), _directories(key))
        )
        return rarest(concepts[::-1].tolist() + directories, CONCEPTS) + rarest(words, WORDS)

    @cached_property
    def _known(self) -> dict[int, list[int]]:
        return {}

    @cached_property
    def _sizes(self) -> list[int]:
        return self.sizes.tolist()

    @cached_property
    def _word_index(self) -> dict[str, int]:
        return {word: trait for trait, word in enumerate(self.words, len(self.hierarchy))}


def _words(key: str) -> list[str]:
    name = _EXTENSION.sub("", key.rpartition("/")[2].casefold())
    return list(dict.fromkeys(_WORD.findall(name)))


def _directories(key: str) -> list[str]:
    """Below the root, deepest first. They stand in where the hierarchy is not the URL tree."""
    path = key.partition("?")[0] + "/"
    ends = [slash.end() for slash in re.finditer("/", path)][1 : CONCEPTS + 2]
    return [path[:end] for end in reversed(ends)] if key.startswith("/") and key != "/" else []


def _depth(key: str) -> int:
    return key.rstrip("/").count("/")


def _natural(key: str) -> tuple[int, str]:
    return _depth(key), _NUMBER.sub(lambda number: number[0].zfill(10), key)


def _padded(items: list[int], count: int) -> list[int]:
    return (items + [NONE] * count)[:count]
