"""From a block of log lines to requests: all that can be decided from a line alone.

The parser's columns include `who`, `client` and `forwarded` (addresses as logged), `type` (the
response's Content-Type), `purpose` (Sec-Purpose), `destination` (Sec-Fetch-Dest) and S3's
`operation`. They are replaced here by those of `schema`.
"""

from functools import partial

import polars as pl

from semwum.core.arrays import scrambled
from semwum.core.columns import first_of, for_chosen, per_distinct
from semwum.logs import (
    DAY,
    UNPARSED,
    Block,
    LogSettings,
    is_comment,
    parse_requests,
    resolve_clients,
    split_lines,
    unread,
    within,
)
from semwum.traffic.pages.frameworks import pages_of_data
from semwum.traffic.pages.kinds import is_asset, is_other_content, may_be_page
from semwum.traffic.requests.addresses import describe_addresses
from semwum.traffic.requests.agents import describe_agents
from semwum.traffic.requests.batch import REQUEST_KEY, Batch, Job
from semwum.traffic.requests.channels import campaign_tags, referrer_kinds
from semwum.traffic.requests.records import SCRIPT_PATH, is_widget_request, read_records
from semwum.traffic.requests.schema import (
    BLOCK_STRIDE,
    DENIED,
    FETCH,
    METHOD,
    MISSING,
    REDIRECTED,
    ROBOTS,
    ROLE,
    SERVED,
)
from semwum.traffic.tally import REASON, Tally
from semwum.urls import MAX_URL_BYTES, covered

