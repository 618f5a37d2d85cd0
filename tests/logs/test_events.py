"""Event tables, and the times in them."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from log_lines import NOON, dropped, paths, save
from semwum.core.errors import SemwumError
from semwum.logs.times import parse_times
from semwum.sessions.reading import read_sessions


def test_times_in_any_spelling():
    spellings = """1710417600|1710417600000|1710417600000000|1710417600.0|1,710,417,600
        |1.7104176E+09|2024-03-14T12:00:00Z|2024-03-14 12:00:00.000 UTC|2024-03-14T17:30:00+05:30
        |2024-03-14 07:00:00-05|14/03/2024 12:00|3/14/24 12:00:00 PM|14.03.2024, 12:00
        |14-Mar-24 12:00|2024/3/14 12:00
        |March 14th, 2024 at 12:00 p.m.|Thu, 14 Mar 2024 12:00:00 GMT|Thu Mar 14 08:00:00 EDT 2024
        |mardi 14 mars 2024 12:00|202403141200|20240314T120000Z|45365.50000|2024年3月14日 12:00"""
    for spelled in map(str.strip, spellings.split("|")):
        assert parse_times(pl.Series([spelled]))["time"][0] == NOON, spelled


def test_midnight_and_what_is_no_time():
    times = parse_times(
        pl.Series(["3/14/2024 12:30 AM", "soon", "2024-13-45", "1/1/24 9:99", "", "١٢:٣٤"])
    )
    assert times["time"].to_list() == [NOON - 11.5 * 3600, *[None] * 5]


def test_one_date_settles_the_order_of_day_and_month_for_all():
    doubtful = pl.Series(["01/03/2024 12:00"])
    with pytest.raises(SemwumError, match=r"01/03/2024.*date_order="):
        parse_times(doubtful)
    assert parse_times(doubtful, "dmy")["time"][0] == NOON - 13 * 86_400
    assert parse_times(doubtful.append(pl.Series(["14/03/2024"])))["time"][0] == NOON - 13 * 86_400


def test_sessions_stand_as_given_and_all_rows_are_pages(read):
    rows = ["b,9000,/x.css", "a,500,Checkout", "b,100,/wiki/A", "b,100,/wiki/a", "a,500,C#", "a,,C"]
    sessions, _ = read(["session,time,page", *rows])
    assert paths(sessions) == [["/wiki/A", "/wiki/a", "/x.css"], ["Checkout", "C#", "C"]]
    np.testing.assert_array_equal(sessions.seconds, [0, 8900] + [np.nan] * 4)


def test_with_no_times_row_order_is_the_order(read):
    sessions, _ = read(["session,page", "9,/a", "1,/b", "9,/c", "5,/a", "1,/a"])
    assert paths(sessions) == [["/a", "/c"], ["/b", "/a"], ["/a"]]
    assert sessions.pages.shared.tolist() == [True, False, False]


def test_visitors_are_cut_into_sessions(read):
    sessions, _ = read(["visitor,time,page", "ann,0,/a", "ann,600,/b", "ann,1201,/a", "bob,5,/a"])
    assert paths(sessions) == [["/a", "/b"], ["/a"], ["/a"]]
    assert not sessions.pages.shared.any()


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["1,anon7,/a", "1,ann,/b", "2,(not set),/c", "2,bob,/d"], [["/a", "/b"], ["/c", "/d"]]),
        (["1,ann,/a", "1,bob,/b", "1,cy,/c", "2,ann,/d"], [["/a"], ["/b"], ["/c"], ["/d"]]),
    ],
)
def test_a_login_splits_no_session_and_numbering_by_visitor_joins_none(read, rows, expected):
    assert paths(read(["session,visitor,page", *rows])[0]) == expected


def test_tables_number_their_sessions_apart(tmp_path):
    for night in "ab":
        save(tmp_path / f"{night}.csv", ["session,page", f"1,/{night}"])
    assert paths(read_sessions(tmp_path)[0]) == [["/a"], ["/b"]]


def test_an_analytics_export(read):
    sessions, audit = read(
        [
            "# Pages report",
            "",
            "Date;Time;Client ID;Page location;Size (bytes)",
            "14.03.2024;12:00:00;7;https://example.org/a?utm_source=x;1.200",
            ";;;;",
            "14.03.2024;12:00:30;7;https://example.org/b;",
            "14.03.2024;later;7;https://example.org/c;",
            "14.03.2024;12:00:50;7;https://pay.example/b;",
            "Total;;;;1.200",
        ]
    )
    assert paths(sessions) == [["https://example.org/a", "https://example.org/b"]]
    assert (sessions.starts[0], sessions.seconds[0], sessions.pages.sizes[0]) == (NOON, 30, 1200)
    assert dropped(audit) == {"incomplete": 1, "unparsed": 1, "other host": 1}


def test_columns_can_be_named(read):
    rows = ["page,Seite,Besuch", "title,/a,1"]
    assert paths(read(rows, page_column="seite", session_column="Besuch")[0]) == [["/a"]]


def test_frames_and_typed_files(tmp_path):
    times = [datetime.fromtimestamp(NOON + at, UTC) for at in (0, 1.5)]
    frame = pl.DataFrame({"session": [1, 1], "time": times, "page": ["/a", "/b"]})
    frame.write_parquet(tmp_path / "a")
    frame.write_ndjson(tmp_path / "b")
    for source in (frame, frame.lazy(), tmp_path / "a", tmp_path / "b"):
        sessions, _ = read_sessions(source)
        assert (paths(sessions), sessions.starts[0], sessions.seconds[0]) == (
            [["/a", "/b"]],
            NOON,
            1.5,
        )


def test_a_table_that_grew_gives_only_its_new_rows(tmp_path):
    _, earlier = read_sessions(save(tmp_path / "t", ["session,page", "1,/a"]))
    grown = save(tmp_path / "t", ["session,page", "1,/a", "2,/b"])
    assert paths(read_sessions(grown, skip=earlier.fingerprints)[0]) == [["/b"]]
    assert read_sessions(grown, skip=read_sessions(grown)[1].fingerprints)[1].lines == 0


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (["page,time", "/a,1"], {}, "session_column="),
        (['[{"idVisit": 1, "actionDetails": []}]'], {}, "no `page` column"),
        (["session,thing", "1,a"], {}, "no `page` column"),
        (["session,page", "1,/a"], {"time_column": "Zeit"}, "no `Zeit` column"),
        (["session,page,time", "1,/a,noonish"], {}, "row 1, with the time 'noonish'"),
        (["session,page", "1,/a"], {"since": "2024-01-01"}, "has no times"),
        (["session,page"], {}, "is empty"),
    ],
)
def test_refusals(read, rows, settings, message):
    with pytest.raises(SemwumError, match=message):
        read(rows, **settings)
