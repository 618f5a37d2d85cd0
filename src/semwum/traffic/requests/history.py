"""The request history: all that was read, de-identified, in a form that does not depend on how.

Pages, robots and sessions are judged from the whole history each time. Since merging two histories
is a union of sets, lines may arrive in any order, in any number of runs, and more than once.
"""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from semwum.core.columns import take
from semwum.logs import DAY
from semwum.runtime.parts import PART_ROWS, Parts
from semwum.traffic.requests.addresses import ADDRESSES_A_NETWORK
from semwum.traffic.requests.lines import distinct_crawls
from semwum.traffic.requests.schema import BLOCK_STRIDE, IS_LINE, REQUESTS

# These are null if an earlier release read the line.
_ADDED_LATER = ["released", "bare_referrer", "has_user", "file_bytes"]
# These follow from the other columns, by lists that change between releases.
_DERIVED = ["client", "device", "referrer_kind", "utm_source", "utm_campaign"]
_IDENTITY = [name for name in REQUESTS if name not in ("order", "offset", *_ADDED_LATER, *_DERIVED)]
# The pages that were withheld, or `private`, at a `time`, on evidence that has since been dropped.
# Only a crawler or searchers after that time can prove one public.
WITHHELD_PAGES = pl.Schema({"page": pl.UInt64(), "time": pl.Float64(), "private": pl.Boolean()})
_TIME = pl.col("time")
# A network's requests share this, and so a part. Crawls have no address, and go by their day.
PART_KEY = (
    pl.when(pl.col("role") != "crawl")
    .then(pl.col("address") // ADDRESSES_A_NETWORK)
    .otherwise(_TIME // DAY)
    .cast(pl.Int64)
    .fill_null(0)
)


@dataclass(frozen=True, eq=False)
class History:
    """Requests, each once, with the URLs, hosts and tags that they name.

    A network's requests are in one part, by visitor and time.
    """

    requests: Parts
    crawls: Parts  # of declared robots
    urls: pl.DataFrame
    names: dict[int, str]
    dropped: Counter[str]  # the lines that left no request
    withheld: pl.DataFrame = field(default_factory=WITHHELD_PAGES.to_frame)

    @classmethod
    def of(
        cls, rows: Parts, urls: pl.DataFrame, names: dict[int, str], dropped: Counter[str]
    ) -> "History":
        """From rows of any role in any order, and a URL table by `id` with each URL once."""
        by_network = rows.regrouped(PART_KEY, part_count(rows.count()))
        requests, crawls, repeats = by_network.split(_distinct, 3)
        return cls(requests, crawls, urls, names, dropped + Counter(duplicate=repeats.count()))

    def merged(self, new: "History") -> "History":
        """Both histories. A visitor of the new one who is found in this one becomes that one."""
        urls, places = distinct_urls(pl.concat([self.urls, new.urls]))
        tables = [self.requests, self.crawls, new.requests, new.crawls]
        count = part_count(sum(table.count() for table in tables))
        old, old_crawls, added, added_crawls = (
            table if len(table.parts) == count else table.regrouped(PART_KEY, count)
            for table in tables
        )
        orders = [table.aggregate([], pl.max("order")).item() or 0 for table in (old, old_crawls)]
        after_old = pl.col("order") + (max(orders) // BLOCK_STRIDE + 1) * BLOCK_STRIDE
        old_urls, new_urls = renumbered(places), renumbered(places[len(self.urls) :])

        def merge(*parts: pl.DataFrame) -> list[pl.DataFrame]:
            old, old_crawls, added, added_crawls = parts
            added = added.with_columns(pl.col("visitor").replace(*_same_visitors(added, old)))
            rows = [part.with_columns(old_urls) for part in (old, old_crawls)]
            rows += [part.with_columns(*new_urls, after_old) for part in (added, added_crawls)]
            return _distinct(pl.concat(rows, how="diagonal"))

        requests, crawls, repeats = old.split(merge, 3, old_crawls, added, added_crawls)
        dropped = self.dropped + new.dropped + Counter(duplicate=repeats.count())
        return History(requests, crawls, urls, self.names | new.names, dropped, self.withheld)

    def superseded_by(self, new: "History", *, all_roles: bool) -> "History":
        """The earlier requests, without those that the new history has read again in another form.

        Those are the sessions of a model that kept no history, and with `all_roles` the requests
        that were read with other settings.
        """

        def is_found(*columns: str) -> pl.Expr:
            found = new.requests.select(moment=_moment(new.urls, columns)).distinct("moment")
            return _moment(self.urls, columns).is_in(found.implode()).fill_null(False)

        is_converted, history = pl.col("order") < 0, self
        if self.requests.filter(is_converted).count():
            history = history._without(is_converted & is_found().all().over("visitor"))
        if all_roles:
            history = history._without(~is_converted & is_found("address", "agent"))
        return history

    def without(self, unwanted: pl.Expr, reason: str) -> "History":
        """The history less some rows, whose lines are counted as dropped for a reason."""
        unwanted = unwanted.fill_null(False)
        return replace(
            self,
            requests=self.requests.filter(~unwanted),
            crawls=self.crawls.filter(~unwanted),
            dropped=self.dropped
            + Counter({reason: self.requests.filter(unwanted & IS_LINE).count()}),
        )

    def _without(self, repeated: pl.Expr) -> "History":
        return replace(self.without(repeated, "duplicate"), crawls=self.crawls)


def part_count(rows: int) -> int:
    """The parts for so many rows. It is a power of two, so that an update seldom changes it."""
    return 2 ** (rows // PART_ROWS).bit_length()


def of_url(values: pl.Series, row: str = "url") -> pl.Expr:
    """A column of the URL table, at the row that each request names."""
    return pl.lit(values).gather(pl.col(row)).alias(values.name)


def renumbered(places: pl.Series) -> list[pl.Expr]:
    """The `url` and `referrer` of rows, given the new place of each row of their URL table."""
    return [of_url(places, name).alias(name) for name in ("url", "referrer")]


def distinct_urls(urls: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """Each URL once, by id, with its latest text; and the new place of each row."""
    by_id = urls.sort("id", pl.col("text").is_not_null(), maintain_order=True)
    places = (urls["id"].rank("dense") - 1).cast(pl.UInt32)
    return by_id.filter(pl.col("id").is_last_distinct()), places


def _distinct(rows: pl.DataFrame) -> list[pl.DataFrame]:
    """A part's requests in order and its crawls, each once; and the lines that were repeats."""
    rows = pl.concat([REQUESTS.to_frame(), rows], how="diagonal", rechunk=True)
    is_crawl = rows["role"] == "crawl"
    crawls = distinct_crawls(rows.filter(is_crawl)).select(rows.columns)
    places = _sorted_places(rows, ~is_crawl)
    repeats = _repeats(rows, places)
    kept = places.filter(pl.repeat(True, len(places), eager=True).scatter(repeats, False))
    return [take(rows, kept), crawls, rows.select("role")[places[repeats]].filter(IS_LINE)]


def _moment(urls: pl.DataFrame, columns: tuple[str, ...]) -> pl.Expr:
    """A hash of what a row asks for, of its time and of some more columns; null if unknown."""
    what = pl.coalesce(of_url(urls["path"]), "event")
    moment = pl.struct(*columns, (_TIME * 1000).round(), what=what).hash()
    return pl.when(_TIME.is_not_null(), what.is_not_null()).then(moment)


def _sorted_places(rows: pl.DataFrame, chosen: pl.Series) -> pl.Series:
    """The chosen rows by visitor and time. In one second: requests, their loads, then records.

    Both sorts are stable, so other ties keep the order in which they were read.
    """
    rank = (pl.col("role") == "load") + 2 * (pl.col("role") == "record")
    moment = (pl.col("time") * 1e6).round().cast(pl.Int64).fill_null(0) * 3 + rank
    order = np.argsort(rows.select(moment).to_series().to_numpy(), kind="stable")
    places = pl.Series(order[chosen.to_numpy()[order]], dtype=pl.UInt32)
    by_time = pl.DataFrame({"visitor": rows["visitor"][places], "row": places})
    return by_time.sort("visitor", maintain_order=True)["row"]


def _repeats(rows: pl.DataFrame, order: pl.Series) -> pl.Series:
    """The places in an `order` of rows at which one repeats an earlier one.

    A table's rows may share one time, so they repeat only the rows of another table.
    """
    ties = pl.all_horizontal(
        pl.col(name) == pl.col(name).shift() for name in ("visitor", "time", "role")
    )
    requests = rows.select("visitor", "time", "role")[order]
    places = requests.select((ties | ties.shift(-1)).fill_null(False).arg_true()).to_series()
    # Two exports of one event may differ in whether they show its host and its referrer.
    hosts = pl.when(pl.col("role") != "event").then(pl.col("host", "referrer_host")).name.keep()
    tied = take(rows, order[places]).with_columns(hosts)
    tied = tied.select("role", "order", key=pl.struct(_IDENTITY).hash())
    if (is_event := tied["role"] == "event").any():
        nth = pl.int_range(pl.len(), dtype=pl.UInt64).over("key", pl.col("order") // BLOCK_STRIDE)
        tied = tied.with_columns(key=pl.col("key") + nth * is_event.cast(pl.UInt64))
    return places.filter(~tied["key"].is_first_distinct())


def _same_visitors(new: pl.DataFrame, old: pl.DataFrame) -> tuple[pl.Series, pl.Series]:
    """New visitors, and for each the old one with its address and agent that is nearest in time."""

    def timed(rows: pl.DataFrame) -> pl.DataFrame:
        bits = pl.col("address").cast(pl.Int64) * 2**17 + pl.col("agent").cast(pl.Int64).fill_null(
            2**16
        )
        return rows.select("visitor", "time", "role", bits=bits).drop_nulls("time").sort("time")

    firsts = timed(new.filter(pl.col("visitor").is_first_distinct()))
    others = timed(old.filter(pl.col("address").is_in(new["address"].unique().implode())))
    pairs = firsts.join_asof(
        others, on="time", by="bits", strategy="nearest", coalesce=False, check_sortedness=False
    )
    apart = (pl.col("time") - pl.col("time_right")).abs()
    # A table's visitors share their few bits with many, so only closeness in time tells.
    pairs = pairs.drop_nulls("visitor_right").filter((pl.col("role") != "event") | (apart <= DAY))
    pairs = pairs.sort(apart, "visitor").filter(pl.col("visitor_right").is_first_distinct())
    return pairs["visitor"], pairs["visitor_right"]
