"""What is known of a page without its usage: its concepts, and the parts of its URL."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array, hstack

from semwum.core.arrays import Ints, columns_of, scaled, top_n
from semwum.hierarchy import Hierarchy
from semwum.recommend.blend.constants import ADJACENT_URLS, MAX_CONCEPTS, MAX_WORDS
from semwum.recommend.blend.index import NONE, count_matrix
from semwum.sessions import UNKNOWN
from semwum.urls import page_key

_SITEWIDE = 0.9  # an attribute of more than this share of the pages is not worth naming
_DIGITS = 10  # numbers are padded to this width for sorting
_WORD, _NUMBER = re.compile(r"[^\W_]+"), re.compile(r"\d+")
_EXTENSION = re.compile(r"\.(s?html?|php|aspx?|jsp)\b")


@dataclass(frozen=True, eq=False)
class PageAttributes:
    """An attribute is a concept, or a directory or a word of a public page's URL."""

    hierarchy: Hierarchy
    words: list[str]  # numbered after the concepts; a directory is a word that begins with /
    sizes: Ints  # the pages with each attribute; and last, none for NONE
    url_order: Ints  # the recommendable pages by depth, then as `sts-9` precedes `sts-10`
    depths: Ints  # of each page's URL; and last, of NONE
    topics: Ints  # each page's rarest concept that holds another page; and last, NONE

    @classmethod
    def of(cls, hierarchy: Hierarchy) -> tuple["PageAttributes", csr_array]:
        """The attributes, and a matrix of attributes by pages that is 1 where a page has one."""
        keys = [page_key(url) if url else "" for url in hierarchy.pages.urls]
        words: dict[str, int] = {}
        found = [
            (words.setdefault(word, len(words)), page)
            for page, key in enumerate(keys)
            for word in _words(key) + (_directories(key) if hierarchy.claimed[page] else [])
        ]
        of_word, pages = np.array(found, int).reshape(-1, 2).T
        has = [hierarchy.nearest_ancestry, count_matrix(pages, of_word, (len(keys), len(words)))]
        members = hstack(has, dtype=np.float32).T.tocsr()
        shown = np.flatnonzero(hierarchy.pages.recommendable).tolist()
        url_order = np.array(sorted(shown, key=lambda page: _natural(keys[page])), int)
        sizes = np.r_[hierarchy.page_counts, np.diff(members.indptr)[len(hierarchy) :], 0]
        depths = np.array([*map(url_depth, keys), 0])
        of_concepts = sizes[: len(hierarchy)]
        rarity = (of_concepts > 1) / (of_concepts + 1)
        rarest = top_n(scaled(hierarchy.nearest_ancestry, None, rarity), 1)
        topics = np.full(len(keys) + 1, NONE, np.int32)
        topics[np.flatnonzero(np.diff(rarest.indptr))] = rarest.indices
        return cls(hierarchy, list(words), sizes, url_order, depths, topics), members

    def of_page(self, page: int, url: str) -> list[int]:
        """The rarest attributes that a page shares with any other, padded with NONE.

        MAX_CONCEPTS concepts or directories come before MAX_WORDS words. UNKNOWN goes by `url`.
        """
        if page == UNKNOWN:
            return self._rarest_shared(self.hierarchy.concepts_of(url), url, more_than=0)
        concepts = columns_of(self.hierarchy.nearest_ancestry, page)
        return self._rarest_shared(concepts, self.hierarchy.pages.urls[page], more_than=1)

    def adjacent(self, url: str) -> list[int]:
        """The ADJACENT_URLS pages after a URL in natural order, then before it; nearest first."""
        urls, key = self.hierarchy.pages.urls, page_key(url)

        def order(page: int) -> tuple[int, str]:
            return _url_order(urls[page])

        start = bisect_left(self.url_order, _natural(key), key=order)
        following = self.url_order[start : start + ADJACENT_URLS + 1].tolist()
        after = [page for page in following if order(page) != _natural(key)]
        before = self.url_order[:start][::-1][:ADJACENT_URLS]
        return _padded(after, ADJACENT_URLS) + _padded(before.tolist(), ADJACENT_URLS)

    def is_sitewide(self, attribute: int) -> bool:
        """Whether nearly every page has an attribute, as with the root."""
        return self.sizes.item(attribute) > _SITEWIDE * len(self.hierarchy.pages)

    def name(self, attribute: int) -> str:
        """An attribute as a phrase that follows "pages"."""
        if attribute < len(self.hierarchy):
            label = self.hierarchy.labels[attribute]
            return f"under {label}" if label else "in the same section"
        word = self.words[attribute - len(self.hierarchy)]
        return f"under {word}" if word.startswith("/") else f'with "{word}" in the URL'

    def _rarest_shared(self, concepts: Ints, url: str, more_than: int) -> list[int]:
        index, sizes = self._word_index, self.sizes

        def rarest(attributes: list[int], count: int) -> list[int]:
            shared = [attribute for attribute in attributes if sizes[attribute] > more_than]
            return _padded(sorted(shared, key=sizes.__getitem__), count)

        key = page_key(url) if url else ""
        words, directories = (
            [index[part] for part in parts if part in index]
            for parts in (_words(key), _directories(key))
        )
        places = concepts[::-1].tolist() + directories
        return rarest(places, MAX_CONCEPTS) + rarest(words, MAX_WORDS)

    @cached_property
    def _word_index(self) -> dict[str, int]:
        return {word: attribute for attribute, word in enumerate(self.words, len(self.hierarchy))}


def _words(key: str) -> list[str]:
    name = _EXTENSION.sub("", key.rpartition("/")[2].casefold())
    return list(dict.fromkeys(_WORD.findall(name)))


def _directories(key: str) -> list[str]:
    """Below the root, deepest first. They stand in where the hierarchy is not the URL tree."""
    path = key.partition("?")[0] + "/"
    ends = [slash.end() for slash in re.finditer("/", path)][1 : MAX_CONCEPTS + 2]
    return [path[:end] for end in reversed(ends)] if key.startswith("/") and key != "/" else []


def url_depth(key: str) -> int:
    """The number of segments in a page key."""
    return key.rstrip("/").count("/")


@lru_cache(4096)  # every search begins at the same few pages
def _url_order(url: str) -> tuple[int, str]:
    return _natural(page_key(url))


def _natural(key: str) -> tuple[int, str]:
    return url_depth(key), _NUMBER.sub(lambda number: number[0].zfill(_DIGITS), key)


def _padded(items: list[int], count: int) -> list[int]:
    return (items + [NONE] * count)[:count]
