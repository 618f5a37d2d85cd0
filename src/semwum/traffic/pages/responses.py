"""How the site's pages were answered, which shows who may read them and which have gone."""

import polars as pl

from semwum.runtime.parts import Parts
from semwum.traffic.pages.hosts import HostChoice
from semwum.traffic.requests.schema import SERVED

_COLUMNS = ["url", "host", "client", "status", "time", "address"]
_FLAGS = ["redirected_to_self", "redirected_away", "referred"]


def page_responses(requests: Parts, crawls: Parts, urls: pl.DataFrame, host: HostChoice) -> Parts:
    """A row for each GET or HEAD of one of the site's pages, by a visitor or a crawler.

    It has the request's `page`, `url`, `status` and `time`, who made it, and whether a link
    `referred` them. A redirect that was followed is `redirected_to_self`, as from HTTP to HTTPS, or
    `redirected_away`.
    """
    landing, target, is_served = pl.col("landing"), pl.col("target"), pl.col("status").is_in(SERVED)
    arrived, is_same = is_served.gather(landing), target.gather(landing) == target
    asked = requests.select(
        *(*_COLUMNS, "visitor", "method"),
        referred=pl.col("referrer_kind") != "none",
        redirected_to_self=arrived & is_same,
        redirected_away=arrived & ~is_same,
    )
    facts = urls.select(
        "page",
        "target",
        is_named=pl.col("kind").is_null() | pl.col("is_page"),
        is_alias=pl.col("alias").is_not_null(),
    )

    def of_pages(asked: pl.DataFrame, crawls: pl.DataFrame) -> pl.DataFrame:
        rows = pl.concat([asked, crawls], how="diagonal")
        rows = rows.hstack(facts[rows["url"]]).with_columns(pl.col(_FLAGS).fill_null(False))
        is_ours = ~pl.col("host").is_in(host.other_hosts).fill_null(False)
        return rows.drop("target").filter(
            pl.col("method").ne_missing("other"),
            is_ours & ~host.is_misplaced(rows["target"]),
            "is_named",
            # That an alias fails, as the old URL of a page does, says nothing of the page.
            is_served | ~pl.col("is_alias"),
        )

    return asked.map(of_pages, crawls.select(*_COLUMNS, "crawler"))
