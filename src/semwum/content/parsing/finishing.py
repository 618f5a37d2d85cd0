"""What only all of a site's pages together can tell: its name, its address and its sections."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from semwum.content.languages import LANGUAGE_CODE
from semwum.content.parsing.titles import short_titles
from semwum.content.site import SitePage, TopicPath
from semwum.urls import page_key

MAX_TEXT = 20_000  # characters of a page that a site keeps
_ARCHIVE = re.compile(r"/(?:[\w-]*categor(?:y|ies|ie|ia)|kategorie|tags?|topics?)(?=/.)")
_DIFFERENT_TITLES = 3  # so many pages that name one canonical URL show a mistake in a template


def finished(pages: Iterable[SitePage]) -> list[SitePage]:
    """Pages as they were read, with their titles and sections, and links only to one another."""
    by_key: dict[str, SitePage] = {}
    for page in pages:
        by_key.setdefault(page_key(page.url), page)
    address = _public_address(by_key.values())

    @cache
    def target(url: str) -> str | None:
        if address and url.startswith(f"{address}/"):
            url = url.removeprefix(address)
        page = None if "://" in url else by_key.get(page_key(url))
        return page.url if page else url if url in spelled else None

    spelled = {page.url for page in by_key.values()}
    pages = list(by_key.values())
    pages = [
        replace(page.relinked(target), title=title, text=page.text[:MAX_TEXT])
        for page, title in zip(pages, short_titles(pages), strict=True)
    ]
    return _with_archives(_with_sections(_with_true_canonicals(pages)))


def _public_address(pages: Iterable[SitePage]) -> str:
    """What the pages' canonical URLs put before their own paths, as `https://example.org/3`."""
    found: Counter[str] = Counter()
    for page in pages:
        stated, own = _bare(page.canonical), _bare(page.url)
        if "://" in stated and stated.endswith(own) and (own or stated.count("/") == 2):
            found[stated.removesuffix(own)] += 1
    return found.most_common(1)[0][0] if found else ""


def _bare(url: str) -> str:
    return url.removesuffix(".html").removesuffix("/index").rstrip("/")


def _with_true_canonicals(pages: list[SitePage]) -> list[SitePage]:
    """Follow canonical URLs to their ends, and drop those that cannot be meant."""
    bare = {(page_key(p.url), p.title, p.text): p.url for p in pages if "?" not in p.url and p.text}
    pages = [  # a query that changes nothing
        replace(p, canonical=bare.get((page_key(p.url.partition("?")[0]), p.title, p.text), ""))
        if "?" in p.url and not p.canonical
        else p
        for p in pages
    ]
    by_url, titles = {page.url: page for page in pages}, defaultdict(set)
    for page in pages:
        if not page.noindex:
            titles[page.canonical].add(page.title)

    def step(page: SitePage) -> SitePage | None:
        if not (original := by_url.get(page.canonical)):
            return None
        is_other = page.title != original.title and not page.noindex
        is_mistake = len(titles[original.url]) >= _DIFFERENT_TITLES or (
            page_key(original.url) == "/" and "?" not in page.url and page.text != original.text
        )
        languages = {one.language.partition("-")[0] for one in (page, original)} - {""}
        return None if (is_other and is_mistake) or len(languages) > 1 else original

    def end(page: SitePage) -> str:
        chain = [page.url]
        while following := step(by_url[chain[-1]]):
            if following.url in chain:
                return ""
            chain.append(following.url)
        return chain[-1] if len(chain) > 1 else ""

    return [replace(page, canonical=end(page)) if page.canonical else page for page in pages]


def _with_sections(pages: list[SitePage]) -> list[SitePage]:
    """Make breadcrumbs of "up" links, and put a section's own page in that section."""
    by_url = {page.url: page for page in pages}

    def above(page: SitePage) -> TopicPath:
        chain = [page]
        while (parent := by_url.get(chain[-1].parent)) and parent not in chain:
            chain.append(parent)
        return tuple(one.title for one in reversed(chain[1:]) if one.title and not is_home(one))

    indexes = {_folder(page) for page in pages if page.url.endswith(("/", "/index.html"))}

    def is_home(page: SitePage) -> bool:
        """Whether it has no "up" link, and heads the site or one of its languages."""
        above = (_folder(page)[: slash.start()] for slash in re.finditer("/", _folder(page)))
        is_language = LANGUAGE_CODE.fullmatch(_folder(page).rpartition("/")[2])
        return not page.parent and bool(is_language or indexes.isdisjoint(above))

    trails = [above(page) if page.parent else page.breadcrumb for page in pages]
    sections = {trail[: at + 1] for trail in trails for at in range(len(trail))}
    return [
        replace(page, breadcrumb=own if (own := (*trail, page.title)) in sections else trail)
        for page, trail in zip(pages, trails, strict=True)
    ]


def _folder(page: SitePage) -> str:
    return page.url.rpartition("/")[0]


def _with_archives(pages: list[SitePage]) -> list[SitePage]:
    """Put a category's or a tag's own page in it, and nest categories as those pages' URLs are."""
    names = {path[-1].casefold(): path[-1] for page in pages for path in page.topics}
    archives = {page_key(p.url): p.title for p in pages if p.title and _ARCHIVE.search(p.url)}
    paths: dict[str, TopicPath] = {}
    for key in archives:
        keys = [key[: slash.start()] for slash in re.finditer("/|$", key)]
        titles = [archives[one] for one in keys if one in archives and _ARCHIVE.search(one)]
        paths[key] = tuple(names.get(title.casefold(), title) for title in titles)
    uses = Counter(path[-1] for path in paths.values() if path)
    nested = {path[-1:]: path for path in paths.values() if path and uses[path[-1]] == 1}
    used = {name for path in nested.values() if path[-1].casefold() in names for name in path}
    tags = {tag for page in pages for tag in page.tags}

    def filed(page: SitePage) -> SitePage:
        own = paths.get(page_key(page.url), ())
        if page.topics or not own or own[-1] not in used:
            return replace(page, categories=tuple(nested.get(c, c) for c in page.categories))
        return replace(page, tags=own) if own[0] in tags else replace(page, categories=(own,))

    return [filed(page) for page in pages] if archives else pages
