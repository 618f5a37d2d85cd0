"""Visits: a session together with those that continue it, after a pause or a trip to pay."""

import numpy as np
import polars as pl

from semwum.core.arrays import Ints
from semwum.runtime.parts import Parts

_LONGEST_TRIP = 3600  # seconds on another site, such as a bank's, from which a visitor comes back


def with_visits(
    firsts: pl.DataFrame, arrivals: pl.DataFrame, trip_hosts: pl.Series
) -> pl.DataFrame:
    """The `arrivals` of a part's sessions, each with the `head`: the one that began its visit.

    A session continues its visitor's last one if it begins with a link on this site, or on a site
    that people mostly come back from. It then has that visit's channel, source and campaign. If
    there is no earlier session, the source is not known, and the channel is `direct`.
    """
    is_return = pl.lit(firsts["referrer_host"].is_in(trip_hosts.implode()))
    channel, visitor = pl.col("channel"), pl.col("visitor")
    comes_back = (channel == "other site") & is_return
    continues = ((channel == "continued") | comes_back).fill_null(False)
    firsts = firsts.hstack(arrivals.select(continues=continues)).with_row_index("session")
    begins = ~pl.col("continues") | visitor.ne_missing(visitor.shift())
    heads = (
        firsts.sort("visitor", "moment", "order")
        .with_columns(head=pl.when(begins).then("session").forward_fill())
        .sort("session")["head"]
    )
    known = arrivals.select(
        pl.when(continues)
        .then(pl.lit("direct", arrivals.schema["channel"]))
        .otherwise(channel)
        .alias("channel"),
        pl.when(~continues).then(pl.col("source", "campaign")).name.keep(),
    )
    return arrivals.with_columns(*known[heads], heads)


def serial_numbers(values: Ints) -> Ints:
    """A number from 0 for each distinct value, in the order in which they first appear."""
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return firsts.argsort().argsort().astype(np.int32)[places]


def trip_hosts(views: Parts) -> pl.Series:
    """The hosts whose links mostly bring people who were on this site shortly before."""
    columns = ["visitor", "session", "moment", "referrer_host", "referrer_kind"]
    hosts = views.select(columns).map(_first_links).aggregate("referrer_host", pl.all().sum())
    return hosts.filter(2 * pl.col("is_back") > pl.col("links"))["referrer_host"].drop_nulls()


def _first_links(views: pl.DataFrame) -> pl.DataFrame:
    """Each visitor's first link from a host, since later ones may be from a list of links."""
    if views["session"].count():  # a table's named sessions are not in order of time
        views = views.sort("visitor", "moment", maintain_order=True)
    visitor = pl.col("visitor")
    is_recent = (visitor == visitor.shift()) & (pl.col("moment").diff() <= _LONGEST_TRIP)
    links = views.with_columns(is_back=is_recent.fill_null(False)).filter(referrer_kind="link")
    firsts = links.unique(["visitor", "referrer_host"], keep="first")
    return firsts.select("referrer_host", "is_back", links=pl.repeat(1, pl.len()))
