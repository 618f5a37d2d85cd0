"""The export, its vocabulary and shapes, and the bundled queries on the synthetic example site."""

from collections import Counter
from dataclasses import replace
from importlib.resources import files

import numpy as np
import polars as pl
import pyshacl
import pytest
import rdflib
from rdflib import RDF, RDFS

from semwum import analysis
from semwum.hierarchy import list_concepts, load_hierarchy, make_hierarchy, pages_under
from semwum.logs import LogSettings
from semwum.model import Settings, fit, remine
from semwum.model.graph import export, model_turtle, query_graph
from semwum.profiles import RfscSettings
from semwum.rdf import bundled_queries
from semwum.sessions import Sessions
from semwum_examples import AUDIENCES, RESET_TOKENS

SEMWUM = rdflib.Namespace("urn:semwum:vocab#")
ONTOLOGIES = files("semwum_ontologies")
ODD = ["/", "/a b", '/say "hi"', "/café/<b>", "/100%", "/x?id=[1]", "Checkout", "/\\{}|^`"]


@pytest.fixture(scope="module")
def ask(example_model):
    graph = query_graph(example_model)
    return lambda name, **parameters: graph.query(name, **parameters).rows


@pytest.fixture(scope="module")
def small_model():
    site = make_hierarchy(
        {"urn:x:a": 'A "\x1b'}, claims=[("/unseen", "urn:x:a"), ("/a b", "urn:x:a")]
    )
    return fit(Sessions.of([ODD] * 3 + [["/", "/a b", "/reset/secret"]]), site, blend=False)


def conforms(graph):
    shapes = rdflib.Graph().parse(data=(ONTOLOGIES / "shapes.ttl").read_text())
    return pyshacl.validate(graph, shacl_graph=shapes)[0]


def test_the_export_passes_its_shapes(example_model):
    assert conforms(example_model.graph())


@pytest.mark.parametrize("needed", [SEMWUM.spi, SEMWUM.share, SEMWUM.lift, SEMWUM.url, SEMWUM.to])
def test_the_shapes_notice_what_is_missing(small_model, needed):
    graph = small_model.graph()
    graph.remove((None, needed, None))
    assert not conforms(graph)


def test_every_term_is_documented(example_model):
    vocabulary = rdflib.Graph().parse(data=(ONTOLOGIES / "semwum.ttl").read_text())
    used = {term for triple in example_model.graph() for term in triple if term in SEMWUM}
    assert len(used) > 25
    assert [term for term in used if not vocabulary.value(term, RDFS.comment)] == []


@pytest.mark.parametrize("name", ["site.owl", "site.nt"])
def test_the_export_opens_in_owlready2(example_model, tmp_path, name):
    import owlready2

    export(example_model, tmp_path / name)
    world = owlready2.World()
    world.get_ontology((tmp_path / name).as_uri()).load()
    found = {profile.label[0] for profile in world[str(SEMWUM.Profile)].instances()}
    assert found == {profile.label for profile in example_model.profiles}


def test_the_command_writes_a_hierarchy_that_loads_back(cli, example_model, tmp_path):
    example_model.save(tmp_path / "model")
    assert cli("export", tmp_path / "model", "-o", tmp_path / "out.ttl").status == 0
    assert list_concepts(load_hierarchy(tmp_path / "out.ttl")) == list_concepts(
        example_model.hierarchy
    )
    answers = [cli("sparql", tmp_path / f, "profiles", "--json").json for f in ("model", "out.ttl")]
    assert answers[0] == answers[1] and answers[0]["results"]["bindings"]


@pytest.mark.parametrize("name", ["odd.ttl", "odd.rdf", "odd.jsonld"])
def test_odd_urls_become_valid_iris(small_model, tmp_path, name):
    export(small_model, tmp_path / name, origin="https://u.example")
    graph = rdflib.Graph().parse(tmp_path / name)
    pages = {str(url): str(page) for page, url in graph.subject_objects(SEMWUM.url)}
    assert pages.keys() == {*ODD, "/unseen"}
    assert pages['/say "hi"'] == "https://u.example/say%20%22hi%22"
    assert not any(set(iri) & set(' "<>\\{}|^`[]') for iri in pages.values())
    assert name != "odd.ttl" or conforms(graph)


