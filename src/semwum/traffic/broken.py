"""Broken links: the missing pages and files that people were led to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.arrivals import public_names
from semwum.traffic.requests.schema import MISSING, SERVED
from semwum.urls import covered

_FURTHER_PAGES = 4  # that are named as linking to a missing URL, after the first


@dataclass(frozen=True)
class BrokenLink:
    """A URL that answered 404 or 410 to several people."""

    url: str
    kind: str  # page or file
    linked_from: str | None  # the public page, style sheet or other site that led most people there
    linking_pages: int  # of this site's
    visitors: int
    requests: int
    last_seen: float  # Unix time
    also_linked_from: list[str] = field(default_factory=list)  # the next few public pages


def missing_requests(
    rows: pl.DataFrame, requests: pl.DataFrame, views: pl.DataFrame
) -> pl.DataFrame:
    """People's requests for something missing that a link led to, and that is not there since.

    `rows` are a history's, `requests` the judged ones of them, and `views` the site's own.
    """
    missing = rows.filter(
        pl.col("status").is_in(MISSING),
        pl.col("referrer_kind") != "none",
        pl.col("referrer_host").is_not_null(),
    )
    # Someone who comes only to a missing page is a person if their browser loads its assets.
    others = requests.filter("loaded", "by_person", pl.col("status").is_in(MISSING))["visitor"]
    # A shared address was split in `views`, but not in the history.
    visitors = requests["visitor"].filter(
        requests["history_row"].is_in(views["history_row"].implode())
    )
    people = pl.concat([visitors, others])
    served = (
        requests.filter(pl.col("status").is_in(SERVED)).group_by("url").agg(served=pl.max("time"))
    )
    missing = missing.filter(
        pl.col("visitor").is_in(people.unique().implode()), pl.col("method").ne_missing("other")
    )
    is_mended = (pl.col("served") > pl.col("time").max().over("url")).fill_null(False)
    return missing.join(served, "url", "left").filter(~is_mended)


def broken_links(
    missing: pl.DataFrame,
    urls: pl.DataFrame,
    names: dict[int, str],
    own: list[int],
    exclude: Sequence[str],
) -> pl.DataFrame:
    """The fields of a `BrokenLink` for each missing URL that may be named, the most met first.

    `urls` is the URL table, whose `shown` is null for a page that is not public. `own` are the
    site's hosts. The rows of the URL table that this names are `url_row` and `referrer_row`.
    A URL that `include` leaves out counts where an included page links to it, but none does that
    is under the globs of `exclude`.
    """
    unwanted = pl.col("text").is_in(
        covered(urls["text"].filter(urls["excluded"]).drop_nulls(), exclude)
    )
    is_safe = ~pl.any_horizontal("secret", "email", "personal", "probe", unwanted)
    texts = urls.select(
        missing=pl.when(is_safe & (~pl.col("is_page") | pl.col("shown").is_not_null())).then(
            "text"
        ),
        linking=pl.when("is_page")
        .then("shown")
        .when(is_safe & ~pl.col("excluded") & (pl.col("kind") == "asset"))
        .then("text"),
    )
    is_own, hosts = (
        pl.col("referrer_host").is_in(own),
        public_names(missing, "referrer_host", names),
    )
    missing = missing.with_columns(
        target=urls["target"][missing["url"]],
        text=texts["missing"][missing["url"]],
        kind=pl.when(urls["kind"][missing["url"]].is_null())
        .then(pl.lit("page"))
        .otherwise(pl.lit("file")),
        linking=pl.when(is_own)
        .then(texts["linking"][missing["referrer"]])
        .otherwise(
            pl.col("referrer_host").replace_strict(hosts, default=None, return_dtype=pl.String)
        ),
        referrer=pl.when(is_own).then("referrer"),
        from_page=pl.when(is_own).then(urls["page"][missing["referrer"]]),
        public_page=pl.when(is_own).then(urls["shown"][missing["referrer"]]),
    )
    missing = missing.filter(
        ~urls["excluded"][missing["url"]] | missing["public_page"].is_not_null()
    )
    # What only private pages link to is private too.
    missing = missing.filter(~is_own.fill_null(False) | pl.col("linking").is_not_null())
    missing = missing.with_columns(leads=pl.n_unique("visitor").over("target", "linking"))
    # In each group the first row is then of the named page that led most people.
    missing = missing.drop_nulls("text").sort(
        pl.col("linking").is_null(), -pl.col("leads").cast(pl.Int64), "linking", "text"
    )
    links = missing.group_by("target").agg(
        pl.first("kind"),
        url=pl.first("text"),
        url_row=pl.first("url"),
        linked_from=pl.first("linking"),
        referrer_row=pl.first("referrer"),
        linking_pages=pl.col("from_page").drop_nulls().n_unique(),
        visitors=pl.n_unique("visitor"),
        people=pl.n_unique("person"),
        requests=pl.len(),
        last_seen=pl.max("time"),
        also_linked_from=pl.col("public_page")
        .filter(pl.col("from_page").is_first_distinct(), pl.col("linking") != pl.first("linking"))
        .drop_nulls()
        .head(_FURTHER_PAGES),
    )
    return links.filter(pl.col("people") >= MIN_VISITORS).sort(
        "visitors", "url", descending=[True, False]
    )
