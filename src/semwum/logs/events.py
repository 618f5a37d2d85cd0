"""Event tables: a row for each page view or other event, by a session or a visitor."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from semwum.core.errors import SemwumError
from semwum.logs.event_columns import ALIASES, choose_columns
from semwum.logs.event_values import event_values
from semwum.logs.exports import event_kinds, flatten, short_name, tool_of, whole_urls
from semwum.logs.fields import find_fields, has_required_fields
from semwum.logs.settings import LogSettings
from semwum.logs.wrappers import ENVELOPE_KEYS
from semwum.tables import Columns, column_names, find_columns, tidy

EVENT_COLUMNS = tuple(ALIASES)
FACET = "facet:"  # before a facet's name, it makes the name of its column
_PERSONAL_COLUMNS = ("page", "session", "visitor", "agent", "referrer")


@dataclass(frozen=True)
class Events:
    """A table's `rows`, with those of these columns that it has.

    They are `EVENT_COLUMNS`, `referrer`, `agent`, `device`, `utm_source`, `utm_campaign`, one for
    each facet, the name and the `value` of the `event`, and whether the row `is_view`.
    """

    name: str
    rows: pl.DataFrame
    headers: dict[str, str]  # what the table calls each column

    @property
    def identifying(self) -> pl.DataFrame:
        """The columns by which rows that were read before are known."""
        return self.rows.select(name for name in self.rows.columns if name in EVENT_COLUMNS)

    @property
    def described_columns(self) -> str:
        """Which column holds what, as in `page: url, visitor: client_id`."""
        return ", ".join(f"{c}: {h}" for c, h in self.headers.items() if not c.startswith(FACET))


def is_request_table(names: Sequence[str], fields: Collection[str], settings: LogSettings) -> bool:
    """Whether rows with these keys, which hold these fields, are a server's requests.

    Requests are cleaned as any log's. Events are not, and name their own sessions or visitors.
    """
    if not has_required_fields({*fields, *(["time"] * ("date" in fields))}):
        return False
    found = find_columns(names, _columns(settings)).keys()
    served = "status" in fields or "request" in fields
    if found & {"session", settings.session_column, settings.visitor_column}:
        return served and bool({"method", "request", "agent"} & set(fields))
    is_clicks = "query" in fields and not {"method", "agent", "referrer"} & set(fields)
    return served or not ("visitor" in found or is_clicks)


def table_columns(settings: LogSettings) -> Columns:
    """The columns by which the header of a table of events, requests or log lines is found."""
    requests = ["cs_uri_stem", "cs_uri", "request", "request_url", "client_request_uri"]
    return {**_columns(settings), "request url": requests, "log line": ENVELOPE_KEYS}


def looks_like_table(head: bytes, settings: LogSettings) -> bool:
    """Whether a text file starts as a table of events, of requests or of log lines might."""
    names = column_names(head, table_columns(settings))
    has_lines = not head.startswith(b"{") and len(names) > 1 and set(names) & set(ENVELOPE_KEYS)
    is_log = has_lines or {"request", "target"} & set(find_fields(names).values())
    return bool(is_log or _named_parts(names, settings))


def is_event_table(head: bytes, settings: LogSettings) -> bool:
    """Whether a text file's header names both the pages and who viewed them."""
    return _named_parts(column_names(head, table_columns(settings)), settings) == 2


def read_events(table: pl.DataFrame, name: str, settings: LogSettings) -> Events:
    """The events in a table as `load_table` gives it."""
    given = {column: header for column, header in _named(settings).items() if header}
    table = flatten(table, [*given.values(), *settings.facets])
    named = {column: _header(table, header, name) for column, header in given.items()}
    kinds, event_header = event_kinds(table.drop(named.values()), name, tool_of(table))
    views = table.filter(kinds["is_view"]) if kinds["is_view"].any() else table
    headers = choose_columns(views, named)
    if "page" not in headers:
        raise _no_column(table, "page", name)
    if "session" not in headers and "visitor" not in headers:
        raise SemwumError(
            f"{name} has no `session` or `visitor` column, so its rows cannot be grouped. "
            "Name the one that it has with `session_column=` or `visitor_column=`. "
            "As a log, it would need each request's address and time of day."
        )
    for facet in settings.facets:
        header = headers[FACET + facet] = _header(table, facet, name)
        if used := [one for one in _PERSONAL_COLUMNS if headers.get(one) == header]:
            raise SemwumError(f"`{header}` holds each row's {used[0]}. Choose another facet.")
    rows = pl.DataFrame({column: tidy(table[header]) for column, header in headers.items()})
    filled = rows.select(pl.any_horizontal(pl.col(n).is_not_null() for n in ALIASES if n in rows))
    others = table.drop(headers[column] for column in ALIASES if column in headers)
    rows = rows.with_columns(*kinds, page=whole_urls(rows["page"], others))
    if event_header:
        rows = rows.with_columns(event_values(others, kinds["event"].is_not_null()))
        headers["event"] = event_header
    return Events(name, rows.filter(filled.to_series()), headers)


def _header(table: pl.DataFrame, wanted: str, name: str) -> str:
    """The header that the user means, whatever its case and punctuation."""
    if wanted in table.columns:
        return wanted
    if not (found := find_columns(table.columns, {wanted: [short_name(wanted)]})):
        raise _no_column(table, wanted, name)
    return table.columns[found[wanted]]


def _no_column(table: pl.DataFrame, column: str, name: str) -> SemwumError:
    return SemwumError(
        f"{name} has no `{column}` column; it has {', '.join(table.columns)[:200]!r}. "
        f"Name a column `{column}` in its header."
    )


def _named_parts(names: Sequence[str], settings: LogSettings) -> int:
    found = find_columns(names, _columns(settings))
    who = {settings.session_column or "session", settings.visitor_column or "visitor"}
    return ((settings.page_column or "page") in found) + bool(who & found.keys())


def _named(settings: LogSettings) -> dict[str, str | None]:
    """What the user calls each column, or None."""
    return {column: getattr(settings, f"{column}_column", None) for column in ALIASES}


def _columns(settings: LogSettings) -> Columns:
    """The columns to look for. One that the user names has no other spelling."""
    named = _named(settings)
    taken = find_columns(list(filter(None, named.values())), {column: [] for column in ALIASES})
    usual = {c: ALIASES[c].split() for c in ALIASES if not named[c] and c not in taken}
    return {spelled: [] for spelled in named.values() if spelled} | usual
