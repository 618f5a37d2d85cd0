"""However the lines arrive, an updated model has the sessions of mining them at once."""

import os
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest

import semwum
from browsing import CHROME, CRAWLER, PAGES, SEARCH, log_of, visits
from log_lines import FIREFOX, NOON, line, save
from semwum.io.files import locked

DAY = 86_400
MINE = "import sys; from semwum_cli.main import run; run(sys.argv[1:])"


def messy_log():
    """People, with all that takes the whole log to judge: calls, prefetches, parameters, robots."""
    people, random = visits(70), Random(5)
    lines = log_of(people, lambda v: v.lines(lambda page: f"{page}?slot={random.randrange(3)}"))
    for v in people:
        for page, at, _ in v.steps():
            lines.append(v.line("/basket/count", at + 1, page))
            if v.agent == FIREFOX:
                lines.append(v.line(PAGES[(PAGES.index(page) + 4) % 12], at + 3, page))
    lines += [v.line(f"/mine/{n}", v.times[-1] + 20, v.pages[-1]) for n, v in enumerate(people[:4])]
    lines += [line(PAGES[n % 12], 300 * n, f"100.64.{n}.1", agent=CHROME) for n in range(30)]
    lines += [line(url, 700 * n, "192.0.2.9") for n, url in enumerate(["/robots.txt", *PAGES])]
    lines.append(line(PAGES[3], 90_000, "192.0.2.8", agent=CRAWLER, status=410))
    return sorted(lines, key=lambda one: one.split("[")[1][:20])


def facts(model):
    sessions, pages = model.sessions, model.sessions.pages
    found = [
        (
            start,
            pages.digests[sessions.path(at)].tolist(),
            np.nansum(sessions.seconds[sessions.rows == at]),
        )
        for at, start in enumerate(sessions.starts)
    ]
    return found, sorted(np.array(pages.urls)[pages.recommendable])


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """The recommender plays no part in which sessions there are."""
    monkeypatch.setattr("semwum.recommend.Blend.learn", lambda *given, **named: None)


def reloaded(model, folder):
    model.save(folder / "model.semwum")
    return semwum.load(folder / "model.semwum")


@pytest.mark.parametrize("seed", range(3))
def test_any_cut_into_runs_files_overlaps_and_orders(seed, tmp_path):
    lines, random = messy_log(), Random(seed)
    whole = semwum.mine(save(tmp_path / "whole.log", lines))
    cuts = [0, *sorted(random.sample(range(1, len(lines)), 5)), len(lines)]
    parts = [lines[max(a - random.choice([0, 1, 40]), 0) : b] for a, b in pairwise(cuts)]
    servers = [random.random() < 0.5 for _ in parts[0]]  # one stretch is shared between two
    parts[:1] = [
        [one for one, at in zip(parts[0], servers, strict=True) if at == side]
        for side in (True, False)
    ]
    parts.append(parts[2] + parts[4] + parts[2])
    random.shuffle(parts)
    files = [save(tmp_path / f"{n}.log", part) for n, part in enumerate(filter(None, parts))]
    model = semwum.mine(files[:3])
    for run in (files[3:4], files[4:6], files[2:]):
        model, _ = semwum.update(reloaded(model, tmp_path), run)
    assert facts(model) == facts(whole)
    assert (model.audit.kept, len(whole.sessions), len(facts(whole)[1])) == (
        whole.audit.kept,
        70,
        11,
    )
    assert model.audit.lines == model.audit.kept + sum(model.audit.dropped.values())


def daily_logs(folder):
    """Three daily logs of 30 sessions."""
    return [
        save(folder / "logs" / f"{day}.log", log_of(visits(30, day, day * DAY))) for day in range(3)
    ]


