"""Known pages that stand in for pages that the log has never seen."""

from functools import cached_property

import numpy as np

from semwum.arrays import descending
from semwum.hierarchy import Hierarchy
from semwum.sessions import Visit
from semwum.sessions.pages import UNKNOWN


class StandIns:
    """A new page is stood in for by the most viewed page of its most specific concept."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self.hierarchy = hierarchy

    @cached_property
    def _leaders(self) -> list[int]:
        """The most viewed public page under each concept but the root, or UNKNOWN."""
        hierarchy = self.hierarchy
        order = descending(hierarchy.views)
        order = order[(hierarchy.pages.recommendable & (hierarchy.views > 0))[order]]
        under = hierarchy.ancestry[order].tocoo()
        places = np.full(len(hierarchy), len(order))
        np.minimum.at(places, under.col, under.row.astype(places.dtype))
        places[0] = len(order)
        return np.append(order, UNKNOWN)[places].tolist()

    def page_for(self, url: str) -> int:
        concepts = self.hierarchy.concepts_of(url).tolist()
        led = [concept for concept in reversed(concepts) if self._leaders[concept] != UNKNOWN]
        return self._leaders[min(led, key=self.hierarchy.counts.__getitem__, default=0)]

    def completed(self, visit: Visit) -> Visit:
        """The visit, with a stand-in for each page that has no views and can have one."""
        views = visit.views.copy()
        for at in np.flatnonzero((views == UNKNOWN) | (self.hierarchy.views[views] == 0)).tolist():
            if (page := self.page_for(visit.urls[at])) != UNKNOWN:
                views[at] = page
        return Visit(visit.pages, visit.urls, views, visit.seconds)
