"""Is it a page? Or is it a background call, a frame, or an image or a font with a page's name?

People arrive at a page from outside, and it is the referrer of other requests. What a page fetches
by itself comes within seconds, nearly every time, and nobody goes on from it. Each sign is counted
over a URL's requests, and its rate is smoothed toward that of the URLs with the same shape.
"""

import polars as pl

from semwum.traffic.requests.history import of_url
from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.requests.schema import SERVED
from semwum.traffic.requests.url_table import TEMPLATES
from semwum.traffic.signals import (
    COUNTS,
    Signal,
    cases,
    counts,
    hits,
    log_odds,
    sum_of_others,
)
from semwum.traffic.totals import Totals, sums

_SOON = 20  # seconds within which a timer or a scroll makes a late call
_TINY_BYTES, _TINY_SHARE = 512, 0.1  # of the size of the site's usual page
_FORGED = 0.01  # of any URL's requests, that seem to have opened it
_SHAPE_CASES = 10  # the most requests that the URLs of the same shape count for
_NEVER_PAGES = ["probe", "site file"]
_ONLY_IF_SEARCHED = ["login or admin", "error"]  # the real ones are opened too

IS_SERVED = (pl.col("method") == "GET") & pl.col("status").is_in(SERVED)
IS_CLICK = pl.col("came_from").is_not_null() & ~pl.col("prompt") & ~pl.col("prefetch")
_HAS_LED = pl.col("led_at").is_not_null()
LED_AT_ONCE = (pl.col("led_at") - pl.col("time") <= PROMPT).fill_null(False)
_IS_PROMPT = pl.col("prompt") | (pl.col("parent").is_null() & pl.col("from_asset"))
# A page that a script sends the visitor to comes at once too, but takes its referrer's place.
_TOOK_OVER = pl.col("clicked_from") & ~pl.col("referrer_in_use")
# A header or a framework's URL calls it a page.
_IS_ANNOUNCED = pl.col("prefetch") | pl.col("fetch").is_in(["navigation", "data"]).fill_null(False)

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
    Signal("it comes with a page and loads assets, as a frame does", -30, pl.col("framed") ** 2),
    Signal("one page asks for it again and again", -8, pl.col("repeated") ** 2),
    Signal("it is far smaller than the site's pages", -8, pl.col("tiny") ** 2),
]
_AMONG_MISNAMED = pl.col("kind").is_not_null() * pl.col("clicked") * pl.col("neighbours").clip(0)
PAGE_SIGNALS = [
    *_OWN_SIGNALS,
    Signal("URLs in its folder, or with its last segment, are pages", 2, pl.col("neighbours")),
    Signal("it is linked, and those that are named like it are pages", 8, _AMONG_MISNAMED),
    Signal(
        "it is number 404 of a series of pages", 12, (pl.col("kind") == "error") * pl.col("series")
    ),
]


def plain_assets(referrers: pl.Series, urls: pl.DataFrame) -> pl.Series:
    """Which URLs are named like assets, and are none of the site's `referrers`, given as rows."""
    named = pl.col("target").is_in(urls["target"][referrers.drop_nulls()].implode())
    return urls.select((pl.col("kind") == "asset") & ~named & ~pl.col("as_page")).to_series()


def is_plain_asset(plain: pl.Series) -> pl.Expr:
    """Whether a row is a request that was served one of the `plain_assets`."""
    is_served = (pl.col("role") == "request") & pl.col("status").is_in(SERVED)
    return (is_served & pl.col("fetch").is_null() & of_url(plain)).fill_null(False)


def count_targets(requests: pl.DataFrame) -> Totals:
    """Of a part's linked requests: the signs that each target shows, and which ones have forms."""
    # A frame that only polls leads to no page, so where it led is kept until the calls are known.
    led_to = pl.when(_IS_PROMPT, ~_was_opened(pl.lit(False))).then("led_to")
    size, is_data = pl.col("bytes").clip(1).log(), pl.col("fetch").eq_missing("data")
    targets = sums(
        requests.lazy().filter(IS_SERVED),
        ["target", "visitor_loads", led_to],
        **counts(_signs() | {"size": size, "page_size": pl.when(_HAS_LED).then(size)}),
        clicks=IS_CLICK,
        loaded=pl.col("loaded") & pl.col("kind").is_null(),
        data=is_data,
        shown=~is_data | _HAS_LED,
    )
    forms = requests.select("target", "came_from").filter(requests["method"] == "other")
    return Totals(targets=targets, forms=forms.unique())


def judge_targets(totals: Totals, urls: pl.DataFrame) -> pl.DataFrame:
    """For each `target` that was served, whether it `is_page`, and its signals' inputs."""
    forms = pl.concat(totals["forms"]).implode()
    described = urls.unique("target").select("target", "kind", "as_page", *TEMPLATES)
    described = described.with_columns(has_form=pl.col("target").is_in(forms))
    counted = weighted(totals["targets"], totals)
    targets = _judged(described, counted)
    led_to_call = counted["led_to"].is_in(targets.filter(is_page=False)["target"].implode())
    if not led_to_call.any():
        return targets
    return _judged(described, counted.with_columns(hits("opened") * ~led_to_call.fill_null(False)))


def is_download(totals: Totals) -> pl.Expr:
    """What looks like pages' data is a file, such as `iris.data`, if no such page ever shows."""
    data = totals["targets"].filter(pl.sum("data").over("target") > 0)
    return pl.col("fetch").eq_missing("data") & (data["shown"].sum() == 0)


