"""An update starts from the last run's profiles, but never strays far from mining at once."""

import numpy as np
import polars as pl
import pytest

import semwum
from profiles.planted import planted
from semwum.model import Model

PATHS, TRUTH = planted(3, 2800)
FIRST = 2400


def events(start, end, paths=PATHS):
    rows = [
        (f"visitor {number}", 1.7e9 + 900 * number + step, page)
        for number in range(start, end)
        for step, page in enumerate(paths[number])
    ]
    return pl.DataFrame(rows, ["visitor", "time", "page"], orient="row")


@pytest.fixture(autouse=True)
def without_blend(monkeypatch):
    monkeypatch.setattr(Model, "trained", lambda model, *_, **__: model)


@pytest.fixture(scope="module")
def first():
    return semwum.mine(events(0, FIRST), blend=False)


def test_profiles_are_carried_until_a_tenth_of_the_sessions_is_new(first, tmp_path):
    model, changed = first, []
    for start in (2400, 2520, 2640):
        semwum.update(model, events(start, start + 120))[0].save(tmp_path / "m")
        model = semwum.load(tmp_path / "m")
        changed.append(model.changed)
        assert (model.audiences.assignment == TRUTH[: start + 120]).mean() > 0.97
    assert changed == [120, 240, 0]
    at_once = semwum.mine(events(0, 2760), blend=False).audiences
    assert model.audiences.assignment.tolist() == at_once.assignment.tolist()
    assert model.audiences.clustering.gamma == at_once.clustering.gamma


def test_prototypes_stay_the_same_sessions_as_older_ones_age_out(first):
    model, drift = semwum.update(first, events(FIRST, FIRST + 80), keep_days=25)
    assert model.changed == 80 + drift.sessions_aged_out > 120
    before, after = (m.sessions.starts[m.audiences.clustering.prototypes] for m in (first, model))
    assert np.isin(before[before >= model.sessions.starts[0]], after).all()
    assert len(model.audiences.clustering.popularity) == len(after)


def test_a_new_audience_is_looked_for_at_once(first):
    newcomers = planted(1, 180, pages=6, folder="/jazz/")[0]
    _, drift = semwum.update(first, events(FIRST, FIRST + 180, PATHS[:FIRST] + newcomers))
    assert [profile.label for profile in drift.profiles if profile.status == "new"] == ["Jazz"]


def test_a_changed_option_starts_afresh(first):
    model, _ = semwum.update(
        first, events(FIRST, FIRST + 10), rfsc=semwum.RfscSettings(max_profiles=2)
    )
    assert (model.changed, len(model.profiles)) == (0, 2)
