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
        day = ((pl.col("time") + pl.col("offset").fill_null(0)) // DAY).cast(pl.Int64)
        referred, anonymous = pl.col("referrer_kind") != "none", pl.col("address") == NO_ID
        counts = pl.concat(
            rows.with_columns(days=day).sums("days", rows=1, referred=referred, anonymous=anonymous)
            for rows in (traffic.log.views, traffic.history.requests.filter(event=UNNAMED))
        )
        counts = counts.drop_nulls("days").group_by("days").sum().sort("days")
        return cls(**{column.name: column.to_numpy() for column in counts})
