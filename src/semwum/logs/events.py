"""Event tables: rows that are all page views, by a session or a visitor."""

import re
from dataclasses import dataclass

import polars as pl

from semwum.errors import SemwumError
from semwum.inputs import Input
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
from semwum.tables.reading import JSON_LINES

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
_NOBODY = [
    *("(not set)", "null", "NULL", "None", "NaN", "nan"),
    *("NA", "N/A", "n/a", "#N/A", "-", "\\N"),
]
_OWN_VISITOR = "^v([0-9a-f]{16})$"  # as `semwum sessions` writes one


@dataclass(frozen=True)
class Events:
    name: str
    rows: pl.DataFrame


def named_columns(head: bytes, settings: LogSettings) -> int:
    """How many of the two that a table needs, pages and who viewed them, a file's start names."""
    text, columns = head.decode(errors="replace").replace("\r", "\n"), _columns(settings)
    if JSON_LINES.match(text):
        found = find_columns(re.findall(r'"([^"]*)"\s*:', text[:10_000]), columns)
    else:
        found = find_columns(find_header(text, columns).names, columns)
    who = {settings.session_column or "session", settings.visitor_column or "visitor"}
    return ((settings.page_column or "page") in found) + bool(who & found.keys())


def read_events(source: Input | bytes, name: str, settings: LogSettings) -> pl.DataFrame:
    columns = _columns(settings)
    given = _named(settings)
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
    report, settings = Report(events.name, Tally(job.samples), is_table=True), job.settings
    rows = _timed(_completed(events.rows, job), settings).with_row_index("row")
    unreadable = pl.col("spelled").is_not_null() & pl.col("time").is_null()
    reasons = {
        "incomplete": pl.col("page").is_null() | pl.coalesce("session", "visitor").is_null(),
        UNPARSED: unreadable | (pl.col("page").str.len_bytes() > MAX_URL_BYTES),
        "outside period": ~within(settings.since, settings.until, settings.date_order),
    }
    if len(bad := rows.filter(~reasons["incomplete"], reasons[UNPARSED])):
        row, time, page = bad.select("row", "spelled", "page").row(0)
        report.first_unparsed = f"row {row + 1}, with the time {time!r} and the page {page!r}"
    if (settings.since or settings.until) and rows["spelled"].is_null().all() and len(rows):
        raise SemwumError(f"{events.name} has no times. Leave out --since and --until.")
    rows = _identified(report.tally.keep(rows, first_of(reasons, REASON)), order)
    rows = per_distinct(rows, ["page"], _located)
    size = pl.lit(numbers(rows["bytes"], whole=True))
    views = rows.select(
        *("visitor", "session", "host", "target", "time", *job.carried),
        address="visitor",
        from_table=True,
        order=pl.col("row").cast(pl.Int64) + order,
        bytes=pl.when(size > 0).then(size).cast(pl.Float32),
    )
    report.views = len(views)
    report.responses = Responses(rows.select("target", url="page")).compacted()
    return Traffic(views), report


def _named(settings: LogSettings) -> dict[str, str | None]:
    """What the user calls each column, or None."""
    return {column: getattr(settings, f"{column}_column", None) for column in _ALIASES}


def _columns(settings: LogSettings) -> Columns:
    """The columns to look for. One that the user names has no other spelling."""
    named = _named(settings)
    taken = find_columns(list(filter(None, named.values())), {column: [] for column in _ALIASES})
    usual = {c: _ALIASES[c].split() for c in _ALIASES if not named[c] and c not in taken}
    return {spelled: [] for spelled in named.values() if spelled} | usual


def _completed(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    """Every column, with null for what is absent or stands for nobody."""
    if job.samples:
        cells = pl.all().cast(pl.String).fill_null("")
        rows = rows.with_columns(line=pl.concat_str(cells, separator=","))
    absent = [name for name in [*_ALIASES, "referrer"] if name not in rows]
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    who = pl.col("session", "visitor").cast(pl.String)
    return rows.with_columns(
        pl.when(~who.is_in(_NOBODY)).then(who).name.keep(), pl.col("page").cast(pl.String)
    )


def _timed(rows: pl.DataFrame, settings: LogSettings) -> pl.DataFrame:
    """Read `time` from what was `spelled` in it and in `date`."""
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
    """Digests for `visitor` and `session`. A session's name holds within one table."""
    session, visitor = pl.col("session"), pl.col("visitor")
    pairs = rows.select(session, visitor).drop_nulls().unique()
    names = pairs["session"]
    # Sessions may be numbered for each visitor, or named by their start as Google Analytics does.
    # Otherwise a second visitor in one session is the first under another name, as after a login.
    per_visitor = len(pairs) > 1.5 * names.n_unique() or names.str.contains(r"^1[0-9]{9}$").all()
    if rows["visitor"].has_nulls() or len(pairs) > names.n_unique():
        first = pl.when(session.is_not_null()).then(visitor.drop_nulls().first().over(session))
        start = pl.col("time").min().over(session).cast(pl.String).fill_null("")
        known = [visitor, first] if per_visitor else [first, visitor]
        rows = rows.with_columns(visitor=pl.coalesce(*known, session + "@" + start))

    def digested(names: pl.DataFrame) -> pl.DataFrame:
        own = visitor.str.extract(_OWN_VISITOR).str.to_integer(base=16, dtype=pl.UInt64)
        return names.select(digest=own.fill_null(digests(names["visitor"])))

    rows = per_distinct(rows, ["visitor"], digested)
    given = pl.when(session.is_not_null()).then(session.hash(seed=table))
    return rows.with_columns(visitor="digest", session=given)


def _located(pages: pl.DataFrame) -> pl.DataFrame:
    host = pl.col("page").str.extract(r"(?i)^https?://(?:[^/?#]*@)?([^/?#]+)")
    return pages.select(target=pl.col("page").hash(), host=site_of(host))
