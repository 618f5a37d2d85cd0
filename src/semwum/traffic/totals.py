"""Sums over a site's requests, which are counted in parts and then added up.

A part holds all the requests of some networks. Each site-wide decision has a `count_` function
from one part to its `Totals`, whose size follows the number of URLs and not that of requests.
"""

from collections.abc import Iterable

import polars as pl
import polars.selectors as cs

_SAMPLE_ROWS = 5000


class Totals:
    """Named tables, of which `+` adds up those with the same name.

    Each is made by `sums` or by `earliest`, or is a set: distinct rows with no Float64.
    """

    def __init__(self, **tables: pl.DataFrame) -> None:
        self._pieces = {name: [table] for name, table in tables.items()}

    def __add__(self, other: "Totals") -> "Totals":
        both = Totals()
        for name in self._pieces | other._pieces:
            pieces = self._pieces.get(name, []) + other._pieces.get(name, [])
            # Merging only once the rows have doubled keeps the work linear in the parts.
            has_doubled = sum(map(len, pieces[1:])) > len(pieces[0])
            both._pieces[name] = [_added(pl.concat(pieces))] if has_doubled else pieces
        return both

    def __getitem__(self, name: str) -> pl.DataFrame:
        if len(pieces := self._pieces[name]) > 1:
            self._pieces[name] = [_added(pl.concat(pieces))]
        return self._pieces[name][0]


def sums(rows: pl.DataFrame, key: Iterable[str | pl.Expr], **values: pl.Expr) -> pl.DataFrame:
    """The sum of each value over the rows that share a key, which may be empty but no Float64.

    Of values named `first` and `last` it gives the least and the greatest.
    """
    table = rows.lazy().select(*key, *(v.cast(pl.Float64).alias(n) for n, v in values.items()))
    return _added(table.collect(engine="in-memory"))


def earliest(rows: pl.DataFrame) -> pl.DataFrame:
    """A sample of rows with a `time` and an `order`, which is the same however they are split."""
    return rows.bottom_k(_SAMPLE_ROWS, by=["time", "order"]).sort("time", "order")


def _added(table: pl.DataFrame) -> pl.DataFrame:
    if "order" in table:
        return earliest(table)
    values = table.select(cs.by_dtype(pl.Float64)).columns
    merged = [{"first": pl.min, "last": pl.max}.get(name, pl.sum)(name) for name in values]
    key = table.drop(values).columns
    return table.group_by(key).agg(merged) if key else table.select(merged)
