"""Pages' titles: from the hierarchy, or else the site's own pages, or else their URLs."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any
from urllib.parse import unquote

from semwum.content import Site
from semwum.hierarchy import Hierarchy
from semwum.profiles import DisplayNames, Profile
from semwum.sessions import UNKNOWN

LONGEST_TITLE = 120


def with_titles(hierarchy: Hierarchy, site: Site | None) -> Hierarchy:
    """The hierarchy with the site's titles for the pages to which it gives none."""
    if not site:
        return hierarchy
    pairs = zip(hierarchy.titles, _site_titles(hierarchy, site), strict=True)
    return replace(hierarchy, titles=[own or stated for own, stated in pairs])


def without_titles(hierarchy: Hierarchy, site: Site) -> Hierarchy:
    """The hierarchy less the titles that it has from a site."""
    pairs = zip(hierarchy.titles, _site_titles(hierarchy, site), strict=True)
    return replace(hierarchy, titles=["" if own == stated else own for own, stated in pairs])


def _site_titles(hierarchy: Hierarchy, site: Site) -> list[str]:
    return [page.title if url and (page := site.get(url)) else "" for url in hierarchy.pages.urls]


class PageTitles:
    """Titles for lists of a hierarchy's pages."""

    def __init__(self, hierarchy: Hierarchy) -> None:
        self._hierarchy, self._names = hierarchy, DisplayNames(hierarchy, LONGEST_TITLE)
        self._made: dict[str, str] = {}  # by the logged URLs of public pages

    def of(self, urls: Sequence[str]) -> list[str]:
        """Each URL's title, with no two pages under one."""
        return distinct_titles(urls, [self._made.get(url) or self._title(url) for url in urls])

    def _title(self, url: str) -> str:
        pages = self._hierarchy.pages
        if (page := int(pages.resolve([url])[0])) == UNKNOWN:
            return self._names.of_url(url) or url
        title = self._names.of_page(page) or url
        if url == pages.urls[page]:
            self._made[url] = title
        return title


def titled_profiles(
    profiles: Sequence[Profile], titles: Callable[[list[str]], list[str]]
) -> list[dict[str, Any]]:
    """The profiles as plain values, with a `title` for each of their pages."""
    described = list(map(asdict, profiles))
    for pages in (profile["pages"] for profile in described):
        for page, title in zip(pages, titles([one["page"] for one in pages]), strict=True):
            page["title"] = title
    return described


def distinct_titles(urls: Sequence[str], titles: list[str]) -> list[str]:
    """The titles of these URLs. Pages that would share one get what tells their URLs apart."""
    if len(set(map(str.casefold, titles))) == len(titles):
        return titles
    sharing = defaultdict(set)
    for url, title in zip(urls, titles, strict=True):
        sharing[title.casefold()].add(url)
    notes = {
        url: note
        for one in sharing.values()
        if len(one) > 1
        for url, note in _differences(one).items()
    }
    pairs = zip(urls, titles, strict=True)
    return [f"{title} ({notes[url]})" if notes.get(url) else title for url, title in pairs]


def _differences(urls: set[str]) -> dict[str, str]:
    """For each URL, the parts that not all of the others have; or else all of it."""
    parts = {url: re.findall(r"[^/?&]+", url) for url in urls}
    common = set.intersection(*map(set, parts.values()))
    own = {url: unquote("/".join(p for p in parts[url] if p not in common)) for url in urls}
    return own if len(set(own.values())) == len(urls) else {url: url for url in urls}
