"""Broken links: the missing pages and files that people were led to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.arrivals import public_names
from semwum.traffic.requests.schema import MISSING, SERVED
from semwum.urls import covered, readable

_FURTHER_PAGES = 4  # that are named as linking to a missing URL, after the first


@dataclass(frozen=True)
class BrokenLink:
    """A URL that answered 404 or 410 to several people, or led them to an error page."""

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

    `rows` are a history's, `requests` the judged ones of them, and `views` the site's own. Where no
    referrer is logged, any request may have come from the URL that was `viewed` before it.
    """
    status, is_error_page = pl.col("status"), pl.col("kind").eq_missing("error")
    frames = requests.filter(pl.col("came_from").is_not_null(), reason="background call")
    # Where a link redirects to an error page, it is the link that is broken.
    is_same_link = pl.col("referrer").gather("landing").eq_missing(pl.col("referrer"))
    is_dead_end = is_error_page.gather("landing") & is_same_link
    requests = requests.with_columns(
        failed=(status.is_in(MISSING) | is_dead_end)
        & ~is_error_page
        & (pl.col("method") != "other"),
        # A frame's links are those of the page that holds it.
        referrer=pl.col("parent").replace_strict(
            frames["history_row"], frames["referrer"], default=pl.col("referrer")
        ),
    )
    failed = requests.filter("failed")
    files = rows.with_row_index("history_row").filter(status.is_in(MISSING), role="load")
    missing = pl.concat([failed.select(files.columns), files])
    # No browser comes to a missing URL from that URL, but scanners say that they do.
    is_linked = pl.col("referrer_host").is_not_null() & pl.col("referrer").ne_missing(pl.col("url"))
    viewing = requests.filter(pl.col("history_row").is_in(views["history_row"].implode()))
    # Someone who views no page may have come to a missing one from outside.
    turned_away = failed.filter("by_person", pl.col("loaded") | pl.col("came_from").is_null())
    people = pl.concat([viewing["visitor"], turned_away["visitor"]]).unique()
    missing = missing.filter(
        is_linked | pl.col("referrer_kind").is_null(), pl.col("visitor").is_in(people.implode())
    )
    served = requests.filter(status.is_in(SERVED)).group_by("url").agg(served=pl.max("time"))
    is_mended = (pl.col("served") > pl.col("time").max().over("url")).fill_null(False)
    return (
        missing.sort("history_row")
        .join_asof(
            viewing.select("history_row", "visitor", viewed="url"),
            on="history_row",
            by="visitor",
            check_sortedness=False,
        )
        .join(served, "url", "left")
        .filter(~is_mended)
    )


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
    missing = missing.with_columns(
        missing[name].replace({url: readable(url) for url in missing[name].drop_nulls().unique()})
        for name in ("text", "linking", "public_page")
    )
    missing = missing.filter(
        ~urls["excluded"][missing["url"]] | missing["public_page"].is_not_null()
    )
    # What only private pages link to is private too.
    missing = missing.filter(~is_own.fill_null(False) | pl.col("linking").is_not_null())
    after_public = urls["shown"][missing["viewed"]].is_not_null()
    missing = missing.filter(pl.col("referrer_kind").is_not_null() | after_public)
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
    links = links.filter(pl.col("people") >= MIN_VISITORS)
    return links.sort("visitors", "url", descending=[True, False])
