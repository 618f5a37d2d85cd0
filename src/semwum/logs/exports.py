"""The layouts of analytics tools' exports, brought to a row for each event with flat columns."""

import re
from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from semwum.logs.hosts import DOMAIN
from semwum.progress import notes
from semwum.tables import find_columns, normalised_name, tidy

_GA4 = "$..[?(@.key=='{}')].value.{}_value"
_NESTED = {  # by the column that holds them: the JSON path of each value that becomes a column
    "event_params": {  # Google Analytics 4, from BigQuery
        "page_location": _GA4.format("page_location", "string"),
        "ga_session_id": _GA4.format("ga_session_id", "int"),
    },
    "properties": {  # PostHog, Mixpanel and Segment
        key: f"$.value['{key}']"
        for key in ("$current_url", "url", "$session_id", "distinct_id", "time")
    },
}
_FLATTENED = re.compile(r"^(?:\*\.)?(?:(?:properties|event_params|context\.page)\.)?")
# Normalised from `actionDetails_0_url`, as Matomo's API names it, or `url (actionDetails 0)`.
_MATOMO_ACTION = re.compile(r"(?:actiondetails(\d+))?(url|type|timestamp)(?:actiondetails(\d+))?")

_EVENT_COLUMNS = ("event_name", "event_type", "event")
_VAGUE_COLUMNS = ("name", "type", "hit_type", "action", "action_type")  # may hold anything else
_PAGE_VIEW = re.compile("(?:mpweb|amplitude)?(?:pageview(?:ed)?|viewedpage|screenview)")
_NEVER_VIEWS = {"sessionstart", "firstvisit", "scroll", "userengagement", "engagement"}
_NEVER_VIEWS |= {"autocapture", "pageleave", "pageping"}


def flatten(table: pl.DataFrame) -> pl.DataFrame:
    """A row for each event, with the nested values that matter as columns of their own."""
    table = _matomo_actions(table)
    for name in table.columns:
        if (short := _FLATTENED.sub("", name)) not in table.columns:
            table = table.rename({name: short})
    for name in _NESTED.keys() & set(table.columns):
        nested = table[name]
        if nested.dtype == pl.String:
            text = '{"value":' + nested + "}"
        else:
            text = nested.to_frame("value").to_struct().struct.json_encode()
        values = {key: text.str.json_path_match(path) for key, path in _NESTED[name].items()}
        table = table.with_columns(
            column.alias(key)
            for key, column in values.items()
            if column.count() and key not in table
        )
    found = find_columns(table.columns, {"session_id": (), "visitor_id": ()})
    if tool_of(table) == "umami" and list(found) == ["session_id"]:  # its session is a visitor
        table = table.rename({table.columns[found["session_id"]]: "visitor_id"})
    return table


def page_views(table: pl.DataFrame, name: str, tool: str | None) -> pl.Series:
    """Whether each row is a page view, by the column that names its event. With none, all are."""
    found = find_columns(table.columns, dict.fromkeys(_EVENT_COLUMNS + _VAGUE_COLUMNS, ()))
    for column, at in found.items():
        if not table.dtypes[at].is_nested():
            events = tidy(table.to_series(at)).cast(pl.String).str.to_lowercase()
            events = events.str.replace_all(r"[\W_]", "")
            if views := _view_events(column, set(events.drop_nulls().unique()), tool):
                return events.is_in(list(views)).fill_null(False)
    if unclear := [column for column in _EVENT_COLUMNS if column in found]:
        notes.warning("%s: no `%s` is a page view by name, so every row counts.", name, unclear[0])
    return pl.repeat(True, len(table), eager=True)


def _view_events(column: str, events: set[str], tool: str | None) -> set[str]:
    """The values of a column that mean a page view. Empty if the column does not tell."""
    if named := set(filter(_PAGE_VIEW.fullmatch, events)):
        return named
    if (tool, column) in (("umami", "event_type"), ("matomo", "type")):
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
    who = [name for name in visits.columns if normalised_name(name) in ("idvisit", "visitorid")]
    if isinstance(getattr(visits.schema.get("actionDetails"), "inner", None), pl.Struct):
        actions = visits.select(*who, "actionDetails").explode("actionDetails")
        return actions.unnest("actionDetails").select(*who, "^(url|type|timestamp)$")
    actions_at: dict[int, dict[str, str]] = defaultdict(dict)
    for name in visits.columns:
        found = _MATOMO_ACTION.fullmatch(normalised_name(name))
        if found and (number := found[1] or found[3]):
            actions_at[int(number)][found[2]] = name
    if not actions_at:
        return visits
    visits = visits.with_row_index("_visit")
    parts = [visits.select("_visit", *who, **actions_at[at]) for at in sorted(actions_at)]
    actions = pl.concat(parts, how="diagonal_relaxed").sort("_visit", maintain_order=True)
    filled = pl.any_horizontal(pl.col("^(url|type)$").fill_null("") != "")
    return actions.filter(filled).drop("_visit")
