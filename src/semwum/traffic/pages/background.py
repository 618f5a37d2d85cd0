"""Is it a page? Or is it a background call, a frame, or an image or a font with a page's name?

People arrive at a page from outside, and it is the referrer of other requests. What a page fetches
by itself comes within seconds, nearly every time, and nobody goes on from it. Each sign is counted
over a URL's requests, and its rate is smoothed toward that of the URLs with the same shape.
"""

import polars as pl

from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.requests.schema import SERVED
from semwum.traffic.requests.url_table import TEMPLATES
from semwum.traffic.signals import Signal, cases, counts, hits, log_odds, sum_of_others

_SOON = 20  # seconds within which a timer or a scroll makes a late call
_TINY_BYTES, _TINY_SHARE = 512, 0.1  # of the size of the site's usual page
_FORGED = 0.01  # of any URL's requests, that seem to have opened it
_SHAPE_CASES = 10  # the most requests that the URLs of the same shape count for
_NEVER_PAGES = ["probe", "site file"]
_ONLY_IF_SEARCHED = ["login or admin", "error"]  # the real ones are opened too

# A few openings say much, so that rate counts by its root. A sign of a call must hold nearly every
# time, so its rate counts by its square.
_OWN_SIGNALS = [
    Signal("it is named like a page", 2.5, pl.col("kind").is_null()),
    Signal("it is named like something else", -8, pl.col("kind").is_not_null()),
    Signal(
        "people come to it from a search, or go on from it",
        20,
        (pl.col("opened") - _FORGED).clip(0).sqrt(),
    ),
    Signal("it comes at once after its referrer", -2, pl.col("prompt") ** 2),
    Signal(f"it comes within {_SOON} seconds of its referrer", -2, pl.col("soon") ** 2),
    Signal("the visitor stays on its referrer", -2, pl.col("stayed")),
    Signal("it loads no assets, though the site's pages do", -1, pl.col("bare") ** 2),
    Signal("it comes with a page and loads assets, as a frame does", -30, pl.col("framed") ** 2),
    Signal("one page asks for it again and again", -8, pl.col("repeated") ** 2),
    Signal("it is far smaller than the site's pages", -8, pl.col("tiny") ** 2),
]
_AMONG_MISNAMED = pl.col("kind").is_not_null() * pl.col("linked") * pl.col("neighbours").clip(0)
PAGE_SIGNALS = [
    *_OWN_SIGNALS,
    Signal("URLs in its folder, or with its last segment, are pages", 2, pl.col("neighbours")),
    Signal("it is linked, and those that are named like it are pages", 8, _AMONG_MISNAMED),
]


def is_plain_asset(rows: pl.DataFrame, urls: pl.DataFrame) -> pl.Series:
    """Which of a history's requests were served an asset's name that no referrer ever names."""
    referrers = urls["target"][rows["referrer"].drop_nulls().unique()]
    is_plain = (pl.col("kind") == "asset") & ~pl.col("target").is_in(referrers.implode())
    plain = urls.select(is_plain & ~pl.col("as_page")).to_series()
    is_served = (rows["role"] == "request") & rows["status"].is_in(SERVED) & rows["fetch"].is_null()
    return (is_served & plain[rows["url"]]).fill_null(False)