def test_nothing_private_is_exported(example_model, small_model):
    reading = LogSettings(exclude_addresses=("192.0.2.7",))
    text = model_turtle(replace(example_model, reading=reading)) + model_turtle(small_model)
    assert [s for s in (*RESET_TOKENS, "secret", "/reset", "192.0.2.7") if s in text] == []


def test_no_pattern_concept_or_setting_spells_out_a_page_under_never():
    own_page = "https://u.example/plans/merger"
    site = make_hierarchy(
        {"urn:x:a": "Open", own_page: "The merger"},
        patterns=[(glob, "urn:x:a") for glob in ("/plans/*.pdf", "/lay*", "/a*")],
    )
    settings = Settings(never=("/plans/**", "/layoffs"))
    model = fit(Sessions.of([["/", "/a", "/b"]] * 3), site, settings, blend=False)
    model = replace(model, reading=LogSettings(exclude=("/staff/**",)))
    text = model_turtle(model)
    assert [word for word in ("plans", "merger", "/lay", "staff") if word in text] == []
    assert '"/a*"' in text
    found = dict(query_graph(model).query("settings").rows)
    assert (found["never_count"], found["exclude_count"]) == (2, 1)


def test_an_ending_that_is_no_rdf_syntax_is_refused(cli, small_model, tmp_path):
    small_model.save(tmp_path / "model")
    assert "End the name in .ttl" in cli("export", tmp_path / "model", "-o", tmp_path / "g.gml").err
    assert not (tmp_path / "g.gml").exists()


def test_weights_and_lifts_are_those_of_the_profiles(example_model):
    graph = example_model.graph()
    for profile in example_model.profiles:
        node = graph.value(None, SEMWUM.id, rdflib.Literal(profile.id))
        assert (node, RDF.type, SEMWUM.Profile) in graph
        weights = {
            str(graph.value(w, SEMWUM.concept)): w for w in graph[node : SEMWUM.conceptWeight]
        }
        for concept in profile.concepts:
            found = [
                float(graph.value(weights[concept.iri], p)) for p in (SEMWUM.weight, SEMWUM.lift)
            ]
            assert found == pytest.approx([concept.weight, concept.lift])


def test_each_bundled_query_has_a_test():
    assert [q for q in bundled_queries() if f"test_{q.replace('-', '_')}" not in globals()] == []


def test_profiles(ask, example_model):
    rows = ask("profiles")
    assert [row[:2] for row in rows] == [(p.id, p.label) for p in example_model.profiles]
    assert {row[3] for row in rows} >= {audience.concept for audience in AUDIENCES}


def test_profiles_for_concept(ask):
    leading = {row[0]: row[3] for row in ask("profiles")}
    teaching = ask("profiles-for-concept", concept="teaching")
    subjects = {"Teaching", "Programming", "Databases", "Machine learning"}
    assert {leading[row[0]] for row in teaching} == {row[2] for row in teaching} == subjects
    by_iri = ask("profiles-for-concept", concept="https://cs.university.example/concept/Teaching")
    assert by_iri == teaching
    assert set(teaching) < set(ask("profiles-for-concept"))


def test_concept_pages(ask, example_model):
    hierarchy = example_model.hierarchy
    under = np.flatnonzero(pages_under(hierarchy, "Teaching") & hierarchy.pages.public)
    rows = ask("concept-pages", concept="teaching")
    assert sorted(row[0] for row in rows) == sorted(hierarchy.pages.urls[page] for page in under)
    assert {"Databases", "Programming"} < {row[2] for row in rows}


def test_concepts_without_audience(example_model):
    planted_only = remine(example_model, rfsc=RfscSettings(max_profiles=6), blend=False)
    rows = query_graph(planted_only).query("concepts-without-audience").rows
    pages = {concept: pages for concept, pages, _ in rows}
    assert pages["History"] == 4
    assert pages.keys().isdisjoint(audience.concept for audience in AUDIENCES)


