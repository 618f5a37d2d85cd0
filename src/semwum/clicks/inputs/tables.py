"""Reading a table of clicks: Search Console's, an analytics tool's, or any other."""

import re

import polars as pl

from semwum.content import PAGE_HEADERS
from semwum.core.errors import SemwumError
from semwum.io.inputs import Input, is_path
from semwum.logs import LogSettings
from semwum.runtime.progress import notes
from semwum.tables import find_columns, load_table, select_columns, whole_numbers

# The headers of Search Console in several languages, its connectors, analytics tools and AOL.
COLUMNS: dict[str, tuple[str, ...]] = {
    "query": (
        *("queries", "top queries", "search query", "search term", "keyword", "keywords", "q"),
        *("suchanfrage", "häufigste suchanfragen", "requête", "requêtes les plus fréquentes"),
        *("consulta", "consultas principales", "query più frequenti", "zoekopdracht", "zapytanie"),
        *("sökfråga", "sorgu", "запрос", "クエリ", "查询", "查詢", "검색어"),
    ),
    "page": PAGE_HEADERS,
    "clicks": ("url clicks", "total clicks", "click", "count"),
    "visitor": (
        *("anon id", "visitor id", "user pseudo id", "client id", "distinct id", "user", "user id"),
        *("visitor ip", "client ip", "ip", "session id", "session"),
    ),
}
_CLICK = re.compile(r"(?i)cli[cq]|kli[ck]|tıklama|клик|クリック|点击|點擊|클릭")
_NO_COUNT = re.compile(r"(?i)ctr|rate|through|%|taux|tasso|率|pos|rank|time|date|cost|_?id$|_at$")
_NOT_PROVIDED = ["-", "(not provided)", "(not set)"]


def read_click_table(source: Input, settings: LogSettings, named: dict[str, str]) -> pl.DataFrame:
    """The rows with a click, as `query`, `page`, `clicks` and, if there is one, `visitor`.

    `named` has the headers that the user gave for some of those columns.
    """
    name = str(source) if is_path(source) else "The data frame"
    columns = COLUMNS | {column: (header,) for column, header in named.items()}
    table = _with_api_keys(load_table(source, columns, name))
    for column, header in named.items():  # a named column outranks one with the usual name
        if (at := find_columns(table.columns, {header: ()}).get(header)) is not None:
            table = table.with_columns(table.to_series(at).alias(column))
            columns[column] = ()
    found = find_columns(table.columns, columns)
    if missing := [column for column in ("query", "page") if column not in {*found, *named}]:
        raise SemwumError(
            f"{name} has no `{missing[0]}` column, and every row needs both `query` and `page`. "
            f"If it has another name, give it as `{missing[0]}_column=`. "
            "Search Console's Export button lists queries and pages apart: export them together, "
            "through its API with both dimensions, its bulk export, or Looker Studio's URL "
            "Impression table."
        )
    if "clicks" not in {*found, *named}:
        others = [header for at, header in enumerate(table.columns) if at not in found.values()]
        columns["clicks"] = _count_header(table.select(others), name)
    table = select_columns(table, columns, COLUMNS.keys() - named, name)
    clicks = whole_numbers(table["clicks"]).fill_null(1) if "clicks" in table else pl.lit(1)
    table = table.with_columns(pl.col("query", "page").cast(pl.String), clicks=clicks)
    if (table["clicks"] < 0).any():
        raise SemwumError(f"{name} has {table['clicks'].min()!s} clicks in a row. Give 0 or more.")
    has_query = ~pl.col("query").is_in(_NOT_PROVIDED)
    table = table.filter(has_query, pl.col("page").is_not_null(), pl.col("clicks") > 0)
    if table.is_empty():
        raise SemwumError(f"{name} has no row with a query, a page and a click. Give one that has.")
    table = table.filter(~pl.col("page").is_in(settings.unwanted(table["page"].unique().to_list())))
    if table.is_empty():
        raise SemwumError(f"`include=` and `exclude=` leave no page of {name}. Widen them.")
    # Rows with an empty visitor could all be one person's.
    return table.with_columns(pl.col("^visitor$").cast(pl.String).fill_null(""))


def _count_header(others: pl.DataFrame, name: str) -> tuple[str, ...]:
    """Of the columns with no known header, the one that counts clicks, if one is named so."""
    counts = [one for one in others.columns if _CLICK.search(one) and not _NO_COUNT.search(one)]
    if len(counts) > 1:
        raise SemwumError(
            f"Any of {', '.join(counts)} could count the clicks in {name}. "
            "Name one with `clicks_column=`."
        )
    if not counts:
        remedy = "If one of its columns counts them, name it with `clicks_column=`."
        tell = notes.warning if others.width else notes.info
        tell("%s has no `clicks` column, so each row is one click. %s", name, remedy)
    return tuple(counts)


def _with_api_keys(table: pl.DataFrame) -> pl.DataFrame:
    """Search Console's API lists a row's dimensions under `keys`, in the order asked for."""
    if table.schema.get("keys") != pl.List(pl.String):
        return table
    longest = table.select(pl.col("keys").list.len().max()).item()
    for at in range(longest):
        values = table["keys"].list.get(at, null_on_oob=True)
        if values.str.contains("^https?://").all():
            table = table.with_columns(page=values)
        elif not values.str.contains(r"^(?:\d{4}-\d\d-\d\d.*|[A-Z_]+|[a-z]{3})$").all():
            table = table.with_columns(query=values)  # it is no date, device or country
    return table