def judge_targets(served: pl.DataFrame, posts: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """For each `target` of some successful GETs, whether it `is_page`, and its signals' inputs.

    `served` has the columns of `Linked` and `with_site_rates`. `posts` sent forms.
    """
    described = urls.unique("target").select("target", "kind", "as_page", *TEMPLATES)
    forms = pl.concat([posts["target"], posts["came_from"]]).unique()
    calls, typical = (
        served["target"].clear(),
        served["bytes"].filter(served["led_at"].is_not_null()).median(),
    )
    # That a URL leads to a call is no sign of a page, and the first round finds the calls.
    for _ in range(2):
        signs = _signs(calls, forms, pl.lit(typical, pl.Float64))
        summed = served.select("target", *counts(signs, pl.col("weight"))).group_by("target").sum()
        targets = summed.join(described, "target").with_columns(map(_smoothed, signs))
        targets = targets.with_columns(neighbours=_neighbours(log_odds(_OWN_SIGNALS)))
        is_page = (log_odds(PAGE_SIGNALS) > 0) & ~pl.col("kind").is_in(_NEVER_PAGES).fill_null(
            False
        )
        targets = targets.with_columns(is_page=pl.col("as_page") | is_page)
        calls = targets.filter(~pl.col("is_page"))["target"]
    return targets


def with_site_rates(served: pl.DataFrame) -> pl.DataFrame:
    """Add `loading`, the share of the site's clicks that load assets, and each request's `weight`.

    Robots are not yet known. But the more of a site's visitors load assets, the less a visitor who
    loads none says of what browsers do there.
    """
    is_click = pl.col("came_from").is_not_null() & ~pl.col("prompt") & ~pl.col("prefetch")
    loads = pl.col("visitor_loads")
    return served.with_columns(
        loading=(is_click & pl.col("loaded")).sum() / ((is_click & loads).sum() + 1),
        weight=pl.when(loads)
        .then(1)
        .otherwise(1 - (is_click & loads).sum() / (is_click.sum() + 1)),
    )


def _signs(calls: pl.Series, forms: pl.Series, typical_size: pl.Expr) -> dict[str, pl.Expr]:
    """What a request shows, or null where it can show nothing of the kind."""
    kind, target, is_file = pl.col("kind"), pl.col("target"), pl.col("is_file")
    is_announced = pl.col("prefetch") | pl.col("fetch").is_in(["navigation", "data"])
    is_announced = is_announced.fill_null(False)  # as a page, by a header or a framework
    is_linked = pl.col("came_from").is_not_null() & ~is_announced
    is_prompt = pl.col("prompt") | (pl.col("parent").is_null() & pl.col("from_asset"))
    has_led = pl.col("led_at").is_not_null() & ~pl.col("led_to").is_in(calls.implode()).fill_null(
        False
    )
    led_at_once = (pl.col("led_at") - pl.col("time") <= PROMPT).fill_null(False)
    # A page that a script sends the visitor to comes at once too, but takes its referrer's place.
    took_over = pl.col("clicked_from") & ~pl.col("referrer_in_use")
    is_opened = has_led & (~is_prompt | ~led_at_once | took_over)
    is_searched = (pl.col("referrer_kind") == "search").fill_null(False)
    is_framed = pl.col("immediate") & led_at_once & ~took_over
    opened = (
        pl.when(kind.is_in(_ONLY_IF_SEARCHED))
        .then(is_searched & has_led & ~target.is_in(forms.implode()))
        .when(kind.is_not_null())
        .then(is_opened | pl.col("fetch").eq_missing("navigation"))
        .otherwise(is_opened | is_searched | is_announced)
    )
    # A request that names no page is timed from the visitor's one before.
    pause = pl.when(pl.col("visitor") == pl.col("visitor").shift()).then(pl.col("time").diff())
    follows = pl.when("visitor_loads", target != target.shift(), ~is_announced).then(pause <= 1)
    is_timed = is_linked & (pl.col("parent").is_not_null() | pl.col("from_asset"))
    in_batch = (pause <= 1) & pl.col("parent").eq_missing(pl.col("parent").shift())
    prompt = (
        pl.when(is_timed)
        .then(is_prompt | in_batch.fill_null(False))
        .when(~has_led, ~is_searched)
        .then(follows)
    )
    return {
        "opened": opened,
        "linked": is_linked & ~is_prompt,
        "prompt": prompt,
        "soon": pl.when(is_timed, ~is_file)
        .then(prompt | (pl.col("delay") <= _SOON))
        .otherwise(prompt),
        "stayed": pl.when(is_linked).then(pl.col("stayed") & (is_prompt | ~is_file)),
        "bare": pl.when(is_linked, ~is_file).then(~pl.col("loaded") * pl.col("loading")),
        "framed": pl.when(is_timed).then(is_framed),
        "repeated": pl.when(is_linked, ~is_file).then(_repeats(1) | _repeats(-1)),
        "tiny": pl.col("bytes") < (_TINY_SHARE * typical_size).clip(0, _TINY_BYTES),
    }


def _repeats(step: int) -> pl.Expr:
    """Whether the request `step` rows back came from the same view, for the same URL or its like.

    A poll repeats its URL. Suggestions for what is being typed repeat its shape, within seconds.
    """

    def same(column: str) -> pl.Expr:
        return pl.col(column) == pl.col(column).shift(step)

    is_typed = same("path") & (pl.col("time").diff(step).abs() <= PROMPT)
    return (same("parent") & (same("target") | is_typed)).fill_null(False)


def _smoothed(sign: str) -> pl.Expr:
    """A URL's rate of a sign, drawn toward that of its shape, where each URL counts once."""
    scale = pl.max_horizontal(cases(sign), 1)
    others = [sum_of_others(part / scale, "shape", "kind") for part in (hits(sign), cases(sign))]
    share = _SHAPE_CASES / (_SHAPE_CASES + others[1])
    return (
        ((hits(sign) + share * others[0]) / (cases(sign) + share * others[1] + 1))
        .clip(0, 1)
        .alias(sign)
    )


def _neighbours(own_log_odds: pl.Expr) -> pl.Expr:
    """From -1 to 1, how far the other URLs with a URL's folder or leaf seem to be pages."""
    votes, one = (own_log_odds / 2).tanh(), pl.col("target").is_not_null().cast(pl.Float64)
    total, voters = (
        sum_of_others(value, "folder", "kind") + sum_of_others(value, "leaf", "kind")
        for value in (votes, one)
    )
    return total / (voters + 1)
