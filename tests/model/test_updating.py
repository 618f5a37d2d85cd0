import gzip

import numpy as np
import polars as pl
import pytest

import semwum

TEA, BIKES = ["/tea/", "/tea/green", "/tea/pots"], ["/bikes/", "/bikes/road", "/bikes/bells"]
JAZZ = ["/jazz/", "/jazz/sax", "/jazz/clubs"]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """The recommender plays no part in these."""
    monkeypatch.setattr(semwum.Model, "trained", lambda model: model)


def night(day, paths, visitor=None):
    rows = [
        (visitor or f"{day}-{number}", 1.7e9 + day * 86_400 + number * 60 + step, page)
        for number, path in enumerate(paths)
        for step, page in enumerate(path)
    ]
    return pl.DataFrame(rows, ["visitor", "time", "page"], orient="row")


def shown(model):
    return {r.page for r in model.recommend([], top=1000, method="popular")}


def ids(model):
    return {profile.pages[0].page.split("/")[1]: profile.id for profile in model.profiles}


def test_a_log_read_in_parts_gives_the_counts_of_the_whole(example_site, example_model, tmp_path):
    lines = (example_site / "access.log").read_bytes().splitlines(keepends=True)
    (log := tmp_path / "access.log").write_bytes(b"".join(lines[: len(lines) // 2]))
    model = semwum.mine(log, hierarchy=example_site / "site.ttl")
    log.unlink()
    (tmp_path / "access.log.1.gz").write_bytes(gzip.compress(b"".join(lines)))
    model, _ = semwum.update(model, tmp_path)
    assert model.audit.lines == len(lines)
    assert len(model.sessions) == pytest.approx(len(example_model.sessions), rel=0.005)
    assert shown(model) == shown(example_model)
    assert semwum.update(model, tmp_path)[0] is model


def test_profiles_keep_ids_and_names_as_audiences_come_and_go():
    first = semwum.mine(night(0, [TEA] * 40 + [BIKES] * 20))
    second, drift = semwum.update(first, night(1, [BIKES] * 40 + [JAZZ] * 70))
    assert ids(second) == ids(first) | {"jazz": 3}
    assert {p.label for p in first.profiles} < {p.label for p in second.profiles}
    assert {p.id: p.status for p in drift.profiles} == {1: "kept", 2: "kept", 3: "new"}
    assert (drift.sessions_added, drift.pages_added) == (110, 3)

    third, drift = semwum.update(second, night(9, [BIKES] * 30 + [TEA] * 30), keep_days=2)
    assert {p.id: p.status for p in drift.profiles} == {1: "kept", 2: "kept", 3: "gone"}
    assert (drift.sessions_aged_out, shown(third)) == (170, {*TEA, *BIKES})
    assert ids(semwum.update(third, night(10, [JAZZ] * 30))[0])["jazz"] == 4


def test_three_people_make_a_page_public_but_three_nights_of_one_do_not(tmp_path):
    model = semwum.mine(night(0, [TEA] * 5))
    for day in (1, 2, 3):
        regular = night(day, [["/tea/", "/account/s3cret"]], visitor="the same person")
        model, _ = semwum.update(
            model, pl.concat([regular, night(day, [["/tea/", "/tea/oolong"]])])
        )
        model.save(tmp_path / "m")
        model = semwum.load(tmp_path / "m")
        assert b"s3cret" not in (tmp_path / "m").read_bytes()
        assert shown(model) == {*TEA, *["/tea/oolong"] * (day == 3)}
    assert model.sessions.view_counts[model.sessions.pages.find(["/account/s3cret"])] == [3]
    assert np.all(np.diff(model.sessions.starts) >= 0)


def test_the_command_keeps_settings_and_addresses(cli, tmp_path):
    for day in (0, 1):
        night(day, [TEA, BIKES] * 10).write_csv(tmp_path / f"{day}.csv")
    model, staff = tmp_path / "m.semwum", ["--exclude-address", "192.0.2.0/24"]
    cli(
        "mine",
        tmp_path / "0.csv",
        "-o",
        model,
        "--exclude",
        "/bikes/**",
        "--never",
        "/tea/",
        *staff,
    )
    assert cli("update", model, tmp_path / "1.csv", "--json").json["sessions"] == 20
    assert shown(semwum.load(model)) == {"/tea/green", "/tea/pots"}
    assert "already" in cli("update", model, tmp_path / "1.csv", *staff).err


def test_a_night_with_an_empty_log_changes_nothing(tmp_path):
    model = semwum.mine(night(0, [TEA] * 5))
    (tmp_path / "access.log").touch()
    assert semwum.update(model, tmp_path / "access.log")[0] is model
