import sys
from random import Random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from semwum.core.errors import SemwumError
from semwum.hierarchy import make_hierarchy, place
from semwum.model import Settings, fit
from semwum.sessions import Sessions
from semwum.similarity import (
    ancestors,
    compare_pages,
    page_similarities,
    page_similarity,
    propagation,
    session_similarities,
    similarity_to,
)
from semwum.similarity.pages import MEASURES
from similarity.plain import PAGE_MEASURES, random_site
from similarity.printed import TABLE_3, TABLE_4, TABLE_5, TABLE_6
from similarity.thesis import BANK, DEPARTMENT, ontology, tree


def matrix(name, hierarchy):
    count = len(hierarchy.pages)
    return similarity_to(page_similarity(name, hierarchy), np.arange(count), count)


def misprints(table, name, urls):
    wrong = np.abs(matrix(name, tree(urls)) - table) > 0.0051
    return [(row + 1, column + 1) for row, column in np.argwhere(wrong).tolist()]


def test_tables_3_and_5_reproduce_in_full():
    assert misprints(TABLE_3, "nasraoui", DEPARTMENT) == []
    assert misprints(TABLE_5, "nasraoui", BANK) == []


def test_table_4_has_13_misprints_all_below_the_diagonal():
    wrong = misprints(TABLE_4, "url", DEPARTMENT)
    assert len(wrong) == 13
    assert all(row > column for row, column in wrong)


def test_table_6_has_three_misprints():
    assert misprints(TABLE_6, "url", BANK) == [(7, 4), (9, 12), (12, 9)]
    assert matrix("url", tree(BANK))[[6, 8, 11], [3, 11, 8]] == pytest.approx([1 / 3, 0.6, 0.6])


@pytest.mark.parametrize(
    ("other", "expected"),
    [("/people/b.html", 0.7408), ("/people/", 0.7408), ("/news.html", 0.4066)],
)
def test_sesm_on_a_url_tree(other, expected):
    urls = ["/", "/people/", "/people/a.html", "/people/b.html", "/news.html"]
    site = tree(urls, [50, 20, 10, 10, 10])
    assert compare_pages(site, "sesm", "/people/a.html", other)[0] == pytest.approx(
        expected, abs=5e-5
    )


@pytest.mark.parametrize(
    ("a", "b", "expected", "ancestor"),
    [
        ("/notes", "/syllabus", 1, "Teaching"),
        ("/advisor", "/apply", 1, "Admission"),
        ("/profile", "/notes", 0.7047, "Faculty"),
        ("/notes", "/apply", 0.6703, "Study"),
        ("/profile", "/apply", 0.5488, "Site"),
    ],
)
def test_sesm_on_an_ontology(a, b, expected, ancestor):
    similarity, behind = compare_pages(ontology(), "sesm", a, b)
    assert (similarity, behind.label) == (pytest.approx(expected, abs=5e-5), ancestor)


def test_the_counts_of_that_ontology():
    site = ontology()
    counts = {
        "Site": 100,
        "Study": 80,
        "People": 75,
        "Faculty": 75,
        "Teaching": 40,
        "Admission": 40,
    }
    assert dict(zip(site.labels, site.counts.tolist(), strict=True)) == counts


def test_lin_by_hand():
    study, teaching = np.log(101 / 81), np.log(101 / 41)
    assert compare_pages(ontology(), "lin", "/notes", "/apply")[0] == pytest.approx(
        study / teaching, abs=1e-6
    )
    assert compare_pages(ontology(), "lin", "/profile", "/apply")[0] == 0


@given(st.integers(), st.integers(1, 2), st.sampled_from(PAGE_MEASURES))
def test_blocks_equal_the_plain_formula(seed, most_parents, name):
    site = random_site(seed, most_parents)
    plain = site.page_matrix(name)
    block = np.random.default_rng(0).random((len(plain), 5)).round(1) * (plain[:, :5] > 0.7)
    assert matrix(name, site.hierarchy) == pytest.approx(plain, abs=1e-5)
    assert site.measures(name)[0].multiply(csr_array(block)) == pytest.approx(
        plain @ block, abs=1e-4
    )


