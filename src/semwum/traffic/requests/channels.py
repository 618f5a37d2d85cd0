"""Where a request came from: the source that its referrer names, and its campaign tags."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import unquote_plus

import polars as pl

from semwum.core.columns import for_chosen
from semwum.traffic.requests.schema import REFERRER_KIND

# What sites put before their host: for a device, a language, or the redirect of outgoing links.
_PREFIX = re.compile(r"(?:www\d?|[a-z]{1,2}|out|old|new|web|mobile|lite|html|encrypted|images?)\.")
_COUNTRY_ENDING = re.compile(r"\.(?:com|(?:com?\.)?[a-z]{2})$")
_TAG_PREFIXES = ("utm_", "mtm_", "pk_", "matomo_", "piwik_")  # Google Analytics' and Matomo's
# Networks add these to adverts alone. Facebook adds `fbclid` to every link, so it is not here.
_CLICK_IDS = {
    **dict.fromkeys(["gclid", "gbraid", "wbraid", "dclid", "gad_source"], "google ads"),
    "msclkid": "microsoft ads",
    "yclid": "yandex ads",
    "ttclid": "tiktok ads",
    "twclid": "x ads",
    "li_fat_id": "linkedin ads",
    "rdt_cid": "reddit ads",
    "sccid": "snapchat ads",
}
LONGEST_TAG = 100


class Source(NamedTuple):
    name: str
    kind: str  # a value of REFERRER_KIND


@lru_cache(4096)
def known_source(spelling: str) -> Source | None:
    """The entry of `sources.toml` for a host, an app's id, a `utm_source` or a source's name."""
    host, sources = re.sub(r":\d+$", "", spelling.lower()), _sources()
    found = sources.get(host)
    while not found and "." in host:
        found = sources.get(host) or sources.get(_COUNTRY_ENDING.sub(".*", host))
        prefix = _PREFIX.match(host)
        host = host[prefix.end() :] if prefix else ""
    return found


def source_name(spelling: str) -> str:
    """`Google` for `www.google.de` or `google`. What is not on the list stays as it is."""
    return found.name if (found := known_source(spelling)) else spelling


def referrer_kinds(hosts: pl.Series) -> pl.Series:
    """The REFERRER_KIND of each host: search engine, social site, AI assistant or other link."""
    distinct = hosts.drop_nulls().unique()
    sources = (known_source(host) if "." in host else None for host in distinct)
    kinds = pl.Series([source.kind if source else "link" for source in sources], dtype=pl.String)
    return hosts.replace(distinct, kinds).cast(REFERRER_KIND)


def campaign_tags(urls: pl.Series) -> pl.DataFrame:
    """The `utm_source` and `utm_campaign` of each URL. An advert's click id is a source."""
    is_tagged = urls.str.contains(f"(?i-u){'|'.join([*_TAG_PREFIXES, *_CLICK_IDS])}")
    return pl.select(
        utm_source=for_chosen(urls, is_tagged, _campaign_sources),
        utm_campaign=for_chosen(urls, is_tagged, lambda tagged: _tags(tagged, "campaign")),
    )


def _campaign_sources(urls: pl.Series) -> pl.Series:
    click_ids = urls.str.to_lowercase().str.extract(rf"[?&]({'|'.join(_CLICK_IDS)})=")
    return _tags(urls, "source").str.to_lowercase().fill_null(click_ids.replace(_CLICK_IDS))


def _tags(urls: pl.Series, name: str) -> pl.Series:
    pattern = rf"(?i)[?&;#](?:{'|'.join(_TAG_PREFIXES)}){name}=([^&#]+)"
    values = urls.str.extract(pattern).str.head(3 * LONGEST_TAG)
    distinct = values.drop_nulls().unique()
    return values.replace({one: unquote_plus(one).strip()[:LONGEST_TAG] for one in distinct})


@cache
def _sources() -> dict[str, Source]:
    kinds = tomllib.loads(files(__package__).joinpath("sources.toml").read_text("utf-8"))
    return {
        spelling: Source(name, kind)
        for kind, sources in kinds.items()
        for name, spellings in sources.items()
        for spelling in [name.lower(), *spellings.split()]
    }
