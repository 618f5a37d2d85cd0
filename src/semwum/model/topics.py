"""The hierarchy that a model makes for itself: topics from the site, its URLs and co-visits."""

from collections.abc import Mapping

import numpy as np

from semwum.content import Site
from semwum.core.arrays import descending, largest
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
    viewed = sessions.viewed[:, section]
    counts = np.bincount(viewed[np.diff(viewed.indptr) > 1].indices, minlength=len(section))
    enough = int((counts >= MIN_CO_VISITS).sum())
    if enough < max(MIN_PAGES, min(len(section) / 2, MAX_PAGES)):
        return {}
    from semwum.clicks import co_visit_topics

    chosen = np.sort(largest(counts, min(enough, MAX_PAGES)))
    tree = co_visit_topics(viewed[:, chosen], LEVELS)
    topics: Topics = {}
    paths: list[tuple[str, ...]] = [()]
    used: list[set[int]] = [set()]  # the pages that name a topic or one above it
    for parent, members in zip(tree.parents[1:], rows_of(tree.members)[1:], strict=True):
        pages = section[chosen[members][descending(counts[chosen[members]])]].tolist()
        leading = [page for page in pages if page not in used[parent]][:2]
        label = ", ".join(names[page].rpartition(" / ")[2] for page in leading or pages)
        paths.append((*paths[parent], f"{label} and related"))
        used.append(used[parent].union(leading))
        topics[paths[-1]] = pages
    return topics
