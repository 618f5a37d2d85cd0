"""Where a request came from: the kind of site that its referrer names, and its campaign tags."""

from urllib.parse import unquote_plus

import polars as pl

from semwum.columns import first_of
from semwum.traffic.requests.schema import REFERRER_KIND

_COUNTRY = r"\.[a-z]{2,3}(?:\.[a-z]{2})?"
# Hosts, and the ids by which Android apps name themselves. The first kind that fits holds.
_HOSTS = {
    "assistant": r"""
        chatgpt\.com | chat\.openai\.com | claude\.ai | perplexity\.ai | gemini\.google\.com
      | copilot\.microsoft\.com | chat\.deepseek\.com | chat\.mistral\.ai | grok\.com | meta\.ai
      | you\.com | phind\.com | poe\.com
    """,
    "search": rf"""
        (?:(?:search|[a-z]{{2}}|[a-z]{{1,2}}\.search|lite|html|encrypted)\.)?
        (?:google|bing|duckduckgo|yahoo|ecosia|baidu|yandex|qwant|startpage|brave|naver|seznam|kagi)
        {_COUNTRY}
      | com\.google\.android\.googlequicksearchbox
    """,
    "social": rf"""
        (?:[a-z]+\.)?(?:facebook|instagram|linkedin|reddit|tiktok|youtube|twitter|x|vk|xing|quora
          |tumblr|weibo|discord|whatsapp)\.com
      | (?:[a-z]+\.)?pinterest{_COUNTRY} | t\.co | lnkd\.in | t\.me | bsky\.app
      | threads\.(?:net|com) | news\.ycombinator\.com | lobste\.rs | mastodon\.[a-z]+
      | plus\.(?:url\.)?google\.com
      | com\.(?:linkedin\.android|reddit\.frontpage|twitter\.android) | org\.telegram\.messenger
    """,
}
_CLICK_IDS = {"gclid": "google ads", "msclkid": "microsoft ads"}
_LONGEST_TAG = 100


def referrer_kinds(hosts: pl.Series) -> pl.Series:
    """The REFERRER_KIND of each host: search engine, social site, AI assistant or other link."""
    host = pl.lit(hosts)
    kinds = {
        kind: host.str.contains(rf"(?xi)^(?:www\.|m\.)?(?:{pattern})(?::\d+)?$")
        for kind, pattern in _HOSTS.items()
    }
    return pl.select(first_of(kinds | {"link": host.is_not_null()}, REFERRER_KIND)).to_series()


def campaign_tags(urls: pl.Series) -> pl.DataFrame:
    """The `utm_source` and `utm_campaign` of each URL. An advert's click id is a source."""
    places = urls.str.contains_any(["utm_", *_CLICK_IDS], ascii_case_insensitive=True).arg_true()
    tagged, tags = urls[places], {}
    for name in ("utm_source", "utm_campaign"):
        values = tagged.str.extract(rf"(?i)[?&;]{name}=([^&#]+)").str.head(3 * _LONGEST_TAG)
        decoded = {
            one: unquote_plus(one).strip()[:_LONGEST_TAG] for one in values.drop_nulls().unique()
        }
        tags[name] = values.replace(decoded)
    adverts = tagged.str.extract(rf"[?&]({'|'.join(_CLICK_IDS)})=").replace(_CLICK_IDS)
    tags["utm_source"] = tags["utm_source"].str.to_lowercase().fill_null(adverts)
    blank = pl.Series(dtype=pl.String).clear(len(urls))
    return pl.DataFrame(
        {name: blank.clone().scatter(places, found) for name, found in tags.items()}
    )
