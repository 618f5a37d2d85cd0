"""Days are the site's own days."""

from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

import semwum
from semwum.analysis import sessions_over_time, sources
from semwum.logs import LogSettings
from semwum.sessions.reading import read_sessions


def test_every_option_counts_the_same_days_through_a_change_of_clock(tmp_path):
    first = datetime(2025, 10, 29, 0, 30, tzinfo=ZoneInfo("America/Los_Angeles"))
    times = [first + timedelta(days=day, hours=h) for day in range(9) for h in range(22 - day, 24)]
    rows = [(n, time.isoformat(), f"/{n % 3}", None) for n, time in enumerate(times)]
    table = pl.DataFrame(rows, ["session", "time", "page", "referrer"], orient="row")
    expected = Counter(f"{time:%F}" for time in times)

    semwum.mine(table, blend=False).save(tmp_path / "model")
    model = semwum.load(tmp_path / "model")
    days = sessions_over_time(model).select(pl.col("start").dt.strftime("%F"), "sessions")
    assert dict(days.rows()) == expected
    assert dict(sources(model, by="period")["period", "sessions"].rows()) == expected
    for day, count in expected.items():
        assert sources(model, where=f"period={day}")["sessions"].sum() == count
        assert len(read_sessions(table, LogSettings(since=day, until=day))[0]) == count
