"""From the URLs that people viewed to the site's pages."""

import numpy as np
import polars as pl

from semwum.logs.settings import LogSettings
from semwum.logs.traffic import Responses
from semwum.logs.urls import covered, page_key

_FAILURES_IN_A_ROW = 4


def index_pages(viewed: pl.DataFrame, settings: LogSettings) -> tuple[pl.DataFrame, list[str]]:
    """From the `views` of each `target` and `url`: the `page` of each that is wanted, and each
    page's commonest spelling."""
    shown = [settings.spelling(url) for url in viewed["url"].to_list()]
    keys = pl.Series([page_key(url) for url in shown], dtype=pl.String)
    viewed = viewed.with_columns(url=pl.Series(shown, dtype=pl.String), key=keys)
    if settings.include:
        viewed = viewed.filter(pl.col("key").is_in(covered(keys, settings.include)))
    if settings.exclude:
        viewed = viewed.filter(~pl.col("key").is_in(covered(keys, settings.exclude)))
    viewed = viewed.with_columns(page=pl.col("key").rank("dense").cast(pl.Int32) - 1)
    spellings = viewed.group_by("page", "url").agg(pl.sum("views"))
    commonest = spellings.sort("page", "views", "url", descending=[False, True, False])
    urls = commonest.filter(pl.col("page").is_first_distinct())["url"].to_list()
    return viewed.select("target", "page"), urls


def gone_pages(targets: pl.DataFrame, responses: Responses, host: str | None) -> np.ndarray:
    """The pages that were missing or redirecting after they were last served.

    A URL that also failed in between, as one does that is redirected from HTTP to HTTPS, must
    have failed several times since.
    """
    here = pl.col("host").is_null() | (pl.col("host") == host) if host else pl.lit(True)
    served = (
        responses.served.filter(here)
        .join(targets, "target")
        .group_by("page")
        .agg(last=pl.max("time"))
    )
    failed = responses.failed.filter(here).join(targets, "target").join(served, "page", "left")
    since = (pl.col("time") > pl.col("last")).fill_null(True)
    gone = failed.group_by("page").agg(gone=since.all() | (since.sum() >= _FAILURES_IN_A_ROW))
    return gone.filter("gone")["page"].to_numpy()
