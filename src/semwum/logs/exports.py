"""The layouts of analytics tools' exports, brought to a row for each event with flat columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

import polars as pl

from semwum.logs.hosts import DOMAIN
from semwum.runtime.progress import notes
from semwum.tables import find_columns, normalised_name, numbers, tidy

_GA4 = "$..[?(@.key=='{}')].value.{}_value"
_NESTED = {  # by the column that holds them: the values that become columns
    "event_params": "page_location ga_session_id page_referrer",  # Google Analytics 4
    "properties": """$current_url url $session_id distinct_id time $referrer referrer
        $raw_user_agent $device_type utm_source utm_campaign""",  # PostHog, Mixpanel and Segment
}
_FLATTENED = re.compile(r"^(?:\*\.)?(?:(?:properties|event_params|context\.page)\.)?")
# Normalised from `actionDetails_0_url`, as Matomo's API names it, or `url (actionDetails 0)`.
_MATOMO_ACTION = re.compile(
    r"(?:actiondetails(\d+))?(url|type|timestamp|revenue)(?:actiondetails(\d+))?"
)
_OF_ACTION = re.compile("actiondetails|^(?:url|type|timestamp|revenue)$")

_EVENT_COLUMNS = ("event_name", "event_type", "event")
_CODED_COLUMNS = {"umami": "event_type", "matomo": "type"}  # in which 1 is a page view
_VAGUE_COLUMNS = ("name", "type", "hit_type", "action", "action_type")  # may hold anything else
_PAGE_VIEW = re.compile("(?:mpweb|amplitude)?(?:pageview(?:ed)?|viewedpage|screenview)")
_NEVER_VIEWS = {"sessionstart", "firstvisit", "scroll", "userengagement", "engagement"}
_NEVER_VIEWS |= {"autocapture", "pageleave", "pageping"}


def flatten(table: pl.DataFrame, wanted: Sequence[str] = ()) -> pl.DataFrame:
    """A row for each event, with the usual nested values and any `wanted` ones as columns."""
    table = _matomo_actions(table)
    for name in table.columns:
        if (short := short_name(name)) not in table.columns:
            table = table.rename({name: short})
    for name in _NESTED.keys() & set(table.columns):
        keys = [*_NESTED[name].split(), *map(short_name, wanted)]
        table = table.with_columns(_nested_values(table[name], [k for k in keys if k not in table]))
    table = _with_dates(_unnested(table))
    found = find_columns(table.columns, {"session_id": (), "visitor_id": ()})
    if tool_of(table) == "umami" and list(found) == ["session_id"]:  # its session is a visitor
        table = table.rename({table.columns[found["session_id"]]: "visitor_id"})
    return table


def short_name(header: str) -> str:
    """A header without the container that it was flattened from, such as `properties.`."""
    return _FLATTENED.sub("", header)


def event_kinds(
    table: pl.DataFrame, name: str, tool: str | None
) -> tuple[pl.DataFrame, str | None]:
    """Each row's `event` and whether it `is_view`; and the header of the column that tells.

    With no such column, every row is a view. `event` is null for a view, and for what the tool
    sends by itself, such as `scroll`.
    """
    coded = [_CODED_COLUMNS[tool]] if tool else []
    found = find_columns(
        table.columns, dict.fromkeys([*coded, *_EVENT_COLUMNS, *_VAGUE_COLUMNS], ())
    )
    columns = {
        column: tidy(table.to_series(at)).cast(pl.String)
        for column, at in found.items()
        if not table.dtypes[at].is_nested()
    }
    verdicts = {}
    for column, spelled in columns.items():
        if column in coded:  # a spreadsheet may write 1 as 1.0
            spelled = spelled.set(numbers(spelled).eq_missing(1), "1")
        events = _plain(spelled)
        if views := _view_events(column, set(events.drop_nulls().unique()), tool):
            verdicts[column] = events.is_in(list(views)).fill_null(False)
            if verdicts[column].any():
                break
    if verdicts:
        telling = list(verdicts)[-1]
        names = (columns[one] for one in ("event_name", "event", telling) if one in columns)
        named = pl.select(pl.coalesce(names)).to_series()
        is_chosen = ~verdicts[telling] & ~_plain(named).is_in(list(_NEVER_VIEWS))
        kinds = pl.select(event=pl.when(is_chosen).then(named), is_view=verdicts[telling])
        return kinds, table.columns[found[telling]]
    if unclear := [column for column in _EVENT_COLUMNS if column in found]:
        notes.warning("%s: no `%s` is a page view by name, so every row counts.", name, unclear[0])
    return pl.select(is_view=pl.repeat(True, len(table))), None


def as_json(nested: pl.Series) -> pl.Series:
    """A column of structs, or of JSON text, as the text of objects that have them under `value`."""
    if nested.dtype.is_nested():
        return nested.to_frame("value").to_struct().struct.json_encode()
    return '{"value":' + nested.cast(pl.String) + "}"


def _nested_values(nested: pl.Series, keys: list[str]) -> list[pl.Series]:
    """The values of those keys that a column of structs, or of JSON text, has."""
    text = as_json(nested)
    found: list[pl.Series] = []
    for key in dict.fromkeys(keys):
        if not text.str.contains(f'"{key}"', literal=True).any():
            continue
        paths = [f"$.value['{key}']"]
        if nested.name == "event_params":
            paths = [_GA4.format(key, kind) for kind in ("string", "int")]
        values = (text.str.json_path_match(path).alias(key) for path in paths)
        found += islice(filter(pl.Series.count, values), 1)
    return found


def _plain(events: pl.Series) -> pl.Series:
    return events.str.to_lowercase().str.replace_all(r"[\W_]", "")


def _unnested(table: pl.DataFrame) -> pl.DataFrame:
    """The table with a column such as `geo.country` for each field of its structs."""
    while structs := [c for c in table if c.dtype == pl.Struct and c.name not in _NESTED]:
        table = table.drop(column.name for column in structs).with_columns(
            column.struct.field(field).alias(f"{column.name}.{field}")
            for column in structs
            for field in column.struct.fields
        )
    return table


def _with_dates(table: pl.DataFrame) -> pl.DataFrame:
    """The table with whole dates under `day`, if their years and months have columns too."""
    found = find_columns(table.columns, dict.fromkeys(["year", "month", "day"], ()))
    parts = [tidy(table.to_series(at)).cast(pl.String) for at in found.values()]
    if len(parts) < 3 or not all(part.str.contains(r"^\d{1,4}$").all() for part in parts):
        return table
    dates = pl.concat_str((part.str.zfill(2) for part in parts), separator="-")
    return table.with_columns(dates.alias(parts[-1].name))


def _view_events(column: str, events: set[str], tool: str | None) -> set[str]:
    """The values of a column that mean a page view. Empty if the column does not tell."""
    if named := set(filter(_PAGE_VIEW.fullmatch, events)):
        return named
    if tool and column == _CODED_COLUMNS[tool]:
        return {"1", "action"}
    if "page" in events and events & {"track", "identify", "event"}:  # Segment; Universal Analytics
        return {"page"}
    if column in _EVENT_COLUMNS and (events & {"view", "pv", "page"} or events & _NEVER_VIEWS):
        return {"view", "pv", "page"}
    return set()


def tool_of(table: pl.DataFrame) -> str | None:
    """`umami` or `matomo`, if the columns are theirs: both give common names their own meaning."""
    names = set(map(normalised_name, table.columns))
    return "matomo" if "idvisit" in names else "umami" if {"visitid", "urlpath"} <= names else None


def whole_urls(page: pl.Series, table: pl.DataFrame) -> pl.Series:
    """The pages, joined with the query and the host where a table keeps those in other columns."""
    columns: dict[str, Sequence[str]] = {
        "url_query": ("page_urlquery", "query_string"),
        "hostname": ("page_urlhost", "host"),
    }
    found = find_columns(table.columns, columns)
    parts = {name: tidy(table.to_series(at)).cast(pl.String) for name, at in found.items()}
    url = pl.lit(page := page.cast(pl.String))
    if "url_query" in parts:
        query = "?" + parts["url_query"].str.strip_prefix("?")
        url = pl.coalesce(pl.when(url.str.contains("^/[^?#]*$")).then(url + pl.lit(query)), url)
    if "hostname" in parts and parts["hostname"].drop_nulls().n_unique() > 1:
        origin = pl.lit("https://" + parts["hostname"])
        url = pl.coalesce(pl.when(url.str.starts_with("/")).then(origin + url), url)
    if 2 * page.str.contains(f"^{DOMAIN}/").sum() > page.count():  # Matomo stores no scheme
        url = (
            pl.when(url.str.contains(f"^{DOMAIN}(?:[/?]|$)")).then("https://" + url).otherwise(url)
        )
    return pl.select(url.alias("page")).to_series()


def _matomo_actions(visits: pl.DataFrame) -> pl.DataFrame:
    """A row for each action, if these are the rows of Matomo's visits log."""
    of_visit = [
        name
        for name, dtype in visits.schema.items()
        if not dtype.is_nested() and not _OF_ACTION.search(normalised_name(name))
    ]
    if isinstance(getattr(visits.schema.get("actionDetails"), "inner", None), pl.Struct):
        actions = visits.select(*of_visit, "actionDetails").explode("actionDetails")
        return actions.select(
            *of_visit, pl.col("actionDetails").struct.field("^(url|type|timestamp|revenue)$")
        )
    actions_at: dict[int, dict[str, str]] = defaultdict(dict)
    for name in visits.columns:
        found = _MATOMO_ACTION.fullmatch(normalised_name(name))
        if found and (number := found[1] or found[3]):
            actions_at[int(number)][found[2]] = name
    if not actions_at:
        return visits
    visits = visits.with_row_index("_visit")
    parts = [visits.select("_visit", *of_visit, **actions_at[at]) for at in sorted(actions_at)]
    actions = pl.concat(parts, how="diagonal_relaxed").sort("_visit", maintain_order=True)
    filled = pl.any_horizontal(pl.col("^(url|type)$").fill_null("") != "")
    return actions.filter(filled).drop("_visit")
