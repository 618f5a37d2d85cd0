"""One page similarity, with the ancestor behind it."""

from dataclasses import dataclass

import numpy as np

from semwum.arrays import Ints
from semwum.hierarchy import Hierarchy, url_tree, with_pages
from semwum.sessions import Pages, Sessions
from semwum.similarity.names import page_similarity, reads_urls
from semwum.similarity.pages import MEASURES, similarity_to


@dataclass(frozen=True)
class Ancestor:
    iri: str
    label: str
    level: int
    spi: float


def compare_pages(
    hierarchy: Hierarchy, name: str, url_a: str, url_b: str
) -> tuple[float, Ancestor]:
    """The similarity of any two URLs, and their most specific common ancestor.

    A URL that the hierarchy lacks is placed as an unviewed page of a log would be.
    """
    pages = hierarchy.pages.union(Sessions.of([[url_a, url_b]]).pages)[0]
    views = np.pad(hierarchy.views, (0, len(pages) - len(hierarchy.pages)))
    hierarchy = _placed(hierarchy, name, pages, views)
    a, b = pages.find([url_a, url_b])
    similarity = similarity_to(page_similarity(name, hierarchy), np.array([b]), len(pages))[a, 0]

    common = np.intersect1d(hierarchy.concepts_of(url_a), hierarchy.concepts_of(url_b))
    values = MEASURES.get(name, MEASURES["sesm"]).value(hierarchy)
    best = max(common.tolist(), key=lambda concept: (values[concept], concept))
    level, spi = int(hierarchy.levels[best]), float(hierarchy.spi[best])
    return round(float(similarity), 6), Ancestor(
        hierarchy.iris[best], hierarchy.labels[best], level, spi
    )


def _placed(hierarchy: Hierarchy, name: str, pages: Pages, views: Ints) -> Hierarchy:
    if reads_urls(name) and not hierarchy.from_urls.all():
        return url_tree(pages, views)
    return hierarchy if len(pages) == len(hierarchy.pages) else with_pages(hierarchy, pages, views)
