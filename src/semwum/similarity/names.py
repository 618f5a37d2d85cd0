"""Choosing a similarity by name."""

from collections.abc import Callable

from semwum.content import Site
from semwum.core.registry import Registry
from semwum.hierarchy import Hierarchy
from semwum.similarity.contract import CheckedPageSimilarity, CheckedSessionSimilarity
from semwum.similarity.pages import MEASURES, PageSimilarity
from semwum.similarity.sessions import (
    BinarySimilarity,
    Cosine,
    Jaccard,
    OrderedSimilarity,
    Pearson,
    SessionSimilarity,
    WeightedSimilarity,
)

BY_URL = {"url", "nasraoui", "bss"}  # these read the URL tree, whatever the hierarchy


def _text_similarity(hierarchy: Hierarchy, site: Site | None = None) -> PageSimilarity:
    from semwum.similarity.text import TextSimilarity  # the other measures need no stemmer

    return TextSimilarity(hierarchy, site)


page_similarities: Registry[Callable[[Hierarchy], PageSimilarity]] = Registry(
    "page similarity", "semwum.page_similarities", {**MEASURES, "text": _text_similarity}
)
session_similarities: Registry[Callable[[Hierarchy, PageSimilarity], SessionSimilarity]] = Registry(
    "session similarity",
    "semwum.session_similarities",
    {
        "wss": lambda hierarchy, pages: WeightedSimilarity(pages),
        "bss": lambda hierarchy, pages: BinarySimilarity(MEASURES["nasraoui"](hierarchy)),
        "cosine": lambda hierarchy, pages: Cosine(),
        "jaccard": lambda hierarchy, pages: Jaccard(),
        "pearson": lambda hierarchy, pages: Pearson(),
        "ordered": lambda hierarchy, pages: OrderedSimilarity(pages),
    },
)


def page_similarity(
    name: str, hierarchy: Hierarchy, url_tree: Hierarchy | None = None, site: Site | None = None
) -> PageSimilarity:
    """The named measure. Those in BY_URL read `url_tree`, if `hierarchy` is not the URL tree."""
    if name == "text":
        return _text_similarity(hierarchy, site)
    measure = page_similarities[name](_hierarchy_for(name, hierarchy, url_tree))
    if name in page_similarities.built_in:
        return measure
    return CheckedPageSimilarity(name, measure, len(hierarchy.pages))


def session_similarity(
    name: str, hierarchy: Hierarchy, pages: PageSimilarity, url_tree: Hierarchy | None = None
) -> SessionSimilarity:
    """The named measure, on top of a page similarity. `url_tree` is as for `page_similarity`."""
    measure = session_similarities[name](_hierarchy_for(name, hierarchy, url_tree), pages)
    if name in session_similarities.built_in:
        return measure
    return CheckedSessionSimilarity(name, measure)


def reads_urls(*names: str) -> bool:
    """Whether any of these measures needs the URL tree."""
    return not BY_URL.isdisjoint(names)


def default_page_similarity(with_hierarchy: bool) -> str:
    return "sesm" if with_hierarchy else "url"


def check_names(page_name: str | None, session_name: str) -> None:
    """Refuse an unknown measure before any work is done. None stands for the default."""
    if page_name:
        page_similarities[page_name]
    session_similarities[session_name]


def _hierarchy_for(name: str, hierarchy: Hierarchy, url_tree: Hierarchy | None) -> Hierarchy:
    return url_tree if url_tree is not None and reads_urls(name) else hierarchy
