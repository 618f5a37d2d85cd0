"""What an HTML page says about its topics: breadcrumbs, categories and tags."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from semwum.content.site import TopicPath

Crumb = tuple[str, str]  # a name, and its link as written or ""

_TRAILS = (
    '[itemtype$="/BreadcrumbList"], [typeof$="BreadcrumbList"]',
    '[aria-label*="breadcrumb" i], .breadcrumb, .breadcrumbs, #breadcrumb, #breadcrumbs, '
    ".wy-breadcrumbs, .md-path, .woocommerce-breadcrumb",
)
_HOME_NAMES = {"home", "homepage", "home page", "start", "startseite", "accueil", "inicio"}
_NO_TOPIC = {"uncategorized", "uncategorised", "allgemein", "non classé", "sin categoría"}
_LONGEST_NAME = 100


def one_line(text: str) -> str:
    return (
        " ".join(text.split()).encode(errors="replace").decode()
    )  # JSON may hold half a character


def topic_path(name: str) -> TopicPath:
    """`Tea > Green` as a path. One that names no topic, as `Uncategorized` does, is empty."""
    parts = map(one_line, re.split(r"\s[>»›/]\s", name))
    return tuple(p for p in parts if 0 < len(p) <= _LONGEST_NAME and p.casefold() not in _NO_TOPIC)


def json_ld(tree: LexborHTMLParser) -> list[dict[str, Any]]:
    """The schema.org items that describe a page, with its `mainEntity` and `breadcrumb`."""
    items: list[Any] = []
    for script in tree.css('script[type="application/ld+json" i]'):
        with suppress(ValueError, RecursionError):
            items += _several(json.loads(script.text(), strict=False))
    for item in items:  # which grows
        if isinstance(item, dict):
            items += [
                x for k in ("@graph", "mainEntity", "breadcrumb") for x in _several(item.get(k))
            ]
    return [item for item in items if isinstance(item, dict)]


def trails(tree: LexborHTMLParser, items: list[dict[str, Any]]) -> list[list[Crumb]]:
    """The page's breadcrumb trails: from JSON-LD, or else from its markup."""
    stated = [item for item in items if "BreadcrumbList" in _several(item.get("@type"))]
    if found := [trail for item in stated if (trail := _listed_crumbs(item))]:
        return found
    for selector in _TRAILS:
        for node in tree.css(selector):
            if node.tag not in ("html", "body") and (trail := _marked_crumbs(node)):
                return [trail]
    return []


def sections(trail: list[Crumb], is_section: Callable[[str, str], bool]) -> TopicPath:
    """A trail's names, less the home page's and whatever `is_section` refuses."""
    if trail and trail[0][0].casefold() in _HOME_NAMES:
        trail = trail[1:]
    return tuple(
        part for name, link in trail if is_section(name, link) for part in topic_path(name)
    )


def categories(tree: LexborHTMLParser, items: list[dict[str, Any]]) -> list[TopicPath]:
    names = meta(tree, "article:section") + _linked_names(tree, 'a[rel~="category"]')
    labels = {item.get("@id"): item.get("name") for item in items if type(item.get("@id")) is str}
    for item in items:
        names += [*_names(item.get("articleSection")), *_names(item.get("category"))]
        names += _names([one for one in _several(item.get("about")) if not _is_publisher(one)])
        # A reference to the site's owner is the usual `about` of a home page.
        owners = {one.get("@id") for one in items if _is_publisher(one)}
        references = [one.get("@id") for one in _several(item.get("about")) if type(one) is dict]
        names += _names([labels.get(i) for i in references if type(i) is str and i not in owners])
    for node in tree.css('[itemprop="articleSection"]'):
        names.append(node.attributes.get("content") or node.text())
    return list(filter(None, map(topic_path, names)))


def tags(tree: LexborHTMLParser, items: list[dict[str, Any]]) -> list[str]:
    names = meta(tree, "article:tag") + _linked_names(tree, 'a[rel~="tag"]:not([rel~="category"])')
    for item in items:
        names += [word for words in _names(item.get("keywords")) for word in words.split(",")]
    return [part for name in names for part in topic_path(name.strip().removeprefix("#"))[-1:]]


def meta(tree: LexborHTMLParser, name: str) -> list[str]:
    """The contents of the `<meta>` elements with this name or property."""
    nodes = tree.css(f'meta:is([name="{name}" i], [property="{name}" i])')
    return [one_line(node.attributes.get("content") or "") for node in nodes]


def _linked_names(tree: LexborHTMLParser, selector: str) -> list[str]:
    """The texts of some links. A list of articles has theirs, which are not the page's own."""
    posts = tree.css(f":is(article, .hentry):has({selector}):not(:has(article, .hentry))")
    if len(posts) > 1:
        posts = [post for post in posts if post.css_first("h1")]
        return [link.text() for link in posts[0].css(selector)] if len(posts) == 1 else []
    if tree.css_first("body:is(.archive, .blog, .search)"):  # WordPress's lists, even of one
        return []
    elsewhere = {link.mem_id for link in tree.css(f":is(aside, nav, .widget) {selector}")}
    return [link.text() for link in tree.css(selector) if link.mem_id not in elsewhere]


def _listed_crumbs(trail: dict[str, Any]) -> list[Crumb]:
    crumbs = []
    for element in _several(trail.get("itemListElement")):
        if isinstance(element, dict):
            item, place = element.get("item"), str(element.get("position"))
            link = item.get("@id") or item.get("url") if isinstance(item, dict) else item
            names = _names(element) or (_names(item) if isinstance(item, dict) else [])
            crumb = ("".join(names[:1]), link if isinstance(link, str) else "")
            crumbs.append((int(place) if place.isdecimal() else 0, crumb))
    return [crumb for _, crumb in sorted(crumbs, key=lambda pair: pair[0])]


def _marked_crumbs(trail: LexborNode) -> list[Crumb]:
    crumbs = []
    elements = trail.css('[itemprop="itemListElement"], [property="itemListElement"]')
    for element in elements or trail.css("li:not(.wy-breadcrumbs-aside)") or trail.css("a[href]"):
        named = element.css_first('[itemprop="name"], [property="name"]')
        link = element.css_first("a[href]")
        name = (named and named.attributes.get("content")) or (named or link or element).text()
        if name := one_line(name).strip("»›>/| "):
            crumbs.append((name, (link and link.attributes.get("href")) or ""))
    return crumbs


def _is_publisher(item: Any) -> bool:
    kinds = _several(item.get("@type")) if isinstance(item, dict) else []
    return any(kind in ("Organization", "WebSite") for kind in kinds) and "@id" in item


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _names(value: Any) -> list[str]:
    """The names in a JSON-LD value, which may be text, an item, or a list of those."""

    def texts(one: Any) -> Iterator[str]:
        one = one.get("name", one.get("@value")) if isinstance(one, dict) else one
        one = one.get("@value") if isinstance(one, dict) else one
        if isinstance(one, str) and not one.startswith(("http://", "https://")):
            yield one_line(unescape(one))

    return [text for one in _several(value) for text in texts(one)]
