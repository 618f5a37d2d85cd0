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
from semwum.traffic.requests.lines import distinct_crawls
from semwum.traffic.requests.schema import NOT_LINES, REQUESTS
from semwum.traffic.requests.url_table import URLS

# These are null if an earlier release read the line.
_ADDED_LATER = ["released", "bare_referrer", "has_user", "file_bytes"]
# These follow from the other columns, by lists that change between releases.
_DERIVED = ["client", "device", "referrer_kind", "utm_source", "utm_campaign"]
_IDENTITY = [name for name in REQUESTS if name not in ("order", "offset", *_ADDED_LATER, *_DERIVED)]
# The pages that were withheld, or `private`, at a `time`, on evidence that has since been dropped.
# Only a crawler or searchers after that time can prove one public.
WITHHELD_PAGES = pl.Schema({"page": pl.UInt64(), "time": pl.Float64(), "private": pl.Boolean()})
_SOURCES = 2**32  # `order` counts blocks and tables in these


@dataclass(frozen=True, eq=False)
class History:
    """Requests by visitor and time, each once, with the URLs, hosts and tags that they name."""

    requests: pl.DataFrame = field(default_factory=REQUESTS.to_frame)
    crawls: pl.DataFrame = field(default_factory=REQUESTS.to_frame)  # of declared robots
    urls: pl.DataFrame = field(default_factory=URLS.to_frame)
    names: dict[int, str] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)  # the lines that left no request
    withheld: pl.DataFrame = field(default_factory=WITHHELD_PAGES.to_frame)

    @classmethod
    def of(
        cls, rows: pl.DataFrame, urls: pl.DataFrame, names: dict[int, str], dropped: Counter[str]
    ) -> "History":
        """From rows of any role in any order, and a URL table that may repeat itself."""
        urls, places = _distinct_urls(urls)
        rows = pl.concat([REQUESTS.to_frame(), rows], how="diagonal", rechunk=True)
        if places is not None:
            rows = rows.with_columns(places[rows[name]].alias(name) for name in ("url", "referrer"))
        is_crawl = rows["role"] == "crawl"
        crawls = distinct_crawls(rows.filter(is_crawl)).select(rows.columns)
        requests = take(rows, _sorted_places(rows, ~is_crawl))
        repeats = _repeats(requests)
        duplicates = int((~requests["role"][repeats].is_in(NOT_LINES)).sum())
        if len(repeats):
            requests = requests.filter(
                pl.repeat(True, len(requests), eager=True).scatter(repeats, False)
            )
        return cls(requests, crawls, urls, names, dropped + Counter(duplicate=duplicates))

    def merged(self, new: "History") -> "History":
        """Both histories. A visitor of the new one who is found in this one becomes that one."""
        old, rows = self._rows(), new._rows()
        first_source = (old["order"].to_numpy().max(initial=-1) // _SOURCES + 1) * _SOURCES
        rows = rows.with_columns(
            pl.col("visitor").replace(*_same_visitors(new.requests, self.requests)),
            pl.col("url", "referrer") + len(self.urls),
            pl.col("order") + first_source,
        )
        both = History.of(
            pl.concat([old, rows], how="diagonal"),
            pl.concat([self.urls, new.urls]),
            self.names | new.names,
            self.dropped + new.dropped,
        )
        return replace(both, withheld=self.withheld)

    def superseded_by(self, new: "History", *, all_roles: bool) -> "History":
        """Less what the new history holds in another form, so that nothing counts twice.

        Those are the sessions of a model that kept no history, and with `all_roles` the requests
        that were read with other settings.
        """
        is_converted = pl.col("order") < 0
        if not (all_roles or self.requests.select(is_converted.any()).item()):
            return self

        def moments(history: History, *columns: str) -> pl.Series:
            paths = history.urls["path"][history.requests["url"]]
            rows = history.requests.select(
                *columns, (pl.col("time") * 1000).round(), what=pl.coalesce(paths, "event")
            )
            is_known = pl.col("time").is_not_null() & pl.col("what").is_not_null()
            return rows.select(pl.when(is_known).then(pl.struct(pl.all()).hash())).to_series()

        rows = self.requests.with_columns(found=moments(self).is_in(moments(new).implode()))
        unwanted = is_converted & pl.col("found").fill_null(False).all().over("visitor")
        if all_roles:
            again = moments(self, "address", "agent").is_in(
                moments(new, "address", "agent").implode()
            )
            unwanted |= ~is_converted & pl.lit(again)
        found = rows.select(unwanted.fill_null(False)).to_series()
        return replace(
            self,
            requests=self.requests.filter(~found),
            dropped=self.dropped + Counter(duplicate=int(found.sum())),
        )

    def without(self, unwanted: pl.Expr, reason: str) -> "History":
        """The history less some rows, whose lines are counted as dropped for a reason."""
        unwanted = unwanted.fill_null(False)
        lines = self.requests.select((unwanted & ~pl.col("role").is_in(NOT_LINES)).sum()).item()
        return replace(
            self,
            requests=self.requests.filter(~unwanted),
            crawls=self.crawls.filter(~unwanted),
            dropped=self.dropped + Counter({reason: lines}),
        )

    def _rows(self) -> pl.DataFrame:
        return pl.concat([self.requests, self.crawls], how="diagonal")


def _distinct_urls(urls: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series | None]:
    """Each URL once, by id, with its latest text; and the new row of each, if any has moved."""
    if urls["id"].is_sorted() and urls["id"].n_unique() == len(urls):
        return urls, None
    has_text = pl.col("text").is_not_null()
    distinct = urls.sort("id", has_text, maintain_order=True).filter(
        pl.col("id").is_last_distinct()
    )
    return distinct, (urls["id"].rank("dense") - 1).cast(pl.UInt32)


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


def _repeats(requests: pl.DataFrame) -> pl.Series:
    """Where sorted requests repeat an earlier one.

    A table's rows may share one time, so they repeat only the rows of another table.
    """
    ties = pl.all_horizontal(
        pl.col(name) == pl.col(name).shift() for name in ("visitor", "time", "role")
    )
    places = requests.select((ties | ties.shift(-1)).fill_null(False).arg_true()).to_series()
    # Two exports of one event may differ in whether they show its host and its referrer.
    hosts = pl.when(pl.col("role") != "event").then(pl.col("host", "referrer_host")).name.keep()
    tied = take(requests, places).with_columns(hosts)
    tied = tied.select("role", "order", key=pl.struct(_IDENTITY).hash())
    if (is_event := tied["role"] == "event").any():
        nth = pl.int_range(pl.len(), dtype=pl.UInt64).over("key", pl.col("order") // _SOURCES)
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
