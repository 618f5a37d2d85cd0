"""Visits: a session together with those that continue it, after a pause or a trip to pay."""

import numpy as np
import polars as pl

from semwum.core.arrays import Ints
from semwum.traffic import as_entered

_LONGEST_TRIP = 3600  # seconds on another site, such as a bank's, from which a visitor comes back


def visit_heads(views: pl.DataFrame, arrivals: pl.DataFrame) -> tuple[Ints, pl.DataFrame]:
    """For each session of views that are cut, the one that began its visit; and its `arrivals`.

    A session continues its visitor's last one if it begins with a link on this site, or on a site
    that people mostly come back from. It then has that visit's channel, source and campaign. If
    there is no earlier session, the source is not known, and the channel is `direct`.
    """
    views = as_entered(views)
    is_return = pl.lit(views["referrer_host"].filter(views["first"]).is_in(_trip_hosts(views)))
    channel, visitor = pl.col("channel"), pl.col("visitor")
    comes_back = (channel == "other site") & is_return
    continues = ((channel == "continued") | comes_back).fill_null(False)
    firsts = views.select("visitor", "moment", "order").filter(views["first"])
    firsts = firsts.hstack(arrivals.select(continues=continues)).with_row_index("session")
    begins = ~pl.col("continues") | visitor.ne_missing(visitor.shift())
    heads = (
        firsts.sort("visitor", "moment", "order")
        .with_columns(head=pl.when(begins).then("session").forward_fill())
        .sort("session")["head"]
    )
    known = arrivals.select(
        pl.when(continues).then(pl.lit("direct")).otherwise(channel).alias("channel"),
        pl.when(~continues).then(pl.col("source", "campaign")).name.keep(),
    )
    return heads.to_numpy(), arrivals.with_columns(known[heads])


def serial_numbers(values: Ints) -> Ints:
    """A number from 0 for each distinct value, in the order in which they first appear."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return firsts.argsort().argsort().astype(np.int32)[places]


def _trip_hosts(views: pl.DataFrame) -> list[int]:
    """The hosts whose links mostly bring people who were on this site shortly before."""
    visitor, host = pl.col("visitor"), pl.col("referrer_host")
    rows = views.select("visitor", "moment", "referrer_host", "referrer_kind")
    if views["session"].count():  # a table's named sessions are not in order of time
        rows = rows.sort("visitor", "moment")
    is_recent = (visitor == visitor.shift()) & (pl.col("moment").diff() <= _LONGEST_TRIP)
    rows = rows.with_columns(is_back=is_recent.fill_null(False))
    # Each visitor's first link from a host tells, since later ones may be from a list of links.
    firsts = rows.filter(referrer_kind="link").unique(["visitor", "referrer_host"], keep="first")
    hosts = firsts.group_by(host).agg(mostly=2 * pl.sum("is_back") > pl.len())
    return hosts.filter("mostly")["referrer_host"].drop_nulls().to_list()