def test_a_block_that_is_worked_in_pieces():
    site = random_site(1)
    plain = site.page_matrix("sesm")
    block = np.random.default_rng(0).random((len(plain), ancestors.ENTRIES_AT_ONCE // 3))
    product = site.measures("sesm")[0].multiply(csr_array(block))
    assert product == pytest.approx(plain @ block, abs=1e-4)


@given(st.integers(), st.integers(1, 2), st.sampled_from(PAGE_MEASURES), st.sampled_from([2, 99]))
def test_following_the_links_equals_the_plain_formula(seed, most_parents, name, width):
    site, measure = random_site(seed, most_parents), MEASURES[name]
    plain = site.page_matrix(name)
    block = np.random.default_rng(0).random((len(plain), 5)).round(1) * (plain[:, :5] > 0.7)
    with patch.multiple(propagation, TABLE_CELLS=0, MIN_WIDTH=width, CELLS_AT_ONCE=3 * width):
        values = measure.value(site.hierarchy)
        followed = propagation.PropagatedSimilarity(site.hierarchy, values, measure.formula)
        assert similarity_to(followed, np.arange(len(plain)), len(plain)) == pytest.approx(
            plain, abs=1e-5
        )
        assert followed.multiply(csr_array(block)) == pytest.approx(plain @ block, abs=1e-4)


def test_a_dag_with_many_parents_follows_its_links():
    chance = Random(0)
    links = [(f"c{c}", f"c{chance.randrange(c)}") for c in range(1, 300) for _ in range(5)]
    claims = [(f"/{page}", f"c{chance.randrange(300)}") for page in range(80) for _ in range(3)]
    site = make_hierarchy({}, links, claims)
    assert isinstance(page_similarity("sesm", site), propagation.PropagatedSimilarity)
    values = site.ancestry.toarray() * site.spi
    common = np.minimum(values[:, None], values).max(axis=2)
    own = common.diagonal()
    assert matrix("sesm", site) == pytest.approx(common / np.maximum.outer(own, own), abs=1e-5)


def test_url_reads_the_urls_even_under_an_ontology():
    assert compare_pages(ontology(), "url", "/notes", "/syllabus")[0] == 0.5
    pages = ontology().pages
    beside = page_similarity("url", ontology(), url_tree=tree(pages.urls))
    assert similarity_to(beside, np.array([1]), len(pages))[:, 0].tolist() == [
        0.5,
        1,
        0.5,
        0.5,
        0.5,
    ]


def test_urls_that_the_hierarchy_lacks():
    similarity, behind = compare_pages(tree(DEPARTMENT), "url", "/people/x/y", "/people/x/z/")
    assert (similarity, behind.label, behind.level) == (0.75, "/people/x/", 3)
    assert compare_pages(ontology(), "sesm", "/new", "/new/")[0] == 1


def test_redaction_changes_no_similarity():
    site = place(None, Sessions.of([DEPARTMENT, ["/"], ["/"]]))
    for name in PAGE_MEASURES:
        assert (matrix(name, site.redacted()) == matrix(name, site)).all()


def test_a_chain_5000_deep():
    names = [f"urn:c{number}" for number in range(5000)]
    claims = [("/deep", names[-1]), ("/middle", names[2500]), ("/top", names[0])]
    chain = make_hierarchy(dict.fromkeys(names, ""), zip(names[1:], names, strict=False), claims)
    assert compare_pages(chain, "sesm", "/deep", "/middle")[0] == pytest.approx(
        np.exp(-1 / 3), abs=1e-6
    )


OWN = """
class SamePage:
    def __init__(self, hierarchy): pass
    def multiply(self, block): return block.toarray()
"""


@pytest.fixture
def clean_registries(monkeypatch):
    for registry in (page_similarities, session_similarities):
        monkeypatch.setattr(registry, "factories", dict(registry.factories))


def test_a_measure_from_an_installed_package(tmp_path, monkeypatch, clean_registries):
    (tmp_path / "own_measure.py").write_text(OWN)
    (info := tmp_path / "own_measure-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own-measure\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[semwum.page_similarities]\nsame = own_measure:SamePage\nbroken = own_measure:Missing\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert (matrix("same", tree(BANK)) == np.eye(12)).all()
    model = fit(
        Sessions.of([BANK[:3]] * 3 + [BANK[3:]] * 4), None, Settings(page_sim="same"), blend=False
    )
    assert model.settings.page_sim == "same"
    assert model.recommend(BANK[1:3], method="hybrid")[0].page == "/"
    with pytest.raises(SemwumError, match="does not load"):
        page_similarity("broken", tree(BANK))
    del sys.modules["own_measure"]


def test_names_are_checked(clean_registries):
    page_similarities.register("mine", page_similarities["lin"])
    assert compare_pages(ontology(), "mine", "/profile", "/apply")[0] == 0
    with pytest.raises(SemwumError, match="lin, mine, nasraoui, sesm, text, url"):
        page_similarity("resnik", ontology())
    with pytest.raises(SemwumError, match="built in"):
        session_similarities.register("wss", None)
