"""The planted audiences, and the sessions in which they follow the site's links."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from random import Random

from semwum_examples.department import links_from, site_pages

START = datetime(2025, 9, 1, tzinfo=UTC).timestamp()
DAY, DAYS = 86_400, 42
PULL = 25  # how much likelier a link is followed when it leads to the visitor's interest
STRAYS = 4  # sessions a day by people who belong to no audience


@dataclass(frozen=True)
class Audience:
    name: str
    concept: str  # the label of the concept that it comes for
    entries: tuple[str, ...]  # where it lands when it does not start at the home page
    daily: tuple[float, float]  # sessions on the first day, and on the last

    @property
    def pages(self) -> list[str]:
        return [page.path for page in site_pages().values() if self.concept in page.concepts]


AUDIENCES = (
    Audience("applicants", "Admissions", ("/admissions/", "/admissions/graduate/"), (15, 15)),
    Audience("first-year students", "Programming", ("/courses/cs101/",), (13, 13)),
    Audience("database students", "Databases", ("/courses/cs340/", "/research/data-lab/"), (9, 9)),
    Audience(
        "machine learners",
        "Machine learning",
        ("/courses/cs480/", "/research/learning-lab/"),
        (2, 20),
    ),
    Audience("employers", "Industry", ("/industry/", "/news/career-fair.html"), (6, 6)),
)


@dataclass(frozen=True)
class PlantedSession:
    audience: Audience | None  # None for a stray
    visitor: int
    paths: list[str]
    times: list[int]  # Unix time of each view


@cache
def planted_sessions() -> list[PlantedSession]:
    """Every session by a person, oldest first. Nobody has two on one day."""
    random = Random(2012)
    regulars: dict[Audience | None, list[int]] = {audience: [] for audience in (*AUDIENCES, None)}
    sessions: list[PlantedSession] = []
    for day in range(DAYS):
        today = []
        for audience in _arrivals(day, random):
            known = regulars[audience]
            returns = known and random.random() < 0.35
            visitor = known.pop(random.randrange(len(known))) if returns else len(sessions)
            start = START + day * DAY + random.triangular(6, 23, 14) * 3600
            session = PlantedSession(audience, visitor, *_walk(audience, int(start), random))
            sessions.append(session)
            today.append(session)
        for session in today:
            regulars[session.audience].append(session.visitor)
    return sorted(sessions, key=lambda session: session.times[0])


def _arrivals(day: int, random: Random) -> Iterator[Audience | None]:
    weekend = 0.6 if day % 7 >= 5 else 1.0
    for audience in AUDIENCES:
        first, last = audience.daily
        expected = weekend * (first + (last - first) * day / (DAYS - 1))
        yield from [audience] * round(expected * random.uniform(0.75, 1.25))
    yield from [None] * STRAYS


def _walk(audience: Audience | None, start: int, random: Random) -> tuple[list[str], list[int]]:
    wanted = set(audience.pages if audience else ())
    entries = (*audience.entries, *audience.entries, "/") if audience else tuple(site_pages())
    paths, times = [random.choice(entries)], [start]
    for _ in range(round(random.triangular(0, 10, 4) if audience else random.triangular(0, 3, 0))):
        dwell = random.lognormvariate(3.8 if paths[-1] in wanted else 2.0, 0.6)
        links = links_from(paths[-1])
        appeal = [
            prominence * (PULL if link in wanted else 1) * (0.15 if link in paths else 1)
            for link, prominence in links.items()
        ]
        paths += random.choices(list(links), appeal)
        times.append(times[-1] + 2 + int(min(dwell, 170)))
    return paths, times
