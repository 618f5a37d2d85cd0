"""Sifting a block of a log: all that can be decided from a line alone."""

from functools import partial

import polars as pl

from semwum.arrays import scrambled
from semwum.columns import first_of, per_distinct
from semwum.logs.audit import UNPARSED
from semwum.logs.blocks import Block
from semwum.logs.formats import is_comment
from semwum.logs.requests import parse_requests, split_lines, unread
from semwum.logs.settings import LogSettings
from semwum.logs.times import within
from semwum.traffic.addresses import identify
from semwum.traffic.agents import describe_agents
from semwum.traffic.kinds import classify, is_other_content, is_probe
from semwum.traffic.referrers import with_arrivals, with_sites
from semwum.traffic.tally import REASON, Tally
from semwum.traffic.traffic import VIEWS, Job, Report, Responses, Traffic
from semwum.urls import MAX_URL_BYTES

_FOR_PROGRAMS = ["/robots.txt", "/xmlrpc.php"]
_FAILURES = [301, 302, 303, 307, 308, 404, 410]


def sift_log(job: Job, block: Block, order: int) -> tuple[Traffic, Report]:
    """`order` is the place of the block's first line among all."""
    report = Report(block.name, Tally(job.samples))
    requests = _described(_requests(job, block, report), job.settings)
    reasons = requests.select(_reason(job.settings)).to_series()
    report.tally.count(requests, reasons)

    def rows(condition: pl.Expr | pl.Series, *columns: str) -> pl.DataFrame:
        return (
            requests.lazy()
            .filter(condition)
            .select(*dict.fromkeys(columns))
            .collect(engine="in-memory")
        )

    assets = rows(reasons.eq_missing("asset"), "address", "visitor", "host", "referrer")
    kept = [name for name in VIEWS if name in requests] + job.carried
    views = rows(reasons.is_null(), *kept, "row", "status", "referrer", "url").with_columns(
        order=pl.col("row").cast(pl.Int64) + order,
        bytes=pl.when(pl.col("status") == 200, pl.col("bytes") > 0).then("bytes"),
        from_table=False,
    )
    views = with_arrivals(with_sites(views, assets), assets)
    telling = ~pl.col("robot") & (
        pl.col("status").is_between(400, 498)
        | pl.col("url").is_in(_FOR_PROGRAMS)
        | pl.col("kind").eq_missing("probe")
    )
    conduct = _conduct(assets, rows(telling, "address", "visitor", "url", "kind"))
    # Robots count here: they are often the first to find that a page has gone.
    asked = pl.col("kind").is_null() & pl.col("method").is_in(["GET", "HEAD"])
    report.views = len(views)
    report.responses = Responses(
        views.select("target", "url"),
        rows(asked & pl.col("status").is_in([200, 304]), "target", "host", "time"),
        rows(asked & pl.col("status").is_in(_FAILURES), "target", "host", "time"),
    ).compacted()
    kept = [name for name in VIEWS if name in views] + job.carried
    return Traffic(views.select(kept), conduct), report


def _requests(job: Job, block: Block, report: Report) -> pl.DataFrame:
    lines = split_lines(block.data)
    requests = parse_requests(lines, block.format, job.settings.date_order)
    if len(requests) < len(lines):
        others = unread(lines, requests).to_frame("line")
        cases = {"comment": is_comment(block.format), UNPARSED: pl.lit(True)}
        reasons = others.select(first_of(cases, REASON)).to_series()
        report.tally.count(others, reasons)
        report.first_unparsed = next(iter(others["line"].filter(reasons == UNPARSED)[:1]), None)
    return requests.with_columns(line=lines[requests["row"]]) if job.samples else requests


def _described(requests: pl.DataFrame, settings: LogSettings) -> pl.DataFrame:
    networks = settings.excluded_networks()
    for keys, derive in (
        (["who", "client", "forwarded", "host"], partial(identify, excluded=networks)),
        (["agent"], describe_agents),
        (["url"], partial(classify, pages=settings.as_pages)),
    ):
        requests = per_distinct(requests, keys, derive)
    address, agent = requests["address"].to_numpy(), requests["agent_digest"].to_numpy()
    return requests.with_columns(visitor=scrambled(address ^ scrambled(agent)))


def _reason(settings: LogSettings) -> pl.Expr:
    url, status = pl.col("url"), pl.col("status")
    is_path = url.str.starts_with("/") & (url.str.len_bytes() <= MAX_URL_BYTES)
    before = {
        "bad request": ~is_path.fill_null(False),
        "outside period": ~within(settings.since, settings.until, settings.date_order),
        "excluded address": pl.col("excluded"),
        "robot": pl.col("robot") & (not settings.keep_robots),
    }
    after = {
        "API or cron": ~pl.col("operation").str.ends_with(".OBJECT"),
        "method": pl.col("method").ne_missing("GET"),
        "error": status >= 400,
        "redirect": (status >= 300) & (status != 304),
        "no content": ~status.is_in([200, 203, 304]),
        "asset": is_other_content(),
    }
    return pl.coalesce(first_of(before, REASON), "kind", first_of(after, REASON))


def _conduct(assets: pl.DataFrame, refused: pl.DataFrame) -> pl.DataFrame:
    """Who loaded assets; and who asked for robots.txt, or for what is not there."""
    loaders = assets.select("address", "visitor").filter(pl.col("visitor").is_first_distinct())
    signs = refused.select(
        "address",
        "visitor",
        robots_txt=pl.col("url") == "/robots.txt",
        probes=is_probe(pl.col("url")),
        errors=pl.col("kind").is_null(),
    )
    loads = loaders.with_columns(loads=pl.lit(1, pl.UInt32))
    return pl.concat([loads, signs.group_by("address", "visitor").sum()], how="diagonal")
