"""Pages as links that are safe to follow, with titles that a visitor can read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from urllib.parse import quote

from semwum.core.arrays import descending
from semwum.io.inputs import Texts
from semwum.model import LONGEST_TITLE, Model, PageTitles
from semwum.sessions import Sessions
from semwum.urls import page_key

Titles = Callable[[Sequence[str]], list[str]]  # of URLs, with no two pages under one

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


def titles_with(model: Model, from_text: dict[str, str]) -> Titles:
    """As `model.titles`, but a page to which the hierarchy gives none has that of `read_titles`."""
    if not from_text:
        return model.titles
    pairs = zip(model.hierarchy.titles, model.hierarchy.pages.urls, strict=True)
    titles = [own or from_text.get(page_key(url), "") for own, url in pairs]
    return PageTitles(replace(model.hierarchy, titles=titles)).of
