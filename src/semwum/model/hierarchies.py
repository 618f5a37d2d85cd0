"""What is derived from a model's stated hierarchy."""

import re
from dataclasses import replace

import numpy as np

from semwum.content import Site
from semwum.core.arrays import columns_of
from semwum.hierarchy import Hierarchy, url_tree
from semwum.model.topics import automatic_hierarchy
from semwum.sessions import UNKNOWN, Pages, Sessions
from semwum.traffic import Access
from semwum.urls import Glob


def shown_hierarchy(
    stated: Hierarchy, sessions: Sessions, site: Site | None, never: tuple[str, ...]
) -> Hierarchy:
    """Topics in place of a URL tree; or the user's own, less its patterns for hidden pages."""
    if stated.from_urls.all():
        return automatic_hierarchy(stated, sessions, site)
    return replace(stated.publishable(never), pages=stated.pages) if never else stated


def url_tree_of(stated: Hierarchy) -> Hierarchy:
    """The URL tree of a hierarchy's pages."""
    if stated.from_urls.all():
        return stated
    return url_tree(with_stand_in_urls(stated.pages, stated), stated.views).redacted()


def with_stand_in_urls(pages: Pages, stated: Hierarchy, listed: Pages | None = None) -> Pages:
    """The pages, with a made-up private URL for each that has lost its own and is not `listed`.

    That URL fits a pattern by which the `stated` hierarchy claims the page, or else lies in the
    deepest public folder above it.
    """
    places = stated.pages.find_digests(pages.digests)
    is_lost = (places != UNKNOWN) & np.array([not url for url in pages.urls], bool)
    if listed:
        is_lost &= listed.find_digests(pages.digests) == UNKNOWN
    is_folder, urls = stated.named & stated.from_urls, list(pages.urls)
    patterns = zip(stated.pattern_concepts.tolist(), stated.patterns, strict=True)
    globs = {concept: pattern for concept, pattern in patterns if "*" in pattern}

    def glob_over(page: int) -> str:
        for concept in columns_of(stated.claims, page).tolist():
            if concept in globs:
                return globs[concept]
        above = columns_of(stated.ancestry, page)[::-1]
        labels = (stated.labels[concept] for concept in above if is_folder[concept])
        return next((label for label in labels if label.startswith("/")), "").rstrip("/") + "/*"

    for page in np.flatnonzero(is_lost).tolist():
        glob = Glob(glob_over(places[page]))
        urls[page] = re.sub(r"\*+", f"{pages.digests[page]:016x}", glob.pattern)
    access = pages.access.copy()
    access[is_lost & (access != Access.NEVER)] = Access.RESTRICTED
    return replace(pages, urls=urls, access=access)
