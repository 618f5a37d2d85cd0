"""A large, varied, synthetic access log: `python benchmarks/synthetic_log.py LINES FILE`.

Ten lines make about one session, and a hundred about one page. Visitors belong to audiences that
favour some sections, popularity is skewed, and assets, robots, errors and tracking are mixed in.
"""

import sys

import numpy as np
import polars as pl

SITE = "https://www.example.org"
SECTIONS, TOPICS, AUDIENCES = 40, 12, 12
LINES_A_DAY, FIRST_DAY = 250_000, 1_704_067_200
SYSTEMS = [
    "Windows NT 10.0; Win64; x64",
    "Macintosh; Intel Mac OS X 10_15_7",
    "X11; Linux x86_64",
    "Linux; Android 14; Pixel 8",
]
BROWSERS = pl.Series(
    f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) "
    f"Chrome/{major}.0.{6000 + 13 * build}.0 Safari/537.36"
    for major in range(131, 101, -1)
    for build in range(10)
    for system in SYSTEMS
)
ROBOTS = pl.Series(
    [
        "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
        "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
        "python-requests/2.32.3",
        BROWSERS[0],  # a scraper, known only by what it does
    ]
)
ASSETS = pl.Series(
    ["/static/site.css?ver=3", "/static/app.js?ver=3", "/favicon.ico", "/api/v1/me"]
    + [f"/media/{picture}.jpg" for picture in range(2000)]
)


def write_log(path, lines, seed=0):
    """Write exactly `lines` lines of Combined Log Format."""
    rng = np.random.default_rng(seed)
    depth = max(lines // 100 // (SECTIONS * TOPICS), 2)
    pages = pl.Series(
        f"/section-{section}/topic-{topic}/" + (f"article-{article}.html" if article else "")
        for section in range(SECTIONS)
        for topic in range(TOPICS)
        for article in range(depth)
    )
    with open(path, "wb") as file:  # noqa: PTH123
        for day, done in enumerate(range(0, lines, LINES_A_DAY)):
            count = min(LINES_A_DAY, lines - done)
            people = _people(rng, pages, count // 10 + 1, max(lines // 12, 10)).head(
                count * 9 // 10
            )
            requests = pl.concat([people, _robots(rng, pages, count - len(people))])
            log_lines(requests, day).write_csv(file, include_header=False, quote_style="never")
    return path


def skewed(rng, choices, count):
    """Numbers below `choices`, of which the low ones are far more likely."""
    return ((choices + 1) ** rng.random(count)).astype(int) - 1


def _people(rng, pages, sessions, population):
    lengths = rng.geometric(0.24, sessions)
    session = np.arange(sessions).repeat(lengths)
    views, first = len(session), np.diff(session, prepend=-1) > 0
    visitor = rng.integers(population, size=sessions)[session]

    moves = first | (rng.random(views) < 0.3)
    favoured = (visitor % AUDIENCES * 3 + skewed(rng, 5, views)) % SECTIONS
    section = np.where(rng.random(views) < 0.9, favoured, rng.integers(SECTIONS, size=views))
    topic = (section * TOPICS + skewed(rng, TOPICS, views))[moves][moves.cumsum() - 1]
    depth = len(pages) // (SECTIONS * TOPICS)
    page = topic * depth + skewed(rng, depth, views)

    clock = np.minimum(rng.lognormal(3.4, 1, views) + 2, 500).astype(int).cumsum()
    time = rng.integers(80_000, size=sessions)[session] + clock - clock[first][session]
    tagged = pl.Series(first & (rng.random(views) < 0.1))
    viewed = pl.select(
        visitor=visitor,
        time=time,
        target=pl.when(tagged).then(pages[page] + "?utm_source=letter").otherwise(pages[page]),
        status=rng.choice([200, 304, 500], views, p=[0.94, 0.05, 0.01]),
        size=4000 + page * 7919 % 60_000 + rng.integers(200, size=views),
        referrer=pl.when(pl.Series(first))
        .then(pl.Series(rng.choice(["-", "https://www.google.com/"], views)))
        .otherwise(SITE + pages[page].shift()),
        agent=BROWSERS[(len(BROWSERS) ** (visitor * 0.618034 % 1)).astype(int) - 1],
    )
    needing = np.arange(views).repeat(np.where(first, 3, rng.random(views) < 0.5))
    asset = skewed(rng, len(ASSETS), len(needing))
    assets = viewed[needing].with_columns(
        target=ASSETS[asset], size=900 + asset * 37, referrer=SITE + pl.col("target")
    )
    order = np.concatenate([np.arange(views), needing]).argsort(kind="stable")
    return pl.concat([viewed, assets])[order]


def _robots(rng, pages, count):
    robot = rng.integers(len(ROBOTS), size=count)
    kind = rng.choice(3, count, p=[0.9, 0.02, 0.08])
    crawled = pages[rng.integers(len(pages), size=count)]
    return pl.select(
        visitor=-1 - robot,
        time=rng.integers(86_400, size=count),
        target=pl.when(pl.Series(kind == 1))
        .then(pl.lit("/robots.txt"))
        .otherwise(pl.Series(np.where(kind == 2, "/old", "")) + crawled),
        status=np.where(kind == 2, 404, 200),
        size=rng.integers(4000, 64_000, size=count),
        referrer=pl.lit("-"),
        agent=ROBOTS[robot],
    )


def log_lines(requests, day):
    number = pl.col("visitor") * 2_654_435_761 % 2**30
    address = [number // 2**24 + 20, number // 2**16 % 256, number // 256 % 256, number % 256]
    time = pl.from_epoch(pl.col("time") + FIRST_DAY + day * 86_400)
    return requests.sort("time", maintain_order=True).select(
        pl.format(
            '{}.{}.{}.{} - - [{} +0000] "GET {} HTTP/1.1" {} {} "{}" "{}"',
            *address,
            time.dt.strftime("%d/%b/%Y:%H:%M:%S"),
            *("target", "status", "size", "referrer", "agent"),
        )
    )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write_log(sys.argv[2], int(sys.argv[1]))
    else:
        print(__doc__)
