"""From a log's requests to the views that people chose, with a reason for every other request."""

from dataclasses import dataclass

import polars as pl

from semwum.core.columns import first_of
from semwum.logs import LogSettings
from semwum.runtime.parts import Parts
from semwum.traffic.arrivals import with_redirected_tags
from semwum.traffic.pages.background import count_targets, has_assets, is_download, judge_targets
from semwum.traffic.pages.prefetches import count_prefetches, prefetch_rates, with_choices
from semwum.traffic.requests.referrers import PROMPT, Linked, link_requests
from semwum.traffic.requests.schema import REDIRECTED, SERVED
from semwum.traffic.tally import REASON
from semwum.traffic.visitors.decision import IS_PERSON, IS_UNSURE, judge_visits, robot_reasons
from semwum.traffic.visitors.proxies import behind_proxies, count_proxies
from semwum.traffic.visitors.shared_addresses import split_shared_visitors
from semwum.traffic.visitors.visits import describe_visits, with_visit_numbers

_ROUTE_VISITORS = 3
_URL_FACTS = ["kind", "is_file", "probe", "robots_txt", "folder", "home", "path"]


@dataclass(frozen=True)
class JudgedLog:
    requests: pl.DataFrame  # linked; each with the `reason` that it is no person's view, or null
    views: pl.DataFrame  # those with none, by visitor and time; shared visitors are told apart
    mentions: pl.DataFrame  # other requests that show their referrer to be open
    targets: pl.DataFrame  # the evidence and the verdicts on each URL that was served
    prefetches: pl.DataFrame  # the requests for pages that were not chosen, with the evidence
    pages: pl.Series  # the targets that are pages
    visits: pl.DataFrame  # the evidence and the verdict on each `visit` of the requests and records
    unsure: pl.DataFrame  # the views, kept or not, of visits that could be a person's or a robot's
    records: pl.DataFrame  # those of the widget's that people sent


def judge_log(
    rows: pl.DataFrame, records: pl.DataFrame, urls: pl.DataFrame, settings: LogSettings
) -> JudgedLog:
    """Judge a history's requests and loads, and its records. `urls` has each URL's `target`."""
    linked = link_requests(rows, urls)
    requests = linked.requests.hstack(urls.select(_URL_FACTS)[linked.requests["url"]])
    requests, records = with_visit_numbers(with_redirected_tags(requests), records)
    totals = count_targets(requests) + count_prefetches(requests) + count_proxies(requests)
    requests = requests.with_columns(after_form=_is_after_form(), is_download=is_download(totals))
    targets = judge_targets(totals, urls)
    verdicts = targets.select("target", "is_page", "as_page")
    requests = requests.join(verdicts, "target", "left", maintain_order="left").with_row_index(
        "row"
    )
    reasons = requests.select(_no_page()).to_series()

    def drop(rows: pl.DataFrame, why: pl.Series) -> pl.DataFrame:
        reasons.scatter(rows["row"].filter(why.is_not_null()), why.drop_nulls())
        return rows.filter(why.is_null()) if why.count() else rows

    views = requests.filter(reasons.is_null())
    choices = with_choices(views, prefetch_rates(totals, targets))
    views = drop(views, _where(~choices["chosen"], "prefetch"))
    if not settings.allow_proxy:
        is_hidden = behind_proxies(totals)
        records = records.filter(~is_hidden)
        views = drop(views, _where(views.with_columns(hidden=is_hidden)["hidden"], "proxy"))
    # What a page fetches by itself shows a browser at work, as an asset does.
    fetching = requests["visitor"].filter((reasons == "background call") & requests["prompt"])
    requests = requests.with_columns(
        pl.col("visitor_loads") | pl.col("visitor").is_in(fetching.implode())
    )
    views = split_shared_visitors(views, has_assets(totals))
    visits = judge_visits(Parts.of([describe_visits(requests, views, records, urls)])).concat()
    unsure = views.filter(visits.select(IS_UNSURE).to_series()[views["visit"]])
    if not settings.keep_robots:
        why_robot = robot_reasons(visits)
        views = drop(views, why_robot[views["visit"]])
        records = records.filter(why_robot[records["visit"]].is_null())
    requests = requests.with_columns(
        reason=reasons, by_person=visits.select(IS_PERSON).to_series()[requests["visit"]]
    )
    mentions = _mentions(linked, requests)
    pages = pl.concat([targets.filter("is_page")["target"], _routes(mentions, requests, urls)])
    return JudgedLog(
        requests,
        views,
        mentions,
        targets,
        choices.filter(~pl.col("chosen")),
        pages,
        visits,
        unsure,
        records,
    )


def _where(holds: pl.Series, reason: str) -> pl.Series:
    return pl.select(first_of({reason: pl.lit(holds)}, REASON)).to_series()


def _no_page() -> pl.Expr:
    """Why a request fetched no page, or null."""
    status, is_page = pl.col("status"), pl.col("is_page").fill_null(False)
    is_own_data = (pl.col("fetch") == "data") & (pl.col("came_from") == pl.col("target"))
    cases = {
        "asset": pl.col("is_download"),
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


def _mentions(linked: Linked, requests: pl.DataFrame) -> pl.DataFrame:
    """The first request from a page that was prefetched or never fetched, and any for page data."""
    # What a prerendered page or a frame loads at once is no sign that it was opened.
    is_unseen = (
        pl.col("prompt") & pl.col("loaded") & ~pl.col("prefetch") & pl.col("fetch").is_null()
    )
    prefetched = requests.filter(pl.col("reason") == "prefetch", ~is_unseen)["history_row"]
    others = requests.filter(pl.col("reason").is_not_null(), pl.col("came_from").is_not_null())
    columns = [*linked.loads.columns, "fetch"]
    others = others.with_columns(site="referrer_host").select(*columns, is_load=False)
    mentions = pl.concat([linked.loads.with_columns(is_load=True), others], how="diagonal_relaxed")
    is_data = pl.col("fetch").eq_missing("data")
    # Where a script changes the page, an asset's referrer is the page that is shown at that time.
    is_scripted = pl.col("visitor").is_in(requests.filter(is_data)["visitor"].implode())
    is_data |= is_scripted & pl.col("is_load")
    is_news = pl.col("parent").is_null() | pl.col("parent").is_in(prefetched.implode())
    mentions = mentions.filter(is_news | is_data).sort("history_row")
    is_first = pl.struct("visitor", "came_from", "parent").is_first_distinct()
    return mentions.filter(is_first | is_data)


def _routes(mentions: pl.DataFrame, requests: pl.DataFrame, urls: pl.DataFrame) -> pl.Series:
    """The pages that nobody fetched, which a script or a CDN showed: they are only referrers."""
    named = urls.filter(pl.col("kind").is_null())["target"]
    source = pl.col("came_from")
    unfetched = mentions.filter(
        source.is_in(named.implode()), ~source.is_in(requests["target"].implode())
    )
    is_sure = (pl.n_unique("address") >= _ROUTE_VISITORS) | pl.col("fetch").eq_missing("data").any()
    return unfetched.group_by("came_from").agg(sure=is_sure).filter("sure")["came_from"]
