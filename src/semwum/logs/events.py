"""Event tables: rows that are all page views, by a session or a visitor."""

import re
from dataclasses import dataclass

import polars as pl

from semwum.errors import SemwumError
from semwum.inputs import Input
from semwum.logs.settings import LogSettings
from semwum.tables import Columns, find_columns, read_table
from semwum.tables.header import find_header
from semwum.tables.reading import JSON_LINES

ALIASES = {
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
EVENT_COLUMNS = tuple(ALIASES)


@dataclass(frozen=True)
class Events:
    """A table's `rows`: those of `EVENT_COLUMNS` that it has, and whether each row `is_view`."""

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


def _named(settings: LogSettings) -> dict[str, str | None]:
    """What the user calls each column, or None."""
    return {column: getattr(settings, f"{column}_column", None) for column in ALIASES}


def _columns(settings: LogSettings) -> Columns:
    """The columns to look for. One that the user names has no other spelling."""
    named = _named(settings)
    taken = find_columns(list(filter(None, named.values())), {column: [] for column in ALIASES})
    usual = {c: ALIASES[c].split() for c in ALIASES if not named[c] and c not in taken}
    return {spelled: [] for spelled in named.values() if spelled} | usual
