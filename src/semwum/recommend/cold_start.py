"""Known pages as substitutes for viewed pages that have no usage."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from semwum.core.arrays import descending
from semwum.hierarchy import ROOT, Hierarchy
from semwum.sessions import UNKNOWN, Visit


class ColdStartFallback:
    """A new page is replaced by the most viewed page of its most specific concept."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy

    @cached_property
    def _most_viewed(self) -> list[int]:
        """The most viewed recommendable page under each concept but the root, or UNKNOWN."""
        hierarchy = self.hierarchy
        order = descending(hierarchy.views)
        order = order[(hierarchy.pages.recommendable & (hierarchy.views > 0))[order]]
        under = hierarchy.ancestry[order].tocoo()
        ranks = np.full(len(hierarchy), len(order))
        np.minimum.at(ranks, under.col, under.row.astype(ranks.dtype))
        ranks[ROOT] = len(order)
        return np.append(order, UNKNOWN)[ranks].tolist()

    def page_for(self, url: str) -> int:
        """The substitute for a URL, or UNKNOWN if only the root holds it."""
        concepts = self.hierarchy.concepts_of(url).tolist()
        usable = [
            concept for concept in reversed(concepts) if self._most_viewed[concept] != UNKNOWN
        ]
        return self._most_viewed[min(usable, key=self.hierarchy.counts.__getitem__, default=ROOT)]

    def substitute(self, visit: Visit) -> Visit:
        """The visit, with a substitute for each page that has no views and can have one."""
        views = visit.views.copy()
        for at in np.flatnonzero((views == UNKNOWN) | (self.hierarchy.views[views] == 0)).tolist():
            if (page := self.page_for(visit.urls[at])) != UNKNOWN:
                views[at] = page
        return replace(visit, views=views)
