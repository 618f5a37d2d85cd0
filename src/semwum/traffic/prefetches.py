"""Prefetches: requests for real pages that the browser made before anyone chose them."""

import polars as pl

from semwum.traffic.background import loading_share, was_opened

_BURST = 3  # pages from one referrer within a second
_REPEATS = 3  # visitors who fetched one page promptly after another
_REPEATED_SHARE = 0.7  # of all with that browser who fetched it from there
_BROWSER_SHARE = 0.25  # of a browser's links on this site that are fetched at once
_BROWSER_LINKS = 10
_AHEAD_SHARE = 0.2  # of some requests, after which visitors stay; going back explains fewer
_LOADING_SHARE = 0.9  # of the pages that people click, that then load an asset


def is_prefetch(requests: pl.DataFrame) -> pl.Series:
    """Which of some linked requests for pages were made ahead. They may have been opened later."""
    is_linked = pl.col("came_from").is_not_null()
    quiet = ~pl.col("loaded")  # a page that is shown loads its assets
    requests = requests.with_columns(
        hasty=pl.col("immediate") & quiet & is_linked, early=pl.col("prompt") & quiet & is_linked
    )
    hasty, early = pl.col("hasty"), pl.col("early")
    browsers = _prefetching_browsers(requests)
    requests = _with_chained(requests)
    # Of a URL that is mostly fetched unchosen, only the requests that show otherwise are views.
    looks_chosen = was_opened() | (is_linked & ~pl.col("stayed"))
    unchosen = pl.col("automatic") & (pl.col("prompt") | ~looks_chosen)
    by_habit = pl.any_horizontal(
        hasty & (loading_share(requests) >= _LOADING_SHARE),
        early & pl.col("client").is_in(browsers),
        quiet & (_in_burst() | _on_prefetched_link(requests)),
        _is_unopened_data(requests),
    )
    by_timing = (unchosen | by_habit) & ~pl.col("fetch").eq_missing("document") & ~pl.col("as_page")
    by_header = pl.col("prefetch") & ~_is_prefetch_on_click()
    return requests.select(
        (by_header | (by_timing & ~pl.col("prefetch"))).fill_null(False)
    ).to_series()


def _with_chained(requests: pl.DataFrame) -> pl.DataFrame:
    """Also count as `early` what a prefetched page fetches first, when at last it is opened."""
    rows = requests.select("place", "parent", "time", "led_at", "early", "loaded").with_row_index()
    parents, chained = rows.filter("early").drop_nulls("led_at"), requests["early"].clone()
    later = rows.filter(~pl.col("early"), ~pl.col("loaded")).drop_nulls("parent")
    while len(parents):
        opened = parents.select(parent="place", opened="led_at")
        parents = later.join(opened, "parent").filter(pl.col("time") - pl.col("opened") <= 1)
        parents = parents.filter(~chained[parents["index"]])
        chained.scatter(parents["index"].sort(), True)
    return requests.with_columns(early=chained)


def _is_prefetch_on_click() -> pl.Expr:
    """Chromium may prefetch a page as the button goes down, and then asks for nothing more.

    On such a site visitors nearly always leave the page after one of those prefetches.
    """
    is_late = pl.col("prefetch") & pl.col("fetch").eq_missing("document") & ~pl.col("immediate")
    is_followed = pl.col("stayed") | pl.col("led_at").is_not_null()
    known = (is_late & is_followed).sum()
    stays = (is_late & pl.col("stayed")).sum()
    return is_late & (known >= _BROWSER_LINKS) & (stays <= _AHEAD_SHARE * known)


def _is_unopened_data(requests: pl.DataFrame) -> pl.Expr:
    """Where a framework fetches data for links in sight or under the pointer, which went unopened.

    Nothing follows a visit's last request. It is taken for a click only if more visits end on such
    a request than hovering would explain.
    """
    is_data = pl.col("fetch").eq_missing("data") & pl.col("came_from").is_not_null()
    if not requests.select(is_data.any()).item():
        return pl.lit(False)
    is_ahead, is_silent = pl.col("stayed") | pl.col("prefetch"), pl.col("led_at").is_null()
    is_alone = ~pl.any_horizontal(_is_beside(1), _is_beside(-1), pl.col("immediate"))
    data = requests.with_columns(alone=is_alone, shown=pl.struct("visitor", "came_from")).filter(
        is_data
    )
    if data.select(is_ahead.sum() <= _AHEAD_SHARE * pl.len()).item():
        return pl.lit(False)
    # Of the pages that were surely shown, the share with a request that came to nothing.
    hovering = data.filter(is_ahead, is_silent)["shown"].n_unique() / data["shown"].n_unique()
    ending = len(data.filter(~is_ahead, "alone", is_silent)) / data["visitor"].n_unique()
    in_batches = (~data["alone"]).sum() > len(data) / 2  # then a lone one is a link scrolled to
    is_doubtful = ~is_alone | in_batches | (ending <= 2 * hovering)
    came_back = pl.col("returned") & is_alone & (not in_batches)
    return is_data & ~came_back & (is_ahead | (is_silent & is_doubtful))


def _is_beside(step: int) -> pl.Expr:
    """Whether the request `step` rows back is for another page, from the same one at once."""
    return pl.all_horizontal(
        pl.col("visitor") == pl.col("visitor").shift(step),
        pl.col("came_from") == pl.col("came_from").shift(step),
        pl.col("target") != pl.col("target").shift(step),
        (pl.col("time") - pl.col("time").shift(step)).abs() <= 1,
    ).fill_null(False)


def _prefetching_browsers(requests: pl.DataFrame) -> list[str]:
    links = requests.select("client", "hasty", "early").filter(
        requests["came_from"].is_not_null()
        & (requests["visitor_loads"] | (not requests["loaded"].any()))
    )
    browsers = links.group_by("client").agg(pl.mean("hasty", "early"), links=pl.len()).drop_nulls()
    stands_out = pl.col("early") >= pl.max_horizontal(_BROWSER_SHARE, 4 * pl.min("early"))
    habitual = browsers.filter(pl.col("links") >= _BROWSER_LINKS).filter(
        (pl.col("hasty") >= _BROWSER_SHARE) | stands_out
    )
    return habitual["client"].to_list()


def _in_burst() -> pl.Expr:
    """Whether a request is one of several from one referrer, faster than anyone clicks."""
    return pl.any_horizontal(_is_beside(_BURST - 1).shift(-back) for back in range(_BURST))


def _on_prefetched_link(requests: pl.DataFrame) -> pl.Expr:
    """Whether a request is early, along a link that its browser nearly always fetches early."""
    link = pl.struct("came_from", "target", "client").hash()
    links = (
        requests.filter("early").group_by(link=link).agg(pl.n_unique("visitor"), pl.sum("hasty"))
    )
    is_sure = pl.min_horizontal("visitor", "hasty") >= 2  # two suffice if both came at once
    repeated = links.filter((pl.col("visitor") >= _REPEATS) | is_sure)["link"]
    if repeated.is_empty():
        return pl.lit(False)
    along = requests.select("early", "parent", link=link).filter(
        pl.col("link").is_in(repeated.implode())
    )
    firsts = along.unique(["parent", "link"], keep="first")  # a click may follow the prefetch
    habits = (
        firsts.group_by("link").agg(pl.mean("early")).filter(pl.col("early") >= _REPEATED_SHARE)
    )
    return pl.col("early") & link.is_in(habits["link"].implode())
