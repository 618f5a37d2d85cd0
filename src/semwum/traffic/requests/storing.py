"""A history as a model file holds it."""

import io
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from semwum.runtime.packing import Spilled
from semwum.runtime.parts import Parts
from semwum.traffic.requests.batch import name_digests
from semwum.traffic.requests.history import PART_KEY, WITHHELD_PAGES, History, renumbered
from semwum.traffic.requests.schema import FACET_COLUMNS, REQUESTS
from semwum.traffic.requests.url_table import URLS


@dataclass(frozen=True, repr=False)
class StoredHistory:
    """A history as a model holds it: Parquet, which only an update unpacks."""

    requests: list[bytes | Spilled]  # each part, with its crawls
    urls: bytes
    names: list[str]
    dropped: dict[str, int]
    withheld: list[tuple[int, float, bool]] = field(default_factory=list)

    @classmethod
    def of(cls, history: History) -> "StoredHistory":
        """Pack a redacted history, with serial numbers for visitors and only the URLs in use."""
        requests, crawls, count = history.requests, history.crawls, len(history.requests.parts)
        used = [requests.distinct("url"), requests.distinct("referrer"), crawls.distinct("url")]
        is_used = pl.int_range(len(history.urls), dtype=pl.UInt32).is_in(pl.concat(used).implode())
        new_urls = renumbered(pl.select(is_used.cum_sum() - is_used).to_series())
        serial = pl.col("visitor").rle_id().cast(pl.Int64) * count + PART_KEY % count

        def pack(requests: pl.DataFrame, crawls: pl.DataFrame) -> bytes:
            requests = requests.with_columns(serial.cast(pl.UInt64))
            crawls = crawls.sort("time", "url", "host", "client", "crawler", "status")
            rows = pl.concat([requests, crawls], how="diagonal").select(*REQUESTS, FACET_COLUMNS)
            return _packed(rows.with_columns(new_urls))

        return cls(
            requests.serialised(pack, crawls),
            _packed(history.urls.filter(is_used).drop("is_read")),
            sorted(history.names.values()),
            dict(sorted(history.dropped.items())),
            history.withheld.rows(),
        )

    def unpacked(self) -> History:
        rows = Parts([_Table(data, REQUESTS) for data in self.requests])
        is_crawl, digests = (
            pl.col("role") == "crawl",
            name_digests(pl.Series(self.names, dtype=pl.String)),
        )
        return History(
            rows.filter(~is_crawl),
            rows.filter(is_crawl),
            _Table(self.urls, URLS).lazy().collect().rechunk(),
            dict(zip(digests, self.names, strict=True)),
            Counter(self.dropped),
            pl.DataFrame(self.withheld, WITHHELD_PAGES, orient="row"),
        )


@dataclass(frozen=True)
class _Table:
    """A stored table in today's schema, which may have gained columns and an enum's values."""

    data: bytes | Spilled
    schema: pl.Schema

    def lazy(self) -> pl.LazyFrame:
        table = pl.scan_parquet(bytes(self.data))
        stored = table.collect_schema()
        table = table.with_columns(
            (pl.col(name) if name in stored else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in self.schema.items()
        )
        return table.select(*self.schema, FACET_COLUMNS)


def _packed(table: pl.DataFrame) -> bytes:
    table.rechunk().write_parquet(file := io.BytesIO(), statistics=False)
    return file.getvalue()
