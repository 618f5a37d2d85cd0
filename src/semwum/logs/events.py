"""Event tables: a row for each page view or other event, by a session or a visitor."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from semwum.errors import SemwumError
from semwum.logs.exports import flatten, page_views, tool_of, whole_urls
from semwum.logs.fields import find_fields, has_required_fields
from semwum.logs.settings import LogSettings
from semwum.logs.wrappers import ENVELOPE_KEYS
from semwum.tables import Columns, column_names, find_columns, select_columns

ALIASES = {
    "page": """url page_url page_location page_path_and_query_string page_path path uri location
        page_path_and_screen_class current_url pathname url_path page_urlpath request_uri
        context_page_url link page_name page_id page_title item item_id""",
    "session": """session_id ga_session_id visit visit_id idvisit sid session_key domain_sessionid
        session_number""",
    "visitor": """visitor_id user_pseudo_id client_id anonymous_id distinct_id idvisitor
        full_visitor_id domain_userid user_id user uid client device_id cookie_id customer_id""",
    "time": """timestamp datetime event_timestamp event_time ts time_stamp created_at viewed_at
        date_hour_minute date_and_time server_time derived_tstamp collector_tstamp when""",
    "date": "day event_date",
    "bytes": "size page_size bytes_sent response_size content_length",
}
EVENT_COLUMNS = tuple(ALIASES)


@dataclass(frozen=True)
class Events:
    """A table's `rows`: those of `EVENT_COLUMNS` that it has, and whether each row `is_view`."""

    name: str
    rows: pl.DataFrame


def is_request_table(names: Sequence[str], fields: Collection[str], settings: LogSettings) -> bool:
    """Whether records with these keys, which hold these fields, are a server's requests.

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
    table, columns, given = flatten(table), _columns(settings), _named(settings)
    required = [given[column] or column for column in given if given[column] or column == "page"]
    optional = [column for column in columns if column not in required]
    rows = select_columns(table, columns, optional, name)
    rows = rows.rename({spelled: column for column, spelled in given.items() if spelled})
    if "session" not in rows and "visitor" not in rows:
        raise SemwumError(
            f"{name} has no `session` or `visitor` column, so its rows cannot be grouped. "
            "Name the one that it has with `session_column=` or `visitor_column=`. "
            "As a log, it would need each request's address and time of day."
        )
    used = find_columns(table.columns, columns).values()
    others = table.drop(table.columns[at] for at in used)
    is_view = page_views(others, name, tool_of(table)) if others.width else True
    filled = rows.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    rows = rows.with_columns(page=whole_urls(rows["page"], others), is_view=is_view)
    return Events(name, rows.filter(filled))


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
