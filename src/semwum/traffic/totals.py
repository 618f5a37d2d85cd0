"""Sums over a site's requests, which are counted in parts and then added up.

A part holds all the requests of some networks. Each site-wide decision has a `count_` function
from one part to its `Totals`, whose size follows the number of URLs and not that of requests.
"""

from collections.abc import Sequence

import polars as pl

_SAMPLE_ROWS = 20_000
_SPAN, _SPAN_ROWS = 1800, 2000  # seconds, and the most rows of one span, which may be a flood
_SCRAMBLE = 2_654_435_761  # a prime near 2**32 over the golden ratio


class Totals:
    """Named tables, of which `+` adds up those with the same name.

    Each is made by `sums` or by `sample`, or is a set: distinct rows with no Float64.
    """

    def __init__(self, **tables: pl.DataFrame) -> None:
        self._pieces = {name: [table] for name, table in tables.items()}

    def __add__(self, other: "Totals") -> "Totals":
        both = Totals()
        for name in self._pieces | other._pieces:
            pieces = self._pieces.get(name, []) + other._pieces.get(name, [])
            # Merging only once the rows have doubled keeps the work linear in the parts.
            has_doubled = sum(map(len, pieces[1:])) > len(pieces[0])
            both._pieces[name] = [_added(pieces)] if has_doubled else pieces
        return both

    def __getitem__(self, name: str) -> pl.DataFrame:
        if len(pieces := self._pieces[name]) > 1:
            self._pieces[name] = [_added(pieces)]
        return self._pieces[name][0]


def sums(
    rows: pl.DataFrame | pl.LazyFrame, key: Sequence[str | pl.Expr], **values: pl.Expr
) -> pl.DataFrame:
    """The sum of each value over the rows that share a key, which may be empty but no Float64.

    Of values named `first` and `last` it gives the least and the greatest.
    """
    merged = [{"first": pl.min, "last": pl.max}.get(name, pl.sum)(name) for name in values]
    table = rows.lazy().select(*key, **values)
    table = table.group_by(pl.exclude(values)).agg(merged) if key else table.select(merged)
    return table.cast(dict.fromkeys(values, pl.Float64)).collect(engine="in-memory")


def sample(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of some half hours, by their `time` and `order`: the same however they are split."""
    draw = (pl.col("time") // _SPAN).cast(pl.Int64) * _SCRAMBLE % 2**32
    ranked = rows.select("time", "order", draw=draw).with_row_index().sort("draw", "time", "order")
    drawn = ranked.filter(pl.int_range(pl.len()).over("draw") < _SPAN_ROWS).head(_SAMPLE_ROWS)
    return rows[drawn.sort("time", "order")["index"]]


def _added(pieces: list[pl.DataFrame]) -> pl.DataFrame:
    table = pl.concat(pieces)
    if "order" in table:
        return sample(table)
    values = {name: pl.col(name) for name, kind in table.schema.items() if kind == pl.Float64}
    return sums(table, table.drop(values).columns, **values)
