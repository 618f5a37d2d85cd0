"""Joining the widget's records to the views that the log shows without them.

A recorded view and its page's own line are one view. A record with no line is a page from a cache
or drawn by a script. Visitors who send no records keep the views that they had.
"""

from typing import Literal

import polars as pl

from semwum.runtime.parts import Parts
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.pages.hosts import HostChoice
from semwum.traffic.requests.history import PART_KEY, of_url
from semwum.traffic.requests.referrers import AT_ONCE, LONGEST_PAUSE, PROMPT
from semwum.traffic.requests.schema import ROLE, UNNAMED, VISITOR_COLUMNS
from semwum.traffic.views import JudgedLog
from semwum.traffic.visitors.shared_addresses import split_shared_visitors
from semwum.urls import ParameterPrior

# Seconds from a page's line to its record, the surest first. A slow page may be logged after its
# record, and browsers keep a prefetched or prerendered one for five minutes.
_DELAYS = [AT_ONCE, -PROMPT, 300]
_LONGEST_START = 10  # seconds from the line of an application to the record of its first route
_LONGEST_CLICK = 60  # seconds from a click to the view of its page
_RECORD_FACTS = ["record", "holdout", "held_out"]
_IS_NEW_ADDRESS = pl.struct("page", "address").is_first_distinct()


def with_records(views: Parts, log: JudgedLog, urls: pl.DataFrame, host: HostChoice) -> list[Parts]:
    """Join people's records to their other views. Gives three tables:

    - All views. One with a record has its number in `record`, and `holdout` and `held_out`. A view
      is `via_widget` if one of the widget's links led to it.
    - Each link that was shown: its view's `record`, its `position`, `evidence` and `clicked`.
    - The lines that were taken for views, of pages that were never shown.
    """
    lines = views.filter(pl.col("url").is_not_null())
    records = _with_senders(_with_pages(log.records, urls), lines)
    # A page that answers with an error may hold the widget too.
    errors = log.requests.filter(reason="error")
    errors = errors.select("time", "order", of_url(urls["page"]), sender="visitor")
    recorded = _of_pages(records, views, errors, urls, host)
    paired, recorded = lines.split(_paired, 2, recorded, errors)
    spans = recorded.select(
        "page", people=_IS_NEW_ADDRESS, since="time", until=pl.col("time") + LONGEST_PAUSE
    ).aggregate("page", pl.sum("people"), pl.min("since"), pl.max("until"))
    requests = log.requests.select("history_row", "parent", "prompt", "loaded", "reason")
    return views.split(_joined, 3, paired, recorded, records, requests, spans)


def _joined(
    views: pl.DataFrame,
    lines: pl.DataFrame,
    recorded: pl.DataFrame,
    records: pl.DataFrame,
    requests: pl.DataFrame,
    spans: pl.DataFrame,
) -> list[pl.DataFrame]:
    """A part's three tables, given the `lines` without a record of those who send records."""
    senders = pl.concat([lines["sender"], recorded["sender"]])
    is_recording = pl.col("sender").is_in(senders.implode())
    restored = views.filter(is_recording, pl.col("url").is_null()).with_columns(visitor="sender")
    restored = restored.filter(_nearest(restored, recorded, ["sender", "page"])["record"].is_null())
    is_unopened = _is_unopened(lines, recorded, requests, spans)
    theirs = pl.concat([restored, lines.filter(~is_unopened), recorded], how="diagonal_relaxed")
    theirs = _told_apart(theirs, requests)
    theirs, clicks = _with_clicks(theirs, records.filter(event="click"))
    return [
        pl.concat([views.filter(~is_recording), theirs], how="diagonal_relaxed", rechunk=True),
        _links(records.filter(event="shown"), clicks, recorded),
        lines.filter(is_unopened),
    ]


def _with_pages(records: Parts, urls: pl.DataFrame) -> Parts:
    """Add each record's `page` and `from_page`.

    A parameter that no request has is ignored on a page's path, unless it is named like `id`.
    """
    requested = urls.filter(pl.col("kind").ne_missing("recorded"))
    known = requested.filter("is_page")["page"].implode()
    names = requested["parameters"].explode().struct["name"].drop_nulls().unique().implode()
    one = pl.element().struct
    may_name = one["name"].is_in(names) | (one["prior"] > ParameterPrior.NEUTRAL)
    is_new = ~pl.col("parameters").list.eval(may_name).list.any()
    pages = urls.select(pl.when(is_new, pl.col("path").is_in(known)).then("path").otherwise("page"))
    return records.with_columns(
        event="record",
        page=of_url(pages.to_series()),
        from_page=of_url(pages.to_series(), "referrer"),
    ).select(pl.exclude("record"))


