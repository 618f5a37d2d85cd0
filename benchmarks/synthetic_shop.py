"""A synthetic shop's log with long URLs: `python benchmarks/synthetic_shop.py LINES FILE`.

Over half of the lines have a URL of their own: a filtered listing of about 300 characters, with
five parameters and percent-encoded Persian words. One parameter differs in nearly every URL.
Crawlers ask for most of those; people ask for the others, and load images from them.
"""

import sys
from urllib.parse import quote

import numpy as np
import polars as pl
from synthetic_log import BROWSERS, LINES_A_DAY, ROBOTS, SITE, log_lines, skewed

LETTERS = list("ابپتجچحخدرزسشصطعفقکگلمنوهی")
CATEGORIES, BRANDS, PRODUCTS = 600, 900, 30_000


def write_log(path, lines, seed=0):
    """Write exactly `lines` lines of Combined Log Format."""
    rng = np.random.default_rng(seed)
    words = pl.Series(quote("".join(rng.choice(LETTERS, n))) for n in rng.integers(3, 8, 5000))
    with open(path, "wb") as file:  # noqa: PTH123
        for day, done in enumerate(range(0, lines, LINES_A_DAY)):
            count = min(LINES_A_DAY, lines - done)
            people = _people(rng, words, count * 155 // 1000)
            requests = pl.concat([people, _crawlers(rng, words, count - len(people))])
            log_lines(requests, day).write_csv(file, include_header=False, quote_style="never")
    return path


def _listings(rng, words, count):
    def word():
        return words[rng.integers(len(words), size=count)]

    category = skewed(rng, CATEGORIES, count)
    return pl.select(
        pl.format(
            "/browse/p{}/{}-{}?f=b{}%2Cb{}&o={}&page={}&q={}+{}%20{}%2C{}+{}&sort={}",
            *(pl.Series(category), words[category], words[category + CATEGORIES]),
            *(pl.Series(skewed(rng, BRANDS, count)) for _ in range(2)),
            *(word(), pl.Series(skewed(rng, 40, count) + 1)),
            *(word() for _ in range(5)),
            pl.Series(rng.choice(["price", "newest", "popular"], count)),
        )
    ).to_series()


def _people(rng, words, views):
    """Each view is followed by three images."""
    first = rng.random(views) < 0.25
    session = first.cumsum()
    clock = rng.integers(5, 120, views).cumsum()
    start = np.maximum.accumulate(clock * first)
    listings = _listings(rng, words, views)
    viewed = pl.select(
        visitor=rng.integers(10**6, size=views + 1)[session],
        time=rng.integers(80_000, size=views + 1)[session] + clock - start,
        target=listings,
        status=200,
        size=rng.integers(20_000, 60_000, views),
        referrer=pl.when(pl.Series(first))
        .then(pl.lit("https://www.google.com/"))
        .otherwise(SITE + listings.shift().fill_null("/")),
        agent=BROWSERS[skewed(rng, len(BROWSERS), views + 1)[session]],
    )
    images = viewed[np.arange(views).repeat(3)].with_columns(
        target=pl.format("/image/{}/200x200", pl.Series(skewed(rng, PRODUCTS, 3 * views))),
        referrer=SITE + pl.col("target"),
    )
    return pl.concat([viewed, images])


def _crawlers(rng, words, count):
    robot = rng.integers(2, size=count)
    return pl.select(
        visitor=-1 - robot,
        time=rng.integers(86_400, size=count),
        target=_listings(rng, words, count),
        status=200,
        size=rng.integers(20_000, 60_000, count),
        referrer=pl.lit("-"),
        agent=ROBOTS[robot],
    )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write_log(sys.argv[2], int(sys.argv[1]))
    else:
        print(__doc__)
