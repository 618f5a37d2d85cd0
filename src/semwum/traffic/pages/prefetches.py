"""Was it chosen? Or did the browser fetch the page ahead, in case it would be?

A page that is shown loads its assets, and is the referrer of what comes next. A prefetch comes
early and loads nothing. So may a quick click on a page whose assets are cached, and therefore each
sign counts by how usual it is: for that page, for that kind of browser, or on the site.
"""

import polars as pl

from semwum.traffic.pages.background import IS_CLICK, IS_SERVED, LED_AT_ONCE, weighted
from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.signals import Signal, cases, counts, hits, log_odds
from semwum.traffic.totals import Totals, sums

_LONGEST_CHAIN = 3  # of prefetched pages, each opened from the one before
_STAYED, _LED_NOWHERE = pl.col("stayed"), pl.col("led_at").is_null()
_IS_LINKED = pl.col("came_from").is_not_null()
_IS_NAVIGATION = pl.col("fetch").eq_missing("navigation")
_IS_DATA = _IS_LINKED & pl.col("fetch").eq_missing("data")
_IS_DOCUMENT = _IS_LINKED & ~_IS_DATA & ~pl.col("prefetch")
_IS_EARLY = _IS_LINKED & ~LED_AT_ONCE & pl.col("prompt")
_IS_HOVERED = _IS_DOCUMENT & ~LED_AT_ONCE & _STAYED & (pl.col("pause") <= PROMPT)
# Chromium may prefetch a page as the button goes down, and then asks for nothing more.
_IS_ON_PRESS = pl.col("prefetch") & _IS_NAVIGATION & ~pl.col("immediate")
_EARLY = pl.col("early")  # as _IS_EARLY, or chained to such a request

_SIGNS = {
    # If the next request comes from it, a page that was early but not at once may be a quick click.
    "ahead": pl.when(_IS_LINKED).then(_IS_EARLY & (pl.col("immediate") | _STAYED | _LED_NOWHERE)),
    "hovering": pl.when(_IS_DOCUMENT).then(_IS_HOVERED),
    "data_ahead": pl.when(_IS_DATA, ~pl.col("prefetch")).then(_STAYED),
    "pressing": pl.when(_IS_ON_PRESS, _STAYED | ~_LED_NOWHERE).then(~_STAYED),
    "loading": pl.when(IS_CLICK, "visitor_loads").then("loaded"),
}
CHOICE_SIGNALS = [
    Signal("most requests for pages are chosen", 2, pl.lit(1)),
    Signal("early, as is usual for this page", -3, _EARLY * pl.col("early_for_page")),
    Signal("early, as is usual for this browser", -6, _EARLY * pl.col("early_in_browser")),
    Signal(
        "at once and with no assets, which clicks load here",
        -3,
        (_EARLY & pl.col("immediate")) * pl.col("loading"),
    ),
    Signal("one of several in a second from one page", -4, pl.col("in_burst")),
    Signal(
        "given up at once, as links under the pointer are here",
        -12,
        _IS_HOVERED * pl.col("hovering"),
    ),
    Signal(
        "a page's data that led nowhere, as is usual here",
        -12,
        (_IS_DATA & (_STAYED | _LED_NOWHERE)) * pl.col("data_ahead"),
    ),
    Signal("the visitor came back to it", 12, _IS_DATA & pl.col("went_back")),
    Signal("a header calls it a prefetch", -8, pl.col("prefetch")),
    Signal("such prefetches are made by the click here", 8, _IS_ON_PRESS * pl.col("pressing")),
]


def count_prefetches(requests: pl.DataFrame) -> Totals:
    """Of a part's linked requests, the signs of prefetching for each target and kind of browser."""
    is_own_data = _IS_DATA & (pl.col("came_from") == pl.col("target"))
    may_be_page = IS_SERVED & pl.col("fetch").ne_missing("frame") & ~is_own_data
    rows = requests.lazy().filter(may_be_page, _IS_LINKED | _IS_ON_PRESS)
    return Totals(prefetches=sums(rows, ["target", "client", "visitor_loads"], **counts(_SIGNS)))


def prefetch_rates(totals: Totals, targets: pl.DataFrame) -> pl.DataFrame:
    """For each page's `target` and `client`, how usual the signs of a prefetch are.

    The totals are those of `count_targets` and `count_prefetches`.
    """
    counted = weighted(totals["prefetches"], totals)
    counted = counted.join(targets.filter("is_page"), "target", "semi")
    rates = counted.select(
        "target",
        "client",
        **{sign: _rate_among_others(sign) for sign in _SIGNS},
        early_for_page=_rate_among_others("ahead").over("target"),
        early_in_browser=_rate_among_others("ahead").over("client"),
    )
    return rates.unique(["target", "client"])


def with_choices(requests: pl.DataFrame, rates: pl.DataFrame) -> pl.DataFrame:
    """A part's requests for pages, with whether each is `chosen`, and its signals' inputs.

    A page that is not chosen may be opened later.
    """
    in_burst = pl.any_horizontal(_is_beside(2).shift(-back, fill_value=False) for back in range(3))
    requests = requests.join(
        rates, ["target", "client"], "left", nulls_equal=True, maintain_order="left"
    )
    requests = requests.with_columns(early=_IS_EARLY, in_burst=in_burst & ~LED_AT_ONCE)
    for _ in range(_LONGEST_CHAIN):
        requests = requests.with_columns(early=_EARLY | _is_chained(requests))
    is_certain = (_IS_NAVIGATION | pl.col("as_page")) & ~pl.col("prefetch")
    return requests.with_columns(chosen=is_certain | (log_odds(CHOICE_SIGNALS) > 0))


def _rate_among_others(sign: str) -> pl.Expr:
    """A sign's rate less one hit, so that a request which shows it does not speak for itself."""
    return (hits(sign).sum() - 1).clip(0) / cases(sign).sum().clip(1)


def _is_chained(requests: pl.DataFrame) -> pl.Expr:
    """Whether a request is what an early one fetches first, when at last it is opened."""
    early = requests.select("history_row", "led_at").filter(requests["early"])
    opened = pl.col("parent").replace_strict(*early, default=None, return_dtype=pl.Float64)
    return (pl.col("time") - opened <= 1).fill_null(False) & ~pl.col("loaded")


def _is_beside(step: int) -> pl.Expr:
    """Whether the request `step` rows back is for another page, from the same one at once."""
    return pl.all_horizontal(
        pl.col("visitor") == pl.col("visitor").shift(step),
        pl.col("came_from") == pl.col("came_from").shift(step),
        pl.col("target") != pl.col("target").shift(step),
        (pl.col("time") - pl.col("time").shift(step)).abs() <= 1,
    ).fill_null(False)
