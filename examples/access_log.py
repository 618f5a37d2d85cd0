"""The planted sessions as a Combined log, with the clutter that a real one has."""

import time
from collections.abc import Iterator
from hashlib import sha256
from random import Random
from typing import NamedTuple
from urllib.parse import quote_plus

from semwum_examples.audiences import DAY, DAYS, START, PlantedSession, planted_sessions
from semwum_examples.department import ORIGIN, site_pages
from semwum_examples.searches import query_for

RESET_TOKENS = tuple(sha256(f"reset {n}".encode()).hexdigest()[:24] for n in range(6))
ASSETS = {"/static/site.css": 14_200, "/static/menu.js": 8_900, "/static/crest.png": 23_500}
BROWSERS = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/139.0.0.0 Safari/537.36",
    "Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1",
)
# Address, user agent, whether it reads robots.txt, and days between crawls.
CRAWLERS = (
    ("203.0.113.10", "Mozilla/5.0 (compatible; Googlebot/2.1)", True, 5),
    ("203.0.113.20", "python-requests/2.32.3", False, 14),
    ("203.0.113.30", BROWSERS[0], True, 10),
    ("203.0.113.40", BROWSERS[1], False, 12),
)
REFERRERS = ("-", "-", "https://search.example/", "https://www.university.example/")


class Request(NamedTuple):
    time: int
    client: tuple[str, str]  # address and user agent
    target: str
    status: int
    size: int
    referrer: str = "-"


def log_lines() -> Iterator[str]:
    random = Random(1995)
    sessions = planted_sessions()
    requests = [request for session in sessions for request in _browse(session, random)]
    for token, session in zip(
        RESET_TOKENS, random.sample(sessions, len(RESET_TOKENS)), strict=True
    ):
        for wait in (20, 45):  # its owner opens it twice
            moment = session.times[-1] + wait
            requests.append(Request(moment, _client(session.visitor), f"/reset/{token}", 200, 3100))
    for when, (address, agent), target, status, size, referrer in sorted([*requests, *_crawls()]):
        stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(when))
        request = f'"GET {target} HTTP/1.1" {status} {size or "-"}'
        yield f'{address} - - [{stamp}] {request} "{referrer}" "{agent}"\n'


def _client(visitor: int) -> tuple[str, str]:
    machine, browser = divmod(visitor, len(BROWSERS))
    network, host = divmod(machine, 250)
    networks = ("192.0.2.", "198.51.100.")
    prefix = networks[network] if network < len(networks) else f"2001:db8:{network}::"
    return f"{prefix}{host + 1}", BROWSERS[browser]


def _browse(session: PlantedSession, random: Random) -> Iterator[Request]:
    client, referrer = _client(session.visitor), random.choice(REFERRERS)
    for step, (path, when) in enumerate(zip(session.paths, session.times, strict=True)):
        page, target, luck = site_pages()[path], path, random.random()
        if step == 0 and luck < 0.1:
            target += f"?utm_source=newsletter&utm_campaign=week{random.randrange(1, 7)}"
        elif luck < 0.04:
            referrer = f"{ORIGIN}/search?q={quote_plus(query_for(page, random))}"
        elif 0.1 < luck < 0.12:
            yield Request(when - 1, client, "/old/handbook.html", 404, 480, referrer)
        elif 0.12 < luck < 0.125:
            yield Request(when - 1, client, path, 503, 310, referrer)
        elif luck > 0.95 and path.endswith("/") and path != "/":
            yield Request(when - 1, client, path.rstrip("/"), 301, 240, referrer)
        status, size = (304, 0) if path in session.paths[:step] else (200, page.size)
        yield Request(when, client, target, status, size, referrer)
        referrer = ORIGIN + target
        if step == 0:
            for asset, size in ASSETS.items():
                yield Request(when + 1, client, asset, 200, size, referrer)


def _crawls() -> Iterator[Request]:
    """Two robots that say what they are, and two that pose as browsers."""
    for hour, (address, agent, polite, period) in enumerate(CRAWLERS, 1):
        for day in range(0, DAYS, period):
            start = int(START) + day * DAY + hour * 3600
            if polite:
                yield Request(start - 1, (address, agent), "/robots.txt", 200, 68)
            for step, page in enumerate(site_pages().values()):
                yield Request(start + step, (address, agent), page.path, 200, page.size)
