"""Telling apart the people behind one address and one agent, by their chains of referrers."""

from collections import defaultdict

import numpy as np
import polars as pl

from semwum.core.arrays import scrambled
from semwum.logs import DAY
from semwum.traffic.requests.referrers import LONGEST_PAUSE

_ARRIVALS = {5: 600, 10: DAY}  # from outside within so many seconds; one person seldom makes more
_BROWSING_SHARE = 0.25  # of the chains, that go on to a second page; a monitor's never do


def split_shared_visitors(views: pl.DataFrame) -> pl.DataFrame:
    """Views by visitor and time, where each chain of a shared visitor is a visitor of its own."""
    visitor, time = pl.col("visitor"), pl.col("time")
    # A newcomer's cache is empty, so their first page loads assets. Where a CDN serves those,
    # only a link from outside tells a newcomer from a reload.
    is_referred = ~pl.col("visitor_loads") & (pl.col("referrer_kind") != "none")
    is_arrival = pl.col("came_from").is_null() & pl.col("referrer_kind").is_not_null()
    is_arrival &= pl.col("loaded") | is_referred
    arrivals = views.select("visitor", "time").filter(views.select(is_arrival).to_series())
    is_crowded = pl.any_horizontal(
        (visitor.shift(count - 1) == visitor) & (time - time.shift(count - 1) <= seconds)
        for count, seconds in _ARRIVALS.items()
    )
    is_suspect = views["visitor"].is_in(arrivals.filter(is_crowded)["visitor"].unique().implode())
    if not is_suspect.any():
        return views
    suspects = views.filter(is_suspect)
    suspects = suspects.with_columns(chain=pl.Series(_chains(suspects), dtype=pl.UInt64))
    goes_on = pl.col("chain").filter(pl.col("came_from").is_not_null() & ~pl.col("prompt"))
    is_shared = (goes_on.n_unique() >= _BROWSING_SHARE * pl.col("chain").n_unique()).over("visitor")
    own = scrambled(
        suspects["visitor"].to_numpy() + scrambled(suspects["chain"].to_numpy() + np.uint64(1))
    )
    suspects = suspects.with_columns(
        visitor=pl.when(is_shared).then(pl.Series(own)).otherwise(visitor)
    )
    suspects = suspects.drop("chain").sort("visitor", maintain_order=True)
    return pl.concat([views.filter(~is_suspect), suspects], rechunk=True)


def _chains(views: pl.DataFrame) -> list[int]:
    """The chain of each view, numbered for each visitor.

    A view continues the latest chain that ends at its referrer, or else that passed through it.
    """
    chains: list[int] = []
    waiting: dict[int, list[tuple[int, float]]] = defaultdict(list)  # at each page
    passed: dict[int, tuple[int, float]] = {}
    current, count = None, 0
    for visitor, time, target, source in views["visitor", "time", "target", "came_from"].rows():
        if visitor != current:
            current, count = visitor, 0
            waiting.clear()
            passed.clear()
        chain, since = (
            waiting[source].pop() if waiting[source] else passed.get(source, (0, -np.inf))
        )
        if time - since > LONGEST_PAUSE:
            chain, count = count, count + 1
        chains.append(chain)
        waiting[target].append((chain, time))
        passed[target] = chain, time
    return chains
