"""Withholding the queries and pages that hold a secret, or that few people had."""

from dataclasses import replace

import polars as pl

from semwum.clicks.graph import ClickGraph
from semwum.clicks.page_keys import main_host, site_key
from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.runtime.progress import notes
from semwum.urls import covered, holds_secret, page_key

_OVERRULE = "Lower `min_visitors=` or give `allow_secrets=True` to show them."


def drop_private_pages(
    clicks: pl.DataFrame, public: tuple[str, ...], min_visitors: int, allow_secrets: bool
) -> pl.DataFrame:
    """The rows of a table of clicks whose pages may be named, or match a `public` glob."""
    urls = clicks["page"].unique().to_list()
    site = main_host(urls)
    key = pl.col("page").replace_strict({url: site_key(url, site) for url in urls})
    secret = [] if allow_secrets else [url for url in urls if holds_secret(page_key(url))]
    keyed = clicks.with_columns(key=key)
    private = pl.col("key").is_in(_rare_keys(keyed, min_visitors)) | pl.col("page").is_in(secret)
    private &= ~pl.col("page").is_in(list(covered(urls, public)) if public else [])
    count, total = keyed.filter(private)["key"].n_unique(), keyed["key"].n_unique()
    if count == total:
        raise SemwumError(f"Every page is withheld: {_reason(min_visitors)}. {_OVERRULE}")
    _note(count, total, "pages", min_visitors)
    return keyed.filter(~private).drop("key")


def redact_queries(
    graph: ClickGraph, clicks: pl.DataFrame, min_visitors: int, allow_secrets: bool
) -> ClickGraph:
    """The graph of `clicks`, with an empty text for each query that may not be shown."""
    rare: set[str] = set()
    if "visitor" in clicks:
        keys = {query: folded(query) for query in clicks["query"].unique().to_list()}
        keyed = clicks.with_columns(key=pl.col("query").replace_strict(keys))
        rare = set(_rare_keys(keyed, min_visitors))
    queries = [
        ""
        if (rare and folded(query) in rare) or (not allow_secrets and holds_secret(query))
        else query
        for query in graph.queries
    ]
    _note(queries.count(""), len(queries), "queries", min_visitors)
    return replace(graph, queries=queries)


def _rare_keys(clicks: pl.DataFrame, min_visitors: int) -> list[str]:
    """Each `key` that too few visitors had. A null visitor is from a table that names none."""
    if "visitor" not in clicks:
        return []
    visitor = pl.col("visitor")
    groups = clicks.group_by("key").agg(
        rare=(visitor.n_unique() < min_visitors) & ~visitor.has_nulls()
    )
    return groups.filter("rare")["key"].to_list()


def _reason(min_visitors: int) -> str:
    too_few = f", or fewer than {min_visitors} visitors" if min_visitors > 1 else ""
    return f"each has an address or a secret in it{too_few}"


def _note(count: int, total: int, noun: str, min_visitors: int) -> None:
    if count:
        withheld = f"{count:,} of {total:,} {noun}"
        notes.info("Withheld %s: %s. %s", withheld, _reason(min_visitors), _OVERRULE)
