"""What the rows of an event table show of their site, their visitors' devices and their sources."""

from functools import partial

import polars as pl

from semwum.core.columns import per_distinct
from semwum.logs import BLANKS, DEVICES, DOMAIN, NO_ORIGIN
from semwum.traffic.arrivals import POOLED, are_private, facet_columns
from semwum.traffic.requests.agents import describe_agents
from semwum.traffic.requests.batch import Batch
from semwum.traffic.requests.channels import campaign_tags, referrer_kinds
from semwum.traffic.requests.schema import CLIENT, DEVICE, FACET_COLUMNS
from semwum.urls import MAX_URL_BYTES

ARRIVAL_COLUMNS = [
    *("client", "device", "referrer_kind", "referrer_host", "utm_source", "utm_campaign"),
    FACET_COLUMNS,
]
SOURCE_COLUMNS = ["referrer", "utm_source", "utm_medium", "utm_campaign"]
_ORGANIC_SOURCES = ["google", "bing", "yahoo", "duckduckgo", "yandex", "baidu", "naver", "qwant"]
_HOST = r"(?i)^[a-z-]+://(?:[^/?#]*@)?([^/?#]+)"
_PATH = r"^[^/]*//[^/]*(/[^?#]+)"  # of any page but the home page, which every site has


def describe_devices(rows: pl.DataFrame) -> pl.DataFrame:
    """The `client` and `device` that each row's `agent` and `device` cells show."""
    stated = _filled(rows["device"]).str.to_lowercase()
    stated = stated.replace_strict(DEVICES, default=None, return_dtype=DEVICE)
    if not rows["agent"].count():
        return pl.select(stated, client=pl.lit(None, CLIENT))
    agents = describe_agents(_filled(rows["agent"]).to_frame())
    return agents.select("client", device=pl.coalesce(stated, "device"))


def with_arrivals(rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
    """The rows with their `url`, `host` and `ARRIVAL_COLUMNS`. The batch notes the spellings."""
    rows = per_distinct(rows, ["page"], partial(_describe_pages, batch))
    if rows["referrer"].count() and not rows["host"].count():
        rows = rows.with_columns(host=pl.lit(_own_host(rows), pl.String))
    for name in facet_columns(rows):  # even a digest would give an address away
        values = _filled(rows[name])
        rows = rows.with_columns(batch.tag_digests(values.set(are_private(values), POOLED)))
    keys = [*SOURCE_COLUMNS, "has_referrer", "host", "url_utm_source", "url_utm_campaign"]
    return per_distinct(rows, keys, partial(_describe_sources, batch))


def _describe_pages(batch: Batch, pages: pl.DataFrame) -> pl.DataFrame:
    urls = pages["page"].str.head(MAX_URL_BYTES).fill_null("")  # an event needs no page
    tags = campaign_tags(urls).select(pl.all().name.prefix("url_"))
    return tags.with_columns(url=batch.url_hashes(urls), host=urls.str.extract(_HOST))


def _describe_sources(batch: Batch, rows: pl.DataFrame) -> pl.DataFrame:
    """Google Analytics also puts searches and links among the tags. Those become referrers."""
    source = _filled(rows["utm_source"], NO_ORIGIN).str.to_lowercase()
    medium = _filled(rows["utm_medium"]).str.to_lowercase()
    untagged = pl.select(
        pl.when(medium.is_in(["organic", "referral"]), source.str.contains(f"^{DOMAIN}$"))
        .then(source)  # as in `blog.example / referral`
        .when(medium == "organic", source.is_in(_ORGANIC_SOURCES))
        .then(source + ".com")  # as in `google / organic`
    ).to_series()
    referrers = _filled(rows["referrer"], NO_ORIGIN).fill_null(untagged)
    is_within = referrers.str.starts_with("/").fill_null(False)
    hosts = rows["host"].zip_with(is_within, _as_urls(referrers).str.extract(_HOST))
    is_direct = referrers.is_null() & (rows["has_referrer"] | medium.eq_missing("(none)"))
    source = source.set(untagged.is_not_null(), None)
    campaign = _filled(rows["utm_campaign"], NO_ORIGIN)
    return pl.select(
        logged_referrer=referrers,
        referrer_kind=referrer_kinds(hosts).scatter(is_direct.arg_true(), "none"),
        referrer_host=batch.host_digests(hosts),
        host=batch.host_digests(rows["host"]),
        utm_source=batch.tag_digests(source.fill_null(rows["url_utm_source"])),
        utm_campaign=batch.tag_digests(campaign.fill_null(rows["url_utm_campaign"])),
    )


def _own_host(rows: pl.DataFrame) -> str | None:
    """Where pages are only paths: the host of the referrers that name the visitor's last page."""
    referrer, path = pl.col("referrer"), pl.col("page").str.extract(r"^([^?#]*)")
    is_next = pl.col("visitor") == pl.col("visitor").shift()
    steps = rows.select("visitor", "time", "page", _as_urls(_filled(rows["referrer"])))
    steps = steps.sort("visitor", "time", maintain_order=True)
    followed = steps.filter(is_next, referrer.str.extract(_PATH) == path.shift())
    return next(iter(followed["referrer"].str.extract(_HOST).drop_nulls().mode().sort()), None)


def _as_urls(referrers: pl.Series) -> pl.Series:
    return referrers.str.replace(f"^({DOMAIN}(?:[/?]|$))", "https://$1")


def _filled(cells: pl.Series, blanks: list[str] = BLANKS) -> pl.Series:
    """Cells as text, with null for what stands for nothing."""
    return cells.cast(pl.String).replace(blanks, None)
