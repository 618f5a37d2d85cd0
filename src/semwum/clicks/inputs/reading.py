"""Reading clicks from tables and access logs, and the labels that score a clustering."""

import numpy as np
import polars as pl

from semwum.clicks.graph import SINGULAR, ClickGraph, Side
from semwum.clicks.inputs.privacy import drop_private_pages, redact_queries
from semwum.clicks.inputs.site_search import SEARCH_PARAMETERS, search_clicks
from semwum.clicks.inputs.tables import COLUMNS, read_click_table
from semwum.core.arguments import several
from semwum.core.arrays import Ints
from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.io.inputs import Input, Inputs
from semwum.logs import LogSettings, is_log
from semwum.runtime.progress import notes
from semwum.sessions import UNKNOWN
from semwum.tables import read_table
from semwum.traffic import MIN_VISITORS


def read_clicks(
    source: ClickGraph | Inputs,
    *,
    skip_top: int = 0,
    keep: int | None = None,
    min_visitors: int = MIN_VISITORS,
    allow_secrets: bool = False,
    query_column: str | None = None,
    clicks_column: str | None = None,
    reading: LogSettings | None = None,
    search_parameters: tuple[str, ...] = SEARCH_PARAMETERS,
    search_engines: bool = False,
) -> ClickGraph:
    """Read search clicks, and withhold what is private.

    A query or page is private if it holds an e-mail address or a token, or if visitors are known
    and too few had it. A private page is dropped. A private query keeps its clicks, not its words.

    Parameters
    ----------
    source
        A table or data frame of `query`, `page` and optionally `clicks` and `visitor`; an access
        log with site searches; a list of those; or a graph to trim.
    skip_top, keep
        Drop the `skip_top` most clicked queries and pages, and keep the next `keep` of each.
    min_visitors
        How many people make a query, or a table's page, public.
    allow_secrets
        Show queries and pages that hold an address or a token.
    query_column, clicks_column
        A table's headers for these, if they are not found.
    reading
        How to read logs. Its globs, `page_column` and `visitor_column` apply to tables too.
    search_parameters
        The URL parameters that hold a search's words in a log.
    search_engines
        Also count referrers from other sites that carry a query.

    Returns
    -------
    ClickGraph
        The queries, the pages and the clicks between them.

    Examples
    --------
    >>> from semwum.clicks import read_clicks
    >>> len(read_clicks("clicks.csv").pages)
    76
    """
    if min_visitors < 1:
        raise SemwumError("`min_visitors=` must be at least 1.")
    if not isinstance(source, ClickGraph):
        reading = reading or LogSettings()
        headers = {"query": query_column, "page": reading.page_column, "clicks": clicks_column}
        headers["visitor"] = reading.visitor_column
        named = {column: header for column, header in headers.items() if header}
        logs, frames = [], []
        for one in several(source):
            if is_log(one, reading):
                logs.append(one)
            else:
                frames.append(read_click_table(one, reading, named))
        if frames:
            table = pl.concat(frames, how="diagonal_relaxed")
            frames = [drop_private_pages(table, reading.public, min_visitors, allow_secrets)]
        if logs:
            frames.append(search_clicks(logs, reading, search_parameters, search_engines))
        if not frames:
            raise SemwumError("No clicks were given. Name a table of clicks or an access log.")
        clicks = pl.concat(frames, how="diagonal_relaxed")
        source = redact_queries(ClickGraph.of(clicks), clicks, min_visitors, allow_secrets)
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
            f"{max(graph.names(side)[:100], key=bool)}. Check `of=`, and their spelling."
        )
    labels = np.full(len(graph.names(side)), UNKNOWN)
    labels[table["at"].to_numpy()] = table["label"].rank("dense").to_numpy()
    return labels
