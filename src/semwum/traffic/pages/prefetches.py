"""Was it chosen? Or did the browser fetch the page ahead, in case it would be?

A page that is shown loads its assets, and is the referrer of what comes next. A prefetch comes
early and loads nothing. So may a quick click on a page whose assets are cached, and therefore each
sign counts by how usual it is: for that page, for that kind of browser, or on the site.
"""

from collections.abc import Sequence

import polars as pl

from semwum.traffic.pages.background import LED_AT_ONCE
from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.signals import Signal, counts, hits, log_odds, rate, summed_counts

_LONGEST_CHAIN = 10  # of prefetched pages, each opened from the one before
_EARLY, _STAYED, _LED_NOWHERE = pl.col("early"), pl.col("stayed"), pl.col("led_at").is_null()
_IS_LINKED = pl.col("came_from").is_not_null()
_IS_NAVIGATION = pl.col("fetch").eq_missing("navigation")
_IS_DATA = _IS_LINKED & pl.col("fetch").eq_missing("data")
_IS_DOCUMENT = _IS_LINKED & ~_IS_DATA & ~pl.col("prefetch")
# If the next request comes from it, a page that was early but not at once may be a quick click.
_IS_AHEAD = pl.when(_IS_LINKED).then(_EARLY & (pl.col("immediate") | _STAYED | _LED_NOWHERE))

_SITE = pl.lit(0)
_RATES = {  # each with its sign, and what the requests that it is counted over have in common
    "early_for_page": (_IS_AHEAD, pl.col("target")),
    "early_in_browser": (_IS_AHEAD, pl.col("client").to_physical().fill_null(0)),
    "hovering": (pl.when(_IS_DOCUMENT).then("hovered"), _SITE),
    "data_ahead": (pl.when(_IS_DATA, ~pl.col("prefetch")).then(_STAYED), _SITE),
    "pressing": (pl.when("on_press", _STAYED | ~_LED_NOWHERE).then(~_STAYED), _SITE),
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
        pl.col("hovered") * pl.col("hovering"),
    ),
    Signal(
        "a page's data that led nowhere, as is usual here",
        -12,
        (_IS_DATA & (_STAYED | _LED_NOWHERE)) * pl.col("data_ahead"),
    ),
    Signal("the visitor came back to it", 12, _IS_DATA & pl.col("went_back")),
    Signal("a header calls it a prefetch", -8, pl.col("prefetch")),
    Signal(
        "such prefetches are made by the click here", 8, pl.col("on_press") * pl.col("pressing")
    ),
]


def with_choices(parts: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    """Requests for pages, with whether each is `chosen`, and the inputs of the CHOICE_SIGNALS.

    The parts are as `with_site_rates` gives them. A page that is not chosen may be opened later.
    """
    parts = [_with_signs(part) for part in parts]
    for name, (sign, key) in _RATES.items():
        parts = _with_rate_among_others(parts, name, sign, key)
    is_certain = (_IS_NAVIGATION | pl.col("as_page")) & ~pl.col("prefetch")
    chosen = is_certain | (log_odds(CHOICE_SIGNALS) > 0)
    return [
        part.with_columns(early=_with_chained(part)).with_columns(chosen=chosen) for part in parts
    ]


def _with_signs(requests: pl.DataFrame) -> pl.DataFrame:
    """Add what each request shows by itself, and beside its visitor's others."""
    is_bare, in_burst = (
        ~LED_AT_ONCE,
        (_is_beside(2).shift(-back, fill_value=False) for back in range(3)),
    )
    return requests.with_columns(
        early=_IS_LINKED & is_bare & pl.col("prompt"),
        in_burst=is_bare & pl.any_horizontal(in_burst),
        hovered=_IS_DOCUMENT & is_bare & _STAYED & (pl.col("pause") <= PROMPT),
        # Chromium may prefetch a page as the button goes down, and then asks for nothing more.
        on_press=pl.col("prefetch") & _IS_NAVIGATION & ~pl.col("immediate"),
    )


def _with_rate_among_others(
    parts: Sequence[pl.DataFrame], name: str, sign: pl.Expr, key: pl.Expr
) -> list[pl.DataFrame]:
    """Add a sign's rate over the other requests of each one's group, drawn toward 0."""
    signs, weight = {name: sign}, pl.col("weight")
    summed = summed_counts(parts, signs, key, weight).filter(hits(name) > 0)
    if summed.is_empty():
        return [part.with_columns(pl.lit(0.0).alias(name)) for part in parts]

    def rates(part: pl.DataFrame) -> pl.Series:
        own = part.select(*counts(signs, weight), key=key)
        group = own.select("key").join(summed, "key", "left", maintain_order="left")
        return (
            (group.drop("key") - own.drop("key"))
            .select(rate(name).fill_null(0).alias(name))
            .to_series()
        )

    return [part.with_columns(rates(part)) for part in parts]


def _with_chained(requests: pl.DataFrame) -> pl.Series:
    """Whether each is `early`, or is what an early one fetches first when at last it is opened."""
    columns = ["history_row", "parent", "time", "led_at", "early", "loaded"]
    rows, chained = requests.select(columns).with_row_index(), requests["early"].clone()
    parents = rows.filter(_EARLY)
    rows = rows.filter(~_EARLY, ~pl.col("loaded")).drop_nulls("parent")
    for _ in range(_LONGEST_CHAIN):
        opened = parents.select(parent="history_row", opened="led_at").drop_nulls()
        if opened.is_empty():
            break
        parents = rows.join(opened, "parent").filter(pl.col("time") - pl.col("opened") <= 1)
        chained.scatter(parents["index"].sort(), True)
    return chained


def _is_beside(step: int) -> pl.Expr:
    """Whether the request `step` rows back is for another page, from the same one at once."""
    return pl.all_horizontal(
        pl.col("visitor") == pl.col("visitor").shift(step),
        pl.col("came_from") == pl.col("came_from").shift(step),
        pl.col("target") != pl.col("target").shift(step),
        (pl.col("time") - pl.col("time").shift(step)).abs() <= 1,
    ).fill_null(False)
