"""What the known crawlers fetched, and the errors that they met."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from semwum.core.arrays import Ints
from semwum.runtime.parts import Parts
from semwum.traffic.requests.schema import CRAWLERS, MISSING, SERVED

_NAMED_ERRORS = 200


@dataclass(frozen=True, eq=False, repr=False)
class Crawls:
    """How often each crawler got each status for each page. The arrays have an entry for each."""

    names: list[str]
    crawlers: Ints  # a place in `names`
    pages: NDArray[np.uint64]  # a digest; 0 for what is no page, such as an image or robots.txt
    statuses: Ints
    requests: Ints
    urls: list[str]  # of the commonest errors that may be named; else empty
    # Where an earlier release read the first logs, it named no crawler. Then these are the time at
    # which the counts begin, and the digests of the pages that search engines were served before.
    since: float | None = None
    fetched_earlier: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(0, np.uint64))

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Crawls | None":
        """From `crawler_requests`; None if an earlier release read them all."""
        earlier, rows = rows.filter(pl.col("crawler").is_null()), rows.drop_nulls("crawler")
        if len(earlier) and rows.is_empty():
            return None
        fetched = earlier.filter(pl.col("status").is_in(SERVED))["page"]
        key = ["crawler", "page", "status", "text"]
        counts = rows.group_by(key).agg(pl.sum("lines")).sort(key)
        names = counts["crawler"].cast(pl.String)
        return cls(
            names=names.unique().sort().to_list(),
            crawlers=(names.rank("dense") - 1).to_numpy(),
            pages=counts["page"].to_numpy(),
            statuses=counts["status"].to_numpy(),
            requests=counts["lines"].to_numpy(),
            urls=counts["text"].fill_null("").to_list(),
            since=rows.select(pl.min("time")).item() if len(earlier) else None,
            fetched_earlier=fetched.unique().sort().to_numpy(),
        )

    def to_frame(self) -> pl.DataFrame:
        """The `crawler`, page `digest`, `status`, `requests` and `url`, with nulls for blanks."""
        return pl.select(
            crawler=pl.Series(self.names, dtype=pl.String)[self.crawlers],
            digest=pl.Series(self.pages).replace(0, None),
            status=pl.Series(self.statuses),
            requests=pl.Series(self.requests, dtype=pl.Int64),
            url=pl.Series(self.urls, dtype=pl.String).replace("", None),
        )


def crawler_requests(crawls: Parts, urls: pl.DataFrame) -> pl.DataFrame:
    """The known crawlers' `lines` for each URL and status, with a `page` and, for errors, a `text`.

    `urls` is the URL table, whose `shown` is null for a page that is not public. An error is named
    only if a crawler met it by a public link, and if it is no refusal. A search engine's rows that
    an earlier release read are kept too, with no `crawler`.
    """
    is_page = pl.col("is_page") | pl.col("kind").is_null()
    is_private = pl.any_horizontal("secret", "email", "personal", "action", "probe", "excluded")
    facts = urls.select(
        "excluded",
        page=pl.when(is_page).then("page"),
        text=pl.when("is_page").then("shown").when(is_page & ~is_private).then("text"),
    )
    is_earlier = pl.col("lines").is_null() & (pl.col("client") == "search crawler")
    known = crawls.filter(pl.col("crawler").is_not_null() | is_earlier)
    rows = known.aggregate(["crawler", "client", "url", "status"], pl.sum("lines"), pl.min("time"))
    rows = rows.hstack(facts[rows["url"]]).filter(~pl.col("excluded").fill_null(False))
    is_error = pl.col("status").is_in(MISSING) | (pl.col("status") >= 500)
    is_named = is_error & pl.col("client").is_in(CRAWLERS)
    totals = rows.filter(is_named).drop_nulls("text").group_by("text").agg(pl.sum("lines"))
    commonest = totals.sort("lines", "text", descending=[True, False])["text"].head(_NAMED_ERRORS)
    return rows.with_columns(
        pl.col("page").fill_null(0),
        text=pl.when(is_named, pl.col("text").is_in(commonest.implode())).then("text"),
    )