_NAVIGATIONS = ["document", "iframe", "frame", "fencedframe", "empty"]  # values of Sec-Fetch-Dest
_NEVER_OPENED = r"(?i-u)\.(?:css|m?js|map|wasm|woff2?|[ot]tf|eot)(?:\?|$)"
_ICON = r"/(?:favicon|apple-touch-icon)"  # fetched for whatever a tab shows, even JSON
_CLIENT_COLUMNS = ["who", "client", "forwarded", "user", "host"]
_VISITOR_COLUMNS = ["visitor", "address", "agent", "client", "network", "time", "offset", "order"]
_CRAWL_KEY = ["url", "host", "client", "crawler", "status"]
_PERIOD = pl.when(pl.col("crawler").is_null()).then(pl.col("time") // DAY).otherwise("time")
_PERIOD = _PERIOD.alias("period")
_REFERRER_COLUMNS = ["referrer_kind", "referrer_host", "referrer"]


def read_block(job: Job, block: Block, order: int) -> Batch:
    """The requests of a block. `order` is the place of its first line among all."""
    batch, settings = Batch(block.name, Tally(job.samples)), job.settings
    lines = _parsed(job, block, batch).with_columns(order=pl.col("row").cast(pl.Int64) + order)
    lines = per_distinct(lines, _CLIENT_COLUMNS, partial(_describe_clients, settings, batch))
    lines = per_distinct(lines, ["agent"], describe_agents)
    digest = lines["address_digest"].to_numpy() ^ scrambled(lines["agent_digest"].to_numpy())
    lines = lines.with_columns(visitor=scrambled(digest), agent="agent_hash")
    lines = per_distinct(lines, ["logged"], partial(_describe_urls, settings, batch))
    lines = per_distinct(lines, ["logged_referrer"], partial(_describe_referrers, batch))
    reasons = lines.select(_reason(settings)).to_series()
    batch.tally.count(lines, reasons)
    batch.excluded = lines.select(REQUEST_KEY).filter(reasons == "excluded address")
    kinds = {
        "request": _requests(lines, reasons.is_null(), job),
        "load": _loads(lines, reasons == "asset"),
        "crawl": _crawls(lines, reasons),
    }
    if (is_widget := reasons == "widget").any():
        columns = [*_VISITOR_COLUMNS, "device", "released", "host"]
        requests = _select(lines, is_widget, *columns, query=pl.col("logged"))
        kinds["record"] = read_records(requests, settings.keep_params, batch)
    parts = [rows.with_columns(role=pl.lit(role, ROLE)) for role, rows in kinds.items()]
    batch.requests = pl.concat(parts, how="diagonal", rechunk=True)
    used = pl.concat([batch.requests["url"], batch.requests["referrer"]]).drop_nulls()
    copied = pl.col("logged") + ""  # so that the block can be freed
    batch.urls = batch.urls.filter(pl.col("hash").is_in(used.implode())).with_columns(copied)
    return batch


def _parsed(job: Job, block: Block, batch: Batch) -> pl.DataFrame:
    lines = split_lines(block.data)
    requests = parse_requests(lines, block.format, job.settings.date_order)
    batch.lines = len(lines)
    if len(requests) < len(lines):
        others = unread(lines, requests).to_frame("line")
        cases = {"comment": is_comment(block.format), UNPARSED: pl.lit(True)}
        reasons = others.select(first_of(cases, REASON)).to_series()
        batch.tally.count(others, reasons)
        batch.first_unparsed = next(iter(others["line"].filter(reasons == UNPARSED)[:1]), None)
    requests = requests.rename({"url": "logged", "referrer": "logged_referrer"})
    return requests.with_columns(line=lines[requests["row"]]) if job.samples else requests


def _describe_clients(settings: LogSettings, batch: Batch, clients: pl.DataFrame) -> pl.DataFrame:
    addresses, has_user, hosts = resolve_clients(clients)
    return describe_addresses(addresses).with_columns(
        excluded=addresses.is_in(settings.excluded(addresses)),
        has_user=has_user,
        host=batch.host_digests(hosts),
    )


def _describe_urls(settings: LogSettings, batch: Batch, urls: pl.DataFrame) -> pl.DataFrame:
    is_widget = is_widget_request(urls["logged"])
    logged = urls["logged"].set(is_widget, SCRIPT_PATH)  # their queries name other URLs
    pages, is_script = pages_of_data(logged), logged.str.ends_with(SCRIPT_PATH)
    is_named = is_asset(logged) & pages.is_null()
    is_named &= ~logged.is_in(covered(logged.filter(is_named), settings.as_pages))
    is_icon = logged.str.contains(_ICON)
    return pl.select(
        *map(batch.tag_digests, campaign_tags(logged)),
        url=batch.url_hashes(pages.fill_null(logged)),
        is_path=logged.str.starts_with("/") & (logged.str.len_bytes() <= MAX_URL_BYTES),
        is_data=pages.is_not_null(),
        is_named_asset=is_named,
        may_be_page=for_chosen(logged, is_named, may_be_page) & ~is_script,
        may_be_opened=~is_icon & ~logged.str.contains(_NEVER_OPENED),
        is_icon=is_icon,
        is_widget=is_widget,
        is_widget_script=is_script,
    )


def _describe_referrers(batch: Batch, referrers: pl.DataFrame) -> pl.DataFrame:
    logged = referrers["logged_referrer"]
    _, _, host, path = logged.str.head(MAX_URL_BYTES).str.splitn("/", 4).struct.unnest()
    kinds = referrer_kinds(host)
    linked = ("/" + path.fill_null("")).set(host.is_null() | (kinds == "search"), None)
    return pl.select(
        referrer_kind=pl.when(logged.is_not_null()).then(kinds.fill_null("none")),
        referrer_host=batch.host_digests(host),
        referrer=batch.url_hashes(linked),
        bare_referrer=logged.str.contains(r"^https?://[^/]*$"),
    )


def _reason(settings: LogSettings) -> pl.Expr:
    """Why a line is surely no page view, or null."""
    is_html = pl.col("type").str.starts_with("text/html") & (pl.col("status") == 200)
    is_undecided = pl.col("may_be_page") & pl.col("status").is_in(SERVED)
    by_name = pl.col("is_named_asset") & ~is_undecided & ~is_html.fill_null(False)
    by_header = is_other_content() | ~pl.col("destination").is_in(_NAVIGATIONS)
    cases = {
        "bad request": ~pl.col("is_path").fill_null(False),
        "outside period": ~within(settings.since, settings.until, settings.date_order),
        "excluded address": pl.col("excluded"),
        "robot": pl.col("client").is_in(ROBOTS) & (not settings.keep_robots),
        "widget": pl.col("is_widget"),
        "API or cron": ~pl.col("operation").str.ends_with(".OBJECT"),
        "asset": by_name | (by_header & ~pl.col("is_data") & pl.col("status").is_in(SERVED)),
    }
    return first_of(cases, REASON)


def _requests(lines: pl.DataFrame, chosen: pl.Series, job: Job) -> pl.DataFrame:
    destination = pl.col("destination")
    method = pl.col("method").cast(METHOD, strict=False).fill_null("other")
    has_size = (pl.col("status") == 200) & (pl.col("bytes") > 0) & ~pl.col("is_data")
    # When Next.js shows a page from prefetched data, it asks for that data's headers again.
    is_click = pl.col("is_data") & (pl.col("method") == "HEAD") & pl.col("purpose").is_null()
    fetches = {
        "navigation": is_click | (destination == "document"),
        "data": pl.col("is_data"),
        "frame": destination.str.ends_with("frame"),
    }
    return _select(
        lines,
        chosen,
        *(*_VISITOR_COLUMNS, *_REFERRER_COLUMNS, "host", "url", "status"),
        *("device", "released", "has_user", "bare_referrer", "utm_source", "utm_campaign"),
        *job.extra_columns,
        method=pl.when(is_click).then(pl.lit("GET", METHOD)).otherwise(method),
        bytes=pl.when(has_size).then("bytes"),
        fetch=first_of(fetches, FETCH),
        prefetch=pl.col("purpose").is_not_null(),
    )


def _loads(lines: pl.DataFrame, chosen: pl.Series) -> pl.DataFrame:
    is_missing = pl.col("status").is_in(MISSING) & ~pl.col("is_icon")
    is_stray = (pl.col("status") >= 400) & (pl.col("referrer_kind") == "none") & ~pl.col("is_icon")
    # Those who block scripts would seem to be robots, on a site that logs no other asset.
    is_optional = pl.col("is_widget_script") & ~is_missing
    loads = _select(
        lines,
        pl.lit(chosen) & ~(is_stray | is_optional).fill_null(False),
        *(*_VISITOR_COLUMNS, "referrer_kind", "referrer_host"),
        url=pl.when(is_missing).then("url"),
        status=pl.when(is_missing).then("status"),
        file_bytes=pl.when("may_be_opened", pl.col("status").is_in([200, 206])).then("bytes"),
        referrer=pl.when(~pl.col("is_icon")).then("referrer"),
        prefetch=pl.col("purpose").is_not_null(),
    )
    key = ["visitor", "time", "referrer_host", "referrer", "prefetch", "url"]
    return loads.filter(pl.any_horizontal(pl.col(k).ne_missing(pl.col(k).shift()) for k in key))


def _crawls(lines: pl.DataFrame, reasons: pl.Series) -> pl.DataFrame:
    """Declared robots' requests, which show that a page is public or has gone."""
    is_wanted = ~reasons.is_in(["bad request", "outside period", "excluded address"])
    is_robot = pl.col("client").is_in(ROBOTS) & is_wanted.fill_null(True)
    is_for_page = pl.col("method").is_in(["GET", "HEAD"]) & ~pl.col("is_named_asset")
    is_decisive = is_for_page & pl.col("status").is_in([*SERVED, *REDIRECTED, *MISSING, *DENIED])
    rows = _select(
        lines,
        is_robot & (is_decisive | pl.col("crawler").is_not_null()),
        *("client", "crawler", "time", "offset", "order", "host", "status"),
        url=pl.when(is_for_page).then("url"),
    )
    last = [pl.max("time", "order"), pl.col("offset").max_by("time")]
    crawls = rows.group_by(*_CRAWL_KEY, _PERIOD).agg(*last, lines=pl.len())
    lines_of_known = pl.when(pl.col("crawler").is_null()).then(1).otherwise("lines")
    return crawls.drop("period").with_columns(lines=lines_of_known)


def distinct_crawls(crawls: pl.DataFrame) -> pl.DataFrame:
    """Robots' requests, deduplicated by URL, host, robot and status.

    A known crawler keeps a row for each second, and other robots the last row of each day. A row's
    `lines` are summed within a block of the log. Blocks may overlap, so the largest sum is kept.
    """
    in_block = pl.sum("lines").over(*_CRAWL_KEY, "time", pl.col("order") // BLOCK_STRIDE)
    lines = pl.when(pl.col("crawler").is_null()).then("lines").otherwise(in_block)
    ranked = crawls.with_columns(lines).sort("time", "lines", "order")
    return ranked.group_by(*_CRAWL_KEY, _PERIOD).last().drop("period")


def _select(
    lines: pl.DataFrame, chosen: pl.Series | pl.Expr, *columns: str, **more: pl.Expr
) -> pl.DataFrame:
    """Some rows and columns. No other column is filtered."""
    return lines.lazy().filter(chosen).select(*columns, **more).collect(engine="in-memory")
