"""Entries and sources on a real blog's log: `semwum analyze` beside a plain script.

The script cuts each address and agent's page requests at pauses of 30 minutes. The log holds
several sites and no host field, so it tells them apart by the referrers of their assets.
"""

import gzip
import re
from collections import Counter, defaultdict
from datetime import datetime

from common import real_data

import semwum
from semwum import analysis

LINE = re.compile(
    r'(\S+) \S+ \S+ \[(.*?)\] "GET (\S+)[^"]*" (?:200|304) \S+ '
    r'"(?:\w+://(?:www\.)?([^/"]*))?.*?" "(.*)"'
)
ASSET = re.compile(r"\.(css|js|png|jpe?g|gif|svg|woff2?|ttf)\b")
NO_PAGE = re.compile(r"\.(php|xml|txt|ico)\b|/feed\b|^/wp-")
ROBOT = re.compile(r"bot|spider|crawl|slurp|http|^-$", re.IGNORECASE)
ENGINES = ("Google", "Yandex", "Baidu", "DuckDuckGo")


def engine_of(host):
    """The search engine whose name is part of a host, or else that host."""
    return next((one for one in ENGINES if one.lower() in (host or "").split(".")), host)


def plain_sessions(path, site):
    """The first page and referring host of each session, after each of the script's steps."""
    firsts, latest, asset_hosts = [], {}, defaultdict(set)
    with gzip.open(path, "rt", errors="replace") as lines:
        for found in filter(None, map(LINE.match, lines)):
            address, clock, url, host, agent = found.groups()
            who = address, agent
            if ASSET.search(url):
                asset_hosts[who].add(host)
            elif not NO_PAGE.search(url):
                time = datetime.strptime(clock, "%d/%b/%Y:%H:%M:%S %z").timestamp()
                if time - latest.get(who, 0) > 1800:
                    firsts.append((who, url.partition("?")[0], engine_of(host)))
                latest[who] = time
    yield "every client", firsts
    yield "no declared robot", (firsts := [f for f in firsts if not ROBOT.search(f[0][1])])
    sure = [f for f in firsts if site in asset_hosts[f[0]]]
    yield "loads this site's assets", sure
    pages = {page for _, page, _ in sure}
    linked = [f for f in firsts if f[2] and f[1] in pages and not asset_hosts[f[0]]]
    yield "or none, but follows a link to one of its pages", sure + linked


def main():
    model = semwum.mine(log := real_data("blogs/wordpress-2016.log.gz"), blend=False)
    sources = analysis.sources(model).filter(channel="search")["source", "sessions"].rows()
    sources = [row for row in sources if row[0] in ENGINES]
    entries = analysis.landing_pages(model)["page", "entries"].rows()[:4]
    steps = {
        name: Counter(value for _, *values in firsts for value in values)
        for name, firsts in plain_sessions(log, model.audit.host)
    }
    print(" | ".join(["", *steps, "semwum"]))
    for name, count in sources + entries:
        print(" | ".join(map(str, [name[:50], *(step[name] for step in steps.values()), count])))


if __name__ == "__main__":
    main()
