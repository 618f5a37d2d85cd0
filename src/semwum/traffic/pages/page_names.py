"""From the URL table to pages: which page each URL shows, and the spelling that stands for it."""

import numpy as np
import polars as pl

from semwum.core.columns import commonest
from semwum.logs import LogSettings
from semwum.traffic.pages.aliases import with_aliases
from semwum.traffic.pages.hosts import HostChoice
from semwum.traffic.pages.parameters import ignored_parameters, judge_parameters
from semwum.traffic.requests.url_table import GLOB_FLAGS
from semwum.traffic.totals import Totals
from semwum.urls import identify_urls, path_keys, readable_urls, text_digest, without_parameters


def name_pages(
    totals: Totals, urls: pl.DataFrame, targets: pl.Series, host: HostChoice, settings: LogSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The URL table with each URL's `page`, `alias` and `views`; and the evidence on parameters.

    The totals are those of `count_views`, and `targets` the log's URLs that are pages.
    """
    tabled = totals["views"].filter(pl.col("events") > 0)["url"]
    views, redirects = (totals[name].filter(~host.is_other()) for name in ("views", "redirects"))
    parameters = judge_parameters(views, urls)
    ignored = ignored_parameters(parameters, urls, settings.keep_params, settings.drop_params)
    urls = _with_pages(urls, ignored, targets, tabled)
    urls = with_aliases(urls, views, redirects, settings.exclude)
    spelled = views.drop_nulls("spelling")
    counts = np.bincount(spelled["spelling"], spelled["views"], minlength=len(urls))
    return urls.with_columns(views=counts), parameters


def _with_pages(
    urls: pl.DataFrame, ignored: pl.DataFrame, targets: pl.Series, tabled: pl.Series
) -> pl.DataFrame:
    """Add each URL's `page` digest, whether it `is_page`, and how it is `shown`.

    `ignored` are the parameters that name no page, `targets` the log's URLs that are pages, and
    `tabled` the rows that event tables name.
    """
    dropped = ignored.group_by("url").agg(pl.sum("pair"), ignored="name")
    urls = urls.with_row_index("url").join(dropped, "url", "left", maintain_order="left")
    is_page = pl.col("target").is_in(targets.implode())
    urls = urls.with_columns(
        page=pl.col("key") - pl.col("pair").fill_null(0),
        is_page=is_page | pl.col("url").is_in(tabled.unique().implode()),
    )
    queried = urls.filter("is_page", pl.col("parameters").is_not_null()).drop_nulls("text")
    shown = urls["text"].clone().scatter(queried["url"], _shown(queried))
    # A flag was set by an earlier run's globs where the text is lost, so a known text outranks it.
    has_text, is_recorded = pl.col("text").is_not_null(), pl.col("kind").eq_missing("recorded")
    is_outranked = ~has_text & has_text.any().over("page", is_recorded)
    stale = is_outranked if urls["text"].has_nulls() else pl.lit(False)
    return urls.with_columns(pl.col(*GLOB_FLAGS) & ~stale, shown=shown).drop(
        "url", "pair", "ignored"
    )


def page_urls(spellings: pl.DataFrame) -> pl.DataFrame:
    """For each `page` of some rows of the URL table: its commonest `url`, and a key to sort by."""
    own = spellings.filter(pl.col("alias").is_null()).drop_nulls("shown")
    counts = own.group_by("page", "shown").agg(pl.sum("views"))
    named = commonest(counts, "page", "shown", "views").select("page", url="shown")
    urls = readable_urls(named["url"])
    paths, queries = urls.str.splitn("?", 2).struct.unnest()
    named = named.with_columns(url=urls, sort_key=path_keys(paths) + ("?" + queries).fill_null(""))
    return spellings.select("page").unique().join(named, "page", "left")


def _shown(urls: pl.DataFrame) -> pl.Series:
    """The `text` of URLs less what is `ignored`; null if stored without a parameter that counts."""
    texts = pl.Series(map(_without, urls["text"], urls["ignored"].to_list()), dtype=pl.String)
    stored = urls["is_read"].is_null().arg_true()
    lacks_one = identify_urls(texts[stored], keep=())["key"] != urls["page"][stored]
    return texts.scatter(stored.filter(lacks_one), None)


def _without(text: str, ignored: list[int] | None) -> str:
    """A URL less the parameters whose names have those digests."""
    return without_parameters(text, lambda name: text_digest(name) in ignored) if ignored else text
