import csv

import numpy as np
import pytest

from profiles.planted import mined
from semwum.core.errors import SemwumError
from semwum.profiles import matrices
from semwum_examples import RESET_TOKENS
from similarity.plain import random_site


@pytest.fixture(scope="module")
def model_file(example_model, tmp_path_factory):
    example_model.save(path := tmp_path_factory.mktemp("matrix") / "site.semwum")
    return path


def test_the_matrices_equal_the_plain_formulas():
    site = random_site(2)
    sessions, (pages, wss) = site.sessions, site.measures()
    of_pages = matrices.page_matrix(site.hierarchy, pages)
    order = sessions.pages.find(of_pages.rows)
    assert of_pages.to_array() == pytest.approx(
        site.page_matrix("sesm")[np.ix_(order, order)], abs=1e-5
    )

    plain = site.session_matrix("sesm", "wss")
    assert matrices.session_matrix(sessions, wss, 9).to_array() == pytest.approx(
        plain[-9:, -9:], abs=1e-5
    )
    found = mined(sessions, site.hierarchy, "sesm")
    distances = (1 - plain[:, found.clustering.prototypes]) / found.clustering.gamma
    memberships = matrices.membership_matrix(sessions, wss, found).to_array()
    assert memberships == pytest.approx(np.exp(-4 * distances**2), abs=1e-3)


def test_profile_probabilities_agree_with_the_assignment(example_model):
    values = matrices.profile_matrix(example_model.sessions, example_model.audiences).to_array()
    assert values.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (values.argmax(axis=1) == example_model.audiences.assignment).all()


@pytest.mark.parametrize("kind", ["pages", "sessions", "membership", "profiles"])
def test_every_format_holds_the_same_matrix(cli, model_file, tmp_path, kind):
    for name in ("m.npz", "m.csv", "m.TSV"):
        shape = cli(
            "matrix", model_file, kind, "-o", tmp_path / name, "--limit", 150, "--json"
        ).json
    saved = np.load(tmp_path / "m.npz")
    assert saved["values"].shape == (shape["rows"], shape["columns"])
    for name, separator in (("m.csv", ","), ("m.TSV", "\t")):
        text = (tmp_path / name).read_text()
        header, *rows = csv.reader(text.splitlines(), delimiter=separator)
        assert (header[1:], [row[0] for row in rows]) == (
            list(saved["columns"]),
            list(saved["rows"]),
        )
        assert np.allclose(np.array([row[1:] for row in rows], float), saved["values"], atol=1e-6)
        assert all([*header, *saved["rows"]])
        assert not any(token in text for token in RESET_TOKENS)


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", 'a,"b"\nc']
    matrices.Matrix("page", names, names, lambda rows: np.eye(2)[rows], 1).write(tmp_path / "m.csv")
    with (tmp_path / "m.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header[1:] == [row[0] for row in rows] == ["'=1+1", 'a,"b"\nc']


def test_refusals_leave_no_file(cli, model_file, tmp_path):
    assert ".csv, .tsv or .npz" in cli("matrix", model_file, "pages", "-o", tmp_path / "m.xlsx").err
    assert (
        "1 or more"
        in cli("matrix", model_file, "pages", "-o", tmp_path / "m.csv", "--limit", 0).err
    )
    huge = matrices.Matrix("session", [""] * 60_000, [""] * 60_000, None, 1)
    with pytest.raises(SemwumError, match="`limit=`"):
        huge.write(tmp_path / "m.csv")
    assert list(tmp_path.iterdir()) == []
