"""What the widget did in each session: the facts from which its effect is measured."""

from dataclasses import dataclass

import polars as pl

from semwum.core.arrays import Floats, Ints, Mask
from semwum.runtime.parts import Parts


@dataclass(frozen=True, eq=False, repr=False)
class WidgetVisits:
    """The sessions in which the widget ran, oldest first, and the links that it showed."""

    # For each session
    clients: Ints  # a serial number for its address
    pages: Ints  # its views
    holdouts: Floats  # the share of visits that were then held out; 0 if there was no holdout
    held_out: Mask  # as drawn at its first record, whatever its later tabs drew
    # For each link, list by list
    sessions: Ints  # a place in the arrays above
    positions: Ints  # from 1
    evidence: Ints  # a digest of its kind of reason
    clicked: Mask

    @classmethod
    def of(cls, views: Parts, links: Parts) -> "WidgetVisits":
        """From views that are cut into sessions, and the `links` of their `Traffic`."""
        number, columns = pl.col("first").cum_sum(), ["record", "time", "order"]
        recorded = views.select(
            *(*columns, "address", "holdout", "held_out"),
            pages=pl.len().over(number),
            visit=pl.col("order").filter(pl.col("record").is_not_null()).first().over(number),
        ).filter(pl.col("record").is_not_null())
        visits = recorded.filter(pl.col("visit").is_first_distinct()).concat()
        visits = visits.sort("time", "order").with_row_index("place")
        shown = links.concat(pl.DataFrame.join, recorded.select(*columns, "visit"), "record")
        shown = shown.join(visits.select("visit", "place"), "visit")
        shown = shown.sort("place", "time", "order", "position")
        clients = pl.col("place").min().over("address").rank("dense") - 1
        return cls(
            clients=visits.select(clients).to_series().to_numpy(),
            pages=visits["pages"].to_numpy(),
            holdouts=visits["holdout"].fill_null(0).to_numpy(),
            held_out=visits["held_out"].fill_null(False).to_numpy(),
            sessions=shown["place"].to_numpy(),
            positions=shown["position"].to_numpy(),
            evidence=shown["evidence"].to_numpy(),
            clicked=shown["clicked"].to_numpy(),
        )
