import io
import json
import re
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pytest
from xopen import xopen

import semwum
from semwum.model.contents import Contents
from semwum.model.file import MANIFEST, read_file, write_file
from semwum.model.schema import FACTS, FORMAT, NOT_FACTS
from semwum.recommend import METHOD_NAMES

FORMATS = Path(__file__).with_name("formats")


@pytest.fixture(scope="module")
def model():
    return semwum.mine(FORMATS / "events.csv")


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "m.semwum")
    return tmp_path / "m.semwum"


def rewrite(path, change):
    """Apply `change` to the members of a model file, with the manifest parsed."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[MANIFEST] = json.loads(members[MANIFEST])
    change(members)
    members[MANIFEST] = json.dumps(members[MANIFEST])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_a_model_comes_back_and_shared_parts_stay_shared(model, saved, tmp_path):
    loaded = semwum.load(saved)
    assert loaded.hierarchy.pages is loaded.sessions.pages
    assert loaded.blend is not None
    assert (loaded.profiles, loaded.settings) == (model.profiles, model.settings)
    assert loaded.recommend("/tea/") == model.recommend("/tea/")
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_fields_can_be_renamed_and_added_without_a_new_format(model, saved, monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Later(Contents):
        newest_id: int = 0
        tables: dict[str, bytes] | None = None

    with pytest.raises(TypeError, match="newest_id"):
        write_file(Later(**{f.name: getattr(model, f.name) for f in fields(model)}), saved)
    names = FACTS[Contents] | {"last_profile_id": "newest_id", "tables": "tables"}
    monkeypatch.setitem(FACTS, Later, names)
    monkeypatch.setitem(NOT_FACTS, Later, {*NOT_FACTS[Contents], "last_profile_id"})
    replace(model, last_profile_id=7).save(saved)
    later = read_file(Later, saved)
    assert (later.newest_id, later.tables) == (7, None)
    write_file(replace(later, tables={"a": b"\0\xff"}), saved)
    assert read_file(Later, saved).tables == {"a": b"\0\xff"}


def swap_features(members):
    signature = members[MANIFEST]["derived"]["blend"]["signature"]
    next(iter(signature.values())).reverse()


def lose_an_array(members):
    del members[next(name for name in members if name.startswith("blend/"))]


@pytest.mark.parametrize("change", [swap_features, lose_an_array])
def test_a_blend_that_does_not_fit_is_learned_again(model, saved, change, cli):
    rewrite(saved, change)
    assert semwum.load(saved).blend is None
    assert semwum.load(saved).recommend("/tea/") == model.recommend("/tea/")
    assert "semwum update" in cli("recommend", saved, "/tea/").err
    assert cli("update", saved, FORMATS / "events.csv").status == 0
    assert cli("recommend", saved, "/tea/").err == ""


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*.semwum")), ids=lambda path: path.stem)
def test_every_format_so_far_opens_whole(path):
    """`formats/N.semwum` was mined from `formats/events.csv` (synthetic), and is never redone."""
    model = semwum.load(path)
    assert (len(model.sessions), model.audit.kept) == (40, 120)
    assert [profile.share for profile in model.profiles] == pytest.approx([0.5, 0.5])
    assert [(p.id, p.label) for p in model.profiles] == [(1, "Tea"), (2, "Bikes")]
    assert model.recommend(["/tea/", "/tea/green"])[0].page == "/tea/pots"
    assert model.recommend(["/tea/", "/tea/pots"], goal="related")[0].page == "/tea/green"
    assert model.recommend(["/tea/white"])[0].page.startswith("/tea/")
    assert all(len(model.recommend(["/tea/"], method=method)) == 5 for method in METHOD_NAMES)
    assert len(model.graph()) > 0
    for visit in (["/tea/"], ["/tea/white"]):  # else a change to blend needs a new REVISION
        stored, fresh = (m.recommend(visit)[0] for m in (model, replace(model, blend=None)))
        assert stored.score == pytest.approx(fresh.score, abs=1e-3)
    assert semwum.update(model, FORMATS / "events.csv")[1].sessions_added == 0


def test_format_1_obeys_the_privacy_rule(tmp_path):
    """Format 1 named all five pages of these six synthetic sessions."""
    model = semwum.load(FORMATS / "private" / "1.semwum")
    assert (len(model.sessions), len(model.sessions.views)) == (6, 30)
    assert {r.page for r in model.recommend([], top=9)} == {"/tea/", "/tea/green"}
    model.save(tmp_path / "m")
    assert not re.search(b"48213|example.org", (tmp_path / "m").read_bytes())


def test_a_newer_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT + 1}))
    with pytest.raises(semwum.SemwumError, match="newer semwum"):
        semwum.load(tmp_path / "m")


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"session,page\n",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"/tea/green", b"/tea/greed"),
        lambda content: content.replace(b"\x28\xb5\x2f\xfd", b"\x28\xb5\x2f\xfe"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(semwum.SemwumError, match="damaged"):
        semwum.load(saved)


@pytest.mark.parametrize("kind", ["pickled", "far larger than the file"])
def test_such_an_array_is_never_loaded(saved, kind, monkeypatch):
    monkeypatch.setattr("semwum.model.file.MAX_EXPANSION", 20)
    assert len(semwum.load(saved).sessions) == 40
    array = np.array([{}]) if kind == "pickled" else np.zeros(10 * saved.stat().st_size)
    with xopen(packed := io.BytesIO(), "wb", format="zst", threads=0) as stream:
        np.save(stream, array, allow_pickle=True)
    rewrite(saved, lambda all: all.update({"model/sessions/starts.npy.zst": packed.getvalue()}))
    with pytest.raises(semwum.SemwumError, match="damaged"):
        semwum.load(saved)


def test_a_missing_file_is_named(cli, tmp_path):
    assert "No such file" in cli("profiles", tmp_path / "absent.semwum").err
