"""How sessions began."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import polars as pl

from semwum.core.arrays import Ints, Mask
from semwum.traffic import POOLED


@dataclass(frozen=True, eq=False, repr=False)
class Arrivals:
    """The `channel`, `source`, `campaign` and `device` of each session, as codes."""

    values: dict[str, list[str]]  # the distinct ones of each column
    codes: dict[str, Ints]  # for each session, its place among them, or -1 for none

    @classmethod
    def of(cls, table: pl.DataFrame) -> "Arrivals | None":
        """From a row for each session; None if the table holds nothing."""
        values = {column.name: column.drop_nulls().unique().sort().to_list() for column in table}
        codes = {
            column.name: (column.rank("dense").cast(pl.Int32).fill_null(0) - 1).to_numpy()
            for column in table
        }
        return cls(values, codes) if any(values.values()) else None

    def take(self, chosen: Ints | Mask) -> "Arrivals":
        return replace(self, codes={name: codes[chosen] for name, codes in self.codes.items()})

    def naming_only(self, names: Collection[str]) -> "Arrivals":
        """The same, with every source and campaign pooled that is not one of the names."""
        for_sources = self.pooling("source", set(self.values["source"]) - set(names))
        return for_sources.pooling("campaign", set(self.values["campaign"]) - set(names))

    def pooling(self, column: str, values: Collection[str]) -> "Arrivals":
        """The same, with these values of a column pooled."""
        pooled = pl.col(column).replace(dict.fromkeys(values, POOLED))
        return Arrivals.of(self.to_frame().with_columns(pooled)) or self

    def to_frame(self) -> pl.DataFrame:
        """A row for each session, with null for what it lacks."""
        return pl.DataFrame(
            pl.Series(name, [*values, None], pl.String)[self.codes[name]]
            for name, values in self.values.items()
        )
