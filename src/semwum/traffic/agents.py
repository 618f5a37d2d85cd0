"""What a user agent says of itself."""

import re
from functools import cache

import polars as pl

from semwum.columns import digests

# What the maintained list misses: new robots name themselves in the same few ways.
_TELLTALE = r"""(?ix)
    bot(?:[^a-z]|$) | crawl | spider | scrap[ey] | fetch | scanner | monitor | uptime | checker
  | preview | archiver | validator | headless | phantomjs | lighthouse | feed | rss | https?://
  | www\. | [a-z]@[a-z-]+\.[a-z] | ^(?:java|ruby|php|perl|python|node|wordpress|aws-|s3console)
  | health-?check | kube-probe | internal\ dummy | ^mozilla/[0-9.]+\ \(compatible;?\ ?\)$
"""
_BROWSER = r"(?i)^(?:mozilla|opera|lynx|e?links|w3m|dillo|netsurf|ucweb|nokia|blackberry)"


def describe_agents(agents: pl.DataFrame) -> pl.DataFrame:
    """For each `agent`: its digest, whether it is a `robot`'s, and whether it is a `browser`'s."""
    text = pl.col("agent")
    spaced = text.str.replace_all(r"%2520|%20|\+", " ")  # as IIS and CloudFront write spaces
    agent = agents.select(pl.when(text.str.contains(" ")).then(text).otherwise(spaced)).to_series()
    words, pattern = _listed()
    listed = agent.str.contains_any(words) | agent.str.contains(pattern)
    telltale = agent.str.contains(_TELLTALE) & ~agent.str.contains("(?i)cubot")  # a make of phone
    return pl.select(
        agent_digest=digests(agent.replace("-", "")),
        robot=(listed | telltale).fill_null(False),
        browser=agent.str.contains(_BROWSER),
    )


@cache
def _listed() -> tuple[list[str], str]:
    """The list's plain words, which are found far faster as such, and its other patterns as one."""
    from crawleruseragents import CRAWLER_USER_AGENTS_DATA

    patterns = [robot["pattern"] for robot in CRAWLER_USER_AGENTS_DATA]
    plain = {one for one in patterns if re.fullmatch(r"(?:[^\\.^$*+?()\[\]{}|]|\\\W)+", one)}
    words = [re.sub(r"\\(.)", r"\1", one) for one in plain]
    return words, "|".join(f"(?:{one})" for one in patterns if one not in plain)
