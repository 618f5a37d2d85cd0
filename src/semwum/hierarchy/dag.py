"""The one hierarchy type: concepts in a rooted DAG, and a site's pages under them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, columns_of
from semwum.core.wording import counted
from semwum.hierarchy.adjacency import (
    closure_of,
    digraph,
    joined_rows,
    levels_of,
    link_matrix,
    with_ancestors,
)
from semwum.hierarchy.patterns import PatternIndex
from semwum.hierarchy.sources.documents import RdfDocument, without_urls
from semwum.hierarchy.url_concepts import (
    HOME,
    PRIVATE_CONCEPT,
    URL_CONCEPT,
    parent_key,
    private_iri,
    url_iri,
)
from semwum.rdf import NO_ORIGIN, origin_of
from semwum.sessions import UNKNOWN, Pages
from semwum.urls import Glob, covered, page_key

if TYPE_CHECKING:
    import networkx

ROOT = 0
NEAREST = 16  # few trees have more concepts above a page, but a DAG may have thousands
WITHHELD_LABEL = "Unnamed"  # of a concept that is a withheld page, if it has to be shown


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """An ontology, a URL tree, or both under one root (Kabir 2012, equation 20).

    Concepts are ordered by level and then by IRI, so the root is first and parents precede their
    children. Every page has at least one concept. Get one from `build_hierarchy`,
    `load_hierarchy`, `make_hierarchy` or `Model.hierarchy`.

    Attributes
    ----------
    iris, labels : list of str
        Of each concept.
    counts, pac, spi, levels : numpy.ndarray
        Of each concept: its views, their share of the root's, `exp(-pac)`, and its depth from 1.
    ancestry : scipy.sparse.csr_array
        Pages by concepts: 1 for a page's concepts and all above them.

    Examples
    --------
    >>> from semwum.hierarchy import load_hierarchy
    >>> site = load_hierarchy("site.ttl")
    >>> float(site.pac[0]), int(site.levels[0])
    (1.0, 1)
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
    synonyms: dict[str, list[str]] = field(default_factory=dict)  # further labels, by IRI
    definitions: dict[str, str] = field(default_factory=dict)  # of concepts, by IRI
    documents: list[RdfDocument] = field(default_factory=list)  # the RDF that it was read from
    is_classified: bool = False  # whether a reasoner gave the parents, in place of those stated

    def __repr__(self) -> str:
        concepts, pages = int(self.named.sum()), int(self.pages.public.sum())
        return f"<Hierarchy of {counted(concepts, 'concept')} and {counted(pages, 'page')}>"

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
        return joined_rows(self.claims, self.closure)

    @cached_property
    def page_counts(self) -> Ints:
        """The pages below each concept."""
        return (np.ones(len(self.pages)) @ self.ancestry).astype(np.int64)

    @cached_property
    def nearest_ancestry(self) -> csr_array:
        """`ancestry`, with only the NEAREST concepts of each page that hold the fewest pages."""
        lengths = np.diff(self.ancestry.indptr)
        if lengths.max(initial=0) <= NEAREST:
            return self.ancestry
        order = np.lexsort((-np.arange(len(self)), self.page_counts))
        ranks = order.argsort().astype(np.int32)
        rows = [
            np.sort(ranks[columns_of(self.ancestry, page)])[:NEAREST]
            for page in range(len(lengths))
        ]
        pages = np.arange(len(rows)).repeat(lengths.clip(max=NEAREST))
        return link_matrix(pages, order[np.concatenate(rows)], *self.ancestry.shape).astype(float)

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
        """The concepts that may be shown: all but URL concepts with no public page below."""
        return self.needed_by(self.pages.public)

    def needed_by(self, pages: Mask) -> Mask:
        """The concepts that the user wrote, those that hold these pages, and all above them."""
        needed = ~self.from_urls | (pages @ self.claims)
        needed[[ROOT, *self.pattern_concepts]] = True
        return with_ancestors(self.parents, needed)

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
        """The concepts above any URL.

        A public page has those that claim it. Any other URL, be it private or made up, has those
        whose patterns cover it, or else those of its nearest directory with public pages.

        Parameters
        ----------
        url : str

        Returns
        -------
        numpy.ndarray
            Sorted positions in `iris` and `labels`, so the root is first.

        Examples
        --------
        >>> from semwum.hierarchy import load_hierarchy
        >>> site = load_hierarchy("site.ttl")
        >>> "Databases" in [site.labels[at] for at in site.concepts_of("/courses/cs340/sql.html")]
        True
        """
        if (page := self.pages.find([url])[0]) != UNKNOWN and self.pages.public[page]:
            return columns_of(self.ancestry, page)
        key = page_key(url)
        if matched := self.pattern_index.concepts(key):
            return np.unique(np.concatenate([self.above(concept) for concept in matched]))
        while (concept := self.index.get(url_iri(key))) is None or not self.named[concept]:
            if key == HOME:
                return self.above(ROOT)
            key = parent_key(key)
        return self.above(concept)

    def to_networkx(self, pages: bool = False) -> "networkx.DiGraph":
        """The concepts that may be shown, as a graph with an edge from each parent to its child.

        Parameters
        ----------
        pages : bool
            Add the public pages, each under the concepts that hold it.

        Returns
        -------
        networkx.DiGraph
            A concept is its IRI, with the attributes `kind`, `label`, `count`, `pac`, `spi` and
            `level`. A page is its URL, with `kind`, `label` (its title or URL) and `count`.

        Examples
        --------
        >>> import networkx
        >>> from semwum.hierarchy import load_hierarchy
        >>> networkx.is_directed_acyclic_graph(load_hierarchy("site.ttl").to_networkx(pages=True))
        True
        """
        graph, iris = digraph([]), self.iris
        columns = {"count": self.counts, "pac": self.pac, "spi": self.spi, "level": self.levels}
        for at in np.flatnonzero(self.named).tolist():
            numbers = {name: column[at].item() for name, column in columns.items()}
            graph.add_node(iris[at], kind="concept", label=self.labels[at], **numbers)
            graph.add_edges_from(
                (iris[parent], iris[at]) for parent in columns_of(self.parents, at)
            )
        for at in np.flatnonzero(self.pages.public & pages).tolist():
            url, views = self.pages.urls[at], int(self.views[at])
            graph.add_node(url, kind="page", label=self.titles[at] or url, count=views)
            graph.add_edges_from((iris[concept], url) for concept in columns_of(self.claims, at))
        return graph

    def withholding(self, globs: Sequence[str]) -> "Hierarchy":
        """Make private the pages that some globs cover, and any concept that is such a page."""
        if not globs:
            return self
        hidden = set(covered(filter(self._is_on_site, self.iris), globs))
        pairs = zip(self.iris, self.labels, strict=True)

        def is_own(url: str) -> bool:
            return not origin_of(url) or self._is_on_site(url)

        return replace(
            self,
            pages=self.pages.withholding(globs),
            iris=[f"{private_iri(iri)}-concept" if iri in hidden else iri for iri in self.iris],
            labels=[WITHHELD_LABEL if iri in hidden else label for iri, label in pairs],
            synonyms={iri: names for iri, names in self.synonyms.items() if iri not in hidden},
            definitions={iri: text for iri, text in self.definitions.items() if iri not in hidden},
            documents=without_urls(
                self.documents, lambda urls: covered(filter(is_own, urls), globs)
            ),
        )

    def publishable(self, globs: Sequence[str]) -> "Hierarchy":
        """As `withholding`, and without the patterns that spell those pages out.

        A model keeps such patterns, to place later pages, so outputs with patterns call this.
        """
        if not globs:
            return self
        site = self.withholding(globs)
        revealing = set(covered(site.patterns, globs)).union(
            pattern
            for pattern in site.pattern_index.unused(compress(site.pages.urls, site.pages.public))
            if any(Glob(pattern).fullmatch(Glob(glob).pattern) for glob in globs)
        )
        kept = np.array([pattern not in revealing for pattern in site.patterns], bool)
        patterns = list(compress(site.patterns, kept))
        return replace(site, patterns=patterns, pattern_concepts=site.pattern_concepts[kept])

    def _is_on_site(self, iri: str) -> bool:
        """Whether an IRI may be the address of one of the site's pages."""
        origin = origin_of(iri) if "#" not in iri else ""
        return bool(origin) and (not self.origin or origin in (self.origin, NO_ORIGIN))

    def redacted(self) -> "Hierarchy":
        """Remove everything that names a private page, and keep the shape and the counts.

        Returns
        -------
        Hierarchy
            Its private pages have no URL or title. A model's hierarchy is already so.

        Examples
        --------
        >>> from semwum.hierarchy import build_hierarchy
        >>> site = build_hierarchy("access.log").redacted()
        >>> [url for url in site.pages.urls if "reset" in url]
        []
        """
        named, public = self.named.tolist(), self.pages.public.tolist()
        return replace(
            self,
            iris=[
                i if shown else private_iri(i) for i, shown in zip(self.iris, named, strict=True)
            ],
            labels=_blanked(self.labels, named),
            pages=self.pages.redacted(),
            titles=_blanked(self.titles, public),
            synonyms={iri: names for iri, names in self.synonyms.items() if named[self.index[iri]]},
            documents=self.public_documents(),
        )

    def public_documents(self) -> list[RdfDocument]:
        """The documents, with nothing on a page that they list but that is not public."""
        pages = self.pages
        is_hidden = np.append(pages.listed & ~pages.public, False)  # so that UNKNOWN is not
        if not any(compress(pages.urls, is_hidden)):
            return self.documents
        return without_urls(
            self.documents, lambda urls: compress(urls, is_hidden[pages.find(urls)])
        )


def _blanked(texts: list[str], shown: list[bool]) -> list[str]:
    return [text if keep else "" for text, keep in zip(texts, shown, strict=True)]
