"""Mining a model again, comparing two, and the owner's own names. The logs are synthetic."""

from dataclasses import replace

import polars as pl
import pytest

import semwum
from profiles.planted import planted
from semwum.hierarchy import make_hierarchy
from semwum.model import Model

PATHS = planted(3, 450)[0]


def events(paths, day=0):
    rows = [
        (f"{day}-{number}", 1.7e9 + day * 86_400 + 60 * number + step, page)
        for number, path in enumerate(paths)
        for step, page in enumerate(path)
    ]
    return pl.DataFrame(rows, ["visitor", "time", "page"], orient="row")


def taxonomy(*names):
    labels = {"urn:root": "Site"} | {f"urn:{name}": name for name in names}
    patterns = [(f"/topic{at}/**", f"urn:{name}") for at, name in enumerate(names)]
    return make_hierarchy(labels, {(f"urn:{n}", "urn:root") for n in names}, patterns=patterns)


def labels(model):
    return [profile.label for profile in model.profiles]


def statuses(found):
    return {profile.label: profile.status for profile in found.profiles}


@pytest.fixture(autouse=True)
def without_blend(monkeypatch):
    monkeypatch.setattr(Model, "trained", lambda model, *_, **__: model)


@pytest.fixture(scope="module")
def model():
    return semwum.mine(events(PATHS), never="/topic0/page9", blend=False)


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "a.semwum")
    return tmp_path / "a.semwum"


def test_a_withheld_page_stays_under_its_glob_beside_an_exact_pattern():
    labels, links = {"urn:root": "Site", "urn:tea": "Tea"}, {("urn:tea", "urn:root")}
    patterns = [("/private/**", "urn:tea"), ("/topic0/page1", "urn:tea")]
    first, second = (make_hierarchy(labels, links, patterns=patterns) for _ in range(2))
    model = semwum.mine(events([*PATHS, ["/private/one"]]), first)
    again = semwum.remine(model, second, seed=1)
    assert "/private/one" not in model.sessions.pages.urls
    assert (again.stated.claims != model.stated.claims).nnz == 0


def test_mining_again_gives_what_mining_the_log_would(model):
    hierarchy = taxonomy("Tea", "Jam", "Oil")
    again = semwum.remine(model, hierarchy, "lin")
    at_once = semwum.mine(events(PATHS), hierarchy, "lin", never="/topic0/page9")
    assert labels(again) == ["Tea", "Jam", "Oil"]
    assert again.to_frame().equals(at_once.to_frame())
    assert again.settings == at_once.settings


def test_the_command_keeps_the_options_that_are_not_given(cli, saved, tmp_path):
    first, second = tmp_path / "b.semwum", tmp_path / "c.semwum"
    cli("mine", saved, "-o", first, "--page-sim", "lin", "--max-profiles", "2")
    assert cli("mine", first, "-o", second, "--never", "/x", "--json").json["profiles"] == 2
    settings = semwum.load(second).settings
    assert (settings.page_sim, settings.never) == ("lin", ("/topic0/page9", "/x"))
    assert "already read" in cli("mine", saved, "-o", first, "--exclude", "/x").err
    assert "also an input" in cli("mine", saved, "-o", saved).err


def test_a_model_does_not_differ_from_itself(cli, saved):
    found = cli("diff", saved, saved, "--json").json
    assert 0.8 < found["noise"] <= found["agreement"] == 1
    assert {profile["status"] for profile in found["profiles"]} == {"kept"}
    assert "no more than noise" in cli("diff", saved, saved).out


def test_a_real_change_is_above_the_noise(model):
    found = semwum.diff(model, semwum.remine(model, rfsc=semwum.RfscSettings(max_profiles=2)))
    assert found.agreement < found.lowest_noise <= found.noise
    assert sorted(statuses(found).values()) == ["changed", "gone", "kept"]


def test_a_difference_names_nothing_that_either_model_withholds(model):
    stricter = model.withholding("/topic1/**")
    for pair in ((model, stricter), (stricter, model)):
        assert "topic1" not in repr(semwum.diff(*pair)).lower()


def test_an_update_does_not_call_a_profile_gone_while_its_visitors_remain(model):
    fewer = replace(model.settings.rfsc, max_profiles=2)
    _, drift = semwum.update(model, events(PATHS[:20], day=1), rfsc=fewer)
    assert sorted(statuses(drift).values()) == ["kept", "kept", "regrouped"]


def test_a_name_that_the_owner_gave_is_kept(cli, saved):
    assert "Profile 2: Cooks" in cli("profiles", saved, "--rename", "topic1=Cooks").out
    model = semwum.load(saved)
    assert labels(model) == ["Topic0", "Cooks", "Topic2"]
    assert labels(semwum.remine(model, taxonomy("Tea", "Jam", "Oil"))) == ["Tea", "Cooks", "Oil"]
    assert labels(model.withholding("/topic2/page3")) == labels(model)
    more = [path for path in PATHS if "topic1" in path[0]] * 3
    assert labels(semwum.update(model, events(more, day=1))[0]) == ["Cooks", "Topic0", "Topic2"]
    assert labels(model.renaming({2: ""})) == ["Topic0", "Topic1", "Topic2"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("9=X", "no profile '9'"), ("1=topic2", "Two profiles"), ("Cooks", "as in 3=Buyers")],
)
def test_a_bad_renaming_is_refused(cli, saved, name, message):
    assert message in cli("profiles", saved, "--rename", name).err


def test_a_defined_audience_has_exactly_the_sessions_that_view_its_pages(cli, saved, tmp_path):
    defined = ["--audience", "Fans=/topic0/page5", "--audience", "Fans=Topic2"]
    cli("mine", saved, "-o", tmp_path / "b.semwum", *defined)
    model, _ = semwum.update(semwum.load(tmp_path / "b.semwum"), events(PATHS[:30], day=1))
    expected = [
        "/topic0/page5" in path or any("topic2" in url for url in path)
        for path in PATHS + PATHS[:30]
    ]
    assert [labels(model)[at] == "Fans" for at in model.audiences.assignment] == expected
    assert model.predict(events([["/topic1/page0", "/topic0/page5"]]))["label"][0] == "Fans"
    assert "Fans" not in labels(semwum.update(model, events(PATHS[:9], 2), reset="audiences")[0])


def test_a_bad_definition_is_refused_and_an_empty_one_is_noted(cli, saved, tmp_path):
    command = "mine", saved, "-o", tmp_path / "b.semwum", "--audience"
    assert "needs a name of its own" in cli(*command, "Fans").err
    assert "needs a name of its own" in cli(*command, "Signed-in use=/topic0/**").err
    assert "No session is in the audience 'Fans'" in cli(*command, "Fans=/nothing").err
