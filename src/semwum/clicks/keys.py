"""Which spellings are one query, and which URLs one page when they may lie on several hosts."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from semwum.logs import LogSettings
from semwum.logs.urls import covered, page_key, shown_url

_HOST = re.compile(r"\s*https?://(?:[^/?#@]*@)?(?:www\.)?([^/?#:]*)", re.IGNORECASE)


def query_key(query: str) -> str:
    """A query without regard to case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", query).casefold().split())


def without_secrets(url: str) -> str:
    """A URL as it was given, less any fragment and the parameters that track or identify."""
    return shown_url(url) if re.search("[?#;@]", url) else url


def unwanted(urls: Collection[str], settings: LogSettings) -> set[str]:
    """The URLs that `include` and `exclude` leave out."""
    left_out = set(covered(urls, settings.exclude)) if settings.exclude else set()
    if settings.include:
        left_out |= set(urls).difference(covered(urls, settings.include))
    return left_out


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
