"""The pages that a host's sitemaps list."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from xml.etree import ElementTree

from semwum.content.crawling.host import GZIP, Host, unpacked

_USUAL_PLACES = ("sitemap.xml", "/sitemap.xml", "/sitemap_index.xml")
_MAX_BYTES = 50 << 20  # the protocol's limit
_MAX_FILES = 200


def sitemap_pages(host: Host, start: str) -> dict[str, str]:
    """Each listed URL on this host, with its `lastmod` or "".

    The sitemaps are `start` if it is one, or those in robots.txt, or the first at a usual place.
    """
    named = [start] if is_sitemap(start) else list(host.rules.sitemaps)
    tried: set[str] = set()
    for links in (named, *([place] for place in _USUAL_PLACES)):
        pages, files = {}, [host.address(start, link) for link in links]
        for file in files:  # which an index adds to
            may_ask = len(tried) < _MAX_FILES and not host.is_closed
            if file and file not in tried and may_ask and host.allows(file):
                tried.add(file)
                for is_index, link, changed in _entries(host, file):
                    if is_index:
                        files.append(host.address(file, link))
                    elif url := host.address(file, link):
                        pages[url] = changed
        if pages:
            return pages
    return {}


def is_sitemap(url: str) -> bool:
    return url.lower().endswith((".xml", ".xml.gz"))


def _entries(host: Host, url: str) -> Iterator[tuple[bool, str, str]]:
    """For each entry: whether it is a further sitemap, its URL and its date."""
    response = host.follow(url, _MAX_BYTES)
    body = response.body if response.status == 200 else b""
    with suppress(ElementTree.ParseError, zlib.error, ValueError, LookupError):
        body = unpacked(body, "gzip" if body.startswith(GZIP) else "", _MAX_BYTES).strip()
        if body.startswith(b"http"):  # a text file of URLs
            yield from ((False, line, "") for line in body.decode(errors="replace").split())
            return
        for entry in ElementTree.fromstring(body):
            if link := entry.findtext("{*}loc"):
                changed = entry.findtext("{*}lastmod", "").strip()
                yield entry.tag.endswith("sitemap"), link, changed
