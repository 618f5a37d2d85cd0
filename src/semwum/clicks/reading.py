"""Reading clicks from tables and access logs, and the labels that score a clustering."""

import numpy as np
import polars as pl

from semwum.arguments import several
from semwum.arrays import Ints
from semwum.clicks.graph import SINGULAR, ClickGraph, Side
from semwum.clicks.site_search import SEARCH_PARAMETERS, search_clicks
from semwum.errors import SemwumError
from semwum.inputs import Input, Inputs, is_path
from semwum.logs import LogSettings, is_log
from semwum.progress import notes
from semwum.sessions import MIN_VISITORS, UNKNOWN
from semwum.tables import read_table, whole_numbers
from semwum.wording import folded

# The headers of Search Console in several languages, its connectors, analytics tools and AOL.
COLUMNS: dict[str, tuple[str, ...]] = {
    "query": (
        *("queries", "top queries", "search query", "search term", "keyword", "keywords", "q"),
        *("suchanfrage", "häufigste suchanfragen", "requête", "requêtes les plus fréquentes"),
        *("consulta", "consultas principales"),
    ),
    "page": (
        *("pages", "top pages", "landing page", "url", "click url", "page url", "page path"),
        *("document", "seite", "landingpage", "page de destination", "página"),
    ),
    "clicks": (
        *("url clicks", "total clicks", "click", "count"),
        *("klicks", "clics", "cliques", "clic"),
    ),
    "visitor": ("anon id", "visitor id", "user", "user id"),
}
_WITHHELD = ["-", "(not provided)", "(not set)"]


def read_clicks(
    source: ClickGraph | Inputs,
    *,
    skip_top: int = 0,
    keep: int | None = None,
    min_visitors: int = MIN_VISITORS,
    reading: LogSettings | None = None,
    search_parameters: tuple[str, ...] = SEARCH_PARAMETERS,
    search_engines: bool = False,
) -> ClickGraph:
    """The graph of a table, a data frame or an access log, or of a list of them.

    Where visitors are known, a query that fewer than `min_visitors` typed is evidence only. It is
    never suggested and names nothing; from a log, even its words are not kept.
    """
    if min_visitors < 1:
        raise SemwumError("--min-visitors must be at least 1.")
    if not isinstance(source, ClickGraph):
        reading = reading or LogSettings()
        sources = several(source)
        logged = [is_log(one, reading) for one in sources]
        frames = [_table(one, reading) for one, log in zip(sources, logged, strict=True) if not log]
        if logs := [one for one, log in zip(sources, logged, strict=True) if log]:
            frames.append(
                search_clicks(logs, reading, search_parameters, search_engines, min_visitors)
            )
        if not frames:
            raise SemwumError("No clicks were given. Name a table of clicks or an access log.")
        graph = ClickGraph.of(pl.concat(frames, how="diagonal_relaxed"), min_visitors)
        source = graph.redacted() if logs else graph
    return source.trimmed(skip_top, keep) if skip_top or keep is not None else source


def read_labels(source: Input | dict[str, str], graph: ClickGraph, side: Side) -> Ints:
    """A number for the label of each page or query, or UNKNOWN. A mapping does as a source too."""
    item = SINGULAR[side]
    if isinstance(source, dict):
        source = pl.DataFrame({item: list(source), "label": list(source.values())})
    columns = {item: COLUMNS[item], "label": ("class", "category", "topic", "subject", "cluster")}
    table = read_table(source, columns, headerless=True).drop_nulls()
    plain = pl.Series([folded(str(label)) for label in table["label"]], dtype=pl.String)
    table = table.with_columns(label=plain, at=graph.find(side, table[item].to_list()))
    table = table.filter(pl.col("at") != UNKNOWN).unique(["at", "label"])
    if doubtful := table.filter(pl.col("at").is_duplicated())["at"].n_unique():
        notes.info("%d %s have several labels, and are not scored.", doubtful, side)
    table = table.filter(pl.col("at").is_unique())
    if table.is_empty():
        raise SemwumError(
            f"The labels name none of the {side} in the clicks, such as "
            f"{max(graph.names(side)[:100], key=bool)}. Check --of, and that both spell them alike."
        )
    labels = np.full(len(graph.names(side)), UNKNOWN)
    labels[table["at"].to_numpy()] = table["label"].rank("dense").to_numpy()
    return labels


def _table(source: Input, settings: LogSettings) -> pl.DataFrame:
    name = str(source) if is_path(source) else "The data frame"
    named = {"page": settings.page_column, "visitor": settings.visitor_column}
    columns = {column: (header,) for column, header in named.items() if header}
    table = read_table(source, COLUMNS | columns, optional=COLUMNS.keys() - columns)
    if missing := [column for column in ("query", "page") if column not in table.columns]:
        raise SemwumError(
            f"{name} has no `{missing[0]}` column, and every row needs both `query` and `page`. "
            "Search Console's Export button lists queries and pages apart: export them together, "
            "through its API with both dimensions, its bulk export, or Looker Studio's URL "
            "Impression table."
        )
    clicks = whole_numbers(table["clicks"]).fill_null(1) if "clicks" in table.columns else pl.lit(1)
    table = table.with_columns(pl.col("query", "page").cast(pl.String), clicks=clicks)
    if (table["clicks"] < 0).any():
        raise SemwumError(f"{name} has {table['clicks'].min()!s} clicks in a row. Give 0 or more.")
    asked = ~pl.col("query").is_in(_WITHHELD)
    table = table.filter(asked, pl.col("page").is_not_null(), pl.col("clicks") > 0)
    if table.is_empty():
        raise SemwumError(f"{name} has no row with a query, a page and a click. Give one that has.")
    table = table.filter(~pl.col("page").is_in(settings.unwanted(table["page"].unique().to_list())))
    if table.is_empty():
        raise SemwumError(f"--include and --exclude leave no page of {name}. Widen them.")
    return table
