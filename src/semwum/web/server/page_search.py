"""Finding a model's public pages by their titles and URLs."""

from functools import cached_property
from typing import Any

from semwum.core.arrays import descending
from semwum.core.search import MAX_MATCHES, NameSearch
from semwum.model import Model
from semwum.sessions import UNKNOWN
from semwum.web.links import Titles


class PageSearch:
    """It knows only the public pages, so a private one is answered as one that does not exist."""

    def __init__(self, model: Model, titles: Titles) -> None:
        self._sessions, self._titles = model.sessions, titles

    def find(self, text: str) -> list[dict[str, Any]]:
        """The `page` and `title` of the best matches. `exact` marks one that the text names."""
        (page,) = self._sessions.pages.resolve([text]).tolist()
        exact = {} if page == UNKNOWN else {self._sessions.pages.urls[page]: True}
        for item in self._search.find(text):
            exact.setdefault(self._urls[item], page == UNKNOWN and self._search.is_name(item, text))
        urls = list(exact)[:MAX_MATCHES]
        return [
            {"page": url, "title": title, "exact": exact[url]}
            for url, title in zip(urls, self._titles(urls), strict=True)
        ]

    @cached_property
    def _urls(self) -> list[str]:
        pages, order = self._sessions.pages, descending(self._sessions.view_counts)
        return [pages.urls[page] for page in order[pages.public[order]].tolist()]

    @cached_property
    def _search(self) -> NameSearch:
        return NameSearch((*self._titles([url]), url) for url in self._urls)
