"""From a log's requests to the views that people chose, with a reason for every other request."""

from dataclasses import dataclass

import polars as pl

from semwum.core.columns import first_of
from semwum.logs import LogSettings
from semwum.runtime.parts import Parts
from semwum.traffic.arrivals import with_redirected_tags
from semwum.traffic.pages.background import count_targets, is_download, judge_targets
from semwum.traffic.pages.prefetches import count_prefetches, prefetch_rates, with_choices
from semwum.traffic.requests.referrers import PROMPT, link_requests, trace_referrers
from semwum.traffic.requests.schema import REDIRECTED, SERVED, VISITOR_COLUMNS
from semwum.traffic.tally import REASON
from semwum.traffic.totals import Totals
from semwum.traffic.visitors.decision import IS_PERSON, IS_UNSURE, judge_visits, robot_reasons
from semwum.traffic.visitors.proxies import behind_proxies, count_proxies
from semwum.traffic.visitors.shared_addresses import split_shared_visitors
from semwum.traffic.visitors.visits import describe_visits, with_visit_numbers

_ROUTE_VISITORS = 3
_URL_FACTS = ["kind", "is_file", "probe", "robots_txt", "home", "path"]
_NOT_OF_REQUESTS = [  # the columns of a history that only its other rows fill
    *("crawler", "lines", "event", "value", "file_bytes"),
    *("record", "view_id", "holdout", "held_out", "position", "evidence"),
]
_VIEW_COLUMNS = [
    *(*VISITOR_COLUMNS, "sender", "has_user", "session", "role", "host", "site", "url", "bytes"),
    *("target", "home", "referrer_kind", "referrer_host", "referrer", "utm_source", "utm_campaign"),
    *("history_row", "parent", "came_from", "fetch", "after_form", "after_redirect"),
    *("^line$", "^logged_referrer$"),
]
_MENTION_COLUMNS = [
    *(*VISITOR_COLUMNS, "history_row", "came_from", "parent", "referrer_host"),
    *("fetch", "prefetch", "prompt", "loaded"),
]


@dataclass(frozen=True)
class JudgedLog:
    requests: Parts  # linked; each with the `reason` that it is no person's view, or null
    views: Parts  # those with none; a shared `visitor` is told apart, and `sender` is as logged
    mentions: Parts  # other requests that show their referrer to be open
    targets: pl.DataFrame  # the evidence and the verdicts on each URL that was served
    prefetches: Parts  # the requests for pages that were not chosen, with the evidence
    pages: pl.Series  # the targets that are pages
    visits: Parts  # the evidence and the verdict on each `visit` of the requests and records
    unsure: Parts  # the views, kept or not, of visits that could be a person's or a robot's
    records: Parts  # those of the widget's that people sent


def judge_log(rows: Parts, records: Parts, urls: pl.DataFrame, settings: LogSettings) -> JudgedLog:
    """Judge a history's requests and loads, and its records. `urls` has each URL's `target`."""
    urls_read = urls.select("target", *_URL_FACTS)
    linked, loads, records = rows.select(pl.exclude(_NOT_OF_REQUESTS)).split(
        _linked, 3, trace_referrers(rows, urls), records, urls_read
    )
    totals = linked.sum(_count_requests)
    targets = judge_targets(totals, urls)
    is_hidden = pl.lit(False) if settings.allow_proxy else behind_proxies(totals)
    requests = linked.with_columns(
        pl.col("target").is_in(targets.filter(flag)["target"].implode()).alias(flag)
        for flag in ("is_page", "as_page")
    ).with_columns(reason=_no_page(is_download(totals)), is_hidden=is_hidden)
    records, rates = records.filter(~is_hidden), prefetch_rates(totals, targets)
    reasons, views, prefetches, visits = requests.split(_chosen, 4, records, urls_read, rates)
    visits = judge_visits(visits)
    requests = linked.beside(reasons).select(*_MENTION_COLUMNS, "reason", "visit")
    reasons, verdicts, mentions, records = requests.split(
        _of_people, 4, views.select("visit"), loads, records, visits, settings.keep_robots
    )
    requests, views = linked.beside(reasons), views.beside(verdicts)
    unsure, views = views.filter("unsure"), views.filter("kept").select(_VIEW_COLUMNS)
    pages = pl.concat([targets.filter("is_page")["target"], _routes(mentions, requests, urls)])
    return JudgedLog(requests, views, mentions, targets, prefetches, pages, visits, unsure, records)


def _linked(
    rows: pl.DataFrame, steps: pl.DataFrame, records: pl.DataFrame, urls: pl.DataFrame
) -> list[pl.DataFrame]:
    """A part's linked requests, its loads and its records."""
    requests, loads = link_requests(rows, steps, urls)
    requests = with_redirected_tags(requests.hstack(urls.select(_URL_FACTS)[requests["url"]]))
    requests, records = with_visit_numbers(requests, records)
    return [requests, loads, records]


def _count_requests(requests: pl.DataFrame) -> Totals:
    return count_targets(requests) + count_prefetches(requests) + count_proxies(requests)


