"""How sessions began."""

from collections.abc import Collection, Mapping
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

    def naming_only(self, other: "Arrivals | None") -> "Arrivals":
        """The same, with every source and campaign pooled that the other does not name."""
        names = set(other.names if other else ())
        return self.pooling({one: set(self.values[one]) - names for one in ("source", "campaign")})

    def pooling(self, values: Mapping[str, Collection[str]]) -> "Arrivals":
        """The same, with these values of each column pooled."""
        if not any(values.values()):
            return self
        pooled = (pl.col(name).replace(dict.fromkeys(own, POOLED)) for name, own in values.items())
        return Arrivals.of(self.to_frame().with_columns(pooled)) or self

    @property
    def names(self) -> list[str]:
        """The sources, campaigns and values of facets."""
        return [name for column in self.spelled_columns for name in self.values[column]]

    @property
    def spelled_columns(self) -> list[str]:
        """Those whose values are text from the input."""
        return [column for column in self.values if column not in ("channel", "device")]

    def to_frame(self) -> pl.DataFrame:
        """A row for each session, with null for what it lacks."""
        return pl.DataFrame(
            pl.Series(name, [*values, None], pl.String)[self.codes[name]]
            for name, values in self.values.items()
        )
