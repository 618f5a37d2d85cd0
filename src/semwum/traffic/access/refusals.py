"""Which pages turn strangers away."""

import polars as pl

from semwum.logs import DAY
from semwum.traffic.requests.schema import DENIED, REDIRECTED, ROBOTS, SERVED

_LATEST = 3  # answers, so that a single one neither closes nor opens a page
_OFTEN = 0.2  # of a page's answers


def refused_pages(responses: pl.DataFrame, open_to_all: pl.Series) -> pl.DataFrame:
    """For each `page` that refused a stranger: whether it did so `often`, and is now `closed`.

    `responses` are those to strangers. Most of a closed page's latest answers are refusals, either
    to people or to search engines. Sites also block robots altogether. So a search engine that
    was never served says nothing, nor does such a browser of the pages that are `open_to_all`.
    """
    status, client = pl.col("status"), pl.col("client")
    is_served, is_redirect = status.is_in(SERVED), status.is_in(REDIRECTED)
    is_engine = client.eq_missing("search crawler")
    # A redirect may only lead from HTTP to HTTPS, or to the spelling that is served.
    spellings = responses.filter(is_served)["url"].unique().implode()
    is_detour = is_engine | pl.col("redirected_to_self") | ~pl.col("url").is_in(spellings)
    is_refused = status.is_in(DENIED) & ~(is_redirect & is_detour)
    refusing = responses.filter(is_refused)["page"].unique().implode()
    admitted = responses.filter(is_served)["visitor"].drop_nulls().unique().implode()
    is_blocked = ~is_engine & ~pl.col("visitor").is_in(admitted) & ~pl.col("referred")
    engines = responses.filter(is_served)["crawler"].drop_nulls().unique().implode()
    answers = responses.filter(
        pl.col("crawler").is_in(engines).fill_null(True),
        pl.col("page").is_in(refusing),
        is_served | is_refused,
        is_engine | ~client.is_in(ROBOTS).fill_null(False),
        ~(is_blocked & (is_redirect | pl.col("page").is_in(open_to_all.implode()))),
    )
    # One who is refused and then served has signed in. A crawler that is refused may be forged.
    refused = pl.when(is_engine.first()).then(~is_served.any()).otherwise(~is_served.all())
    daily = answers.group_by("page", is_engine, "address", day=pl.col("time") // DAY).agg(
        pl.max("time"), refused=refused
    )
    latest = pl.col("refused").sort_by("time", "refused").tail(_LATEST)
    verdicts = daily.group_by("page", "client").agg(
        often=pl.mean("refused") >= _OFTEN, closed=latest.mean() >= 0.5
    )
    return verdicts.group_by("page").agg(pl.any("often", "closed"))
