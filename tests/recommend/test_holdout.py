"""The test that blend makes of itself as it learns."""

from random import Random

import polars as pl

import semwum


def mined(paths):
    rows = [(at, 60 * at, f"/p{page}") for at, path in enumerate(paths) for page in path]
    return semwum.mine(pl.DataFrame(rows, ["session", "time", "page"], orient="row"))


def test_it_finds_old_habits_and_has_not_seen_the_newest_sessions():
    """Of 1,500 steps the newest 150 are tested, in which the odd pages lead somewhere new."""
    starts = Random(0).choices(range(100), k=1500)
    paths = [[page, (page + 1) % 100] for page in starts[:-150]]
    paths += [[page, 100 + page % 3 if page % 2 else page + 1] for page in starts[-150:]]
    test = mined(paths).blend.test
    is_old_habit = [page % 2 == 0 for page in starts[-150:]]
    assert test.hits["blend"].tolist() == test.hits["markov"].tolist() == is_old_habit
    assert 0 < test.hits["popular"].mean() < 0.15


def test_a_short_log_has_none():
    assert mined([[page % 9, page % 9 + 1] for page in range(300)]).blend.test is None
