"""What a user agent says of itself."""

import re
from functools import cache

import numpy as np
import polars as pl

from semwum.core.columns import digests, first_of
from semwum.traffic.requests.crawlers import (
    AI_SEARCH,
    AI_TRAINING,
    LINK_INDEX,
    SEARCH,
    crawler_names,
    has_purpose,
)
from semwum.traffic.requests.schema import CLIENT, DEVICE

# What the maintained list misses: new robots name themselves in the same few ways.
_TELLTALE = r"""(?ix)
    bot(?:[^a-z]|$) | crawl | spider | scrap[ey] | fetch | scanner | monitor | uptime | checker
  | preview | archiver | validator | headless | phantomjs | lighthouse | feed | rss | https?://
  | www\. | [a-z]@[a-z-]+\.[a-z] | ^(?:java|ruby|php|perl|python|node|wordpress|aws-|s3console)
  | health-?check | kube-probe | internal\ dummy | ^mozilla/[0-9.]+\ \(compatible;?\ ?\)$
"""
_BROWSER = r"(?i)^(?:mozilla|opera|lynx|e?links|w3m|dillo|netsurf|ucweb|nokia|blackberry)"
_PHONE_MODEL = r"[^;()]* Build/[^;()]*"  # people share it with any robot that poses as that phone
# Where a browser gives its version, and the years of some versions. The first that fits holds.
_RELEASES = {
    r"Chrom(?:e|ium)/(\d+)": {1: 2008.9, 10: 2011.2, 94: 2021.7, 131: 2024.9},
    r"Firefox/(\d+)": {1: 2004.9, 4: 2011.2, 72: 2020.0, 133: 2024.9},
    r"Version/(\d+).* Safari/": {4: 2009.4, 7: 2013.8, 18: 2024.7, 26: 2025.7, 27: 2026.7},
    r"(?:iPhone|CPU) OS (\d+)_": {4: 2010.5, 18: 2024.7, 26: 2025.7, 27: 2026.7},
    r"(?:MSIE |Trident/.*rv:)(\d+)": {5: 1999.2, 6: 2001.6, 7: 2006.8, 11: 2013.8},
}
AGENT_HASHES = 2**12


def describe_agents(agents: pl.DataFrame) -> pl.DataFrame:
    """For each `agent`: its full digest, the 12 bits that are kept, and what it says of itself."""
    text = pl.col("agent")
    spaced = text.str.replace_all(r"%2520|%20|\+", " ")  # as IIS and CloudFront write spaces
    agent = agents.select(pl.when(text.str.contains(" ")).then(text).otherwise(spaced)).to_series()
    words, pattern = _listed()
    software = agent.str.replace(_PHONE_MODEL, "")
    listed = software.str.contains_any(words) | software.str.contains(pattern)
    telltale = agent.str.contains(_TELLTALE) & ~agent.str.contains("(?i)cubot")  # a make of phone
    crawler = pl.when(listed | telltale).then(crawler_names(agent))
    kinds: dict[str, pl.Expr | pl.Series] = {
        "search crawler": has_purpose(crawler, SEARCH, AI_SEARCH),
        "other crawler": has_purpose(crawler, AI_TRAINING, LINK_INDEX),
        "robot": listed | telltale,
        "not a browser": ~agent.str.contains(_BROWSER),
        "Firefox": agent.str.contains("Firefox/", literal=True),
        "Chrome": agent.str.contains("Chrome/", literal=True),
        "Safari": agent.str.contains("AppleWebKit/", literal=True),
        "other browser": agent.is_not_null(),
    }
    devices = {
        "tablet": agent.str.contains("iPad|Tablet")
        | (agent.str.contains("Android") & ~agent.str.contains("Mobi")),
        "mobile": agent.str.contains("Mobi|iPhone|Opera Mini"),
        "desktop": agent.str.contains(_BROWSER),
    }
    digest = digests(agent.replace("-", ""))
    return pl.select(
        agent_digest=digest,
        agent_hash=(digest % AGENT_HASHES).cast(pl.UInt16),
        client=first_of(kinds, CLIENT),
        crawler=crawler,
        device=first_of(devices, DEVICE),
        released=_release_years(agent),
    )


def _release_years(agents: pl.Series) -> pl.Series:
    """When each browser came out, to a quarter of a year. Later versions keep the latest pace."""
    found = []
    for pattern, releases in _RELEASES.items():
        versions, years = list(releases), list(releases.values())
        version = agents.str.extract(pattern).cast(pl.Float64, strict=False).to_numpy()
        pace = (years[-1] - years[-2]) / (versions[-1] - versions[-2])
        year = np.interp(version, versions, years) + pace * (version - versions[-1]).clip(0)
        found.append(pl.Series(np.round(4 * year) / 4, nan_to_null=True))
    return pl.select(pl.coalesce(found).cast(pl.Float32)).to_series()


@cache
def _listed() -> tuple[list[str], str]:
    """The list's plain words, which are found far faster as such, and its other patterns as one."""
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    patterns = [robot["pattern"] for robot in CRAWLER_USER_AGENTS_DATA]
    plain = {one for one in patterns if re.fullmatch(r"(?:[^\\.^$*+?()\[\]{}|]|\\\W)+", one)}
    words = [re.sub(r"\\(.)", r"\1", one) for one in plain]
    return words, "|".join(f"(?:{one})" for one in patterns if one not in plain)