def weighted(counted: pl.DataFrame, totals: Totals) -> pl.DataFrame:
    """Counts by `visitor_loads`, scaled to what they say of the site's browsers.

    Robots are not yet known. But the more of a site's clicks are by visitors who load assets, the
    less a visitor who loads none says.
    """
    clicks = pl.col("clicks")
    by_loaders = totals["targets"].select(clicks.dot("visitor_loads") / (clicks.sum() + 1)).item()
    return counted.with_columns(COUNTS * pl.when("visitor_loads").then(1).otherwise(1 - by_loaders))


def _judged(described: pl.DataFrame, counted: pl.DataFrame) -> pl.DataFrame:
    kind, usual_size = pl.col("kind"), hits("page_size").sum() / cases("page_size").sum()
    is_tiny = (hits("size") / cases("size") - usual_size).exp() < _TINY_SHARE
    is_real_login = kind.is_in(_ONLY_IF_SEARCHED).fill_null(False) & pl.col("has_form")
    can_be_page = ~kind.is_in(_NEVER_PAGES).fill_null(False)
    return (
        described.lazy()
        .join(counted.lazy().group_by("target").agg(COUNTS.sum()), "target")
        .with_columns(hits("tiny") * is_tiny, hits("opened") * ~is_real_login)
        .with_columns(*map(_smoothed, _signs()), series=kind.is_null().mean().over("shape"))
        .with_columns(neighbours=_neighbours(log_odds(_OWN_SIGNALS)))
        .with_columns(is_page=pl.col("as_page") | (can_be_page & (log_odds(PAGE_SIGNALS) > 0)))
        .drop(COUNTS.meta.as_selector())
        .collect(engine="in-memory")
    )


def _was_opened(went_on: pl.Expr) -> pl.Expr:
    """Whether a request shows that a person looked at what it fetched.

    `went_on` is what shows that of a request that came at once and led to another.
    """
    kind, is_searched = pl.col("kind"), pl.col("referrer_kind").eq_missing("search")
    led_on = _HAS_LED & (~_IS_PROMPT | went_on)
    return (
        pl.when(kind.is_in(_ONLY_IF_SEARCHED))
        .then(is_searched & led_on)
        .when(kind.is_not_null())
        .then(led_on | pl.col("fetch").eq_missing("navigation"))
        .otherwise(led_on | is_searched | _IS_ANNOUNCED)
    )


def _signs() -> dict[str, pl.Expr]:
    """What a request shows, or null where it can show nothing of the kind."""
    is_file, parent = pl.col("is_file"), pl.col("parent")
    is_linked = (pl.col("came_from") != pl.col("target")).fill_null(False) & ~_IS_ANNOUNCED
    is_timed = is_linked & (parent.is_not_null() | pl.col("from_asset"))
    follows = (_same("visitor", 1) & (pl.col("time").diff() <= 1)).fill_null(False)
    in_batch = (follows & _same("parent", 1)).fill_null(False)
    # A request that names no page is timed from a browser's request before it.
    may_be_call = pl.col("visitor_loads") & ~_same("target", 1) & ~_HAS_LED & ~_IS_ANNOUNCED
    may_be_call &= pl.col("referrer_kind").ne_missing("search")
    prompt = pl.when(is_timed).then(_IS_PROMPT | in_batch).when(may_be_call).then(follows)
    is_soon = (is_timed & ~is_file & (pl.col("delay") <= _SOON)).fill_null(False)
    return {
        "opened": _was_opened(~LED_AT_ONCE | _TOOK_OVER),
        "clicked": is_linked & ~_IS_PROMPT,
        "prompt": prompt,
        "soon": prompt | is_soon,
        "stayed": pl.when(is_linked).then(pl.col("stayed") & (_IS_PROMPT | ~is_file)),
        "framed": pl.when(is_timed).then(pl.col("immediate") & LED_AT_ONCE & ~_TOOK_OVER),
        "repeated": pl.when(is_linked, ~is_file).then(_repeats(1) | _repeats(-1)),
        "tiny": pl.col("bytes") < _TINY_BYTES,
    }


def _same(column: str, step: int) -> pl.Expr:
    return pl.col(column) == pl.col(column).shift(step)


def _repeats(step: int) -> pl.Expr:
    """Whether the request `step` rows back came from the same view, for the same URL or its like.

    A poll repeats its URL. Suggestions for what is being typed repeat its shape, within seconds.
    """
    is_typed = _same("path", step) & (pl.col("time").diff(step).abs() <= PROMPT)
    return (_same("parent", step) & (_same("target", step) | is_typed)).fill_null(False)


def _smoothed(sign: str) -> pl.Expr:
    """A URL's rate of a sign, drawn toward that of its shape, where each URL counts once."""
    scale = pl.max_horizontal(cases(sign), 1)
    their_hits, their_cases = (
        sum_of_others(part / scale, "shape", "kind") for part in (hits(sign), cases(sign))
    )
    share = _SHAPE_CASES / (_SHAPE_CASES + their_cases)
    return ((hits(sign) + share * their_hits) / (cases(sign) + share * their_cases + 1)).alias(sign)


def _neighbours(own_log_odds: pl.Expr) -> pl.Expr:
    """From -1 to 1, how far the other URLs with a URL's folder or leaf seem to be pages."""
    votes, one = (own_log_odds / 2).tanh(), pl.col("target").is_not_null().cast(pl.Float64)
    total, voters = (
        sum_of_others(value, "folder", "kind") + sum_of_others(value, "leaf", "kind")
        for value in (votes, one)
    )
    return total / (voters + 1)
