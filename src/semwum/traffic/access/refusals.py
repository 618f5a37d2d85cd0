"""Which pages turn strangers away."""

import polars as pl

from semwum.logs import DAY
from semwum.runtime.parts import Parts
from semwum.traffic.requests.schema import DENIED, REDIRECTED, ROBOTS, SERVED

_LATEST = 3  # answers, so that a single one neither closes nor opens a page
_OFTEN = 0.2  # of a page's answers


def refused_pages(responses: Parts, open_to_all: pl.Series) -> pl.DataFrame:
    """For each `page` that refused a stranger: whether it did so `often`, and is now `closed`.

    `responses` are those to strangers. Most of a closed page's latest answers are refusals, either
    to people or to search engines. Sites also block robots altogether. So a search engine that
    was never served says nothing, nor does such a browser of the pages that are `open_to_all`.
    """
    status, client = pl.col("status"), pl.col("client")
    is_served, is_redirect = status.is_in(SERVED), status.is_in(REDIRECTED)
    is_engine = client.eq_missing("search crawler")
    # A redirect may only lead from HTTP to HTTPS, or to the spelling that is served.
    spellings = responses.filter(is_served).distinct("url").implode()
    is_detour = is_engine | pl.col("redirected_to_self") | ~pl.col("url").is_in(spellings)
    is_refused = status.is_in(DENIED) & ~(is_redirect & is_detour)
    refusing = responses.filter(is_refused).distinct("page").implode()
    admitted = pl.col("visitor").filter(is_served).drop_nulls().implode()
    is_blocked = ~is_engine & ~pl.col("visitor").is_in(admitted) & ~pl.col("referred")
    engines = responses.filter(is_served).distinct("crawler").implode()
    answers = responses.filter(
        pl.col("crawler").is_in(engines).fill_null(True),
        pl.col("page").is_in(refusing),
        is_served | is_refused,
        is_engine | ~client.is_in(ROBOTS).fill_null(False),
        ~(is_blocked & (is_redirect | pl.col("page").is_in(open_to_all.implode()))),
    )
    # One who is refused and then served has signed in. A crawler that is refused may be forged.
    refused = pl.when(is_engine.first()).then(~is_served.any()).otherwise(~is_served.all())
    key = ["page", "client"]

    def latest(rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.sort("time", "refused").group_by(key).tail(_LATEST)

    day = pl.col("time") // DAY
    daily = answers.pipe(
        lambda rows: rows.group_by("page", is_engine, "address", day=day).agg(
            pl.max("time"), refused=refused
        )
    ).map(pl.DataFrame)
    last = daily.pipe(latest).concat().lazy().pipe(latest)
    closed = last.group_by(key).agg(closed=pl.mean("refused") >= 0.5).collect()
    verdicts = daily.sums(*key, refusals=pl.col("refused"), answers=1).join(closed, key)
    verdicts = verdicts.with_columns(often=pl.col("refusals") / pl.col("answers") >= _OFTEN)
    return verdicts.group_by("page").agg(pl.any("often", "closed"))