def test_url_folders_are_listed_only_for_want_of_concepts():
    paths = [["/tea/1", "/tea/2", "/tea/3"]] * 200 + [
        ["/tea/1", "/tea/2", "/tea/3", "/jam/1", "/jam/2"]
    ] * 3
    site = make_hierarchy(
        {"urn:x:a": "A", "urn:x:c": "C"},
        claims=[("/c", "urn:x:c")],
        patterns=[("/tea/*", "urn:x:a")],
    )
    one_profile = Settings(rfsc=RfscSettings(max_profiles=1))
    for hierarchy, expected in ((site, ["C"]), (None, ["Jam"])):
        model = fit(Sessions.of(paths), hierarchy, one_profile, blend=False)
        rows = query_graph(model).query("concepts-without-audience").rows
        assert [row[0] for row in rows] == expected


def test_transitions(ask, example_model):
    root = example_model.hierarchy.labels[0]
    for where, given in (((), {}), ("profile=2", {"profile": "2"})):
        flows = analysis.flows(example_model, where=where)["concept", "target", "sessions"]
        flows = flows.with_columns(pl.col(pl.String).replace("(top level)", root))
        assert set(ask("transitions", **given)) == set(flows.rows()) != set()


def test_sources(ask, example_model):
    for where, given in (((), {}), ("profile=2", {"profile": "2"})):
        sources = analysis.sources(example_model, where=where)["channel", "source", "sessions"]
        assert set(ask("sources", **given)) == set(sources.rows()) != set()


def test_periods(ask, example_model):
    periods = analysis.sessions_over_time(example_model)
    assert [row[1:] for row in ask("periods")] == periods["complete", "sessions"].rows()
    assert str(ask("periods")[0][0]).startswith(f"{periods['start'][0]:%Y-%m-%d}")
    own = analysis.profiles_over_time(example_model).filter(profile=2)["sessions"]
    assert [row[2] for row in ask("periods", profile="2")] == [count for count in own if count]


def test_shared_concepts(ask):
    carers = Counter(row[2] for row in ask("profiles-for-concept"))
    assert {row[0]: row[1] for row in ask("shared-concepts")} == {
        c: n for c, n in carers.items() if n > 1
    }
    assert carers["Teaching"] == 4


def test_profile_pages(ask, example_model):
    second = example_model.profiles[1]
    rows = ask("profile-pages", profile="2")
    assert [row[3] for row in rows] == [page.page for page in second.pages]
    assert [row[5] for row in rows] == pytest.approx([page.lift for page in second.pages])


def test_profiles_for_page(ask):
    leading = {row[0]: row[3] for row in ask("profiles")}
    assert {leading[row[1]] for row in ask("profiles-for-page", url="cs340/sql")} == {"Databases"}


def test_prototypes(ask, example_model):
    expected = [(p.id, page) for p in example_model.profiles for page in p.prototype]
    assert [(row[0], row[3]) for row in ask("prototypes")] == expected


def test_demand(ask, example_model):
    site = example_model.hierarchy
    pages = site.ancestry.sum(axis=0)
    expected = {
        site.labels[c]: site.counts[c] / pages[c] for c in range(len(site)) if site.named[c]
    }
    found = {row[0]: row[3] for row in ask("demand")}
    assert found == pytest.approx(expected)
    assert list(found) == sorted(expected, key=expected.get, reverse=True)


def test_unviewed_pages(ask, small_model):
    assert ask("unviewed-pages") == []
    assert [row[0] for row in query_graph(small_model).query("unviewed-pages").rows] == ["/unseen"]


def test_unclaimed_pages(ask, small_model):
    assert ask("unclaimed-pages") == []
    rows = query_graph(small_model).query("unclaimed-pages").rows
    assert rows[0] == ("/", 4) and {row[0] for row in rows} == set(ODD) - {"/a b"}


def test_settings(ask):
    assert dict(ask("settings")).items() >= {("page_sim", "sesm"), ("gap_minutes", 10)}
