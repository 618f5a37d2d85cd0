"""From the rows of an event table to requests."""

import polars as pl

from semwum.core.columns import digests, first_of, per_distinct
from semwum.core.errors import SemwumError
from semwum.logs import BLANKS, EVENT_COLUMNS, UNPARSED, Events, LogSettings, parse_times, within
from semwum.tables import numbers
from semwum.traffic.requests.batch import Batch, Job
from semwum.traffic.requests.event_arrivals import (
    ARRIVAL_COLUMNS,
    SOURCE_COLUMNS,
    describe_devices,
    with_arrivals,
)
from semwum.traffic.requests.schema import ADDRESS_BITS_OF_VISITOR, NO_ID, ROBOTS, ROLE, UNNAMED
from semwum.traffic.tally import REASON, Tally
from semwum.urls import MAX_URL_BYTES

_COLUMNS = [*EVENT_COLUMNS, *SOURCE_COLUMNS, "agent", "device", "event", "value"]
_OWN_VISITOR = "^v([0-9a-f]{16})$"  # as `semwum sessions` writes one
_UNIQUE_NAME = 8  # characters in a session's name, from which it holds across tables


def read_table_rows(job: Job, events: Events, order: int) -> Batch:
    """The views and other events of a table. `order` is the place of its first row among all."""
    batch = Batch(events.name, Tally(job.samples), lines=len(events.rows), is_table=True)
    settings = job.settings
    rows = per_distinct(_completed(events.rows, job), ["agent", "device"], describe_devices)
    rows = _timed(rows, settings).with_row_index("row")
    unreadable = pl.col("spelled").is_not_null() & pl.col("time").is_null()
    is_view, is_anonymous = pl.col("is_view"), pl.coalesce("session", "visitor").is_null()
    reasons = {
        "robot": pl.col("client").is_in(ROBOTS) & (not settings.keep_robots),
        "other event": ~is_view & (pl.col("event").is_null() | unreadable),
        "incomplete": is_view & (pl.col("page").is_null() | (is_anonymous & unreadable)),
        UNPARSED: unreadable | (is_view & (pl.col("page").str.len_bytes() > MAX_URL_BYTES)),
        "outside period": ~within(settings.since, settings.until, settings.date_order),
    }
    if len(bad := rows.filter("is_view", ~reasons["incomplete"], reasons[UNPARSED])):
        row, time, page = bad.select("row", "spelled", "page").row(0)
        batch.first_unparsed = f"row {row + 1}, with the time {time!r} and the page {page!r}"
    if (settings.since or settings.until) and rows["spelled"].is_null().all() and len(rows):
        raise SemwumError(f"{events.name} has no times. Leave out `since=` and `until=`.")
    rows = batch.tally.keep(rows, first_of(reasons, REASON)).with_columns(no_id=is_anonymous)
    rows = _identified(rows).with_columns(event=batch.tag_digests(rows["event"]))
    # A view with no id is kept as an event, so that each day's can be counted.
    no_id, size = pl.col("no_id"), pl.lit(numbers(rows["bytes"], whole=True))
    address = pl.col("visitor") % 2**ADDRESS_BITS_OF_VISITOR
    batch.requests = with_arrivals(rows, batch).select(
        *("session", "host", "time", *ARRIVAL_COLUMNS, *job.extra_columns),
        pl.col("offset").cast(pl.Float32),
        pl.col("value").cast(pl.Float64),
        visitor=pl.when(no_id).then(NO_ID).otherwise("visitor").cast(pl.UInt64),
        address=pl.when(no_id).then(NO_ID).otherwise(address).cast(pl.UInt32),
        url=pl.when(is_view & ~no_id).then("url"),
        event=pl.when(is_view & no_id).then(UNNAMED).otherwise("event").cast(pl.UInt32),
        role=pl.lit("event", ROLE),
        order=pl.col("row").cast(pl.Int64) + order,
        bytes=pl.when(size > 0).then(size).cast(pl.Float32),
    )
    return batch


def _completed(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    """Every column, with null for what is absent or stands for nobody."""
    if job.samples:
        cells = pl.exclude("is_view").cast(pl.String).fill_null("")
        rows = rows.with_columns(line=pl.concat_str(cells, separator=","))
    rows = rows.with_columns(has_referrer="referrer" in rows)
    absent = [name for name in _COLUMNS if name not in rows]
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    who = pl.col("session", "visitor").cast(pl.String)
    return rows.with_columns(
        pl.when(~who.is_in(BLANKS)).then(who).name.keep(), pl.col("page").cast(pl.String)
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


def _identified(rows: pl.DataFrame) -> pl.DataFrame:
    """Digests for `visitor` and `session`."""
    session, visitor = pl.col("session"), pl.col("visitor")
    pairs = rows.select(session, visitor).drop_nulls().unique()
    names = pairs["session"]
    # Sessions may be numbered for each visitor, or named by their start as Google Analytics does.
    # Otherwise a second visitor in one session is the first under another name, as after a login.
    per_visitor = len(pairs) > 1.5 * names.n_unique() or names.str.contains(r"^1[0-9]{9}$").all()
    first = pl.when(session.is_not_null()).then(visitor.drop_nulls().first().over(session))
    if len(pairs) and (rows["visitor"].has_nulls() or len(pairs) > names.n_unique()):
        known = [visitor, first] if per_visitor else [first, visitor]
        rows = rows.with_columns(visitor=pl.coalesce(known))
    start = pl.col("time").min().over(session) if rows["visitor"].has_nulls() else None
    return per_distinct(rows.with_columns(start=start), ["visitor", "session", "start"], _digested)


def _digested(ids: pl.DataFrame) -> pl.DataFrame:
    """A session with no visitor is its own. If its name is short, its `start` is part of that."""
    session = pl.col("session")
    start = pl.when(session.str.len_bytes() < _UNIQUE_NAME).then(pl.col("start").cast(pl.String))
    names = ids.select(pl.coalesce("visitor", session + "@" + start.fill_null(""))).to_series()
    own = names.str.extract(_OWN_VISITOR).str.to_integer(base=16, dtype=pl.UInt64)
    return ids.select(
        visitor=own.fill_null(digests(names)),
        session=pl.when(session.is_not_null()).then(digests(ids["session"])),
    )
