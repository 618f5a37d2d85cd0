"""Event tables: rows that are all page views, by a session or a visitor."""

import re
from dataclasses import dataclass
from typing import Any

import polars as pl

from semwum.errors import SemwumError
from semwum.logs.audit import UNPARSED
from semwum.logs.columns import digests, first_of, per_distinct
from semwum.logs.hosts import site_of
from semwum.logs.settings import LogSettings
from semwum.logs.tally import REASON, Tally
from semwum.logs.times import parse_times, within
from semwum.logs.traffic import Job, Report, Responses, Traffic
from semwum.logs.urls import MAX_URL_BYTES
from semwum.tables import Columns, find_columns, numbers, read_table
from semwum.tables.header import find_header

_ALIASES = {
    "page": """url page_url page_location page_path_and_query_string page_path path uri location
        page_path_and_screen_class pathname url_path page_urlpath current_url request_uri link
        page_name page_id page_title item item_id""",
    "session": """session_id ga_session_id visit visit_id idvisit sid session_key domain_sessionid
        session_number""",
    "visitor": """visitor_id user_pseudo_id client_id anonymous_id distinct_id idvisitor
        full_visitor_id domain_userid user_id user uid client device_id cookie_id customer_id""",
    "time": """timestamp datetime event_timestamp event_time ts time_stamp created_at viewed_at
        date_hour_minute date_and_time server_time derived_tstamp collector_tstamp when""",
    "date": "day event_date",
    "bytes": "size page_size bytes_sent response_size content_length",
}
_OWN_VISITOR = "^v([0-9a-f]{16})$"  # as `semwum sessions` writes one


@dataclass(frozen=True)
class Events:
    name: str
    rows: pl.DataFrame


def has_event_header(head: bytes, settings: LogSettings) -> bool:
    text, columns = head.decode(errors="replace").replace("\r", "\n"), _columns(settings)
    if re.match(r'\s*\[?\s*\{\s*"', text):
        return bool(find_columns(re.findall(r'"([^"]*)"\s*:', text[:10_000]), columns))
    names = find_header(text, columns).names
    return bool(find_columns(names, columns).keys() - {"time", "date"})


def read_events(source: Any, name: str, settings: LogSettings) -> pl.DataFrame:
    columns = _columns(settings)
    given = {column: getattr(settings, f"{column}_column", None) for column in _ALIASES}
    required = [given[column] or column for column in given if given[column] or column == "page"]
    optional = [column for column in columns if column not in required]
    rows = read_table(source, columns, optional=optional, name=name)
    rows = rows.rename({spelled: column for column, spelled in given.items() if spelled})
    if "session" not in rows and "visitor" not in rows:
        raise SemwumError(
            f"{name} has no `session` or `visitor` column, so its rows cannot be grouped. "
            "Name the one that it has with --session-column or --visitor-column."
        )
    return rows


def sift_events(job: Job, events: Events, order: int) -> tuple[Traffic, Report]:
    """`order` is the place of the table's first row among all."""
    report, settings = Report(Tally(job.samples)), job.settings
    rows = _timed(events.rows, settings).with_row_index("row")
    unreadable = pl.col("spelled").is_not_null() & pl.col("time").is_null()
    reasons = {
        "incomplete": pl.col("page").is_null() | pl.coalesce("session", "visitor").is_null(),
        UNPARSED: unreadable | (pl.col("page").str.len_bytes() > MAX_URL_BYTES),
        "outside period": ~within(settings.since, settings.until, settings.date_order),
    }
    if len(bad := rows.filter(~reasons["incomplete"], unreadable).head(1)):
        report.first_unparsed = f"row {bad['row'][0] + 1}, whose time is {bad['spelled'][0]!r}"
    if (settings.since or settings.until) and rows["spelled"].is_null().all() and len(rows):
        raise SemwumError(f"{events.name} has no times. Leave out --since and --until.")
    rows = _identified(report.tally.keep(rows, first_of(reasons, REASON)), order)
    rows = per_distinct(rows, ["page"], _located)
    views = rows.select(
        *("visitor", "session", "host", "target", "time", *job.carried),
        address="visitor",
        from_table=True,
        order=pl.col("row").cast(pl.Int64) + order,
        bytes=numbers(rows["bytes"], whole=True).cast(pl.Float32),
    )
    report.views = len(views)
    report.responses = Responses(rows.select("target", url="page")).compacted()
    return Traffic(views), report


def _columns(settings: LogSettings) -> Columns:
    """The columns to look for. One that the user names has no other spelling."""
    named = {column: getattr(settings, f"{column}_column", None) for column in _ALIASES}
    taken = find_columns(list(filter(None, named.values())), {column: [] for column in _ALIASES})
    usual = {c: _ALIASES[c].split() for c in _ALIASES if not named[c] and c not in taken}
    return {spelled: [] for spelled in named.values() if spelled} | usual


def _timed(rows: pl.DataFrame, settings: LogSettings) -> pl.DataFrame:
    """Every column, with `time` read from what was `spelled` in it and in `date`."""
    line = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator=",")
    absent = (
        pl.lit(None, pl.String).alias(name) for name in [*_ALIASES, "referrer"] if name not in rows
    )
    rows = rows.with_columns(*absent, line=line)
    spelled = rows["date"] if rows["time"].is_null().all() else rows["time"]
    if spelled.name == "time" and not rows["date"].is_null().all():
        clock, date = pl.col("time").cast(pl.String), pl.col("date").cast(pl.String)
        date = date.str.replace(r"[ T]0?0:00.*", "").str.replace(
            r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3"
        )
        dated = pl.when(clock.str.contains(r"^\d\d?:")).then(date + " " + clock).otherwise(clock)
        spelled = rows.select(dated).to_series()
    return rows.with_columns(*parse_times(spelled, settings.date_order), spelled=spelled)


def _identified(rows: pl.DataFrame, table: int) -> pl.DataFrame:
    """Digests for `visitor` and `session`. A session's name holds within one table and visitor."""
    session, visitor = pl.col("session").cast(pl.String), pl.col("visitor").cast(pl.String)
    if rows["visitor"].has_nulls():
        start = pl.col("time").min().cast(pl.String).fill_null("")
        rows = rows.with_columns(
            visitor=visitor.fill_null(visitor.drop_nulls().first().over("session")),
            start=start.over("session"),
        ).with_columns(visitor=pl.coalesce("visitor", session + "@" + pl.col("start")))

    def digested(names: pl.DataFrame) -> pl.DataFrame:
        own = visitor.str.extract(_OWN_VISITOR).str.to_integer(base=16, dtype=pl.UInt64)
        return names.select(digest=own.fill_null(digests(names["visitor"].cast(pl.String))))

    rows = per_distinct(rows, ["visitor"], digested)
    given = pl.when(session.is_not_null()).then(session.hash(seed=table))
    return rows.with_columns(visitor="digest", session=given)


def _located(pages: pl.DataFrame) -> pl.DataFrame:
    host = pl.col("page").str.extract(r"(?i)^https?://(?:[^/?#]*@)?([^/?#]+)")
    return pages.select(target=pl.col("page").hash(), host=site_of(host))
