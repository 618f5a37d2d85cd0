"""A history as a model file holds it."""

import io
from collections import Counter
from dataclasses import dataclass, field

import polars as pl

from semwum.traffic.requests.batch import name_digests
from semwum.traffic.requests.history import WITHHELD_PAGES, History
from semwum.traffic.requests.schema import FACET_COLUMNS, REQUESTS
from semwum.traffic.requests.url_table import URLS


@dataclass(frozen=True, repr=False)
class StoredHistory:
    """A history as a model holds it: Parquet, which only an update unpacks."""

    requests: bytes
    urls: bytes
    names: list[str]
    dropped: dict[str, int]
    withheld: list[tuple[int, float, bool]] = field(default_factory=list)

    @classmethod
    def of(cls, history: History) -> "StoredHistory":
        """Pack a redacted history, with serial numbers for visitors and only the URLs in use."""
        visitor = pl.col("visitor")
        requests = history.requests.with_columns(visitor.rle_id().cast(pl.UInt64))
        crawls = history.crawls.sort("time", "url", "host", "client", "crawler", "status")
        rows = pl.concat([requests, crawls], how="diagonal").select(*REQUESTS, FACET_COLUMNS)
        used = pl.concat([rows["url"], rows["referrer"]]).drop_nulls().unique().sort()
        places = pl.repeat(None, len(history.urls), dtype=pl.UInt32, eager=True)
        places.scatter(used, pl.int_range(len(used), dtype=pl.UInt32, eager=True))
        rows = rows.with_columns(places[rows[name]].alias(name) for name in ("url", "referrer"))
        urls = history.urls[used]
        return cls(
            _packed(rows),
            _packed(urls),
            sorted(history.names.values()),
            dict(sorted(history.dropped.items())),
            history.withheld.rows(),
        )

    def unpacked(self) -> History:
        rows, urls = _unpacked(self.requests, REQUESTS), _unpacked(self.urls, URLS)
        names = dict(
            zip(name_digests(pl.Series(self.names, dtype=pl.String)), self.names, strict=True)
        )
        is_crawl = pl.col("role") == "crawl"
        requests, crawls = rows.filter(~is_crawl), rows.filter(is_crawl)
        withheld = pl.DataFrame(self.withheld, WITHHELD_PAGES, orient="row")
        return History(requests, crawls, urls, names, Counter(self.dropped), withheld)


def _packed(table: pl.DataFrame) -> bytes:
    table.rechunk().write_parquet(file := io.BytesIO(), statistics=False)
    return file.getvalue()


def _unpacked(data: bytes, schema: pl.Schema) -> pl.DataFrame:
    """A stored table in today's schema, which may have gained columns and an enum's values."""
    table = pl.read_parquet(data)
    return table.select(
        *(
            (pl.col(name) if name in table else pl.lit(None)).cast(dtype).alias(name)
            for name, dtype in schema.items()
        ),
        FACET_COLUMNS,
    )
