"""Advice on a hierarchy with planted faults, on synthetic sessions."""

import random
from itertools import pairwise

import networkx
import pytest

from semwum import analysis
from semwum.hierarchy import load_hierarchy, make_hierarchy
from semwum.model import fit
from semwum.sessions import Sessions

BRANCHES = {
    "Food": ["Tea", "Rice", "Fish"],
    "Sport": ["Golf", "Judo", "Polo"],
    "Art": ["Oil", "Ink", "Clay"],
}
PAGES = {t: [f"/{t.lower()}/{n}" for n in range(8)] for topics in BRANCHES.values() for t in topics}
PARENTS = {topic: branch for branch, topics in BRANCHES.items() for topic in topics}
CLAIMS = {page: topic for topic, pages in PAGES.items() for page in pages}


def browsing(stay=(0.7, 0.25, 0.05), count=3000):
    """Each step stays in the topic, or in the branch, or goes anywhere."""
    rng, paths = random.Random(0), []
    for _ in range(count):
        path = [rng.choice(list(CLAIMS))]
        while len(path) < 5:
            topic = CLAIMS[path[-1]]
            topics = rng.choices([[topic], BRANCHES[PARENTS[topic]], list(PAGES)], stay)[0]
            path.append(rng.choice([p for t in topics for p in PAGES[t] if p != path[-1]]))
        paths.append(path)
    return paths


PATHS = browsing()


def model_of(parents=(), claims=(), paths=PATHS, patterns=()):
    claims = CLAIMS | dict(claims)
    parents = {t: p for t, p in (PARENTS | dict(parents)).items() if t in claims.values()}
    site = make_hierarchy(
        {f"urn:x:{name}": name for name in (*parents, *BRANCHES)},
        [(f"urn:x:{child}", f"urn:x:{parent}") for child, parent in parents.items()],
        [(page, f"urn:x:{topic}") for page, topic in claims.items()],
        patterns=patterns,
    )
    return fit(Sessions.of(paths), site, blend=False)


def advice(model):
    return analysis.taxonomy(model)["action", "concept", "target"].rows()


def revised(model, folder):
    assert analysis.write_revision(model, folder / "revised.ttl")
    return fit(Sessions.of(PATHS), load_hierarchy(folder / "revised.ttl"), blend=False)


@pytest.mark.parametrize("paths", [PATHS, browsing((0, 1, 0.1)), browsing((0, 0, 1))])
def test_a_hierarchy_with_no_fault_gets_no_advice(paths):
    model = model_of(paths=paths)
    assert advice(model) == [] and analysis.misfiled(model).is_empty()


def test_fit_is_modularity():
    graph = networkx.MultiDiGraph(step for path in PATHS for step in pairwise(path))
    found = dict(analysis.taxonomy_fit(model_of())["structure", "fit"].rows())
    branches = [[p for t in topics for p in PAGES[t]] for topics in BRANCHES.values()]
    for name, groups in (("hierarchy", branches), ("URL tree", PAGES.values())):
        assert found[name] == pytest.approx(networkx.community.modularity(graph, groups), abs=0.015)
    assert abs(analysis.taxonomy_fit(model_of(paths=browsing((0, 0, 1))))["fit"][0]) < 0.01


def test_misfiled_pages_are_found_and_refiled(cli, tmp_path):
    wrong = {"/tea/1": "Golf", "/ink/2": "Rice"}
    model = model_of(claims=wrong, patterns=[("/tea/1*", "urn:x:Golf"), ("/oil/*", "urn:x:Oil")])
    model.save(tmp_path / "model")
    found = cli("analyze", "misfiled", tmp_path / "model", "--json").json
    assert {(row["page"], row["concept"], row["suggested"]) for row in found} == {
        ("/tea/1", "Sport", "Food"),
        ("/ink/2", "Food", "Art"),
    }
    assert len(cli("analyze", "misfiled", tmp_path / "model", "--top", 1, "--json").json) == 1
    mended = revised(model, tmp_path)
    assert analysis.misfiled(mended).is_empty() and mended.hierarchy.patterns == ["/oil/*"]


def test_a_page_misfiled_within_a_branch_is_found_at_its_level():
    model = model_of(claims={"/tea/1": "Rice"})
    assert analysis.misfiled(model).is_empty()
    assert analysis.misfiled(model, level=3)["page", "suggested"].rows() == [("/tea/1", "Tea")]


@pytest.mark.parametrize(
    ("parents", "claims", "expected"),
    [
        ({"Tea": "Sport"}, {}, [("move", "Tea", "Food")]),
        ({"Chai": "Food"}, dict.fromkeys(PAGES["Tea"][:3], "Chai"), [("merge", "Chai", "Tea")]),
        ({}, dict.fromkeys(PAGES["Tea"], "Rice"), [("split", "Rice", None)]),
    ],
)
def test_a_planted_fault_is_named_and_the_revision_mends_it(tmp_path, parents, claims, expected):
    model = model_of(parents, claims)
    assert advice(model) == expected
    for pages in analysis.taxonomy(model).filter(action="split")["pages"]:
        assert sorted(pages) in (PAGES["Tea"], PAGES["Rice"])
    assert advice(revised(model, tmp_path)) == []


def test_a_revision_leaves_unfiled_pages_unfiled(tmp_path):
    sessions = Sessions.of([["/", "/tea/1", "/blog/a"], ["/golf/1", "/blog/b"]] * 3)
    (tmp_path / "site.ttl").write_text(
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> . "
        "<urn:x:Tea> a skos:Concept . <urn:x:Golf> a skos:Concept ."
    )
    (tmp_path / "pages.csv").write_text("page,concept\n/tea/1,Tea\n/golf/**,Golf\n")
    site = load_hierarchy([tmp_path / "site.ttl", tmp_path / "pages.csv"])
    model, path = fit(sessions, site, blend=False), tmp_path / "revised.ttl"
    assert analysis.write_revision(model, path) == []
    assert "semwum:url:" not in path.read_text() and "semwum:root" not in path.read_text()
    again = fit(sessions, load_hierarchy(path), blend=False).hierarchy
    assert again.iris == model.hierarchy.iris
    assert again.claimed.tolist() == model.hierarchy.claimed.tolist()


def test_a_small_concept_in_demand_should_expand():
    model = model_of({"Sale": "Food"}, {"/sale": "Sale"}, PATHS + [["/sale"]] * 1000)
    assert advice(model) == [("expand", "Sale", None)]
