"""The readable text and the links of an HTML page."""

from codecs import BOM_UTF8
from dataclasses import dataclass

MAX_BYTES = 5_000_000  # of one page; the rest is not read

_BOILERPLATE = "script, style, noscript, template, svg, nav, aside, footer, body > header"
_BLOCKS = "p, div, li, td, th, dt, dd, br, h1, h2, h3, h4, h5, h6, section, pre, a, option, button"


@dataclass(frozen=True)
class HtmlPage:
    text: str  # empty for a page marked `noindex`
    links: list[str]  # as written; none from a page marked `nofollow`
    base: str

    @classmethod
    def of(cls, markup: bytes, charset: str | None = None) -> "HtmlPage":
        """Parse a page. Its text is the title, then the main content on one line."""
        from selectolax.lexbor import LexborHTMLParser

        if charset:  # the server's outranks the page's own, and the parser takes the first
            markup = f'<meta charset="{charset}">'.encode() + markup.removeprefix(BOM_UTF8)
        tree = LexborHTMLParser(markup, encoding=True)

        def values(selector: str, attribute: str) -> list[str]:
            return [node.attributes.get(attribute) or "" for node in tree.css(selector)]

        rules = " ".join(values('meta[name="robots" i]', "content")).lower()
        rules = rules.replace("none", "noindex nofollow") if rules.strip() == "none" else rules
        links = [] if "nofollow" in rules else values('a[href]:not([rel~="nofollow"])', "href")
        base = "".join(values("base[href]", "href")[:1])
        for node in reversed(tree.css(_BOILERPLATE)):
            node.decompose()
        for node in tree.css(_BLOCKS):
            node.insert_before(" ")
            node.insert_after(" ")
        parts = (
            tree.css_first("title") or tree.css_first("h1"),
            tree.css_first("main") or tree.body,
        )
        text = "\n".join(" ".join(part.text().split()) for part in parts if part is not None)
        return cls("" if "noindex" in rules else text.strip(), links, base)
