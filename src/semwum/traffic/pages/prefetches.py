"""Was it chosen? Or did the browser fetch the page ahead, in case it would be?

A page that is shown loads its assets, and is the referrer of what comes next. A prefetch comes
early and loads nothing. So may a quick click on a page whose assets are cached, and therefore each
sign counts by how usual it is: on that link, for that kind of browser, or on the site.
"""

import polars as pl

from semwum.traffic.requests.referrers import PROMPT
from semwum.traffic.signals import Signal, cases, counts, hits, log_odds

_LONGEST_CHAIN = 10  # of prefetched pages, each opened from the one before
_EARLY, _DATA = pl.col("early"), pl.col("is_data")

CHOICE_SIGNALS = [
    Signal("most requests for pages are chosen", 2, pl.lit(1)),
    Signal("early, as is usual on this link", -4, _EARLY * pl.col("early_on_link") ** 2),
    Signal("early, as is usual for this page", -2, _EARLY * pl.col("early_for_page")),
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
        (_DATA & (pl.col("stayed") | pl.col("led_at").is_null())) * pl.col("data_ahead"),
    ),
    Signal("the visitor came back to it", 12, _DATA & pl.col("went_back") & pl.col("alone")),
    Signal("a header calls it a prefetch", -8, pl.col("prefetch")),
    Signal(
        "such prefetches are made by the click here", 8, pl.col("on_press") * pl.col("pressing")
    ),
]


def with_choices(requests: pl.DataFrame) -> pl.DataFrame:
    """Requests for pages, with whether each is `chosen`, and the inputs of the CHOICE_SIGNALS.

    They have the columns of `Linked` and `with_site_rates`. One that is not may be opened later.
    """
    is_linked = pl.col("came_from").is_not_null()
    is_bare = (pl.col("led_at") - pl.col("time") > PROMPT).fill_null(True)
    is_navigation = pl.col("fetch").eq_missing("navigation")
    is_data = pl.col("fetch").eq_missing("data") & is_linked
    is_document = is_linked & ~is_data & ~pl.col("prefetch")
    requests = requests.with_columns(
        early=is_linked & is_bare & pl.col("prompt"),
        is_data=is_data,
        alone=~pl.any_horizontal(_is_beside(1), _is_beside(-1), "immediate"),
        in_burst=is_bare & pl.any_horizontal(_is_beside(2).shift(-back) for back in range(3)),
        hovered=is_document & is_bare & pl.col("stayed") & (pl.col("pause") <= PROMPT),
        # Chromium may prefetch a page as the button goes down, and then asks for nothing more.
        on_press=pl.col("prefetch") & is_navigation & ~pl.col("immediate"),
    )
    is_ahead = pl.when(is_linked).then(_EARLY)
    is_followed = pl.col("stayed") | pl.col("led_at").is_not_null()
    requests = requests.with_columns(
        early=_with_chained(requests),
        early_on_link=_rate_among_others(requests, is_ahead, "came_from", "target", "client"),
        early_for_page=_rate_among_others(requests, is_ahead, "target"),
        early_in_browser=_rate_among_others(requests, is_ahead, "client"),
        hovering=_rate_among_others(requests, pl.when(is_document).then("hovered")),
        data_ahead=_rate_among_others(requests, pl.when(_DATA, ~pl.col("prefetch")).then("stayed")),
        pressing=_rate_among_others(
            requests, pl.when("on_press", is_followed).then(~pl.col("stayed"))
        ),
    )
    is_certain = (is_navigation | pl.col("as_page")) & ~pl.col("prefetch")
    return requests.with_columns(chosen=is_certain | (log_odds(CHOICE_SIGNALS) > 0))


def _rate_among_others(requests: pl.DataFrame, sign: pl.Expr, *group: str) -> pl.Series:
    """A sign's rate over the other requests of each one's group, or of the site, drawn toward 0."""
    key = pl.struct(group).hash() if group else pl.lit(0)
    own = requests.select(*counts({"sign": sign}, pl.col("weight")), key=key)
    others = [part.sum().over("key") - part for part in (hits("sign"), cases("sign"))]
    return own.select(others[0] / (others[1] + 1)).to_series()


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
