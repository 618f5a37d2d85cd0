"""From a history to people's page views and the site's pages: every judgement, in turn."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from semwum.core.columns import first_of
from semwum.logs import FACET, LogSettings
from semwum.runtime.parts import Parts
from semwum.runtime.progress import notes
from semwum.traffic.access.proof import WHY_WITHHELD, PageAccess, judge_access
from semwum.traffic.access.signed_in import near_any
from semwum.traffic.arrivals import with_entries
from semwum.traffic.pages.background import is_plain_asset, plain_assets
from semwum.traffic.pages.blind_spots import note_blind_spots
from semwum.traffic.pages.gone import gone_pages
from semwum.traffic.pages.hosts import HostChoice, choose_host, count_hosts
from semwum.traffic.pages.opened_files import leads_to_file, opened_files
from semwum.traffic.pages.page_names import name_pages, page_urls
from semwum.traffic.pages.path_completion import complete_paths
from semwum.traffic.pages.recorded_views import with_records
from semwum.traffic.pages.responses import page_responses
from semwum.traffic.pages.view_counts import count_views
from semwum.traffic.requests.history import History, of_url
from semwum.traffic.requests.schema import IS_LINE, ROBOTS, ROLE, UNNAMED
from semwum.traffic.requests.url_table import with_glob_flags, with_targets
from semwum.traffic.result import Traffic
from semwum.traffic.tally import REASON, Tally
from semwum.traffic.totals import Totals
from semwum.traffic.views import JudgedLog, judge_log
from semwum.traffic.visitors.people import count_people, person_of

_RECORDED_SHARE = 0.05  # of the views, that may be of pages that only records name, with no note
_EVIDENCE = [  # the columns of views that only judging reads
    *("client", "network", "has_user", "target", "home", "referrer", "from_page", "fetch"),
    *("after_form", "after_redirect", "line"),
]
_PAGE, _ROLE = pl.col("page"), pl.col("role")


def judge(history: History, settings: LogSettings, samples: int = 0) -> Traffic:
    """A history's page views, with up to `samples` of the lines that each reason drops."""
    tally, urls = Tally(samples), with_targets(with_glob_flags(history.urls, settings))
    rows, records, events = _by_role(history.requests, urls, settings, tally)
    log = judge_log(rows, records, urls, settings)
    tally.count_parts(log.requests, pl.col("reason"))
    if events.count():
        events = events.with_columns(of_url(urls["target"]), of_url(urls["home"]), sender="visitor")
        log = replace(log, views=log.views.map(_with_events, events, settings.facets))

    requests = log.requests.select("url", "time", "status", "landing", "history_row")
    totals = log.views.sum(_count_views, requests, urls.select("key", "path"))
    host = choose_host(totals, history.names, settings.host)
    urls, parameters = name_pages(totals, urls, log.pages, host, settings)
    del totals
    tally.count_parts(log.views, first_of({"other host": host.is_other()}, REASON))
    views = _completed(log, urls, host)
    person = person_of(views)
    views = views.with_columns(person)

    # Anybody can send a record, so what is public is judged without them.
    responses = page_responses(log.requests, history.crawls, urls, host)
    access = judge_access(views, log.requests, responses, urls, history)
    excluded = urls.filter("excluded", "is_page")["page"]
    is_excluded = _PAGE.is_in(excluded.implode())
    pages = _pages(access.pages.filter(~is_excluded), urls, responses, host)
    links = None
    if records.count():
        views, links, unopened = with_records(views, log, urls, host)
        views = views.with_columns(person)
        tally.count_parts(unopened, pl.lit("prefetch", REASON))
        pages = _with_recorded_pages(pages, views.filter(~is_excluded), urls)
    else:
        note_blind_spots(views.filter(~is_excluded), log.prefetches)

    is_line = pl.col("url").is_not_null()
    tally.count_parts(views, first_of({"excluded page": is_excluded & is_line}, REASON))
    views = _finished(views, opened_files(rows), access, pages, excluded, settings)
    # The line of a prefetch that was then opened is that view's.
    restored = views.filter(~is_line).select("parent")
    opened = restored.sum(_opened, log.prefetches.select("history_row"))
    tally.dropped["prefetch"] -= opened
    return Traffic(
        views=views,
        pages=pages,
        urls=urls,
        log=log,
        host=host,
        rows=rows,
        person=person,
        tally=tally,
        kept=views.filter(is_line).count() + opened,
        history=history,
        links=links,
        private=access.private,
        parameters=parameters,
        settings=settings,
    )


def _by_role(
    rows: Parts, urls: pl.DataFrame, settings: LogSettings, tally: Tally
) -> tuple[Parts, Parts, Parts]:
    """A history's requests and loads, its records and its tables' views. The rest are counted."""
    # Robots are among them if they were read while `keep_robots` held.
    unwanted = {
        "robot": pl.col("client").is_in(ROBOTS) & (not settings.keep_robots),
        "incomplete": pl.col("event") == UNNAMED,
        "other event": pl.col("event").is_not_null(),
    }
    is_asset = is_plain_asset(plain_assets(rows.distinct("referrer"), urls))
    tally.count_parts(rows.filter(IS_LINE), first_of(unwanted | {"asset": is_asset}, REASON))
    rows = rows.filter(~pl.any_horizontal(unwanted.values()).fill_null(False))
    role = pl.when(is_asset).then(pl.lit("load", ROLE)).otherwise(_ROLE)
    logged = rows.filter(_ROLE.is_in(["request", "load"])).with_columns(role=role)
    return logged, rows.filter(role="record"), rows.filter(role="event")


