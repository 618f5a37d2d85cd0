import json
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import semwum
from semwum.arrays import Floats
from semwum.model.file import FORMAT, MANIFEST, read_file, write_file
from semwum.recommend.methods import METHODS

FORMATS = Path(__file__).with_name("formats")


@dataclass(frozen=True)
class Leaf:
    values: Floats


@dataclass(frozen=True)
class Tree:
    first: Leaf
    named: dict[str, Leaf]
    missing: Leaf | None
    pairs: list[tuple[str, int]]
    words: tuple[str, ...]
    matrix: csr_array


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "m.semwum"
    path.write_bytes((FORMATS / f"{FORMAT}.semwum").read_bytes())
    return path


def test_fields_come_back_and_shared_parts_stay_shared(tmp_path):
    leaf, matrix = Leaf(np.array([1.5, np.nan])), csr_array(np.eye(2, 3))
    write_file(Tree(leaf, {"x": leaf}, None, [("é", 2)], ("a",), matrix), tmp_path / "f")
    tree = read_file(Tree, tmp_path / "f")
    np.testing.assert_array_equal(tree.first.values, leaf.values)
    assert tree.named["x"] is tree.first
    assert (tree.missing, tree.pairs, tree.words) == (None, [("é", 2)], ("a",))
    assert (tree.matrix != matrix).nnz == 0


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_so_far_opens_whole(version):
    """`formats/N.semwum` was mined from `formats/events.csv` (synthetic), and is never redone."""
    model = semwum.load(FORMATS / f"{version}.semwum")
    assert (len(model.sessions), model.audit.kept) == (40, 120)
    assert [profile.share for profile in model.profiles] == pytest.approx([0.5, 0.5])
    assert model.recommend(["/tea/", "/tea/green"])[0].page == "/tea/pots"
    assert model.recommend(["/tea/", "/tea/pots"], goal="related")[0].page == "/tea/green"
    assert model.recommend(["/tea/white"])[0].page.startswith("/tea/")
    assert all(len(model.recommend(["/tea/"], method=method)) == 5 for method in METHODS)
    assert len(model.graph()) > 0
    assert semwum.update(model, FORMATS / "events.csv")[1].sessions_added == 0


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
        lambda content: content.replace(b"'<f4'", b"'<i4'"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(semwum.SemwumError, match="damaged"):
        semwum.load(saved)


def test_a_pickle_is_never_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "model": {"values": "v.npy"}}))
        with archive.open("v.npy", "w") as member:
            np.save(member, np.array([{}]), allow_pickle=True)
    with pytest.raises(semwum.SemwumError, match="damaged"):
        read_file(Leaf, tmp_path / "m")


def test_a_missing_file_is_named(cli, tmp_path):
    assert "No such file" in cli("profiles", tmp_path / "absent.semwum").err
