"""The one hierarchy type: concepts in a rooted DAG, and a site's pages under them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, columns_of
from semwum.hierarchy.adjacency import closure_of, levels_of
from semwum.hierarchy.patterns import PatternIndex
from semwum.hierarchy.url_concepts import (
    HOME,
    PRIVATE_CONCEPT,
    URL_CONCEPT,
    parent_key,
    private_iri,
    url_iri,
)
from semwum.sessions import UNKNOWN, Pages
from semwum.urls import page_key

ROOT = 0


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """An ontology, a URL tree, or both under one root (Kabir 2012, equation 20).

    Concepts are ordered by level and then by IRI, so the root is first and parents precede their
    children. Every page has at least one concept.
    """

    iris: list[str]
    labels: list[str]
    parents: csr_array  # concepts by concepts
    patterns: list[str]  # globs by which concepts claim pages
    pattern_concepts: Ints  # the concept of each glob
    pages: Pages
    claims: csr_array  # pages by concepts: the concepts that hold a page directly
    claimed: Mask  # the pages that a concept claims; the others hang by their URLs
    views: Ints  # of each page
    titles: list[str]  # of each page, or ""
    origin: str = ""  # the site's scheme and host, if the listed pages give them

    def __len__(self) -> int:
        return len(self.iris)

    @cached_property
    def from_urls(self) -> Mask:
        """The concepts that belong to the URL tree."""
        return np.array([iri.startswith((URL_CONCEPT, PRIVATE_CONCEPT)) for iri in self.iris])

    @cached_property
    def levels(self) -> Ints:
        """The root is level 1, and a concept is one below its deepest parent."""
        return levels_of(self.parents)

    @cached_property
    def closure(self) -> csr_array:
        """Concepts by concepts: each one itself and all above it."""
        return closure_of(self.parents)

    @cached_property
    def ancestry(self) -> csr_array:
        """Pages by concepts: 1 for a page's concepts and all above them."""
        return (self.claims @ self.closure).sorted_indices().astype(float)

    @cached_property
    def counts(self) -> Ints:
        """The views below each concept, each counted once. With none, its leaf concepts."""
        if self.views.any():
            return (self.views @ self.ancestry).astype(np.int64)
        own = ~self.from_urls
        leaves = own & ~(own @ self.parents)
        return leaves.astype(np.int64) @ self.closure

    @cached_property
    def pac(self) -> Floats:
        """The probability of access of each concept: its share of the root's count."""
        return self.counts / max(self.counts[ROOT], 1)

    @cached_property
    def spi(self) -> Floats:
        """How specific each concept is: `exp(-PAC)`."""
        return np.exp(-self.pac)

    @cached_property
    def named(self) -> Mask:
        """The concepts that may be shown: all but the URLs that only private pages lie under."""
        return self.needed_by(self.pages.public)

    def needed_by(self, pages: Mask) -> Mask:
        """The concepts that the user wrote, those that hold these pages, and all above them."""
        needed = ~self.from_urls | (pages @ self.claims)
        needed[[ROOT, *self.pattern_concepts]] = True
        return needed @ self.closure

    @cached_property
    def index(self) -> dict[str, int]:
        """The concept of each IRI."""
        return {iri: concept for concept, iri in enumerate(self.iris)}

    @cached_property
    def pattern_index(self) -> PatternIndex:
        return PatternIndex(self.patterns, self.pattern_concepts.tolist())

    def above(self, concept: int) -> Ints:
        """A concept and all above it, sorted."""
        return columns_of(self.closure, concept)

    def concepts_of(self, url: str) -> Ints:
        """The sorted ancestors of any URL: by its claims, else by patterns, else by directory."""
        if (page := self.pages.find([url])[0]) != UNKNOWN:
            return columns_of(self.ancestry, page)
        key = page_key(url)
        if matched := self.pattern_index.concepts(key):
            return np.unique(np.concatenate([self.above(concept) for concept in matched]))
        while key != HOME and url_iri(key) not in self.index:
            key = parent_key(key)
        return self.above(self.index.get(url_iri(key), ROOT))

    def redacted(self) -> "Hierarchy":
        """The same shape and counts, with nothing that names a private page."""
        named, public = self.named.tolist(), self.pages.public.tolist()
        return replace(
            self,
            iris=[
                i if shown else private_iri(i) for i, shown in zip(self.iris, named, strict=True)
            ],
            labels=_blanked(self.labels, named),
            pages=self.pages.redacted(),
            titles=_blanked(self.titles, public),
        )


def _blanked(texts: list[str], shown: list[bool]) -> list[str]:
    return [text if keep else "" for text, keep in zip(texts, shown, strict=True)]
