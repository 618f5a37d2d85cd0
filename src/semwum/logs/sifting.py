"""Sifting a block of a log: all that can be decided from a line alone."""

from dataclasses import dataclass, field
from functools import partial

import polars as pl

from semwum.logs.addresses import identify
from semwum.logs.agents import describe_agents
from semwum.logs.audit import UNPARSED
from semwum.logs.blocks import Block
from semwum.logs.columns import first_of, per_distinct, scrambled
from semwum.logs.hosts import site_of
from semwum.logs.kinds import classify, is_other_content
from semwum.logs.requests import parse_requests, split_lines
from semwum.logs.settings import LogSettings
from semwum.logs.tally import REASON, Tally
from semwum.logs.times import within
from semwum.logs.traffic import Responses, Traffic

MAX_URL_BYTES = 8192
_FAILURES = [301, 302, 303, 307, 308, 404, 410]


@dataclass(frozen=True)
class Job:
    """What every task of one reading is told."""

    settings: LogSettings
    samples: int = 0  # dropped lines to show for each reason
    referrers: bool = False  # carry each view's referrer along

    @property
    def carried(self) -> list[str]:
        return ["line"] * bool(self.samples) + ["referrer"] * self.referrers


@dataclass
class Report:
    """The small part of a sifted block, which goes back to the reader."""

    tally: Tally
    views: int = 0
    first_unparsed: str | None = None
    responses: Responses = field(default_factory=Responses)


def sift_log(job: Job, block: Block, order: int) -> tuple[Traffic, Report]:
    """`order` is the place of the block's first line among all."""
    report = Report(Tally(job.samples))
    requests = _described(_requests(job, block, report), job.settings)
    wanted = ~(pl.col("excluded") | (pl.col("robot") & (not job.settings.keep_robots)))
    views = report.tally.keep(requests, _reason(job.settings)).with_columns(
        order=pl.col("row").cast(pl.Int64) + order,
        bytes=pl.when(pl.col("status") == 200, pl.col("bytes") > 0).then("bytes"),
        referred=pl.col("referrer").str.len_bytes() > 1,
        from_table=False,
    )
    others = requests.filter(wanted, pl.col("kind").is_not_null() | (pl.col("status") >= 400))
    report.views, report.responses = len(views), _responses(requests, views)
    kept = [name for name in Traffic().views.columns if name in views] + job.carried
    return Traffic(views.select(kept), _conduct(others), _embeds(others)), report


def _requests(job: Job, block: Block, report: Report) -> pl.DataFrame:
    lines = split_lines(block.data)
    requests = parse_requests(lines, block.format, job.settings.date_order)
    if len(requests) < len(lines):
        unread = (
            lines.to_frame("line")
            .with_row_index("row")
            .join(requests, "row", how="anti", maintain_order="left")
        )
        reasons = unread.select(
            "line",
            why=pl.when(block.is_comment(pl.col("line")))
            .then(pl.lit("comment"))
            .otherwise(pl.lit(UNPARSED)),
        )
        report.tally.keep(reasons, pl.col("why"))
        report.first_unparsed = next(iter(reasons.filter(why=UNPARSED)["line"].head(1)), None)
    return requests.with_columns(line=lines[requests["row"]]) if job.samples else requests


def _described(requests: pl.DataFrame, settings: LogSettings) -> pl.DataFrame:
    networks = settings.excluded_networks()
    for keys, derive in (
        (["who", "client", "forwarded"], partial(identify, excluded=networks)),
        (["agent"], describe_agents),
        (["target"], partial(classify, pages=settings.as_pages)),
    ):
        requests = per_distinct(requests, keys, derive)
    hosts = requests.with_columns(named=pl.coalesce("virtual_host", "host")).drop("host")
    requests = per_distinct(hosts, ["named"], lambda names: names.select(host=site_of(pl.first())))
    address, agent = requests["address"].to_numpy(), requests["agent_digest"].to_numpy()
    return requests.with_columns(
        visitor=scrambled(address ^ scrambled(agent)), url="target", target=pl.col("target").hash()
    )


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


def _conduct(others: pl.DataFrame) -> pl.DataFrame:
    failed, kind = pl.col("status").is_between(400, 498), pl.col("kind")
    return (
        others.select(
            "address",
            "visitor",
            assets=kind == "asset",
            robots_txt=pl.col("url") == "/robots.txt",
            probes=failed & pl.col("probe"),
            errors=failed & kind.is_null(),
        )
        .group_by("address", "visitor")
        .sum()
    )


def _embeds(others: pl.DataFrame) -> pl.DataFrame:
    """Where no host is logged, an asset's referrer names the site of the page that it is on."""
    assets = others.filter(pl.col("host").is_null(), kind="asset")
    assets = (
        assets.select("address", "visitor", "referrer").drop_nulls().unique(["visitor", "referrer"])
    )
    parts = assets["referrer"].str.splitn("/", 4).struct
    pages = assets.select("address", "visitor", target=("/" + parts[3]).hash(), named=parts[2])
    sites = per_distinct(pages, ["named"], lambda names: names.select(site=site_of(pl.first())))
    return sites.drop("named").drop_nulls()


def _responses(requests: pl.DataFrame, views: pl.DataFrame) -> Responses:
    """Robots count here: they are often the first to find that a page has gone."""
    asked = requests.select("target", "host", "time", "status").filter(
        requests["kind"].is_null() & requests["method"].is_in(["GET", "HEAD"])
    )
    return Responses(
        views.select("target", "url"),
        asked.filter(pl.col("status").is_in([200, 304])).drop("status"),
        asked.filter(pl.col("status").is_in(_FAILURES)).drop("status"),
    ).compacted()
