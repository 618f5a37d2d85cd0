"""Which requests are forms that people filled in and sent, by one sum of log-odds.

Scripts post too: to refresh a basket, to fetch more of a list, or to report a view. Spam is posted
by robots, or sooner than anyone can type. The weights are set by judgement, and are not fitted.
"""

import polars as pl

from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.requests.schema import MOVED, REDIRECTED
from semwum.traffic.signals import Signal, log_odds

_TYPING_SECONDS = 20  # in which a short form can be filled in
_RECEIPT_BYTES = 1000  # the most that a script is told of a form that was accepted

_status, _leads_on = pl.col("status"), pl.col("leads_on")
_time_taken = ((pl.col("delay") - PROMPT) / (_TYPING_SECONDS - PROMPT)).clip(0, 1)
_has_content = ((_status == 200) & (pl.col("bytes") > _RECEIPT_BYTES)).fill_null(False)
_to_own_page = pl.col("target").eq_missing(pl.col("came_from"))
_prompt_share = (pl.col("prompt").sum() / (pl.len() + 1)).over("target")
_per_visit = ((pl.len() + 2) / (pl.struct("visitor", "visit").n_unique() + 2)).over("target")
_repeats = (_per_visit / 1.5).clip(1).log()

_SIGNALS = [
    Signal("is a post", -2, pl.lit(True)),
    Signal("there was time to fill it in", 3.5, _time_taken),
    Signal(
        "is sent at once, or from no page", -2, pl.col("immediate") | pl.col("parent").is_null()
    ),
    Signal("the browser is sent on to a page", 2.5, _leads_on),
    Signal("fetches content, as a search does", -4, _has_content & ~_to_own_page),
    Signal("pages post to its URL as they load", -3, _prompt_share),
    Signal("a visit posts to its URL many times", -2.5, _repeats * ~_leads_on),
    Signal("the visitor loads no assets, though others do", -3, pl.col("lacks_assets")),
]


def describe_posts(
    requests: pl.DataFrame, visits: pl.DataFrame, urls: pl.DataFrame
) -> pl.DataFrame:
    """People's posts among a part's judged requests, less those that were refused or moved."""
    asks_for_page = (pl.col("method") == "GET") & pl.col("kind").is_null()
    opens_page = pl.col("stayed") & (pl.col("pause") <= PROMPT) & asks_for_page.shift(-1)
    leads_on = _status.is_in(REDIRECTED) | (opens_page & (_status < 300) & ~_has_content)
    is_answered = ~_status.is_between(400, 499) & ~_status.is_in(MOVED)
    posts = requests.with_columns(leads_on=leads_on.fill_null(False))
    posts = posts.filter("by_person", is_answered, method="other")
    on_page, on_referrer = (
        urls["kind"][posts[name]].eq_missing("login or admin") for name in ("url", "referrer")
    )
    lacks_assets = visits.select(~pl.col("loads") * pl.col("shows_assets").fill_null(0)).to_series()
    return posts.with_columns(
        on_login=on_page | on_referrer, lacks_assets=lacks_assets[posts["visit"]]
    )


def judge_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """All of a site's described posts, with two verdicts on each.

    A row `is_form` if it was filled in and is no login. It `is_unlikely` to be one if it came at
    once, or without the usual assets, or if pages mostly post to its URL by themselves.
    """
    return posts.with_columns(
        is_form=(log_odds(_SIGNALS) > 0) & (pl.mean("on_login").over("target") < 0.5),
        is_unlikely=pl.any_horizontal(
            "immediate", pl.col("lacks_assets") > 0.5, (_prompt_share >= 0.5) & ~_leads_on
        ),
    )
