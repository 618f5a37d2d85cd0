"""Broken links: the missing pages and files that people were led to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from semwum.runtime.parts import Parts
from semwum.traffic.access.levels import MIN_VISITORS
from semwum.traffic.arrivals import public_names
from semwum.traffic.requests.history import of_url
from semwum.traffic.requests.schema import MISSING, SERVED
from semwum.traffic.visitors.people import count_people
from semwum.urls import covered, readable_urls

_FURTHER_PAGES = 4  # that are named as linking to a missing URL, after the first
_COLUMNS = [
    *("visitor", "address", "network", "time", "host", "url"),
    *("referrer_kind", "referrer_host", "referrer"),
]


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


def missing_requests(rows: Parts, requests: Parts, views: Parts) -> Parts:
    """People's requests for something missing that a link led to, and that is not there since.

    `rows` are a history's requests and loads, `requests` the judged ones of them, and `views` the
    site's own. Where no referrer is logged, one may have come from the URL `viewed` before it.
    """
    status, time = pl.col("status"), pl.col("time")
    files = rows.with_columns(history_row=pl.int_range(pl.len(), dtype=pl.UInt32))
    files = files.filter(status.is_in(MISSING), role="load").select(*_COLUMNS, "history_row")
    requests = requests.select(
        *(*_COLUMNS, "history_row", "status", "method", "kind", "reason", "by_person"),
        *("came_from", "parent", "landing", "loaded"),
    )
    missing = requests.map(_missing, files, views.select("history_row"))
    last = missing.aggregate("url", time.max())
    served = requests.filter(status.is_in(SERVED), pl.col("url").is_in(last["url"].implode()))
    mended = last.join(served.aggregate("url", time.max()), "url", suffix="_served")
    mended = mended.filter(pl.col("time_served") > time)
    return missing.filter(~pl.col("url").is_in(mended["url"].implode()))


def _missing(requests: pl.DataFrame, files: pl.DataFrame, views: pl.DataFrame) -> pl.DataFrame:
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
    missing = pl.concat([failed.select(files.columns), files])
    # No browser comes to a missing URL from that URL, but scanners say that they do.
    is_linked = pl.col("referrer_host").is_not_null() & pl.col("referrer").ne_missing(pl.col("url"))
    viewing = requests.select("history_row", "visitor", viewed="url")
    viewing = viewing.filter(pl.col("history_row").is_in(views["history_row"].implode()))
    # Someone who views no page may have come to a missing one from outside.
    turned_away = failed.filter("by_person", pl.col("loaded") | pl.col("came_from").is_null())
    people = pl.concat([viewing["visitor"], turned_away["visitor"]]).unique()
    missing = missing.filter(
        is_linked | pl.col("referrer_kind").is_null(), pl.col("visitor").is_in(people.implode())
    )
    return missing.sort("history_row").join_asof(
        viewing, on="history_row", by="visitor", check_sortedness=False
    )


def broken_links(
    missing: Parts,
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
    host, hosts = pl.col("referrer_host"), public_names(missing, "referrer_host", names)
    is_own = host.is_in(own)
    missing = missing.with_columns(
        of_url(urls["target"]),
        text=of_url(texts["missing"]),
        linking=pl.when(is_own)
        .then(of_url(texts["linking"], "referrer"))
        .otherwise(host.replace_strict(hosts, default=None, return_dtype=pl.String)),
        referrer=pl.when(is_own).then("referrer"),
        public_page=pl.when(is_own).then(of_url(urls["shown"], "referrer")),
    ).filter(
        pl.col("text").is_not_null(),
        ~of_url(urls["excluded"]) | pl.col("public_page").is_not_null(),
        # What only private pages link to is private too.
        ~is_own.fill_null(False) | pl.col("linking").is_not_null(),
        pl.col("referrer_kind").is_not_null() | of_url(urls["shown"], "viewed").is_not_null(),
    )
    met = count_people(missing, "target").filter(pl.col("people") >= MIN_VISITORS)["target"]
    missing = missing.filter(pl.col("target").is_in(met.implode())).with_columns(
        requests=1,
        visitors=pl.struct("target", "visitor").is_first_distinct(),
        leads=pl.struct("target", "linking", "visitor").is_first_distinct(),
    )
    key = ["target", "url", "text", "referrer", "linking", "public_page"]
    links = missing.aggregate(key, pl.max("time"), pl.sum("requests", "visitors", "leads"))
    links = links.with_columns(
        readable_urls(links[name]) for name in ("text", "linking", "public_page")
    ).with_columns(of_url(urls["kind"]), from_page=of_url(urls["page"], "referrer"))
    # In each group the first row is then of the named page that led most people.
    linking, leads = pl.col("linking"), pl.sum("leads").over("target", "linking").cast(pl.Int64)
    links = links.sort(linking.is_null(), -leads, linking, "text", "url", "referrer")
    links = links.group_by("target").agg(
        pl.sum("visitors", "requests"),
        kind=pl.when(pl.first("kind").is_null()).then(pl.lit("page")).otherwise(pl.lit("file")),
        url=pl.first("text"),
        url_row=pl.first("url"),
        linked_from=linking.first(),
        referrer_row=pl.first("referrer"),
        linking_pages=pl.col("from_page").drop_nulls().n_unique(),
        last_seen=pl.max("time"),
        also_linked_from=pl.col("public_page")
        .filter(pl.col("from_page").is_first_distinct(), linking != linking.first())
        .drop_nulls()
        .head(_FURTHER_PAGES),
    )
    return links.sort("visitors", "url", descending=[True, False])