def _with_senders(records: Parts, lines: Parts) -> Parts:
    """Add each record's `sender`, which is its visitor as the lines of pages have it.

    Records may come from another address than pages do, as over IPv6 to the widget's own host. So
    one who has only records is taken for one who has none, if they meet in agent, page and time.
    """
    key, visitor = ["time", "agent", "page"], pl.col("visitor")

    def unmatched(records: pl.DataFrame, lines: pl.DataFrame) -> list[pl.DataFrame]:
        strays = records.filter(~visitor.is_in(lines["sender"].implode()), event="view")
        silent = lines.filter(~pl.col("sender").is_in(records["visitor"].implode()))
        return [strays.select(*key, "visitor"), silent]

    def met(strays: pl.DataFrame, silent: pl.DataFrame) -> pl.DataFrame:
        strays, silent = strays.sort("time"), silent.sort("time", "order")
        pairs = strays.join_asof(
            silent, on="time", by=key[1:], tolerance=AT_ONCE, check_sortedness=False
        )
        return pairs.drop_nulls("sender").select("visitor", "sender", "address", "network")

    tables = records.split(
        unmatched, 2, lines.select(*key, "order", "sender", "address", "network")
    )
    strays, silent = (
        table.regrouped(pl.col("agent").fill_null(0), len(records.parts)) for table in tables
    )
    pairs = strays.concat(met, silent).sort("sender")
    senders = pairs.filter(pl.col("sender") == pl.col("sender").mode().min().over("visitor"))
    senders = senders.unique("visitor")
    theirs = {
        name: visitor.replace_strict(senders["visitor"], senders[name], default=pl.col(own))
        for name, own in {"sender": "visitor", "address": "address", "network": "network"}.items()
    }
    records = records.with_columns(**theirs, visitor=theirs["sender"])
    return records.regrouped(PART_KEY, len(records.parts))


def _of_pages(
    records: Parts, views: Parts, errors: Parts, urls: pl.DataFrame, host: HostChoice
) -> Parts:
    """The recorded views of this site's pages, each once and numbered, in the columns of views.

    A page that the log does not show counts if its visitor fetched another, or several recorded it.
    """
    rows = records.filter(event="view").filter(pl.struct("visitor", "view_id").is_first_distinct())
    counts = rows.sums("page", addresses=_IS_NEW_ADDRESS)
    page, common = pl.col("page"), counts.filter(pl.col("addresses") >= MIN_VISITORS)["page"]
    is_refused = of_url(urls["excluded"]) | page.is_in(errors.distinct("page").implode())
    is_viewed = page.is_in(views.distinct("page").implode())

    def of_pages(rows: pl.DataFrame, views: pl.DataFrame) -> pl.DataFrame:
        is_likely = pl.col("sender").is_in(views["sender"].implode()) | page.is_in(common.implode())
        rows = rows.with_columns(site="referrer_host", target=None)
        rows = rows.filter(~host.is_other(), is_viewed | (is_likely & ~is_refused))
        is_referred = pl.col("referrer_kind") != "none"
        return rows.with_row_index("record").select(
            *(*VISITOR_COLUMNS, *_RECORD_FACTS, "sender", "view_id", "page", "from_page"),
            *("referrer_kind", "utm_source", "utm_campaign"),
            role=pl.lit("request", ROLE),
            referrer_host=pl.when(is_referred).then(pl.lit(UNNAMED, pl.UInt32)),
            recorded_url="url",
        )

    return rows.map(of_pages, views.select("sender"))


