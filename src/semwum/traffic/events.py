"""From the rows of an event table to page views."""

import polars as pl

from semwum.columns import digests, first_of, per_distinct
from semwum.errors import SemwumError
from semwum.logs.audit import UNPARSED
from semwum.logs.events import ALIASES, Events
from semwum.logs.hosts import site_of
from semwum.logs.settings import LogSettings
from semwum.logs.times import parse_times, within
from semwum.tables import numbers
from semwum.traffic.tally import REASON, Tally
from semwum.traffic.traffic import Job, Report, Responses, Traffic
from semwum.urls import MAX_URL_BYTES

_NOBODY = [
    *("(not set)", "null", "NULL", "None", "NaN", "nan"),
    *("NA", "N/A", "n/a", "#N/A", "-", "\\N"),
]
_OWN_VISITOR = "^v([0-9a-f]{16})$"  # as `semwum sessions` writes one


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


def _completed(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    """Every column, with null for what is absent or stands for nobody."""
    if job.samples:
        cells = pl.exclude("is_view").cast(pl.String).fill_null("")
        rows = rows.with_columns(line=pl.concat_str(cells, separator=","))
    absent = [name for name in [*ALIASES, "referrer"] if name not in rows]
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