@pytest.fixture
def days(tmp_path):
    return daily_logs(tmp_path)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A folder of logs, and with no options the model of its first day and that of all."""
    first = daily_logs(tmp_path_factory.mktemp("plain"))[0]
    tagged = [v.line(f"{PAGES[0]}?utm_source=a", v.times[0] - 20, SEARCH) for v in visits(5)]
    crawls = [line(page, 5, "192.0.2.8", agent=CRAWLER) for page in PAGES]
    more = save(first.with_name("more.log"), tagged + crawls)
    logs = first.parent
    return logs, semwum.mine([first, more], blend=False), semwum.mine(logs, blend=False)


def test_days_after_until_are_still_to_be_read(days):
    model = semwum.mine(days, reading=semwum.LogSettings(until="2024-03-14"))
    assert (len(model.sessions), len(semwum.update(model, days)[0].sessions)) == (30, 90)


@pytest.mark.parametrize("ahead", [200 * DAY, 9000 * DAY])
def test_a_wrong_clock_ages_nothing_out(days, tmp_path, ahead):
    stray = save(tmp_path / "stray.log", log_of(visits(1, 7, ahead)))
    assert len(semwum.update(semwum.mine(days), stray, keep_days=90)[0].sessions) == 91


def test_aged_out_requests_leave_the_model(days, tmp_path):
    model, drift = semwum.update(semwum.mine(days[:2]), days, keep_days=1.5)
    assert (len(model.sessions), drift.sessions_added, drift.sessions_aged_out) == (60, 30, 30)
    assert model.history.unpacked().requests.concat()["time"].min() >= NOON + DAY
    assert semwum.update(reloaded(model, tmp_path), days, keep_days=1.5)[1].sessions_added == 0


def test_a_session_of_a_table_goes_on_in_the_next(tmp_path):
    rows = [
        (f"session-{s}", NOON + 100 * s + 20 * n, p)
        for s in range(9)
        for n, p in enumerate(PAGES[:4])
    ]
    table = pl.DataFrame(rows, ["session", "time", "page"], orient="row")
    model, _ = semwum.update(reloaded(semwum.mine(table[:18]), tmp_path), table[13:])
    assert facts(model) == facts(semwum.mine(table))


@pytest.mark.parametrize(
    ("options", "reset"),
    [
        (["--exclude", "/birds/**"], "exclude"),
        (["--never", "/birds/**"], "never"),
        (["--gap-minutes", "1"], "gap-minutes"),
        (["--since", "2024-03-15"], "since"),
        (["--keep-robots"], "keep-robots"),
        (["--keep-param", "utm_source"], "keep-param"),
        (["--max-profiles", "2"], "max-profiles"),
        (["--exclude-address", "198.18.0.0/21"], "exclude-address"),
    ],
)
def test_an_option_acts_as_in_mine_and_can_be_set_back(cli, plain, tmp_path, options, reset):
    (logs, of_one_day, of_all), nightly, once = plain, tmp_path / "nightly", tmp_path / "once"

    def state(model):
        return facts(model), model.settings, model.reading

    cli("mine", logs, "-o", once, *options)
    of_one_day.save(nightly)
    assert cli("update", nightly, logs, *options).status == 0
    assert state(semwum.load(nightly)) == state(semwum.load(once))
    assert cli("update", nightly, logs, "--reset", reset).status == 0
    assert state(semwum.load(nightly)) == state(of_all) != state(semwum.load(once))


def test_a_default_that_is_given_replaces_the_models_own(days):
    model = semwum.mine(days[0], reading=semwum.LogSettings(gap_minutes=1, exclude="/rocks/**"))
    model, _ = semwum.update(model, days[1], reading=semwum.LogSettings(gap_minutes=10))
    assert model.reading == semwum.LogSettings(exclude="/rocks/**")
    with pytest.raises(semwum.SemwumError, match="no option 'colour'"):
        semwum.update(model, days[1], reset="colour")


def test_a_hierarchy_acts_as_in_mine(days, tmp_path):
    topics = pl.DataFrame(
        {"page": ["/birds/**", "/trees/**", "/birds/unseen"], "concept": ["Life", "Life", "Life"]}
    )
    topics.write_csv(file := tmp_path / "topics.csv")
    visit = visits(1, 9)[0]
    rare = save(tmp_path / "rare.log", replace(visit, pages=["/birds/rare"], times=[50]).lines())
    once = semwum.mine([*days, rare], hierarchy=file)
    nightly, _ = semwum.update(
        reloaded(semwum.mine([days[0], rare]), tmp_path), days, hierarchy=file
    )

    def counts(hierarchy):
        return {
            label: n for label, n in zip(hierarchy.labels, hierarchy.counts, strict=True) if label
        }

    assert nightly.settings == once.settings and once.settings.page_sim == "sesm"
    assert (facts(nightly), counts(nightly.hierarchy)) == (facts(once), counts(once.hierarchy))
    assert semwum.update(nightly, days, reset="hierarchy")[0].settings.page_sim == "url"


def test_a_page_that_is_left_out_leaves_labels_and_the_drift(cli, days, tmp_path):
    cli("mine", *days[:2], "-o", model := tmp_path / "m")
    assert "birds" in cli("profiles", model).out.lower()
    shown = cli("update", model, days[2], "--exclude", "/birds/**", "--json").out
    assert "birds" not in (shown + cli("profiles", model, "--json").out).lower()


def test_an_update_waits_for_another(days, tmp_path):
    semwum.mine(days[0]).save(path := tmp_path / "m")
    path.chmod(0o640)
    owner = (4321, 4321) if os.geteuid() == 0 else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    with locked(path):
        command = [sys.executable, "-c", MINE, "update", path, days[2]]
        other = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "Waiting" in other.stderr.readline()
        semwum.update(semwum.load(path), days[1])[0].save(path)
    other.communicate()
    assert (other.returncode, len(semwum.load(path).sessions)) == (0, 90)
    assert (path.stat().st_mode & 0o777, path.stat().st_uid, path.stat().st_gid) == (0o640, *owner)


def test_a_log_in_an_input_folder_is_never_written_over(cli, days):
    folder, before = days[0].parent, days[0].read_bytes()
    assert "also an input" in cli("mine", folder, "-o", days[0]).err
    assert days[0].read_bytes() == before
    for _ in range(2):
        assert cli("sessions", folder, "-o", folder / "events.csv", "--json").json["sessions"] == 90
        assert cli("mine", folder, "-o", folder / "model", "--json").json["sessions"] == 90


def test_a_model_with_no_history_does_not_count_a_joined_file_twice(days, tmp_path):
    first, second = (path.read_bytes() for path in days[:2])
    (tmp_path / "joined").write_bytes(second + first)
    older = replace(semwum.mine(days[0], blend=False), history=None)
    whole = semwum.mine(days[:2], blend=False)
    assert len(semwum.update(older, tmp_path / "joined")[0].sessions) == len(whole.sessions)


def test_lines_that_format_3_read_with_their_click_ids_count_once(tmp_path):
    """`formats/click-ids/3.semwum` was mined from the first 8 of these visits."""
    people, lines = visits(12), []
    for number, v in enumerate(people):
        landing = f"{v.pages[0]}?msclkid=click{number}"
        lines += replace(v, pages=[landing, *v.pages[1:]]).lines()
    model = semwum.load(Path(__file__).with_name("formats") / "click-ids" / "3.semwum")
    assert len(model.sessions) == 8
    model, _ = semwum.update(model, save(tmp_path / "log", lines[3:]))
    assert model.sessions.lengths.tolist() == [len(v.pages) for v in people]
