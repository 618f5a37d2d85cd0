"""A small synthetic site and its visitors, as logs whose true page views are known."""

from dataclasses import dataclass
from random import Random

from log_lines import FIREFOX, line

SITE, SEARCH = "https://www.example.org", "https://www.google.com/"
CHROME = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/124.0.0.0 Safari/537.36"
SAFARI = "Mozilla/5.0 (iPhone) AppleWebKit/605.1.15 Version/17.4 Mobile/15E148 Safari/604.1"
CRAWLER = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
PAGES = [
    f"/{topic}/{name}/"
    for topic in ("birds", "trees", "rocks")
    for name in ("north", "south", "east", "west")
]


def size_of(page):
    return 4000 + 700 * PAGES.index(page) if page in PAGES else 3000


@dataclass(frozen=True)
class Visit:
    address: str
    agent: str
    pages: list[str]
    times: list[int]

    def line(self, url, at, referrer, **fields):
        """A request of this visitor's. A referrer that is a path is on the site."""
        referrer = SITE + referrer if referrer.startswith("/") else referrer
        fields = {"agent": self.agent, "size": size_of(url.partition("?")[0])} | fields
        return line(url, at, self.address, referrer=referrer, **fields)

    def steps(self):
        """Each view's page, time and referrer."""
        return zip(self.pages, self.times, [SEARCH, *self.pages], strict=False)

    def lines(self, link=lambda page: page):
        """Its views, with a style sheet for the first. A click fetches `link(page)`."""
        views = [
            self.line(page if referrer == SEARCH else link(page), at, referrer)
            for page, at, referrer in self.steps()
        ]
        return [views[0], self.line("/site.css", self.times[0], self.pages[0]), *views[1:]]


def visits(count=60, seed=0, start=0):
    """Visits of one to four pages of one topic, each from an address of its own."""
    random, found = Random(seed), []
    for number in range(count):
        topic = 4 * random.randrange(3)
        pages = random.sample(PAGES[topic : topic + 4], random.randint(1, 4))
        times = [start + 200 * number]
        for _ in pages[1:]:
            times.append(times[-1] + random.randint(12, 150))
        address = f"198.{18 + seed % 2}.{number % 250}.{1 + seed + number // 250}"
        found.append(Visit(address, random.choice([FIREFOX, CHROME, SAFARI]), pages, times))
    return found


def log_of(visits, lines=Visit.lines):
    return [one for visit in visits for one in lines(visit)]


def truth(visits):
    return [visit.pages for visit in sorted(visits, key=lambda visit: visit.times[0])]