def _chosen(
    requests: pl.DataFrame, records: pl.DataFrame, urls: pl.DataFrame, rates: pl.DataFrame
) -> list[pl.DataFrame]:
    """The `reason` of a part's requests, its views by people or robots, prefetches and visits."""
    reasons = requests["reason"].clone()
    # What a page fetches by itself shows a browser at work, as an asset does.
    fetching = requests["visitor"].filter((reasons == "background call") & requests["prompt"])
    linked_on = pl.when(pl.col("came_from").is_not_null()).then("referrer_host")
    views = requests.with_columns(
        sender="visitor",
        site=pl.coalesce("site", linked_on),
        after_form=_is_after_form(),
        after_redirect=_is_after_redirect(),
    )
    views = with_choices(views.filter(reasons.is_null()), rates)
    cases = {"prefetch": ~pl.col("chosen"), "proxy": pl.col("is_hidden")}
    why = views.select(first_of(cases, REASON)).to_series()
    requests = requests.with_columns(
        pl.col("visitor_loads") | pl.col("visitor").is_in(fetching.implode()),
        reason=reasons.scatter(reasons.is_null().arg_true(), why),
    )
    chosen = split_shared_visitors(views.filter(why.is_null()))
    visits = describe_visits(requests, chosen, records, urls)
    prefetches = views.filter(~views["chosen"])
    return [requests.select("reason"), chosen.select(*_VIEW_COLUMNS, "visit"), prefetches, visits]


def _of_people(
    requests: pl.DataFrame,
    views: pl.DataFrame,
    loads: pl.DataFrame,
    records: pl.DataFrame,
    visits: pl.DataFrame,
    keep_robots: bool,
) -> list[pl.DataFrame]:
    """The verdicts on a part's requests and on its views, its mentions, and people's records."""
    verdicts = visits.select(by_person=IS_PERSON, kept=IS_PERSON | keep_robots, unsure=IS_UNSURE)
    if not keep_robots:
        why_robot = robot_reasons(visits)[requests["visit"]]
        requests = requests.with_columns(pl.col("reason").fill_null(why_robot))
    return [
        requests.select("reason", verdicts["by_person"][requests["visit"]]),
        verdicts.drop("by_person")[views["visit"]],
        _mentions(loads, requests),
        records.filter(verdicts["kept"][records["visit"]]),
    ]


def _no_page(is_download: pl.Expr) -> pl.Expr:
    """Why a request fetched no page, or null."""
    status, is_page = pl.col("status"), pl.col("is_page")
    is_own_data = (pl.col("fetch") == "data") & (pl.col("came_from") == pl.col("target"))
    cases = {
        "asset": is_download,
        "method": pl.col("method") != "GET",
        "error": status >= 400,
        "redirect": (status >= 300) & (status != 304),
        "no content": ~status.is_in(SERVED),
        "background call": ~is_page | (pl.col("fetch") == "frame") | is_own_data,
    }
    by_name = pl.when(~is_page).then(pl.col("kind").cast(pl.String).cast(REASON))
    return pl.coalesce(by_name, first_of(cases, REASON))


def _is_after_form() -> pl.Expr:
    """Whether a request follows the redirect with which a form was answered."""
    is_form = (pl.col("method") == "other") & pl.col("status").is_in(REDIRECTED)
    is_next = (pl.col("visitor") == pl.col("visitor").shift()) & (pl.col("time").diff() <= PROMPT)
    return is_form.shift() & is_next


def _is_after_redirect() -> pl.Expr:
    """Whether a redirect from another URL led to a request."""
    landing, target = pl.col("landing"), pl.col("target")
    landings = landing.filter(target.gather(landing) != target)
    return pl.int_range(pl.len(), dtype=pl.UInt32).is_in(landings.implode())


def _mentions(loads: pl.DataFrame, requests: pl.DataFrame) -> pl.DataFrame:
    """The first request from a page that was prefetched or never fetched, and any for page data."""
    # What a prerendered page or a frame loads at once is no sign that it was opened.
    is_unseen = (
        pl.col("prompt") & pl.col("loaded") & ~pl.col("prefetch") & pl.col("fetch").is_null()
    )
    reason, row = pl.col("reason"), pl.col("history_row")
    prefetched = requests.select(row.filter(reason == "prefetch", ~is_unseen)).to_series()
    others = requests.filter(reason.is_not_null(), pl.col("came_from").is_not_null())
    others = others.rename({"referrer_host": "site"}).select(*loads.columns, "fetch", is_load=False)
    mentions = pl.concat([loads.with_columns(is_load=True), others], how="diagonal")
    is_data = pl.col("fetch").eq_missing("data")
    # Where a script changes the page, an asset's referrer is the page that is shown at that time.
    scripted = requests["visitor"].filter(requests["fetch"].eq_missing("data"))
    is_data |= pl.col("visitor").is_in(scripted.implode()) & pl.col("is_load")
    is_unlogged = pl.col("parent").is_null() | pl.col("parent").is_in(prefetched.implode())
    mentions = mentions.filter(is_unlogged | is_data).sort("history_row")
    is_first = pl.struct("visitor", "came_from", "parent").is_first_distinct()
    return mentions.filter(is_first | is_data)


def _routes(mentions: Parts, requests: Parts, urls: pl.DataFrame) -> pl.Series:
    """The pages that nobody fetched, which a script or a CDN showed: they are only referrers."""
    is_fetched = pl.col("target").is_in(requests.distinct("target").implode())
    unfetched = urls.select("target", "kind").filter(pl.col("kind").is_null(), ~is_fetched)
    counts = mentions.filter(pl.col("came_from").is_in(unfetched["target"].implode())).sums(
        "came_from",
        addresses=pl.struct("came_from", "address").is_first_distinct(),
        data=pl.col("fetch").eq_missing("data"),
    )
    is_sure = (pl.col("addresses") >= _ROUTE_VISITORS) | (pl.col("data") > 0)
    return counts.filter(is_sure)["came_from"]
