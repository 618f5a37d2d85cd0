"""Why a URL was or was not taken for a page, or an address for a person, with the evidence."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from semwum.logs import LogSettings
from semwum.traffic.access.proof import WITHHELD
from semwum.traffic.pages.background import PAGE_SIGNALS
from semwum.traffic.pages.frameworks import pages_of_data
from semwum.traffic.pages.kinds import classify
from semwum.traffic.pages.parameters import PARAMETER_SIGNALS
from semwum.traffic.pages.prefetches import CHOICE_SIGNALS
from semwum.traffic.requests.addresses import describe_addresses
from semwum.traffic.requests.url_table import describe_urls
from semwum.traffic.result import Traffic
from semwum.traffic.signals import mean_terms
from semwum.traffic.visitors.decision import robot_reasons
from semwum.traffic.visitors.signals import PERSON_SIGNALS
from semwum.urls import parameter_names, text_digest


@dataclass(frozen=True)
class UrlExplanation:
    url: str
    is_page: bool
    why: str
    page: str | None  # the page that it shows, as outputs spell it
    terms: dict[str, dict[str, float]]  # for each question, the log-odds that each signal adds
    outcomes: dict[str, int]  # its requests by the reason that they were dropped, or `view`
    ignored_parameters: list[str]
    withheld: str | None  # why it is never named, or never recommended
    overrule: list[str]  # how the user can decide otherwise


@dataclass(frozen=True)
class AddressExplanation:
    address: str
    visits: dict[str, int]  # by their verdict: `person`, or the reason to take them for a robot's
    terms: dict[str, dict[str, float]]  # for each verdict, the mean log-odds that each signal adds


def explain_address(address: str, traffic: Traffic) -> AddressExplanation:
    """How the visits from an IP address were judged, or from any that is kept as the same bits."""
    kept_as = describe_addresses(pl.Series([address.lower()]))["address"].item()
    visits = traffic.log.visits.filter(address=kept_as).concat()
    verdicts = robot_reasons(visits).cast(pl.String).fill_null("person").alias("verdict")
    counts = dict(verdicts.value_counts().sort("count", "verdict", descending=True).rows())
    terms = {name: mean_terms(PERSON_SIGNALS, visits.filter(verdicts == name)) for name in counts}
    return AddressExplanation(address, counts, terms)


def explain_url(url: str, traffic: Traffic, settings: LogSettings) -> UrlExplanation:
    """What became of the requests for a URL, given as a path or with its host."""
    logged = pl.Series([url]).str.replace(r"^(?i:https?://[^/?]*)/?", "/")
    logged = pages_of_data(logged).fill_null(logged)
    named = describe_urls(logged, classify(logged), settings).row(0, named=True)
    rows = traffic.urls.filter(key=pl.lit(named["key"], pl.UInt64))
    rows = rows.filter(pl.col("kind").eq_missing(pl.lit(named["kind"])) | pl.col("is_page"))
    rows = rows.sort(pl.col("kind").eq_missing(pl.lit(named["kind"])), descending=True)
    absent: dict[str, Any] = {"target": -1, "page": 0, "is_page": False}
    found = next(rows.iter_rows(named=True), absent)
    recorded = traffic.pages.filter(
        withheld="only recorded", digest=pl.lit(named["key"], pl.UInt64)
    )
    if len(recorded):
        why, remedy = "The widget recorded views of it.", "A hierarchy or `site=` lets it be named."
        withheld = _withheld(recorded.row(0, named=True))
        return UrlExplanation(url, True, why, recorded["url"][0], {}, {}, [], withheld, [remedy])
    judged = next(traffic.log.targets.filter(target=found["target"]).iter_rows(named=True), None)
    pages = traffic.pages.filter(found["is_page"], digest=pl.lit(found["page"], pl.UInt64))
    page = next(pages.iter_rows(named=True), None)
    requests = traffic.log.requests.filter(target=found["target"]).select("reason", "history_row")
    reasons = requests.concat(_outcomes, traffic.views.select("url", "history_row")).to_series()
    shown = page["url"] if page else None
    overrule = ["`exclude=` leaves it out." if found["is_page"] else "`as_pages=` makes it a page."]
    if page and page["withheld"]:
        overrule.append("`public=` lets it be named.")
    if page and page["action"]:
        overrule.append("`as_pages=` lets an action be recommended.")
    if ignored := sorted(parameter_names(url) - parameter_names(shown) if shown else ()):
        overrule.append("`keep_params=` keeps a parameter.")
    return UrlExplanation(
        url=url,
        is_page=found["is_page"],
        why=_why(named["kind"], judged, found["is_page"]),
        page=shown,
        terms=_terms(traffic, found["target"]) | _parameter_terms(traffic, url, named["path"]),
        outcomes=dict(reasons.value_counts().sort("count", "reason", descending=True).rows()),
        ignored_parameters=ignored,
        withheld=_withheld(page) if page else None,
        overrule=overrule,
    )


def _outcomes(requests: pl.DataFrame, views: pl.DataFrame) -> pl.DataFrame:
    is_kept = pl.col("history_row").is_in(views.drop_nulls("url")["history_row"].implode())
    outcome = pl.when(is_kept).then(pl.lit("view")).otherwise(pl.lit("other host or excluded page"))
    return requests.select(pl.col("reason").cast(pl.String).fill_null(outcome))


def _why(kind: str | None, judged: dict | None, is_page: bool) -> str:
    if judged and judged["as_page"]:
        return "You said that it is a page."
    if judged:
        return f"It is named like this kind: {kind}." if kind else "It is named like a page."
    if is_page:
        return "An event table lists it, or it is the referrer of other requests."
    if kind:
        return f"It is named like this kind: {kind}. Nothing in the log shows otherwise."
    return "No person fetched it as a page: there is no successful request, or headers say not."


def _terms(traffic: Traffic, target: int) -> dict[str, dict[str, float]]:
    """For each question that was asked of a URL, the terms of its sum of log-odds."""
    log = traffic.log
    questions = {
        "Is it a page?": (log.targets.filter(target=target), PAGE_SIGNALS),
        "Were its prefetches chosen, on average?": (
            log.prefetches.filter(target=target).concat(),
            CHOICE_SIGNALS,
        ),
    }
    return {
        question: mean_terms(signals, rows)
        for question, (rows, signals) in questions.items()
        if len(rows)
    }


def _parameter_terms(traffic: Traffic, url: str, path: int) -> dict[str, dict[str, float]]:
    """The same for each of its parameters that the log's evidence was asked about."""
    on_path = traffic.parameters.filter(path=pl.lit(path, pl.UInt64))
    return {
        f"Does `{name}` name a page?": mean_terms(PARAMETER_SIGNALS, rows)
        for name in sorted(parameter_names(url))
        if len(rows := on_path.filter(name=pl.lit(text_digest(name), pl.UInt64)))
    }


def _withheld(page: dict) -> str | None:
    if reason := page["withheld"]:
        return f"Never named ({reason}): {WITHHELD[reason]}."
    if page["action"]:
        return "Never recommended: it is named like an action or a login, or follows a form."
    return "Never recommended: it has gone." if page["gone"] else None
