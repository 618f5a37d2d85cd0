"""Which column of an event table holds what, to judge by its name and its values."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import polars as pl

from semwum.logs.fields import BROWSER
from semwum.logs.hosts import DOMAIN
from semwum.tables import find_columns, normalised_name, tidy

# What tells one event from another. The best name of each comes first.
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
# What tells how a visit began. These names may have words before them, as `page_referrer` has.
# The agent is found by its values alone.
ARRIVAL_ALIASES = {
    "referrer": """referer referrer_url referer_url referring_url referring_site referrer_domain
        referring_domain referrer_host refr_urlhost""",
    "utm_source": "mtm_source mkt_source campaign_source manual_source",
    "utm_medium": "mtm_medium mkt_medium campaign_medium manual_medium medium",
    "utm_campaign": "mtm_campaign mkt_campaign campaign campaign_name",
    "device": "device_type device_category dvce_type screen_size",
}
DEVICES = {
    **dict.fromkeys(["desktop", "laptop", "computer"], "desktop"),
    **dict.fromkeys(["mobile", "smartphone", "phone", "phablet"], "mobile"),
    "tablet": "tablet",
}
BLANKS = [  # what exports write in place of nothing
    *("(not set)", "null", "NULL", "None", "NaN", "nan"),
    *("NA", "N/A", "n/a", "#N/A", "-", "\\N"),
]
NO_ORIGIN = [*BLANKS, "(none)", "(direct)", "$direct", "direct", "(organic)", "(referral)"]

_URL = rf"^(?:/|[a-z-]+://|{DOMAIN}/)"
_ABOUT_PAGES = re.compile(r"(?i)page|screen|product|item|article|content|sku")
_OTHER_URLS = re.compile(
    r"(?i)(?<!h)ref|prev|next|from|source|target|land|entry|exit|first|last|initial|ima?g|thumb"
)
_OF_EARLIER_VISITS = re.compile(r"(?i)initial|first|last|^traffic_source\.")
_SAMPLE_ROWS = 2000


def choose_columns(views: pl.DataFrame, named: Mapping[str, str]) -> dict[str, str]:
    """The header of each column of a table, given its page views and those `named` already."""
    sample = views.gather_every(len(views) // _SAMPLE_ROWS + 1)
    free = {column.name: _text(column) for column in sample if _is_plain(column.dtype)}
    for header in named.values():
        free.pop(header, None)
    choosers: dict[str, Callable[[dict[str, pl.Series]], str | None]] = {
        "session": partial(_first_filled, "session"),
        "visitor": partial(_first_filled, "visitor"),
        "date": partial(_first_filled, "date"),
        "time": _time,
        "bytes": partial(_first_filled, "bytes"),
        "referrer": partial(_first_matching, "referrer", rf"{_URL}|^{DOMAIN}$"),
        "utm_source": _campaign_source,
        "utm_medium": partial(_first_matching, "utm_medium", r"\pL"),
        "utm_campaign": partial(_first_matching, "utm_campaign", "."),
        "device": partial(_first_matching, "device", rf"(?i)^(?:{'|'.join(DEVICES)})$"),
        "agent": _agent,
        "page": _page,
    }
    chosen = dict(named)
    for column, choose in choosers.items():
        if column not in chosen and (best := choose(free)) is not None:
            chosen[column] = best
            del free[best]
    return {name: chosen[name] for name in [*named, *ALIASES, *choosers] if name in chosen}


def _first_filled(column: str, free: dict[str, pl.Series]) -> str | None:
    """The best named of the columns that are mostly filled, or else of all."""
    return max(_named_as(column, free), key=lambda one: _filled(free[one]) >= 0.5, default=None)


def _first_matching(column: str, pattern: str, free: dict[str, pl.Series]) -> str | None:
    """The best named of the columns whose values mostly match, or else of the empty ones."""
    values = {one: free[one].filter(~free[one].is_in(NO_ORIGIN)) for one in _named_as(column, free)}
    fitting = [one for one in values if values[one].is_empty() or _mostly(values[one], pattern)]
    return max(fitting, key=lambda one: not values[one].is_empty(), default=None)


def _campaign_source(free: dict[str, pl.Series]) -> str | None:
    """A plain `source` may mean anything, unless it stands beside a `medium`."""
    pair = find_columns(list(free), {"source": ["session_source"], "medium": ["session_medium"]})
    plain = list(free)[pair["source"]] if len(pair) == 2 else None
    return _first_matching("utm_source", ".", free) or plain


def _time(free: dict[str, pl.Series]) -> str | None:
    """A column that is named as one, or else that has a different date and time in most rows."""
    stamps = (
        header
        for header, values in free.items()
        if _mostly(values, r"^\d{4}-\d\d-\d\d[ T]\d\d:") and values.n_unique() > len(values) / 2
    )
    return _first_filled("time", free) or next(stamps, None)


def _agent(free: dict[str, pl.Series]) -> str | None:
    browsers = {header: values.str.contains(f"^{BROWSER}").sum() for header, values in free.items()}
    return max(filter(browsers.get, browsers), key=browsers.__getitem__, default=None)


def _page(free: dict[str, pl.Series]) -> str | None:
    """URLs come before names and ids, and those before small numbers, such as a listing's pages.

    Among equals the better name wins, and then the column with more values.
    """
    named = _named_as("page", free)
    others = [one for one in free if one not in named and not _OTHER_URLS.search(one)]
    others = [  # a loose name may outdo a poor column, but is too little to go by alone
        one for one in others if _mostly(free[one], _URL) or (named and _ABOUT_PAGES.search(one))
    ]
    others.sort(key=lambda one: -free[one].n_unique())

    def rank(header: str) -> tuple[bool, ...]:
        values = free[header]
        is_counter = bool(values.str.contains(r"^\d\d?$").all())
        is_sure = _mostly(values, _URL) or bool(find_columns([header], {"page": ()}))
        return _filled(values) >= 0.5, not is_counter, is_sure, _filled(values) >= 0.9

    return max([*named, *others], key=rank, default=None)


def _named_as(column: str, free: Mapping[str, object]) -> list[str]:
    """The headers that may stand for a column, best first."""
    spellings = [column, *(ALIASES | ARRIVAL_ALIASES)[column].split()]
    headers = list(free)
    found = [headers[at] for at in find_columns(headers, dict.fromkeys(spellings, ())).values()]
    if column in ARRIVAL_ALIASES:
        found += [
            header
            for spelling in spellings
            for header in headers
            if normalised_name(header).endswith(normalised_name(spelling))
            and not _OF_EARLIER_VISITS.search(header)
        ]
    return found


def _is_plain(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype not in (pl.Binary, pl.Object)


def _text(column: pl.Series) -> pl.Series:
    return tidy(column).cast(pl.String).replace(BLANKS, None)


def _filled(values: pl.Series) -> float:
    return values.count() / max(len(values), 1)


def _mostly(values: pl.Series, pattern: str) -> bool:
    return 2 * values.str.contains(pattern).sum() > values.count()
