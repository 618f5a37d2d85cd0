"""Lists that keep to a glob or a concept."""

import pytest

import semwum

START = "/courses/cs480/"


def test_a_list_is_the_whole_ranking_less_the_other_pages(example_model):
    ranking = [r.page for r in example_model.recommend(START, top=1000)]
    wanted = [page for page in ranking if page.startswith(("/news/", "/admissions/"))]
    found = example_model.recommend(START, top=8, only=["/news/**", "/admissions/**"])
    assert [r.page for r in found] == wanted[:8]


def test_a_concept_holds_its_descendants_pages(example_model, cli, tmp_path):
    hierarchy = example_model.hierarchy
    under = hierarchy.ancestry[:, [hierarchy.labels.index("Teaching")]].nonzero()[0]
    wanted = {hierarchy.pages.urls[page] for page in under if hierarchy.pages.recommendable[page]}
    example_model.save(tmp_path / "model")
    found = cli("recommend", tmp_path / "model", "--only", "teaching", "--top", 1000, "--json").json
    assert {r["page"] for r in found} == wanted


def test_a_name_that_matches_nothing_is_refused(example_model):
    with pytest.raises(semwum.SemwumError, match="No page that can be recommended matches '/x/"):
        example_model.recommend(START, only="/x/**")
