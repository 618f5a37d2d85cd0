"""A model's results as data frames and graphs, and the profiles of a caller's own sessions."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from semwum.core.arrays import Ints, offsets_of
from semwum.io.inputs import Input
from semwum.logs import LogSettings, read_events, table_columns
from semwum.model.contents import Contents
from semwum.model.counts import page_steps
from semwum.sessions import UNKNOWN, Sessions, view_times
from semwum.tables import find_columns, load_table

if TYPE_CHECKING:
    import networkx


def views_frame(model: Contents) -> pl.DataFrame:
    """A row for each mined view: `session`, `time`, `page`, `seconds`, `profile` and `label`."""
    sessions = model.sessions
    views = {
        "session": sessions.rows + 1,
        "time": view_times(sessions),
        "page": pl.Series(sessions.pages.urls, dtype=pl.String).replace("", None)[sessions.views],
        "seconds": pl.Series(sessions.seconds).fill_nan(None),
    }
    return pl.DataFrame(views).hstack(_profiles(model, model.audiences.assignment[sessions.rows]))


def predicted_frame(model: Contents, events: Input, settings: LogSettings) -> pl.DataFrame:
    """A row for each session of an event table, under its own id, with its likeliest profile."""
    name = "The table"
    table = load_table(events, table_columns(settings), name)
    rows = read_events(table, name, settings).rows
    keys = ["session"] if "session" in rows else ["visitor"]
    if {"session", "visitor"} <= set(rows.columns):  # sessions may be numbered for each visitor
        is_reused = rows.drop_nulls("visitor").n_unique(
            ["session", "visitor"]
        ) > 1.5 * rows.n_unique("session")
        keys = ["visitor", "session"] if is_reused else keys
    viewed = pl.col("page").cast(pl.String).filter("is_view").drop_nulls()
    paths = rows.drop_nulls(keys).group_by(keys, maintain_order=True).agg(viewed)
    urls = paths["page"].explode(empty_as_null=False)
    distinct, pages = urls.unique(), model.sessions.pages
    found = pages.find(distinct.to_list())
    found = np.where(found == UNKNOWN, pages.resolve(distinct.to_list()), found)
    sessions = Sessions(
        pages=pages,
        offsets=offsets_of(paths["page"].list.len().to_numpy()),
        views=urls.replace_strict(distinct, found, return_dtype=pl.Int64).to_numpy(),
        seconds=np.full(len(urls), np.nan),
        starts=np.full(len(paths), np.nan),
        visitors=np.arange(len(paths)),
    )
    positions, probabilities = model.audiences.predict(sessions)
    return (
        _as_given(paths.select(keys), table, events, settings)
        .hstack(_profiles(model, positions))
        .with_columns(probability=probabilities)
    )


def transition_graph(model: Contents) -> "networkx.DiGraph":
    """Public pages with their `views`, and an edge with its `count` for each step between two."""
    import networkx

    sessions, pages = model.sessions, model.sessions.pages
    graph = networkx.DiGraph()
    counts = sessions.view_counts.tolist()
    graph.add_nodes_from(
        (pages.urls[page], {"views": counts[page]}) for page in np.flatnonzero(pages.public)
    )
    steps = page_steps(sessions).group_by("page", "next").len().sort("page", "next")
    for page, following, count in steps.rows():
        if pages.public[page] and pages.public[following]:
            graph.add_edge(pages.urls[page], pages.urls[following], count=count)
    return graph


def _as_given(
    ids: pl.DataFrame, table: pl.DataFrame, events: Input, settings: LogSettings
) -> pl.DataFrame:
    """Ids, which are read as text, in the types that they have in the caller's frame."""
    places = find_columns(table.columns, table_columns(settings))
    types = {}
    for key in ids.columns:
        place = places.get(getattr(settings, f"{key}_column") or key)
        if place is not None and hasattr(events, "dtypes"):
            dtype = list(events.dtypes)[place]
            numbers = {"i": pl.Int64, "u": pl.UInt64, "f": pl.Float64}  # as pandas tells them
            types[key] = (
                dtype if isinstance(dtype, pl.DataType) else numbers.get(dtype.kind, pl.String)
            )
    return ids.with_columns(pl.col(key).cast(dtype) for key, dtype in types.items())


def _profiles(model: Contents, positions: Ints) -> pl.DataFrame:
    table = pl.DataFrame(
        [(p.id, p.label) for p in model.profiles], ["profile", "label"], orient="row"
    )
    return table[positions]
