"""From the URLs that people viewed to the site's pages."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from semwum.arrays import Floats, Ints
from semwum.columns import commonest
from semwum.logs.settings import LogSettings
from semwum.traffic.hosts import Choice, choose_host
from semwum.traffic.traffic import Responses
from semwum.urls import page_key

_FAILURES_IN_A_ROW = 4


@dataclass(frozen=True)
class Vocabulary:
    choice: Choice
    targets: pl.DataFrame  # the `page` of each `target` that is kept
    urls: list[str]  # each page's commonest spelling

    @classmethod
    def of(
        cls, counts: pl.DataFrame, spellings: pl.DataFrame, settings: LogSettings
    ) -> "Vocabulary":
        """From people's `views` by `host`, `site` and `target`, and the `url` of each target."""
        home = spellings.filter(pl.col("url").str.contains(r"^/(?:\?|$)"))["target"]
        choice = choose_host(counts, settings.host, home)
        counts = counts.filter(~choice.is_other().fill_null(False))
        viewed = counts.group_by("target").agg(pl.sum("views")).join(spellings, "target")
        shown = [settings.spelling(url) for url in viewed["url"].to_list()]
        keys = [page_key(url) for url in shown]
        viewed = viewed.with_columns(
            url=pl.Series(shown, dtype=pl.String), key=pl.Series(keys, dtype=pl.String)
        )
        if unwanted := settings.unwanted(keys):
            viewed = viewed.filter(~pl.col("key").is_in(unwanted))
        viewed = viewed.with_columns(page=pl.col("key").rank("dense").cast(pl.Int32) - 1)
        spelled = viewed.group_by("page", "url").agg(pl.sum("views"))
        urls = commonest(spelled, "page", "url", "views")["url"].to_list()
        return cls(choice, viewed.select("target", "page"), urls)


def page_sizes(views: pl.DataFrame, pages: int) -> Floats:
    """The median of each page's full responses, or NaN."""
    medians = views.group_by("page").agg(pl.median("bytes"))
    sizes = np.full(pages, np.nan)
    sizes[medians["page"].to_numpy()] = medians["bytes"].to_numpy()
    return sizes


def gone_pages(targets: pl.DataFrame, responses: Responses, host: str | None) -> Ints:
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
