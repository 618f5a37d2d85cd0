"""Reading one HTML page: its text, its links, and what it says about itself."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from semwum.content.parsing import markup_topics
from semwum.content.parsing.markup_topics import meta, one_line
from semwum.content.site import SitePage
from semwum.io.inputs import decoded
from semwum.runtime.progress import notes
from semwum.urls import page_key

AGENT = "semwum"
MAX_BYTES = 5_000_000  # of one page; the rest is not read
MAX_NESTING = 10**8  # the sum of all tags' depths, which is what parsing takes time for

_BOILERPLATE = (
    "script, style, noscript, template, svg, nav, aside, footer, body > header, [hidden], "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], "
    ".headerlink, #banner, .docnav, .navheader, .navfooter, #comments"
)
_BLOCKS = "p, div, li, td, th, dt, dd, br, h1, h2, h3, h4, h5, h6, section, pre, a, option, button"
_TAG = re.compile(  # comments, scripts and styles are skipped
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*)[^<>]*",
    re.IGNORECASE | re.DOTALL,
)
_NO_END_TAG_NEEDED = re.compile(
    "area|base|br|hr|wbr|col|embed|img|input|link|meta|param|source|track"
    "|a|p|li|d[dt]|t[dhr]|tbody|option|r[pt]"
)
_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_IS_CANONICAL = re.compile(r';\s*rel\s*=\s*(?:"[^"]*?)?\bcanonical\b', re.IGNORECASE)
_HEAD_BYTES = 8192  # in which a charset is looked for
_CHARSET = re.compile(r"charset\s*=\s*['\"]?([\w:.-]+)", re.IGNORECASE)
_CANONICAL = 'link[rel~="canonical" i][href]'
_REDIRECT = re.compile(r"^0\s*[;,]\s*url\s*=\s*['\"]?([^'\"]+)", re.IGNORECASE)
_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_LANGUAGE_HOME = re.compile(r"/(?:[a-z]{2}(?:[-_][a-z]{2,4})?)?", re.IGNORECASE)
_LANGUAGE_TAG = re.compile(r"(?!und|mul|zxx)[a-z]{2,3}(?:-[a-z0-9]{2,8})*")


def read_html(
    markup: bytes | str,
    url: str,
    charset: str | None = None,
    robots: Iterable[str] = (),
    link_headers: Iterable[str] = (),
) -> SitePage:
    """Parse the page at `url`, given its reply's charset, `X-Robots-Tag` and `Link` headers.

    URLs on the host of `url` become paths, and others stay whole. `title` is left to `finished`.
    A page that is nested beyond `MAX_NESTING` is given as empty and `noindex`.
    """
    markup, origin = markup if isinstance(markup, str) else _decoded(markup, charset), _origin(url)
    path = _local(url, "", origin)
    if _is_too_deep(markup):
        notes.warning("%s is not read: it leaves too many tags open.", path)
        return SitePage(path, noindex=True)
    tree = LexborHTMLParser(markup)
    base = resolved(url, "".join(_values(tree, "base[href]", "href")[:1])) or url

    def target(link: str) -> str:
        return _local(
            base if link[:1] in "?#" else _folder_of(base), link.partition("#")[0], origin
        )

    def targets(root: LexborHTMLParser | LexborNode, selector: str) -> tuple[str, ...]:
        written = dict.fromkeys(link.partition("#")[0] for link in _values(root, selector, "href"))
        return tuple(filter(None, dict.fromkeys(map(target, written))))

    rules = robot_rules([*robots, *meta(tree, "robots"), *meta(tree, AGENT)])
    followed = ':is(a, area)[href]:not([rel~="nofollow" i])'
    items = markup_topics.json_ld(tree)
    full_title = _text(tree.css_first("title:not(svg *)"))
    canonicals = [
        *targets(tree, f"head {_CANONICAL}"),
        *(_local(url, link, origin) for link in _canonical_links(link_headers)),
        *targets(tree, f"body {_CANONICAL}"),  # where a page that is streamed has it
    ]
    canonical = "".join(canonicals[:1])
    refresh = "".join(_values(tree, 'head > meta[http-equiv="refresh" i]', "content")[:1])
    moved = [target(link) for link in _REDIRECT.findall(refresh)]
    asks_password = tree.css_first(':is(main, [role=main]) form input[type="password" i]')
    trails = markup_topics.trails(tree, items)
    stated = {
        "links": ()
        if "nofollow" in rules
        else (*targets(tree, f"{followed}, link[hreflang][href]"), *canonicals, *moved),
        "translations": targets(tree, 'link[rel~="alternate" i][hreflang][href]'),
        "language": language_tag("".join(_values(tree, "html", "lang", "xml:lang"))),
        "site_name": "".join(meta(tree, "og:site_name")[:1]),
        "tags": tuple(dict.fromkeys(markup_topics.tags(tree, items))),
    }
    categories = markup_topics.categories(tree, items)
    up = targets(tree, ':is(link, a)[rel~="up" i][href], a[accesskey="u" i][href]')

    main = _main_content(tree)
    heading = _text(main.css_first("h1")) if main else ""
    own = {page_key(path), page_key(canonical or path)}

    def is_section(name: str, link: str) -> bool:
        if not link or link.startswith("#"):
            return name != heading and not full_title.startswith(name)
        key = page_key(target(link) or "/")
        return key not in own and not _LANGUAGE_HOME.fullmatch(key)

    # A last crumb that leads nowhere is the page itself.
    trails = [trail if trail[-1][1] else trail[:-1] for trail in trails]
    paths = [markup_topics.sections(trail, is_section) for trail in trails]
    return SitePage(
        url=path,
        text=_text(main),
        text_links=targets(main, followed) if main and "nofollow" not in rules else (),
        canonical=canonical or "".join(moved),
        noindex="noindex" in rules or bool(moved or asks_password),
        breadcrumb=paths[0] if paths else (),
        categories=tuple(filter(None, dict.fromkeys([*paths[1:], *categories]))),
        full_title=full_title or "".join(meta(tree, "og:title")[:1]),
        heading=heading,
        parent="" if paths else "".join(up[:1]),
        **stated,  # type: ignore[arg-type]
    )


def robot_rules(values: Iterable[str]) -> set[str]:
    """The rules that hold for this crawler, from `X-Robots-Tag` headers and robots `<meta>`s.

    `otherbot: noindex, nofollow` holds for that agent alone, and `none` is both of those rules.
    """
    rules: set[str] = set()
    for value in values:
        is_ours = True
        for rule in value.lower().split(","):
            name, colon, rest = (part.strip() for part in rule.partition(":"))
            if colon and re.fullmatch(r"[a-z*][\w*-]*", name) and name not in _RULES_WITH_VALUES:
                is_ours, rule = name in (AGENT, "*"), rest
            if is_ours and ":" not in rule:
                rules.update(rule.replace(";", " ").split())
    return rules | {"noindex", "nofollow"} if "none" in rules else rules


def language_tag(text: str) -> str:
    """`pt_BR` as `pt-br`. What is no language tag gives nothing."""
    tag = text.strip().lower().replace("_", "-")
    return tag if _LANGUAGE_TAG.fullmatch(tag) else ""


def resolved(base: str, link: str) -> str:
    """Where a link leads, escaped and with no fragment or `..`. Empty unless it is to the web."""
    try:
        parts = urlsplit(urljoin(base, link.strip()))
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https", ""):
        return ""
    path, query = (
        quote(part, safe="%/:=&?~+!$,;'@()*[]", errors="surrogateescape")
        for part in (urljoin("/", "/" + parts.path.lstrip("/")), parts.query)
    )
    return parts._replace(path=path, query=query, fragment="").geturl()


def _canonical_links(headers: Iterable[str]) -> list[str]:
    """The URLs that `Link` headers name as canonical, as written."""
    links = _LINK_HEADER.findall(",".join(headers))
    return [link for link, parameters in links if _IS_CANONICAL.search(parameters)]


def _is_too_deep(markup: str) -> bool:
    """Whether the elements that are open at each tag add up to more than `MAX_NESTING`."""
    if markup.count("<") ** 2 / 2 <= MAX_NESTING:
        return False
    depth, nesting, opened = 0, 0, Counter[str]()
    for tag in _TAG.finditer(markup):
        name, is_end = (tag[3] or "").lower(), tag[2]
        closes_itself = tag[0].endswith("/") and (opened["svg"] or opened["math"])
        if name and not closes_itself and not _NO_END_TAG_NEEDED.fullmatch(name):
            step = -min(opened[name], 1) if is_end else 1
            opened[name] += step
            depth += step
        if (nesting := nesting + depth) > MAX_NESTING:
            return True
    return False


def _origin(url: str) -> str:
    return urlsplit(url).netloc.lower().removesuffix(":80").removesuffix(":443")


def _folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


@lru_cache(1 << 14)  # a folder's pages have the same menus
def _local(base: str, link: str, origin: str) -> str:
    url = resolved(base, link)
    if not url or _origin(url) != origin:
        return url
    return urlsplit(url)._replace(scheme="", netloc="").geturl()


def _decoded(markup: bytes, charset: str | None) -> str:
    """As in a browser, a byte order mark outranks the server's charset, and that the page's."""
    encoding = webencodings.lookup(charset or "")
    if not encoding:
        head = LexborHTMLParser(markup[:_HEAD_BYTES].decode("latin-1"))
        typed = _values(head, 'meta[http-equiv="content-type" i]', "content")
        labels = _values(head, "meta[charset]", "charset") + _CHARSET.findall(" ".join(typed))
        encoding = next(filter(None, map(webencodings.lookup, labels)), None)
        if encoding and encoding.name.startswith("utf-16"):  # in which this could not be read
            encoding = webencodings.UTF8
    return webencodings.decode(markup, encoding)[0] if encoding else decoded(markup)


def _main_content(tree: LexborHTMLParser) -> LexborNode | None:
    """The main element, or else the body. This takes the menus and scripts out of the tree."""
    for node in reversed(tree.css(f"body :is({_BOILERPLATE}):not(:has(main))")):
        node.decompose()
    main = tree.css_first("main, [role=main]") or tree.body
    for node in main.css(_BLOCKS) if main else ():
        node.insert_before(" ")
        node.insert_after(" ")
    return main


def _values(root: LexborHTMLParser | LexborNode, selector: str, *names: str) -> list[str]:
    """For each element that matches, the first of these attributes that it has."""
    found = (node.attributes for node in root.css(selector))
    return [next(filter(None, map(attributes.get, names)), "") for attributes in found]


def _text(node: LexborNode | None) -> str:
    return one_line(node.text()) if node else ""
