"""How complete each day's data is."""

from dataclasses import dataclass

import polars as pl

from semwum.core.arrays import Ints
from semwum.logs import DAY
from semwum.traffic import NO_ID, UNNAMED, Traffic


@dataclass(frozen=True, eq=False, repr=False)
class DailyCounts:
    """The page views of each day that has any, by the site's clock."""

    days: Ints  # since 1970
    rows: Ints
    referred: Ints  # those with a referrer
    anonymous: Ints  # those of a table that name neither a visitor nor a session

    @classmethod
    def of(cls, traffic: Traffic) -> "DailyCounts":
        columns = ["time", "offset", "referrer_kind", "address"]
        table_rows = traffic.history.requests.select(*columns, "role", "event")
        table_rows = table_rows.filter(pl.col("event").fill_null(UNNAMED) == UNNAMED, role="event")
        rows = pl.concat([traffic.log.views.select(columns), table_rows.select(columns)])
        day = ((pl.col("time") + pl.col("offset").fill_null(0)) // DAY).cast(pl.Int64)
        counts = (
            rows.drop_nulls("time")
            .group_by(days=day)
            .agg(
                rows=pl.len(),
                referred=(pl.col("referrer_kind") != "none").sum(),
                anonymous=(pl.col("address") == NO_ID).sum(),
            )
        )
        return cls(**{column.name: column.to_numpy() for column in counts.sort("days")})
