"""What the rows of an event table show of their site, their visitors' devices and their sources."""

import polars as pl

from semwum.core.columns import first_of, per_distinct
from semwum.logs import BLANKS, DEVICES, DOMAIN, NO_ORIGIN
from semwum.traffic.arrivals import POOLED, are_private, facet_columns
from semwum.traffic.requests.agents import describe_agents
from semwum.traffic.requests.batch import Batch
from semwum.traffic.requests.channels import LONGEST_TAG, campaign_tags, referrer_kinds
from semwum.traffic.requests.schema import CLIENT, DEVICE, FACET_COLUMNS, REFERRER_KIND

ARRIVAL_COLUMNS = [
    *("client", "device", "referrer_kind", "referrer_host", "utm_source", "utm_campaign"),
    FACET_COLUMNS,
]
_ORGANIC_SOURCES = ["google", "bing", "yahoo", "duckduckgo", "yandex", "baidu", "naver", "qwant"]
_HOST = r"(?i)^[a-z-]+://(?:[^/?#]*@)?([^/?#]+)"
_PATH = r"^[^/]*//[^/]*(/[^?#]+)"  # of any page but the home page, which every site has


def with_agents(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with the `client` and `device` that their `agent` or `device` cells show."""
    stated = _cells(rows, "device").str.to_lowercase()
    stated = stated.replace_strict(DEVICES, default=None, return_dtype=DEVICE)
    if "agent" not in rows:
        return rows.with_columns(client=pl.lit(None, CLIENT), device=stated)
    rows = per_distinct(rows.with_columns(agent=_cells(rows, "agent")), ["agent"], describe_agents)
    return rows.with_columns(device=pl.coalesce(stated, "device"))


def with_arrivals(rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """The rows with their `url`, `host` and `ARRIVAL_COLUMNS`. The batch notes the spellings."""

    def describe_pages(pages: pl.DataFrame) -> pl.DataFrame:
        urls = pages["page"]
        tags = campaign_tags(urls).select(pl.all().name.prefix("url_"))
        return tags.with_columns(url=batch.url_hashes(urls), host=urls.str.extract(_HOST))

    def describe_referrers(referrers: pl.DataFrame) -> pl.DataFrame:
        hosts = referrers["referrer"].str.extract(_HOST)
        is_direct = referrers["referrer"].is_null() & referrers["has_referrer"]
        return pl.select(
            referrer_kind=pl.coalesce(
                referrer_kinds(hosts), first_of({"none": is_direct}, REFERRER_KIND)
            ),
            referrer_host=batch.host_digests(hosts),
        )

    rows = _with_untagged_sources(rows)
    referrers = rows["referrer"]
    rows = per_distinct(rows, ["page"], describe_pages).with_columns(
        logged_referrer=referrers,
        referrer=referrers.str.replace(f"^({DOMAIN}(?:[/?]|$))", "https://$1"),
    )
    if referrers.count() and not rows["host"].count():
        rows = rows.with_columns(host=pl.lit(_own_host(rows), pl.String))
    within_site = pl.when(pl.col("referrer").str.starts_with("/")).then("https://" + pl.col("host"))
    rows = rows.with_columns(referrer=pl.coalesce(within_site, "referrer"))
    named = {
        name: rows[name].fill_null(rows[f"url_{name}"]) for name in ("utm_source", "utm_campaign")
    }
    for name in facet_columns(rows):  # even a digest would give an address away
        values = _cells(rows, name)
        named[name] = values.set(are_private(values), POOLED)
    return per_distinct(rows, ["referrer", "has_referrer"], describe_referrers).with_columns(
        host=batch.host_digests(rows["host"]),
        **{name: batch.name_digests(text.str.head(LONGEST_TAG)) for name, text in named.items()},
    )


def _with_untagged_sources(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with a `referrer`, `utm_source` and `utm_campaign`, and whether each `has_referrer`.

    Google Analytics also puts searches and links among the tags, as `google / organic` and
    `blog.example / referral`. Those become referrers.
    """
    source = pl.lit(_cells(rows, "utm_source", NO_ORIGIN).str.to_lowercase())
    medium = pl.lit(_cells(rows, "utm_medium").str.to_lowercase())
    host = (
        pl.when(medium.is_in(["organic", "referral"]), source.str.contains(f"^{DOMAIN}$"))
        .then(source)
        .when(medium == "organic", source.is_in(_ORGANIC_SOURCES))
        .then(source + ".com")
    )
    return rows.with_columns(
        has_referrer=medium.eq_missing("(none)") | ("referrer" in rows),
        referrer=pl.coalesce(_cells(rows, "referrer", NO_ORIGIN), host),
        utm_source=pl.when(host.is_null()).then(source),
        utm_campaign=_cells(rows, "utm_campaign", NO_ORIGIN),
    )


def _own_host(rows: pl.DataFrame) -> str | None:
    """Where pages are only paths: the host of the referrers that name the visitor's last page."""
    referrer, path = pl.col("referrer"), pl.col("page").str.extract(r"^([^?#]*)")
    is_next = pl.col("visitor") == pl.col("visitor").shift()
    steps = rows.select("visitor", "time", "page", "referrer")
    steps = steps.sort("visitor", "time", maintain_order=True)
    followed = steps.filter(is_next, referrer.str.extract(_PATH) == path.shift())
    return next(iter(followed["referrer"].str.extract(_HOST).drop_nulls().mode().sort()), None)


def _cells(rows: pl.DataFrame, column: str, blanks: list[str] = BLANKS) -> pl.Series:
    """A column as text, with null for what stands for nothing. It is all null if it is absent."""
    if column not in rows:
        return pl.Series(column, dtype=pl.String).clear(len(rows))
    cells = rows[column].cast(pl.String)
    return cells.set(cells.is_in(blanks).fill_null(False), None)
