"""Cutting sessions, and the `sessions` command."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from log_lines import NOON, line, paths, save
from semwum.sessions.cutting import session_starts
from semwum.sessions.reading import read_sessions, read_views
from semwum.urls import page_digest


def assert_same(ours, theirs):
    assert paths(ours) == paths(theirs)
    for field in ("starts", "seconds", "visitors", "sizes"):
        np.testing.assert_array_equal(getattr(ours, field), getattr(theirs, field))
    for field in ("sizes", "shared"):
        np.testing.assert_array_equal(getattr(ours.pages, field), getattr(theirs.pages, field))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 60).map(lambda n: n * 100.0))))
def test_cutting_agrees_with_a_plain_loop(views):
    views, expected, start = sorted(views), [], 0
    new = [at == 0 or views[at - 1][0] != visitor for at, (visitor, _) in enumerate(views)]
    for at, (_, time) in enumerate(views):
        expected.append(new[at] or time - views[at - 1][1] > 600 or time - start > 1800)
        start = time if expected[-1] else start
    times = np.array([time for _, time in views])
    assert session_starts(np.array(new, bool), times, 600, 1800).tolist() == expected


def test_the_worked_example_of_significance(tmp_path):
    """Kabir's four pages, with (seconds, views, bytes) from (150, 2, 2500) to (150, 1, 5000)."""
    views = [("/1", 0, 2500), ("/2", 50, 4000), ("/3", 150, 1000), ("/4", 200, 5000)]
    views += [("/3", 350, 1000), ("/1", 400, 2500)]  # the last gets the others' mean of 80 s
    log = save(tmp_path / "log", [line(url, at, size=size) for url, at, size in views])
    sessions, _ = read_sessions(log)
    duration = (50 + 80) / 2500 / 0.1
    expected = [2 * duration / (duration + 1), 1 / 3, 1, 0.375]
    np.testing.assert_allclose(sessions.weights.toarray()[0], expected)


def test_visitors_sizes_and_order(tmp_path):
    lines = [
        line("/late", 9, agent="Mozilla/5.0 (other)"),
        line("/z", size=100),
        line("/a", size=7),
    ]
    lines += [line("/z", 700, size=300), line("/z", 710, status=304, size=9)]
    sessions, _ = read_sessions(save(tmp_path / "log", lines))
    assert paths(sessions) == [["/z", "/a"], ["/late"], ["/z", "/z"]]
    assert sessions.starts.tolist() == [NOON, NOON + 9, NOON + 700]
    assert sessions.visitors[0] == sessions.visitors[2] != sessions.visitors[1]
    assert sessions.pages.sizes.tolist() == [7, 1000, 200]
    assert sessions.pages.digests.tolist() == [page_digest(url) for url in sessions.pages.urls]


def test_views_of_public_pages_with_their_referrers(tmp_path):
    search = "https://example.org/s?q=tea"
    lines = [line("/a?token=t", 0, f"192.0.2.{n}", referrer=search) for n in range(3)]
    views, _ = read_views(save(tmp_path / "log", [*lines, line("/a", 5), line("/mine", 9)]))
    assert Counter(views.select("page", "referrer").rows()) == {("/a", search): 3, ("/a", None): 1}
    assert views["person"].n_unique() == 4


@pytest.mark.parametrize("name", ["events.csv", "events.parquet"])
def test_written_sessions_read_back_the_same(cli, example_site, tmp_path, name):
    counts = cli("sessions", example_site / "access.log", "-o", tmp_path / name, "--json").json
    sessions, _ = read_sessions(example_site / "access.log")
    assert counts["lines"] == len((example_site / "access.log").read_bytes().splitlines())
    assert counts["lines"] == counts["kept"] + sum(counts["dropped"].values())
    assert (counts["sessions"], counts["pages"]) == (len(sessions), len(sessions.pages))
    assert not sessions.pages.shared.all()
    assert_same(read_sessions(tmp_path / name)[0], sessions)
    assert not any(word in (tmp_path / name).read_bytes() for word in (b"192.0.2.", b"Mozilla"))


def test_samples_come_only_on_request(cli, tmp_path):
    lines = [line("/s.css"), line("/robots.txt"), line("/\x1b[2J")]
    log = save(tmp_path / "log", lines)
    quiet, shown = cli("sessions", log), cli("sessions", log, "--samples")
    assert quiet.status == 0
    assert "0 sessions" in quiet.out
    assert "198.51" not in quiet.out + quiet.err
    assert lines[0] in shown.out
    assert "\x1b" not in shown.out
    assert (
        cli("sessions", log, "--samples", "--json").json["samples"]["robot: read robots.txt"]
        == lines[2:]
    )


def test_an_input_is_never_written_over(cli, tmp_path):
    log = save(tmp_path / "log", [line("/a")])
    assert cli("sessions", log, "-o", log).status == 1
    assert line("/a") in log.read_text()
