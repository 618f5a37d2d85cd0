"""Telling what kind of source a file is, from how it begins."""

import json
import re
from contextlib import suppress
from enum import Enum, auto

import polars as pl

from semwum.hierarchy.sources.page_lists import COLUMNS, is_url_list, starts_with_pairs
from semwum.rdf import Syntax, head_of, rdf_syntax, xml_root
from semwum.tables import PARQUET, find_columns, find_header, normalised_name

# A table with such a column records visits, so its pages must not count as listed.
_VISIT_COLUMN = re.compile(
    r"session(?!s)|visit(?!(?:or)?s)|user(?!s)|client|customer|cookie|device"
    r"|anonymous|distinct|^(?:[us]id|ip)$"
)


class SourceKind(Enum):
    """The sources that are not RDF."""

    SITEMAP = auto()
    URL_LIST = auto()
    TABLE = auto()


def kind_of(data: bytes, name: str) -> Syntax | SourceKind | None:
    """A file's RDF syntax or other kind; None if it is no hierarchy, such as a log."""
    if data.startswith(PARQUET):
        with suppress(pl.exceptions.PolarsError):
            return _table_kind(list(pl.read_parquet_schema(data)))
        return None
    head = head_of(data)
    if xml_root(head) in ("urlset", "sitemapindex"):
        return SourceKind.SITEMAP
    if syntax := rdf_syntax(head, name):
        return syntax
    if head.startswith("{"):
        with suppress(ValueError, RecursionError):
            return _table_kind(list(json.loads(head.partition("\n")[0])))
    header = find_header(head, COLUMNS)
    if sum(map(bool, header.names)) > 1 and "page" in find_columns(header.names, COLUMNS):
        return _table_kind(header.names)
    if starts_with_pairs(head):
        return SourceKind.TABLE
    return SourceKind.URL_LIST if is_url_list(head) else None


def _table_kind(header: list[str]) -> SourceKind | None:
    records_visits = any(_VISIT_COLUMN.search(normalised_name(name)) for name in header)
    return (
        SourceKind.TABLE if len(find_columns(header, COLUMNS)) == 2 and not records_visits else None
    )
