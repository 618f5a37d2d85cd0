"""Counts, PAC, SPI and levels, against worked values and against NetworkX."""

import math
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semwum.core.arrays import columns_of
from semwum.hierarchy import list_concepts, make_hierarchy, url_tree, with_pages
from semwum.hierarchy.dag import NEAREST
from semwum.sessions import Pages


def counts(hierarchy):
    return {concept.label: concept.count for concept in list_concepts(hierarchy)}


def test_a_page_counts_once_in_each_ancestor_of_a_diamond():
    parents = [("People", "Site"), ("Study", "Site"), ("Faculty", "People"), ("Admission", "Study")]
    parents += [("Teaching", "Faculty"), ("Teaching", "Study")]
    claims = [("/profile", "Faculty"), ("/notes", "Teaching"), ("/syllabus", "Teaching")]
    claims += [("/advisor", "Faculty"), ("/advisor", "Admission"), ("/apply", "Admission")]
    pages = Pages.of(["/profile", "/notes", "/syllabus", "/advisor", "/apply"])
    site = with_pages(make_hierarchy({}, parents, claims), pages, np.array([20, 30, 10, 15, 25]))

    expected = {
        "Site": 100,
        "Study": 80,
        "People": 75,
        "Faculty": 75,
        "Teaching": 40,
        "Admission": 40,
    }
    assert counts(site) == expected
    assert site.spi[site.index["Study"]] == pytest.approx(math.exp(-0.8))


def test_every_url_is_a_concept_that_holds_its_own_page():
    urls = ["/", "/people/", "/people/a.html", "/people/b.html", "/news.html"]
    tree = url_tree(Pages.of(urls, listed=True), np.array([50, 20, 10, 10, 10]))
    assert counts(tree) == dict(zip(urls, [100, 40, 10, 10, 10], strict=True))


def test_with_no_counts_pages_count_and_with_no_pages_leaves_do():
    parents = [("a", "root"), ("b", "root"), ("x", "a"), ("y", "a"), ("y", "b")]
    assert counts(make_hierarchy({}, parents)) == {"root": 2, "a": 2, "b": 1, "x": 1, "y": 1}
    with_claims = make_hierarchy({}, parents, [("/1", "b"), ("/2", "y"), ("/2/", "y")])
    assert counts(with_claims) == {"root": 2, "a": 1, "b": 2, "x": 0, "y": 1}


def test_several_roots_get_one_above_them():
    top, *others = list_concepts(make_hierarchy({"a": "A", "b": "B"}))
    assert (top.parents, top.count) == ([], 2)
    assert [concept.parents for concept in others] == [[top.iri], [top.iri]]


def test_a_cycle_is_collapsed_and_reported(caplog):
    parents = [("a", "b"), ("b", "c"), ("c", "a"), ("a", "root"), ("leaf", "c"), ("leaf", "leaf")]
    site = make_hierarchy({}, parents, [("/1", "b"), ("/2", "leaf")])
    assert counts(site) == {"root": 2, "a": 2, "leaf": 1}
    assert "cycle of 3 concepts into a: a, b, c" in caplog.text


def test_a_chain_5000_deep():
    chain = make_hierarchy({}, [(f"c{n + 1}", f"c{n}") for n in range(4999)], [("/end", "c4999")])
    assert chain.levels.tolist() == list(range(1, 5001))
    assert (chain.counts == 1).all()
    assert len(chain.concepts_of("/end")) == 5000


concepts = st.integers(0, 11).map("c{}".format)
pages = st.integers(0, 7).map("/p{}".format)


@given(st.lists(st.tuples(concepts, concepts)), st.lists(st.tuples(pages, concepts), min_size=1))
def test_any_graph_counts_as_networkx_says(parents, claims):
    site = make_hierarchy({}, parents, claims)
    graph = nx.DiGraph(parents + claims)
    for concept in list_concepts(site):
        below = nx.ancestors(graph, concept.iri) if concept.iri in graph else graph
        assert concept.count == sum(node.startswith("/") for node in below)
        assert concept.level == 1 + max(
            (site.levels[site.index[p]] for p in concept.parents), default=0
        )
        assert all(site.index[parent] < site.index[concept.iri] for parent in concept.parents)
    assert (site.levels == 1).sum() == 1
    assert list_concepts(make_hierarchy({}, parents[::-1], claims[::-1])) == list_concepts(site)


def test_a_dag_with_many_parents_against_networkx():
    chance = random.Random(0)
    links = [(f"c{c}", f"c{chance.randrange(c)}") for c in range(1, 200) for _ in range(4)]
    claims = [(f"/{page}", f"c{chance.randrange(200)}") for page in range(150) for _ in range(2)]
    site, graph = make_hierarchy({}, links, claims), nx.DiGraph(links + claims)
    above = {url: nx.descendants(graph, url) for url in site.pages.urls}
    sizes = Counter(concept for concepts in above.values() for concept in concepts)
    assert site.page_counts.tolist() == [sizes[iri] for iri in site.iris]
    for page, url in enumerate(site.pages.urls):
        every, nearest = (
            [site.iris[concept] for concept in columns_of(matrix, page)]
            for matrix in (site.ancestry, site.nearest_ancestry)
        )
        assert every == [iri for iri in site.iris if iri in above[url]]
        assert set(nearest) <= above[url]
        assert sorted(map(sizes.get, nearest)) == sorted(map(sizes.get, every))[:NEAREST]
    assert site.nearest_ancestry.nnz < site.ancestry.nnz / 2
