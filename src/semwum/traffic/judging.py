"""From a history to people's page views and the site's pages: every judgement, in turn."""

import polars as pl

from semwum.core.columns import first_of
from semwum.logs import FACET, LogSettings
from semwum.runtime.progress import notes
from semwum.traffic.access.proof import WHY_WITHHELD, judge_access
from semwum.traffic.arrivals import with_entries
from semwum.traffic.pages.background import is_plain_asset, plain_assets
from semwum.traffic.pages.blind_spots import note_blind_spots
from semwum.traffic.pages.gone import gone_pages
from semwum.traffic.pages.hosts import HostChoice, choose_host, count_hosts
from semwum.traffic.pages.opened_files import leads_to_file
from semwum.traffic.pages.page_names import name_pages, page_urls
from semwum.traffic.pages.path_completion import in_visit_order, restored_views
from semwum.traffic.pages.recorded_views import with_records
from semwum.traffic.pages.view_counts import count_views
from semwum.traffic.requests.history import History
from semwum.traffic.requests.schema import ROBOTS, SERVED, UNNAMED
from semwum.traffic.requests.url_table import with_glob_flags, with_targets
from semwum.traffic.result import Traffic
from semwum.traffic.tally import REASON, Tally
from semwum.traffic.views import JudgedLog, judge_log
from semwum.traffic.visitors.people import with_people

_RECORDED_SHARE = 0.05  # of the views, that may be of pages that only records name, with no note
_VIEW_COLUMNS = [
    *("visitor", "address", "agent", "client", "network", "device", "has_user", "session"),
    *("time", "offset", "order", "role", "host", "url", "bytes", "target", "home", "site"),
    *("referrer_kind", "referrer_host", "referrer", "utm_source", "utm_campaign"),
    *("history_row", "parent", "came_from", "fetch", "after_form", "line", "logged_referrer"),
]


def judge(history: History, settings: LogSettings, samples: int = 0) -> Traffic:
    """A history's page views, with up to `samples` of the lines that each reason drops."""
    tally, rows = Tally(samples), history.requests
    urls = with_targets(with_glob_flags(history.urls, settings))
    if not settings.keep_robots and (is_robot := rows["client"].is_in(ROBOTS)).any():
        is_robot = is_robot.fill_null(False)  # they were read while robots were kept
        tally.dropped["robot"] += int((is_robot & rows["role"].is_in(["request", "event"])).sum())
        rows = rows.filter(~is_robot)
    if (is_other := rows["event"].is_not_null()).any():
        reasons = {"incomplete": pl.col("event") == UNNAMED, "other event": pl.lit(is_other)}
        rows = tally.keep(rows, first_of(reasons, REASON))
    is_event = rows["role"] == "event"
    is_record = rows["role"] == "record"
    events, records = rows.filter(is_event), rows.filter(is_record)
    rows = rows.filter(~is_event & ~is_record) if len(events) or len(records) else rows
    if (is_asset := is_plain_asset(rows, plain_assets(rows["referrer"].unique(), urls))).any():
        tally.count(rows, pl.select(first_of({"asset": is_asset}, REASON)).to_series())
        rows = rows.with_columns(rows["role"].clone().scatter(is_asset.arg_true(), "load"))
    log = judge_log(rows, records, urls, settings)
    tally.count(log.requests, log.requests["reason"])

    views = _with_events(log.views, events, urls, settings)
    totals = count_hosts(views) + count_views(views, log.requests, urls)
    host = choose_host(totals, history.names, settings.host)
    urls, parameters = name_pages(totals, urls, log.pages, host, settings)
    views = _of_one_site(views, host, tally)
    views = _completed(views, log, urls, host)
    unrecorded, links = views, None
    if len(records):
        views = views.with_columns(sender=rows["visitor"][views["history_row"]])
        recorded = with_records(views, log, urls, host)
        tally.count(
            recorded.unopened, pl.Series(["prefetch"] * len(recorded.unopened), dtype=REASON)
        )
        views, links = recorded.views, recorded.links
    # Anybody can send a record, so what is public is judged as if there were none.
    responses = _responses(log.requests, history.crawls, urls, host)
    seen = _as_logged(with_people(unrecorded), rows)
    access = judge_access(seen, log.requests, responses, urls, history)
    public = access.pages.filter(pl.col("withheld").is_null())["page"]
    # A model keeps one mark for `include` and `exclude`, and only the second is meant to hide.
    is_hidden = _is_excluded(urls) & bool(settings.exclude)
    gap = 60 * settings.gap_minutes
    views = views.with_columns(
        is_public=pl.col("page").is_in(public.implode()) & ~is_hidden,
        went_on=leads_to_file(views, rows, gap),
    )
    views, kept = _wanted(views, log, urls, tally, gap)
    pages = _pages(access.pages, unrecorded.filter(~_is_excluded(urls)), urls, responses)
    pages = host.with_subdomains(pages, urls)
    views = views.with_columns(signed_in=access.signed_in(_as_logged(views, rows)))
    if len(records):
        pages = _with_recorded_pages(pages, views, urls)
    else:
        note_blind_spots(_as_logged(views, rows), log.prefetches)
    places = pl.int_range(len(pages), dtype=pl.Int32, eager=True)
    views = views.with_columns(
        pl.col("page").replace_strict(pages["digest"], places, return_dtype=pl.Int32)
    )
    return Traffic(
        views,
        pages,
        urls,
        log,
        host,
        tally,
        kept,
        history,
        links,
        access.private,
        parameters,
        settings.exclude,
    )


