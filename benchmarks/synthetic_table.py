"""A large synthetic table of page views: `python benchmarks/synthetic_table.py SESSIONS FILE`.

It has the columns `session`, `time` and `page`, and one page for every ten sessions. A session has
about six views, mostly near one place in the URL tree. FILE is CSV.
"""

import sys

import numpy as np
import polars as pl

SECTIONS = 40
PLACES = 200  # that sessions gather around, of which a few draw most
FIRST_DAY, SESSIONS_A_DAY = 1_704_067_200, 25_000


def random_views(sessions, pages, seed=0):
    """The table as a frame, in order of session and time."""
    rng = np.random.default_rng(seed)
    urls = sorted(
        f"/section-{topic % SECTIONS}/topic-{topic}/story-{number}.html"
        for number, topic in enumerate(rng.integers(pages // 50, size=pages))
    )
    session = np.arange(sessions).repeat(rng.geometric(1 / 6, sessions))
    centres = rng.integers(pages, size=PLACES)[(PLACES * rng.random(sessions) ** 3).astype(int)]
    steps = np.round(rng.standard_t(1, len(session)) * pages / 2000).astype(int)
    views = pl.DataFrame(
        {
            "session": session,
            "pause": rng.lognormal(3, 1, len(session)).clip(1, 1500),
            "page": pl.Series(urls).gather((centres[session] + steps) % pages),
        }
    )
    start = FIRST_DAY + pl.col("session") * 86_400 / SESSIONS_A_DAY
    seconds = start + pl.col("pause").cum_sum().over("session")
    return views.select("session", time=pl.from_epoch(seconds.cast(pl.Int64)), page="page")


def write_table(path, sessions, seed=0):
    random_views(sessions, max(sessions // 10, 100), seed).write_csv(path)
    return path


if __name__ == "__main__":
    write_table(sys.argv[2], int(sys.argv[1]))
