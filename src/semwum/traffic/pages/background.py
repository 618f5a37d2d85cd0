"""Is it a page? Or is it a background call, a frame, or an image or a font with a page's name?

People arrive at a page from outside, and it is the referrer of other requests. What a page fetches
by itself comes within seconds, nearly every time, and nobody goes on from it. Each sign is counted
over a URL's requests, and its rate is smoothed toward that of the URLs with the same shape.
"""

from collections.abc import Sequence

import polars as pl

from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.requests.schema import SERVED
from semwum.traffic.requests.url_table import TEMPLATES
from semwum.traffic.signals import Signal, cases, hits, log_odds, rate, sum_of_others, summed_counts

_SOON = 20  # seconds within which a timer or a scroll makes a late call
_TINY_BYTES, _TINY_SHARE = 512, 0.1  # of the size of the site's usual page
_FORGED = 0.01  # of any URL's requests, that seem to have opened it
_SHAPE_CASES = 10  # the most requests that the URLs of the same shape count for
_NEVER_PAGES = ["probe", "site file"]
_ONLY_IF_SEARCHED = ["login or admin", "error"]  # the real ones are opened too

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


def is_plain_asset(rows: pl.DataFrame, urls: pl.DataFrame) -> pl.Series:
    """Which of a history's requests were served an asset's name that no referrer ever names."""
    referrers = urls["target"][rows["referrer"].drop_nulls().unique()]
    is_plain = (pl.col("kind") == "asset") & ~pl.col("target").is_in(referrers.implode())
    plain = urls.select(is_plain & ~pl.col("as_page")).to_series()
    is_served = (rows["role"] == "request") & rows["status"].is_in(SERVED) & rows["fetch"].is_null()
    return (is_served & plain[rows["url"]]).fill_null(False)


def with_site_rates(parts: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    """Add `loading`, the share of the site's clicks that load assets, and each request's `weight`.

    Robots are not yet known. But the more of a site's visitors load assets, the less a visitor who
    loads none says of what browsers do there. The parts are `Linked` requests, split by visitor.
    """
    is_click = pl.col("came_from").is_not_null() & ~pl.col("prompt") & ~pl.col("prefetch")
    signs = {
        "loading": pl.when(is_click, "visitor_loads").then("loaded"),
        "by_loader": pl.when(is_click).then("visitor_loads"),
    }
    loading, by_loader = (
        summed_counts(parts, signs).select(rate(sign).sum() for sign in signs).row(0)
    )
    weight = pl.when("visitor_loads").then(1).otherwise(1 - by_loader)
    return [part.with_columns(loading=loading, weight=weight) for part in parts]


def judge_targets(
    served: Sequence[pl.DataFrame], forms: pl.Series, urls: pl.DataFrame
) -> pl.DataFrame:
    """For each `target` of some successful GETs, whether it `is_page`, and its signals' inputs.

    `served` is as `with_site_rates` gives it. `forms` are the targets that send or take forms.
    """
    described = urls.unique("target").select("target", "kind", "as_page", *TEMPLATES)
    sizes = summed_counts(served, {"size": pl.when(_HAS_LED).then(pl.col("bytes").log())})
    usual_size = (hits("size").sum() / cases("size").sum()).exp().fill_nan(None)
    tiny_bytes = sizes.select((_TINY_SHARE * usual_size).clip(0, _TINY_BYTES)).item()
    described = _with_rates(described, served, _signs_of_calls(tiny_bytes))
    described = described.with_columns(series=pl.col("kind").is_null().mean().over("shape"))
    can_be_page = ~pl.col("kind").is_in(_NEVER_PAGES).fill_null(False)
    is_page = pl.col("as_page") | (can_be_page & (log_odds(PAGE_SIGNALS) > 0))

    def judged(calls: pl.Series) -> pl.DataFrame:
        targets = _with_rates(described, served, {"opened": _was_opened(calls, forms)})
        targets = targets.with_columns(neighbours=_neighbours(log_odds(_OWN_SIGNALS)))
        return targets.with_columns(is_page=is_page)

    # A frame that only polls leads to no page, so a first round finds the calls.
    return judged(judged(forms.clear()).filter(~pl.col("is_page"))["target"])


def _with_rates(
    targets: pl.DataFrame, served: Sequence[pl.DataFrame], signs: dict[str, pl.Expr]
) -> pl.DataFrame:
    """The targets that were served, with the smoothed rate of each sign."""
    summed = summed_counts(served, signs, pl.col("target"), pl.col("weight"))
    joined = targets.join(summed, left_on="target", right_on="key")
    return joined.lazy().with_columns(map(_smoothed, signs)).collect(engine="in-memory")


def _was_opened(calls: pl.Series, forms: pl.Series) -> pl.Expr:
    """Whether a request shows that a person looked at what it fetched."""
    kind, is_searched = pl.col("kind"), pl.col("referrer_kind").eq_missing("search")
    led_to_call = pl.col("led_to").is_in(calls.implode()).fill_null(False)
    led_on = _HAS_LED & (~_IS_PROMPT | (~led_to_call & (~LED_AT_ONCE | _TOOK_OVER)))
    return (
        pl.when(kind.is_in(_ONLY_IF_SEARCHED))
        .then(is_searched & led_on & ~pl.col("target").is_in(forms.implode()))
        .when(kind.is_not_null())
        .then(led_on | pl.col("fetch").eq_missing("navigation"))
        .otherwise(led_on | is_searched | _IS_ANNOUNCED)
    )


def _signs_of_calls(tiny_bytes: float | None) -> dict[str, pl.Expr]:
    """What else a request shows, or null where it can show nothing of the kind."""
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
        "clicked": is_linked & ~_IS_PROMPT,
        "prompt": prompt,
        "soon": prompt | is_soon,
        "stayed": pl.when(is_linked).then(pl.col("stayed") & (_IS_PROMPT | ~is_file)),
        "framed": pl.when(is_timed).then(pl.col("immediate") & LED_AT_ONCE & ~_TOOK_OVER),
        "repeated": pl.when(is_linked, ~is_file).then(_repeats(1) | _repeats(-1)),
        "tiny": pl.col("bytes") < pl.lit(tiny_bytes, pl.Float64),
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
