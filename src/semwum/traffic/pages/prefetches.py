"""Prefetches: requests for real pages that the browser made before anyone chose them.

A page that is shown loads its assets, so the signs here are of requests that loaded none:
`bare_at_once` for an `immediate` one, and `bare_and_prompt` for a `prompt` one.
"""

import polars as pl

from semwum.traffic.pages.background import loading_share, was_opened

_BURST = 3  # pages from one referrer within a second
_REPEATS = 3  # visitors who fetched one page promptly after another
_REPEATED_SHARE = 0.7  # of all with that browser who fetched it from there
_BROWSER_SHARE = 0.25  # of a browser's links on this site that are fetched at once
_BROWSER_LEAD = 4  # or promptly, and this many times as often as by another browser
_ENOUGH_LINKS = 10
_STAYING_SHARE = 0.2  # of some requests, after which visitors stay; going back explains fewer
_LOADING_SHARE = 0.9  # of the pages that people click, that then load an asset
_LONGEST_CHAIN = 10  # of prefetched pages, each opened from the one before


def is_prefetch(requests: pl.DataFrame) -> pl.Series:
    """Which of some `Linked` requests for pages were made ahead. They may be opened later."""
    is_linked, is_bare = pl.col("came_from").is_not_null(), ~pl.col("loaded")
    requests = requests.with_columns(
        bare_at_once=is_linked & is_bare & pl.col("immediate"),
        bare_and_prompt=is_linked & is_bare & pl.col("prompt"),
    )
    browsers = _prefetching_browsers(requests)
    requests = _with_chained(requests)
    # Of a URL that is mostly fetched unchosen, only the requests that show otherwise are views.
    looks_chosen = was_opened() | (is_linked & ~pl.col("stayed"))
    by_timing = pl.any_horizontal(
        pl.col("automatic") & (pl.col("prompt") | ~looks_chosen),
        pl.col("bare_at_once") & (loading_share(requests) >= _LOADING_SHARE),
        pl.col("bare_and_prompt") & pl.col("client").is_in(browsers),
        is_bare & (_in_burst() | _on_prefetched_link(requests)),
        _is_unopened_data(requests),
    )
    is_exempt = pl.col("fetch").eq_missing("navigation") | pl.col("as_page")
    verdict = pl.when("prefetch").then(~_is_prefetch_on_click()).otherwise(by_timing & ~is_exempt)
    return requests.select(verdict.fill_null(False)).to_series()


def _prefetching_browsers(requests: pl.DataFrame) -> list[str]:
    """The kinds of browser that prefetch across this site, as Firefox does for `rel=next`."""
    is_credible = requests["visitor_loads"] | (not requests["loaded"].any())
    links = requests.select("client", "bare_at_once", "bare_and_prompt")
    links = links.filter(requests["came_from"].is_not_null() & is_credible)
    shares = links.group_by("client").agg(pl.all().mean(), links=pl.len()).drop_nulls()
    prompt = pl.col("bare_and_prompt")
    stands_out = prompt >= pl.max_horizontal(_BROWSER_SHARE, _BROWSER_LEAD * prompt.min())
    shares = shares.filter(pl.col("links") >= _ENOUGH_LINKS)
    return shares.filter((pl.col("bare_at_once") >= _BROWSER_SHARE) | stands_out)[
        "client"
    ].to_list()


def _with_chained(requests: pl.DataFrame) -> pl.DataFrame:
    """Also count as prompt what a prefetched page fetches first, when at last it is opened."""
    columns = ["history_row", "parent", "time", "led_at", "bare_and_prompt", "loaded"]
    rows, chained = requests.select(columns).with_row_index(), requests["bare_and_prompt"].clone()
    parents = rows.filter("bare_and_prompt")
    rows = rows.filter(~pl.col("bare_and_prompt"), ~pl.col("loaded")).drop_nulls("parent")
    for _ in range(_LONGEST_CHAIN):
        if (
            opened := parents.select(parent="history_row", opened="led_at").drop_nulls()
        ).is_empty():
            break
        parents = rows.join(opened, "parent").filter(pl.col("time") - pl.col("opened") <= 1)
        chained.scatter(parents["index"].sort(), True)
    return requests.with_columns(bare_and_prompt=chained)