def _with_events(views: pl.DataFrame, events: pl.DataFrame, facets: Sequence[str]) -> pl.DataFrame:
    columns = [*views.columns, *(FACET + facet for facet in facets)]
    events = events.select(name for name in columns if name in events)
    return pl.concat([views, events], how="diagonal")


def _count_views(views: pl.DataFrame, requests: pl.DataFrame, urls: pl.DataFrame) -> Totals:
    return count_hosts(views) + count_views(views, requests, urls)


def _completed(log: JudgedLog, urls: pl.DataFrame, host: HostChoice) -> Parts:
    """The site's views with their `page` and `from_page`, and those that left no line."""
    targets = urls.select("target", "is_page", "page").unique("target").sort("target")
    is_ours = pl.col("is_page") & ~pl.col("target").is_in(host.other_targets)
    source = of_url(targets.select(pl.when(is_ours).then("page")).to_series(), "came_from")

    def from_page(site: str) -> pl.Expr:
        return pl.when(~pl.col(site).is_in([*host.other_hosts, *host.other_sites])).then(source)

    views = log.views.filter(~host.is_other())
    if host.subdomains:
        views = views.with_columns(pl.col("referrer_host").replace([*host.subdomains], host.digest))
    views = views.with_columns(of_url(urls["page"]), from_page=from_page("referrer_host"))
    return complete_paths(views, log.mentions.with_columns(from_page=from_page("site")))


def _pages(
    access: pl.DataFrame, urls: pl.DataFrame, responses: Parts, host: HostChoice
) -> pl.DataFrame:
    spellings = urls.filter("is_page", _PAGE.is_in(access["page"].implode()))
    pages = access.join(page_urls(spellings), "page")
    pages = pages.with_columns(gone=_PAGE.is_in(gone_pages(responses).implode()))
    pages = pages.rename({"page": "digest"}).sort("sort_key", "digest", nulls_last=True)
    return host.with_subdomains(pages.drop("sort_key"), urls)


def _with_recorded_pages(pages: pl.DataFrame, views: Parts, urls: pl.DataFrame) -> pl.DataFrame:
    """Those of the pages that are still viewed, and then those that only records show."""
    others = views.filter(~_PAGE.is_in(pages["digest"].implode()))
    if (count := others.count()) >= max(_RECORDED_SHARE * (total := views.count()), 5):
        notes.info(
            "%.0f%% of the views are of pages that only the widget's records name. Anybody can "
            "send those, so such a page is named only if a hierarchy, a sitemap or `site=` "
            "lists it.",
            100 * count / total,
        )
    spellings, text = others.aggregate(["page", "recorded_url"]), pl.col("text")
    added = (
        spellings.hstack(urls.select("text", "action", "personal")[spellings["recorded_url"]])
        .group_by("page")
        .agg(
            withheld=pl.lit("only recorded", WHY_WITHHELD),
            action=(pl.col("action") | pl.col("personal")).any(),
            url=text.sort_by(text.str.len_bytes(), text, nulls_last=True).first(),
            **dict.fromkeys(["proven", "allowed", "gone"], False),
        )
        .join(count_people(others, "page"), "page")
        .rename({"page": "digest"})
    )
    viewed = pages.filter(pl.col("digest").is_in(views.distinct("page").implode()))
    return pl.concat([viewed, added.sort("digest")], how="diagonal_relaxed")


def _finished(
    views: Parts,
    files: Parts,
    access: PageAccess,
    pages: pl.DataFrame,
    excluded: pl.Series,
    settings: LogSettings,
) -> Parts:
    """The views of the pages that the user left in, with their flags and their row of `pages`."""
    is_excluded, gap = _PAGE.is_in(excluded.implode()), 60 * settings.gap_minutes
    public = access.pages.filter(pl.col("withheld").is_null())["page"]
    inside = access.pages.filter("private_section")["page"]
    # A model keeps one mark for `include` and `exclude`, and only the second is meant to hide.
    is_public = _PAGE.is_in(public.implode()) & ~(is_excluded & bool(settings.exclude))
    places = pl.int_range(len(pages), dtype=pl.Int32, eager=True)
    place = _PAGE.replace_strict(pages["digest"], places, return_dtype=pl.Int32)

    def finish(views: pl.DataFrame, files: pl.DataFrame, signs: pl.DataFrame) -> pl.DataFrame:
        views = views.with_columns(is_public=is_public, went_on=leads_to_file(views, files, gap))
        if len(excluded):
            views = with_entries(views, is_excluded, gap).filter(~is_excluded)
        signed_in = _PAGE.is_in(inside.implode()) | near_any(views, signs)
        return views.with_columns(place, signed_in=signed_in).drop("sender")

    signs = access.signs.filter("account_page")
    return views.select(pl.exclude(_EVIDENCE)).map(finish, files, signs)


def _opened(restored: pl.DataFrame, prefetches: pl.DataFrame) -> int:
    return len(prefetches.join(restored, left_on="history_row", right_on="parent", how="semi"))
