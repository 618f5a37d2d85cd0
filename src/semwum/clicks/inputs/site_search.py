"""Search clicks in an access log: the views whose referrer is a page of search results."""

import re
from collections.abc import Collection
from urllib.parse import parse_qsl, quote

import polars as pl

from semwum.clicks.page_keys import host_of, main_host
from semwum.core.errors import SemwumError
from semwum.io.inputs import Inputs
from semwum.logs import LogSettings
from semwum.runtime.progress import notes
from semwum.sessions import read_views
from semwum.urls import page_key

SEARCH_PARAMETERS = (
    *("q", "s", "query", "search", "keyword", "keywords", "keys", "k", "term"),
    *("search_query", "search_term", "searchterm", "searchword", "searchtext"),
)
_ESCAPED_BYTE = "%[89A-F][0-9A-F]"
_UNDECODED = re.compile("[\udc80-\udcff]")
_ROUTE = re.compile(r"[\w-]+(/[\w.%-]*)+")  # Drupal's `?q=node/12` names a page


def search_clicks(
    logs: Inputs,
    settings: LogSettings,
    parameters: Collection[str],
    search_engines: bool,
) -> pl.DataFrame:
    """A log's search clicks on public pages, as `query`, `page`, `visitor` and `clicks`.

    Different values of `visitor` are different people, not one person's devices or addresses.
    """
    views, audit = read_views(logs, settings)
    views = views.drop_nulls("referrer")
    site = host_of(f"http://{audit.host}") if audit.host else main_host(views["referrer"])
    wanted = {name.lower() for name in parameters}

    def query(referrer: str, page: str) -> str | None:
        own = host_of(referrer) in (site, "")
        if not (own or search_engines) or (own and _is_results_page(page, referrer, wanted)):
            return None
        return _query_in(referrer, wanted)

    pairs = views.filter(pl.col("referrer").str.contains("?", literal=True))
    pairs = pairs.group_by("referrer", "page").agg(visitor="person")
    queries = pl.Series(
        [query(*pair) for pair in pairs["referrer", "page"].rows()], dtype=pl.String
    )
    clicks = pairs.with_columns(query=queries).drop_nulls("query")
    if clicks.is_empty():
        raise SemwumError(
            "The log has no search clicks: no public page has a referrer such "
            "as /search?q=words. It must record referrers. Name the site's own parameter with "
            "`search_parameters=`, or count other sites' searches with `search_engines=True`."
        )
    if clicks["query"].str.contains(_ESCAPED_BYTE).any():
        notes.warning(
            "Some queries are not in UTF-8, so their bytes are shown as escapes. The search form "
            'sends an older encoding, such as Windows-1251. Give it accept-charset="utf-8".'
        )
    return clicks.explode("visitor").select(
        "query", "page", pl.col("visitor").cast(pl.String), clicks=1
    )


def _query_in(url: str, parameters: Collection[str]) -> str | None:
    """The search words among the parameters of a URL, if it has any."""
    query = url.partition("#")[0].partition("?")[2]
    for name, value in parse_qsl(query, errors="surrogateescape"):
        if name.lower() in parameters and value.strip() and not _is_address(value):
            words = " ".join(value.split())
            return _UNDECODED.sub(lambda byte: quote(byte[0], errors="surrogateescape"), words)
    return None


def _is_address(value: str) -> bool:
    return "://" in value or bool(_ROUTE.fullmatch(value) and re.search(r"/\d|/.*/", value))


def _is_results_page(page: str, referrer: str, parameters: Collection[str]) -> bool:
    """Whether a view is more results, or another search, and so no click on a result."""
    key, results = page_key(page), page_key(referrer)
    same_path = key.partition("?")[0] == results.partition("?")[0]
    return (
        key == results
        or (same_path and "search" in key.lower())
        or bool(_query_in(page, parameters))
    )