def _on_prefetched_link(requests: pl.DataFrame) -> pl.Expr:
    """Whether a request is prompt, along a link that its browser nearly always fetches so."""
    link, prompt = pl.struct("came_from", "target", "client").hash(), pl.col("bare_and_prompt")
    by_link = requests.filter(prompt).group_by(link=link)
    links = by_link.agg(
        pl.sum("stayed"), visitors=pl.n_unique("visitor"), at_once=pl.sum("bare_at_once")
    )
    links = links.filter(pl.col("at_once") + pl.col("stayed") > 0)  # else they may be quick clicks
    is_sure = pl.min_horizontal("visitors", "at_once") >= 2  # two suffice if both came at once
    if (repeated := links.filter((pl.col("visitors") >= _REPEATS) | is_sure)["link"]).is_empty():
        return pl.lit(False)
    along = requests.select(prompt, "parent", link=link)
    along = along.filter(pl.col("link").is_in(repeated.implode()))
    firsts = along.unique(["parent", "link"], keep="first")  # a click may follow the prefetch
    habits = firsts.group_by("link").agg(prompt.mean()).filter(prompt >= _REPEATED_SHARE)
    return prompt & link.is_in(habits["link"].implode())


def _in_burst() -> pl.Expr:
    """Whether a request is one of several from one referrer, faster than anyone clicks."""
    return pl.any_horizontal(_is_beside(_BURST - 1).shift(-back) for back in range(_BURST))


def _is_beside(step: int) -> pl.Expr:
    """Whether the request `step` rows back is for another page, from the same one at once."""
    return pl.all_horizontal(
        pl.col("visitor") == pl.col("visitor").shift(step),
        pl.col("came_from") == pl.col("came_from").shift(step),
        pl.col("target") != pl.col("target").shift(step),
        (pl.col("time") - pl.col("time").shift(step)).abs() <= 1,
    ).fill_null(False)


def _is_prefetch_on_click() -> pl.Expr:
    """Chromium may prefetch a page as the button goes down, and then asks for nothing more.

    On such a site visitors nearly always leave the page after one of those prefetches.
    """
    is_late = pl.col("prefetch") & pl.col("fetch").eq_missing("navigation") & ~pl.col("immediate")
    known = (is_late & (pl.col("stayed") | pl.col("led_at").is_not_null())).sum()
    stays = (is_late & pl.col("stayed")).sum()
    return is_late & (known >= _ENOUGH_LINKS) & (stays <= _STAYING_SHARE * known)


def _is_unopened_data(requests: pl.DataFrame) -> pl.Expr:
    """Where a framework fetches data for links in sight or under the pointer, which went unopened.

    Nothing follows a visit's last request. It is taken for a click only if over twice as many
    visits end on such a request as hovering would explain.
    """
    is_data = pl.col("fetch").eq_missing("data") & pl.col("came_from").is_not_null()
    if not requests.select(is_data.any()).item():
        return pl.lit(False)
    is_ahead, led_nowhere = pl.col("stayed") | pl.col("prefetch"), pl.col("led_at").is_null()
    is_alone = ~pl.any_horizontal(_is_beside(1), _is_beside(-1), pl.col("immediate"))
    data = requests.with_columns(alone=is_alone, shown=pl.struct("visitor", "came_from"))
    data = data.filter(is_data)
    if data.select(is_ahead.sum() <= _STAYING_SHARE * pl.len()).item():
        return pl.lit(False)
    # Of the pages that were surely shown, the share with a request that came to nothing.
    hovering = data.filter(is_ahead, led_nowhere)["shown"].n_unique() / data["shown"].n_unique()
    ending = len(data.filter(~is_ahead, "alone", led_nowhere)) / data["visitor"].n_unique()
    in_batches = (~data["alone"]).sum() > len(data) / 2  # then a lone one is a link scrolled to
    is_doubtful = ~is_alone | in_batches | (ending <= 2 * hovering)
    went_back = pl.col("went_back") & is_alone & (not in_batches)
    return is_data & ~went_back & (is_ahead | (led_nowhere & is_doubtful))
