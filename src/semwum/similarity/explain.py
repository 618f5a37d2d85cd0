"""One page similarity, with the ancestor behind it."""

from dataclasses import dataclass, replace

import numpy as np

from semwum.content import Site
from semwum.core.arrays import columns_of
from semwum.hierarchy import Hierarchy, url_tree, with_pages
from semwum.sessions import Sessions
from semwum.similarity.names import page_similarity, reads_urls
from semwum.similarity.pages import MEASURES, similarity_to


@dataclass(frozen=True)
class Ancestor:
    """The most specific concept above both of two pages."""

    iri: str
    label: str
    level: int
    spi: float


def compare_pages(
    hierarchy: Hierarchy, name: str, url_a: str, url_b: str, *, site: Site | None = None
) -> tuple[float, Ancestor]:
    """How alike two pages are, and the ancestor behind it.

    Parameters
    ----------
    hierarchy : Hierarchy
        The site, from `build_hierarchy` or a model.
    name : str
        A page similarity: `sesm`, `url`, `nasraoui`, `lin`, `text` or one that you registered.
    url_a, url_b : str
        Any URLs. One that the hierarchy lacks is placed as an unviewed page would be.
    site : Site, optional
        The pages' text, for `text`.

    Returns
    -------
    similarity : float
        From 0 to 1.
    ancestor : Ancestor
        Their most specific common ancestor, with its `iri`, `label`, `level` and `spi`. If the
        hierarchy has private pages, directories with no public page are passed over.

    Examples
    --------
    >>> from semwum.hierarchy import load_hierarchy
    >>> site = load_hierarchy("site.ttl")
    >>> similarity, ancestor = compare_pages(site, "url", "/courses/cs340/", "/courses/cs101/")
    >>> round(similarity, 2), ancestor.label
    (0.67, '/courses/')
    """
    has_private_pages = not hierarchy.pages.public.all()
    hierarchy = _with_urls(hierarchy, [url_a, url_b], by_url=reads_urls(name))
    pages = hierarchy.pages
    a, b = pages.find([url_a, url_b])
    measure = page_similarity(name, hierarchy, site=site)
    similarity = similarity_to(measure, np.array([b]), len(pages))[a, 0]

    common = np.intersect1d(columns_of(hierarchy.ancestry, a), columns_of(hierarchy.ancestry, b))
    if has_private_pages:
        common = common[hierarchy.named[common]]
    values = MEASURES.get(name, MEASURES["sesm"]).value(hierarchy)
    best = max(common.tolist(), key=lambda concept: (values[concept], concept))
    level, spi = int(hierarchy.levels[best]), float(hierarchy.spi[best])
    return round(float(similarity), 6), Ancestor(
        hierarchy.iris[best], hierarchy.labels[best], level, spi
    )


def _with_urls(hierarchy: Hierarchy, urls: list[str], *, by_url: bool) -> Hierarchy:
    """The hierarchy, or its URL tree, with a page for each URL, also where it was redacted."""
    given = Sessions.of([urls]).pages
    pages, at = hierarchy.pages.union(given)
    spelled = list(pages.urls)
    for page, url in zip(at.tolist(), given.urls, strict=True):
        spelled[page] = spelled[page] or url
    pages = replace(pages, urls=spelled)
    views = np.pad(hierarchy.views, (0, len(pages) - len(hierarchy.pages)))
    if by_url and not hierarchy.from_urls.all():
        return url_tree(pages, views)
    return hierarchy if spelled == hierarchy.pages.urls else with_pages(hierarchy, pages, views)
