"""Page identity for URLs that may be on several hosts."""

import re
from collections import Counter
from collections.abc import Iterable

from semwum.urls import page_key, shown_url

_HOST = re.compile(r"\s*https?://(?:[^/?#@]*@)?(?:www\.)?([^/?#:]*)", re.IGNORECASE)


def without_secrets(url: str) -> str:
    """A URL as it was given, less any fragment and the parameters that track or identify."""
    return shown_url(url) if re.search("[?#;@]", url) else url


def host_of(url: str) -> str:
    """A URL's host without `www.`, or nothing for a bare path."""
    return found[1].lower() if (found := _HOST.match(url)) else ""


def main_host(urls: Iterable[str]) -> str:
    """The host that most of the URLs name."""
    hosts = Counter(filter(None, map(host_of, urls)))
    return min(hosts, key=lambda host: (-hosts[host], host), default="")


def site_key(url: str, site: str) -> str:
    """The page key of a URL on `site` or of a bare path. Any other host stays in front."""
    host = host_of(url)
    return page_key(url) if host == site else host + page_key(url)
