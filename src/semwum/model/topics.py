"""The hierarchy that a model makes for itself: topics from the site, its URLs and co-visits."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from semwum.content import Site
from semwum.core.arrays import largest
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy, Topics, key_phrases, rows_of, with_topics
from semwum.sessions import Sessions

MIN_PAGES, MAX_PAGES = 100, 5_000  # of a flat section that co-visits divide
MIN_CO_VISITS = 5  # sessions with another of the section's pages, for a page to be placed by them
LEVELS = 2


def automatic_hierarchy(base: Hierarchy, sessions: Sessions, site: Site | None) -> Hierarchy:
    """A redacted hierarchy over the sessions' pages, with topics in place of its URL concepts.

    A flat section is divided by co-visits if it has many, and else by the words of its pages.
    """

    def divide(names: Mapping[int, str]) -> Topics:
        topics = _induced(names, sessions) if len(names) >= MIN_PAGES else {}
        return topics or key_phrases(names)

    return with_topics(base, site, divide)


def _induced(names: Mapping[int, str], sessions: Sessions) -> Topics:
    """Topics of pages that are viewed together, each named by its two most visited pages."""
    section = np.array(sorted(names, key=sessions.pages.urls.__getitem__))
    viewed = sessions.weights[:, section]
    counts = np.bincount(viewed[np.diff(viewed.indptr) > 1].indices, minlength=len(section))
    enough = int((counts >= MIN_CO_VISITS).sum())
    if enough < max(MIN_PAGES, min(len(section) / 2, MAX_PAGES)):
        return {}
    from semwum.clicks import induce

    pages = section[largest(counts, min(enough, MAX_PAGES))]
    only = np.isin(np.arange(len(sessions.pages)), pages)
    urls = [url if kept else "" for url, kept in zip(sessions.pages.urls, only, strict=True)]
    log = sessions.over(replace(sessions.pages, urls=urls))
    try:
        draft = induce(log=log, levels=LEVELS, concepts_per_page=1).hierarchy
    except SemwumError:  # nothing tells the pages apart
        return {}
    members, above = defaultdict(list), rows_of(draft.ancestry)
    found = draft.pages.find([urls[page] for page in pages]).tolist()
    for page, at in zip(pages.tolist(), found, strict=True):  # the most visited first
        for concept in above[at][1:] if at >= 0 else ():
            members[concept].append(page)
    paths: dict[int, tuple[str, ...]] = {0: ()}
    used: dict[int, set[int]] = {0: set()}  # the pages that name a concept or one above it
    for concept, parents in enumerate(rows_of(draft.parents)[1:], 1):
        leading = [page for page in members[concept] if page not in used[parents[0]]][:2]
        label = ", ".join(names[page].rpartition(" / ")[2] for page in leading or members[concept])
        paths[concept] = (*paths[parents[0]], f"{label} and related")
        used[concept] = used[parents[0]].union(leading)
    return {paths[concept]: own for concept, own in members.items()}