def _with_events(
    views: pl.DataFrame, events: pl.DataFrame, urls: pl.DataFrame, settings: LogSettings
) -> pl.DataFrame:
    """A log's views and a table's rows."""
    linked_on = pl.when(pl.col("came_from").is_not_null()).then("referrer_host")
    views = views.with_columns(site=pl.coalesce("site", linked_on))
    facets = [FACET + facet for facet in settings.facets]
    views = views.select(name for name in [*_VIEW_COLUMNS, *facets] if name in views)
    if len(events):
        events = events.hstack(urls.select("target", "home")[events["url"]])
        events = events.select(name for name in views.columns if name in events)
        views = pl.concat([views, events], how="diagonal", rechunk=True)
    return views


def _of_one_site(views: pl.DataFrame, host: HostChoice, tally: Tally) -> pl.DataFrame:
    if host.subdomains:
        views = views.with_columns(pl.col("referrer_host").replace([*host.subdomains], host.digest))
    return tally.keep(views, first_of({"other host": host.is_other()}, REASON))


def _completed(
    views: pl.DataFrame, log: JudgedLog, urls: pl.DataFrame, host: HostChoice
) -> pl.DataFrame:
    """The views with their `page` and `from_page`, and among them those that left no line."""
    targets = urls.unique("target").sort("target")
    is_ours = pl.col("is_page") & ~pl.col("target").is_in(host.other_targets)
    pages = targets.select(pl.when(is_ours).then("page")).to_series()

    def with_source(rows: pl.DataFrame, site: str) -> pl.DataFrame:
        source = pl.when(~pl.col(site).is_in([*host.other_hosts, *host.other_sites])).then(
            "came_from"
        )
        return rows.with_columns(from_page=pages[rows.select(source).to_series()])

    views = with_source(views, "referrer_host").with_columns(page=urls["page"][views["url"]])
    is_event = views["role"] == "event"
    logged = views.filter(~is_event) if is_event.any() else views
    mentions = with_source(log.mentions, "site").drop_nulls("from_page")
    mentions = mentions.filter(pl.col("visitor").is_in(logged["visitor"].implode()))
    if (restored := restored_views(logged, mentions)).is_empty():
        return views
    restored = restored.with_columns(role=pl.lit("request", views.schema["role"]))
    both = pl.concat([restored, views], how="diagonal_relaxed")
    return in_visit_order(both)


def _wanted(
    views: pl.DataFrame, log: JudgedLog, urls: pl.DataFrame, tally: Tally, gap: float
) -> tuple[pl.DataFrame, int]:
    """The views of the pages that the user left in, and how many of them are lines."""
    is_line, is_excluded = pl.col("url").is_not_null(), _is_excluded(urls)
    if urls["excluded"].any():
        tally.count(
            views,
            views.select(first_of({"excluded page": is_excluded & is_line}, REASON)).to_series(),
        )
        views = with_entries(views, is_excluded, gap).filter(~is_excluded)
    # The line of a prefetch that was then opened is that view's.
    prefetched = log.requests["history_row"].filter(log.requests["reason"] == "prefetch")
    opened = int(
        views["parent"].filter(views["url"].is_null()).unique().is_in(prefetched.implode()).sum()
    )
    tally.dropped["prefetch"] -= opened
    return with_people(views), views["url"].count() + opened


