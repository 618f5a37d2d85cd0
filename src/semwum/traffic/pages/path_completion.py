"""Path completion (Cooley et al. 1999): restoring the views that left no line.

A page from the browser's cache, a prefetched page that is opened, and a return by the back button
ask nothing of the server. But each is the referrer of whatever the visitor requests next.
"""

import numpy as np
import polars as pl

from semwum.core.columns import take
from semwum.runtime.parts import Parts
from semwum.traffic.requests.referrers import AT_ONCE, LONGEST_PAUSE
from semwum.traffic.requests.schema import ROLE, VISITOR_COLUMNS

_LOGGING_DELAY = 75  # seconds by which a slow page's line may follow those of its assets
_FAITHFUL_SHARE = 0.1  # of the links followed, whose referrer is the view before
_ENOUGH_LINKS = 20
_CARRIED = [*VISITOR_COLUMNS, "sender", "history_row", "parent"]


def complete_paths(views: Parts, mentions: Parts) -> Parts:
    """The views, and among them those that referrers show and the log lacks. These have no `url`.

    Both tables have `from_page`, the page that a row's referrer names. `mentions` are requests that
    are no views, and that a page makes only while it is shown. A view that is known only from a
    click on it is `untimed`: its `time` is that click's, which only puts it in order.
    """
    views, onward = views.split(_completed, 2, mentions)
    links, faithful = onward.aggregate([], pl.all().sum()).row(0)
    # If hardly any link leads on from a page that was itself linked, referrers are not the pages'.
    is_faithful = links < _ENOUGH_LINKS or faithful >= _FAITHFUL_SHARE * links
    return views if is_faithful else views.filter(pl.col("url").is_not_null())


def _completed(views: pl.DataFrame, mentions: pl.DataFrame) -> list[pl.DataFrame]:
    """A part's completed views; and its onward links, with those that name the view before."""
    visitor, source, time = pl.col("visitor"), pl.col("from_page"), pl.col("time")
    logged = views.select(*_CARRIED, "from_page", "page", is_view=True).filter(
        views["role"] != "event"
    )
    mentions = mentions.filter(visitor.is_in(logged["visitor"].implode()), source.is_not_null())
    steps = logged
    if len(mentions):
        mentions = mentions.with_columns(sender=visitor, page=source, is_view=False)
        steps = _in_visit_order(pl.concat([steps, mentions.select(steps.columns)]))
        steps = steps.filter(pl.col("is_view") | _is_in_visit()).filter(~_is_straggler())
    same_visitor = visitor == visitor.shift()
    is_shown = (same_visitor & (source == pl.col("page").shift())).fill_null(False)
    pause = pl.when(same_visitor).then(time - time.shift())
    # Links that are opened in tabs, one after another, leave their page in sight.
    is_missing = ~is_shown & (~pl.col("is_view") | (pause > AT_ONCE).fill_null(True))
    is_missing &= source.is_not_null() & ~(pl.col("is_view") & (source == pl.col("page")))
    is_onward = same_visitor & source.is_not_null() & (source.shift() != pl.col("page").shift())
    is_onward &= pl.col("is_view") & pl.col("is_view").shift()
    onward = steps.select(links=is_onward.sum(), faithful=(is_onward & is_shown).sum())
    restored = steps.filter(is_missing).select(*_CARRIED, page=source, untimed="is_view")
    restored = _without_delayed(restored, logged).with_columns(role=pl.lit("request", ROLE))
    return [_in_visit_order(pl.concat([restored, views], how="diagonal")), onward]


def _in_visit_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows by visitor, and then by their place in the history."""
    places = np.argsort(rows["history_row"].cast(pl.Int64).fill_null(-1).to_numpy(), kind="stable")
    rows = take(rows.rechunk(), places)
    # The history is by visitor already, but for those who were split or came from a table.
    return rows if rows["visitor"].is_sorted() else rows.sort("visitor", maintain_order=True)


def _without_delayed(restored: pl.DataFrame, views: pl.DataFrame) -> pl.DataFrame:
    """A slow page is logged after what it loads, so its line may be yet to come."""
    unfetched = restored.filter(pl.col("parent").is_null())
    theirs = views.select("visitor", "page", "time").filter(
        pl.col("visitor").is_in(unfetched["visitor"].implode())
    )
    late = unfetched.join(theirs, ["visitor", "page"]).filter(
        pl.col("time_right") - pl.col("time") <= _LOGGING_DELAY
    )
    return restored.filter(~pl.col("history_row").is_in(late["history_row"].implode()))


def _is_in_visit() -> pl.Expr:
    """Whether a step is near one of its visitor's views."""
    view = pl.when("is_view").then(pl.struct("visitor", "time"))
    distances = (
        pl.when(near["visitor"] == pl.col("visitor")).then((near["time"] - pl.col("time")).abs())
        for near in (view.forward_fill().struct, view.backward_fill().struct)
    )
    return pl.min_horizontal(distances) <= LONGEST_PAUSE


def _is_straggler() -> pl.Expr:
    """Whether a step is a mention of the page that was left only a moment before."""
    visitor, page, time = pl.col("visitor"), pl.col("page"), pl.col("time")
    is_change = visitor.ne_missing(visitor.shift()) | page.ne_missing(page.shift())
    change = pl.when(is_change).then(pl.struct(time, visitor.shift(), page.shift())).forward_fill()
    before = change.shift().struct
    is_return = (
        (before["visitor"] == visitor)
        & (before["page"] == page)
        & (time - before["time"] <= AT_ONCE)
    )
    return pl.when(is_change).then(is_return.fill_null(False)).forward_fill() & ~pl.col("is_view")