def _paired(
    lines: pl.DataFrame, recorded: pl.DataFrame, errors: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The recorders' lines that have no record; and the recorded views, with what their lines tell.

    A record whose line is one of the `errors` is left out.
    """
    lines = lines.filter(pl.col("sender").is_in(recorded["sender"].implode()))
    lines = lines.with_columns(visitor="sender").with_row_index("own_line")
    pairs = _pairs(pl.concat([lines, errors], how="diagonal_relaxed"), recorded, _DELAYS)
    # A page that is opened from outside may change its own URL, or have a route after `#`.
    is_entry = pl.col("from_page").is_null() | (pl.col("from_page") == pl.col("page"))
    opened = lines.join(pairs, "own_line", "anti").filter(is_entry).with_columns(page=0)
    routes = recorded.join(pairs, "record", "anti").filter(is_entry).with_columns(page=0)
    pairs = pl.concat([pairs, _pairs(opened, routes, [_LONGEST_START])])

    own = ["time", "order", "page", "view_id", "recorded_url", *_RECORD_FACTS]
    both = lines.drop(own, strict=False).join(pairs, "own_line")
    both = both.join(recorded.select(*own, recorded_from="from_page"), "record")
    both = both.with_columns(from_page=pl.coalesce("from_page", "recorded_from"))
    alone = recorded.join(pairs, "record", "anti")
    recorded = pl.concat([both.drop("own_line", "recorded_from"), alone], how="diagonal_relaxed")
    return lines.join(pairs, "own_line", "anti", maintain_order="left").drop("own_line"), recorded


def _pairs(lines: pl.DataFrame, recorded: pl.DataFrame, delays: list[int]) -> pl.DataFrame:
    """Each `record` that is next to a line of its sender and page, and that line's `own_line`."""
    key, is_record = ["sender", "page", "time", "order"], pl.col("record").is_not_null()
    parts = [lines.select(*key, "own_line"), recorded.select(*key, "record")]
    steps, pairs = pl.concat(parts, how="diagonal").sort(key), []
    for delay in delays:
        back = 1 if delay > 0 else -1
        has_line = pl.all_horizontal(
            is_record & ~is_record.shift(back),
            pl.col("sender") == pl.col("sender").shift(back),
            pl.col("page") == pl.col("page").shift(back),
            pl.col("time").diff(back).abs() <= abs(delay),
        ).fill_null(False)
        beside = steps.with_columns(pl.col("own_line").shift(back))
        pairs.append(beside.filter(has_line).select("record", "own_line"))
        steps = steps.filter(~has_line & ~has_line.shift(-back, fill_value=False))
    return pl.concat(pairs)


def _is_unopened(
    lines: pl.DataFrame, recorded: pl.DataFrame, requests: pl.DataFrame, spans: pl.DataFrame
) -> pl.Series:
    """Which lines with no record were prefetched or prerendered, and then never shown.

    Their pages held the widget at the time, and their visitors were sending records. But a page
    may also be left before the widget runs. So the line must lead to no other, and come at once or
    from a page that the visitor is next seen to leave.
    """
    spans = lines.select("page", "time").join(spans, "page", "left", maintain_order="left")
    had_widget = (spans["people"] >= MIN_VISITORS) & spans["time"].is_between(
        spans["since"], spans["until"]
    )
    is_recording = _nearest(lines, recorded, ["sender"])["record"].is_not_null()
    after, source = _nearest(lines, recorded, ["sender"], "forward"), lines["from_page"]
    stayed = (after["from_page"] == source) & (after["page"] != source)
    is_prompt = lines["history_row"].is_in(requests.filter("prompt")["history_row"].implode())
    parents = requests.filter(pl.col("reason").is_null())["parent"].drop_nulls()
    led_on = lines["history_row"].is_in(parents.implode())
    return (had_widget & is_recording & ~led_on & (is_prompt | stayed)).fill_null(False)


def _nearest(
    rows: pl.DataFrame,
    recorded: pl.DataFrame,
    same: list[str],
    strategy: Literal["nearest", "forward"] = "nearest",
) -> pl.DataFrame:
    """For each row, the nearest recorded view of its visit that has the same values, or nulls."""
    return (
        rows.select(*same, "time")
        .with_row_index()
        .sort("time")
        .join_asof(
            recorded.select("sender", "time", "record", "page", "from_page").sort("time", "record"),
            on="time",
            by=same,
            strategy=strategy,
            tolerance=LONGEST_PAUSE,
            check_sortedness=False,
        )
        .sort("index")
    )


def _told_apart(views: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """The views by visitor and time, with the people of a shared address told apart afresh."""
    views = views.sort("visitor", "time", "order", maintain_order=True)
    loading = requests.filter("loaded")["history_row"]
    loaded = pl.col("url").is_null() | pl.col("history_row").is_in(loading.implode())
    is_restored = pl.col("url").is_null() & pl.col("record").is_null()
    steps = views.select(
        *("visitor", "time", "referrer_kind"),
        target="page",
        came_from=pl.when(is_restored).then("page").otherwise("from_page"),
        loaded=loaded,
        visitor_loads=loaded.any().over("visitor"),
        prompt=False,
    )
    steps = split_shared_visitors(steps.with_row_index())
    return views[steps["index"]].with_columns(steps["visitor"])


def _with_clicks(views: pl.DataFrame, clicks: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The views with `via_widget`, and the clicks after which their page was viewed."""
    clicks = clicks.select("sender", "page", "view_id", "position", time=pl.col("time") - AT_ONCE)
    clicks = clicks.sort("time").join_asof(
        views.select("sender", "page", "time").with_row_index("view").sort("time"),
        on="time",
        by=["sender", "page"],
        strategy="forward",
        tolerance=_LONGEST_CLICK,
        check_sortedness=False,
    )
    clicks = clicks.drop_nulls("view")
    via_widget = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(clicks["view"].implode())
    return views.with_columns(via_widget=via_widget), clicks


def _links(shown: pl.DataFrame, clicks: pl.DataFrame, recorded: pl.DataFrame) -> pl.DataFrame:
    key = ["sender", "view_id", "position"]
    clicks = clicks.select(*key, clicked=True).unique()
    return (
        shown.unique(key, keep="first")
        .join(recorded.select("sender", "view_id", "record"), ["sender", "view_id"])
        .join(clicks, key, "left")
        .select("record", "position", "evidence", pl.col("clicked").fill_null(False))
    )