def _as_logged(views: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """The views with the `visitor` of the history's rows, where shared ones are not told apart."""
    return views.with_columns(rows["visitor"][views["history_row"]].fill_null(views["visitor"]))


def _is_excluded(urls: pl.DataFrame) -> pl.Expr:
    return pl.col("page").is_in(urls.filter("excluded", "is_page")["page"].implode())


def _responses(
    requests: pl.DataFrame, crawls: pl.DataFrame, urls: pl.DataFrame, host: HostChoice
) -> pl.DataFrame:
    """How the site's pages were answered, by GETs and HEADs.

    A row has the request's `page`, `url`, `status` and `time`, who made it, and whether a link
    `referred` them. A redirect that was followed is `redirected_to_self`, as from HTTP to HTTPS, or
    `redirected_away`.
    """
    columns = ["url", "host", "client", "crawler", "status", "time", "address"]
    landed = requests.select("target", "status")[requests["landing"]]
    arrived, is_same = landed["status"].is_in(SERVED), landed["target"] == requests["target"]
    asked = requests.select(
        *columns,
        "visitor",
        referred=pl.col("referrer_kind") != "none",
        redirected_to_self=arrived & is_same,
        redirected_away=arrived & ~is_same,
    ).filter(requests["method"] != "other")
    flags = ["redirected_to_self", "redirected_away", "referred"]
    nowhere = pl.DataFrame(schema=dict.fromkeys(flags, pl.Boolean))
    parts = [asked, crawls.select(columns).drop_nulls("url"), nowhere]
    responses = pl.concat(parts, how="diagonal").filter(
        ~pl.col("host").is_in(host.other_hosts).fill_null(False)
    )
    responses = responses.filter(~host.is_misplaced(urls["target"][responses["url"]]))
    is_page_name = urls["kind"].is_null() | urls["is_page"]
    responses = responses.filter(is_page_name[responses["url"]])
    # That an alias fails, as the old URL of a page does, says nothing of the page.
    is_alias = urls["alias"][responses["url"]].is_not_null()
    responses = responses.filter(pl.col("status").is_in(SERVED) | ~is_alias)
    return responses.with_columns(
        pl.col(nowhere.columns).fill_null(False), page=urls["page"][responses["url"]]
    )


def _pages(
    access: pl.DataFrame, views: pl.DataFrame, urls: pl.DataFrame, responses: pl.DataFrame
) -> pl.DataFrame:
    spellings = urls.filter("is_page", pl.col("page").is_in(views["page"].unique().implode()))
    pages = access.join(page_urls(spellings), "page")
    pages = pages.with_columns(gone=pl.col("page").is_in(gone_pages(responses).implode()))
    return pages.rename({"page": "digest"}).sort("sort_key", "digest", nulls_last=True)


def _with_recorded_pages(
    pages: pl.DataFrame, views: pl.DataFrame, urls: pl.DataFrame
) -> pl.DataFrame:
    """Those of the pages that are still viewed, and then those that only records show."""
    others = views.filter(~pl.col("page").is_in(pages["digest"].implode()))
    if len(others) >= max(_RECORDED_SHARE * len(views), 5):
        notes.info(
            "%.0f%% of the views are of pages that only the widget's records name. Anybody can "
            "send those, so such a page is named only if a hierarchy, a sitemap or `site=` "
            "lists it.",
            100 * len(others) / len(views),
        )
    named = urls.select("text", "action", "personal")[others["recorded_url"]]
    text = pl.col("text")
    added = (
        named.with_columns(digest=others["page"], person=others["person"])
        .group_by("digest")
        .agg(
            people=pl.n_unique("person"),
            withheld=pl.lit("only recorded", WHY_WITHHELD),
            action=(pl.col("action") | pl.col("personal")).any(),
            url=text.sort_by(text.str.len_bytes(), text, nulls_last=True).first(),
            **dict.fromkeys(["proven", "allowed", "gone"], False),
        )
    )
    viewed = pages.filter(pl.col("digest").is_in(views["page"].unique().implode()))
    return pl.concat([viewed, added.sort("digest")], how="diagonal_relaxed")
