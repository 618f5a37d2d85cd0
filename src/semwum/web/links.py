"""Pages as links that are safe to follow, with titles that a visitor can read."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from semwum.core.arrays import descending
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Texts
from semwum.model import LONGEST_TITLE, distinct_titles
from semwum.profiles import DisplayNames
from semwum.sessions import Sessions
from semwum.urls import page_key

_ON_SITE = re.compile(r"(?:https?://[^/?#]*)?(/(?!/).*)", re.IGNORECASE | re.DOTALL)
_PLAIN_PATH = re.compile(r"/(?!/)[\w./-]*", re.ASCII)


def href_of(url: str) -> str | None:
    """A path that cannot lead off the site. None for `//host/path`, `javascript:` and the like."""
    if _PLAIN_PATH.fullmatch(url):
        return url
    found = _ON_SITE.fullmatch(url)
    return quote(found[1], safe="/%?#&=:@!$()*+,;~") if found else None


def most_viewed(sessions: Sessions) -> list[str]:
    """The URLs of the pages that may be recommended, most viewed first."""
    pages, order = sessions.pages, descending(sessions.view_counts)
    return [pages.urls[page] for page in order[pages.recommendable[order]].tolist()]


def read_titles(text: Texts | None) -> dict[str, str]:
    """By page key, the first line of each page's text, where that is short enough for a title."""
    if text is None:
        return {}
    from semwum.content import read_texts

    lines = {url: words.strip().partition("\n")[0] for url, words in read_texts(text).items()}
    return {
        page_key(url): line.lstrip("# ").rstrip()
        for url, line in lines.items()
        if len(line) <= LONGEST_TITLE
    }


class PageLinks:
    """Maps a public page's URL to its `title` and `href`, which are made on first use."""

    def __init__(self, hierarchy: Hierarchy, titles: dict[str, str] | None = None) -> None:
        self._hierarchy, self._titles = hierarchy, titles or {}
        self._names = DisplayNames(hierarchy, LONGEST_TITLE)
        self._made: dict[str, dict[str, str | None]] = {}

    def title(self, url: str) -> str:
        """A page's title: from the hierarchy, or else the page's text, or else its URL."""
        page = self._hierarchy.pages.find([url])[0]
        given = self._hierarchy.titles[page] or (self._titles and self._titles.get(page_key(url)))
        return given or self._names.of_url(url) or url

    def titles(self, urls: Sequence[str]) -> list[str]:
        """The titles of a list of pages, with no two pages under one."""
        return distinct_titles(urls, [str(self[url]["title"]) for url in urls])

    def __getitem__(self, url: str) -> dict[str, str | None]:
        if url not in self._made:
            self._made[url] = {"title": self.title(url), "href": href_of(url)}
        return self._made[url]
