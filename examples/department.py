"""The example site's pages and links, as they follow from site.ttl."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

ORIGIN = "https://cs.university.example"
HIERARCHY = files("semwum_examples") / "site.ttl"
MENU = (
    "/",
    "/admissions/",
    "/courses/",
    "/research/",
    "/people/",
    "/industry/",
    "/news/",
    "/about/",
)
TOPICS = ("Programming", "Databases", "Machine learning", "Admissions", "Industry")


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    subjects: tuple[str, ...]  # the labels of its own concepts
    concepts: frozenset[str]  # those, and the labels of all above them
    keywords: tuple[str, ...]  # from the scope notes of its own concepts

    @property
    def topic(self) -> str:
        return next((topic for topic in TOPICS if topic in self.concepts), "General")

    @property
    def directory(self) -> str:
        """The page above it in the URL tree."""
        return self.path.rstrip("/").rpartition("/")[0] + "/"

    @property
    def size(self) -> int:
        return 6000 + zlib.crc32(self.path.encode()) % 6000


@cache
def site_pages() -> dict[str, Page]:
    """The pages by path, in the order of site.ttl."""
    import pyoxigraph

    facts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for quad in pyoxigraph.parse(HIERARCHY.read_bytes(), pyoxigraph.RdfFormat.TURTLE):
        subject, predicate, value = (term.value for term in quad.triple)
        facts[predicate.replace("#", "/").rpartition("/")[2]][subject].append(value)

    def labels_from(concepts: list[str]) -> frozenset[str]:
        own = frozenset(facts["prefLabel"][concept][0] for concept in concepts)
        return own.union(*(labels_from(facts["broader"][concept]) for concept in concepts))

    pages = (
        Page(
            path=iri.removeprefix(ORIGIN),
            title=facts["title"][iri][0],
            subjects=tuple(facts["prefLabel"][concept][0] for concept in concepts),
            concepts=labels_from(concepts),
            keywords=tuple(", ".join(facts["scopeNote"][c][0] for c in concepts).split(", ")),
        )
        for iri, concepts in facts["subject"].items()
    )
    return {page.path: page for page in pages}


@cache
def links_from(path: str) -> dict[str, float]:
    """A page's links, each with how prominent it is."""
    here = site_pages()[path]
    links = dict.fromkeys(MENU, 1.0)
    for page in site_pages().values():
        if path == page.directory:
            links[page.path] = 4.0
        elif here.directory == page.path:
            links[page.path] = 2.0
        elif set(here.subjects) & set(page.subjects) or here.directory == page.directory:
            links.setdefault(page.path, 1.0)
    siblings = [page.path for page in site_pages().values() if page.directory == here.directory]
    for following in siblings[siblings.index(path) + 1 :][:1]:
        links[following] = 6.0  # the "next" button
    links.pop(path, None)
    return links
