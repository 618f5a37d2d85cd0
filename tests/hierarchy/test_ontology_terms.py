"""Parents in their less common spellings, deprecated concepts, and synonyms."""

import networkx
import polars as pl
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import semwum
from semwum.hierarchy import draft_table, list_concepts, load_hierarchy, place, write_hierarchy
from semwum.model import fit
from semwum.model.graph import query_graph
from semwum.sessions import Sessions

HEADER = """
@prefix : <urn:x:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix dct: <http://purl.org/dc/terms/> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix iso: <http://purl.org/iso25964/skos-thes#> . @base <https://u.example/> .
:Drink a skos:Concept . :Tea a skos:Concept .
"""


def load(text, *others, **options):
    return load_hierarchy([rdflib.Graph().parse(data=HEADER + text), *others], **options)


def links(site):
    pairs = ((c.label, iri[6:]) for c in list_concepts(site) for iri in c.parents)
    return {f"{child}<{parent}" for child, parent in pairs if not parent.endswith(":root")}


def holders(site, url):
    return {site.labels[concept] for concept in site.concepts_of(url)} - {"All"}


@pytest.mark.parametrize(
    "text",
    [
        ":Tea iso:broaderPartitive :Drink .",
        ":Drink iso:narrowerInstantial :Tea .",
        ":a rdfs:subPropertyOf :b . :b rdfs:subPropertyOf iso:broaderGeneric . :Tea :a :Drink .",
        ":has rdfs:subPropertyOf skos:narrower . :Drink :has :Tea .",
        ":in rdfs:subPropertyOf skos:broader ; owl:inverseOf :has . :Drink :has :Tea .",
        "skos:broader owl:equivalentProperty :in . :Tea :in :Drink .",
        ":Tea skos:broadMatch :Drink .",
        ":Drink skos:narrowerTransitive :Tea .",
        ":Tea owl:equivalentClass [ owl:intersectionOf ( :Drink [ a owl:Restriction ] ) ] .",
        "[ owl:intersectionOf ( :Drink owl:Thing ) ] owl:equivalentClass :Tea .",
        ":Tea rdfs:subClassOf [ owl:intersectionOf ( [ owl:intersectionOf ( :Drink ) ] ) ] .",
        ":Tea owl:intersectionOf ( :Drink [ owl:complementOf :Food ] ) .",
    ],
)
def test_a_parent_is_followed(text, caplog):
    assert links(load(text)) == {"Tea<Drink"}
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (":Tea dct:isPartOf :Drink .", "isPartOf"),
        (":Drink :hasSubtopic :Tea .", "hasSubtopic"),
        (":Tea skos:Broader :Drink .", "Broader"),
        (':Tea :p1 :Drink . :p1 rdfs:label "parent term" .', "urn:x:p1"),
        (':Tea skos:broader "Drink" .', "with text"),
        (":Tea skos:broadMatch <https://other.example/Drink> .", "another scheme"),
        (":Drink owl:equivalentClass [ owl:unionOf ( :Tea ) ] .", "owl:unionOf"),
        (
            ":Tea rdfs:subClassOf [ owl:onProperty :part_of ; owl:someValuesFrom :Drink ] .",
            "restrictions on",
        ),
    ],
)
def test_a_link_that_only_looks_like_a_parent_is_reported(text, kind, caplog):
    assert links(load(text)) == set()
    [note] = caplog.messages
    assert note.startswith("Not followed") and kind in note and "1 link," in note
    caplog.clear()
    load(text + ":Tea skos:broader :Drink ; skos:related :Drink ; dct:subject :Drink .")
    assert len(caplog.messages) == (kind in ("with text", "another scheme"))


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda p: p[0] > p[1])))
def test_transitive_links_give_only_the_direct_parents(pairs):
    dag = networkx.DiGraph(pairs)
    closure = networkx.transitive_closure(dag).edges
    site = load("".join(f":c{a} skos:broaderTransitive :c{b} ." for a, b in closure))
    assert links(site) == {f"c{a}<c{b}" for a, b in networkx.transitive_reduction(dag).edges}


@pytest.mark.parametrize(
    "replacement",
    [
        "dct:isReplacedBy :Tea",
        "<https://schema.org/supersededBy> :Tea",
        "dct:isReplacedBy :Cha . :Cha a skos:Concept . :Tea dct:replaces :Cha",
    ],
)
def test_a_replacement_takes_over_from_a_deprecated_concept(replacement):
    text = f"""
    :Tea skos:broader :Drink . :Green skos:broader :Chai . </a> dct:subject :Chai .
    :Chai :urlPattern "/b/*" ; skos:broader :Drink ; owl:deprecated true ; {replacement} .
    """
    site = load(text, pl.DataFrame({"page": ["/c", "/d"], "concept": ["chai", "urn:x:Chai"]}))
    assert links(site) == {"Tea<Drink", "Green<Tea"}
    assert [holders(site, url) for url in ("/a", "/b/1", "/c", "/d")] == [{"Tea", "Drink"}] * 4
    assert "Chai" in site.synonyms["urn:x:Tea"]


def test_a_replacement_below_the_deprecated_concept_makes_no_cycle():
    text = """:Old skos:broader :Drink ; dct:isReplacedBy :Tea .
    :Tea skos:broader :Hot . :Hot skos:broader :Old ."""
    assert links(load(text)) == {"Tea<Hot", "Hot<Drink"}


def test_a_deprecated_concept_with_no_replacement_stays_only_if_it_is_used(caplog):
    text = """:Empty a owl:Class ; owl:deprecated true . :Tea owl:deprecated false .
    :Used a owl:DeprecatedClass . </a> dct:subject :Used .
    :A a skos:Concept ; dct:isReplacedBy :B . :B a skos:Concept ; dct:isReplacedBy :A .
    </b> dct:subject :A ."""
    assert set(load(text).labels) == {"All", "Drink", "Tea", "Used", "A"}
    assert "urn:x:Used" in caplog.text


def test_a_label_finds_the_concept_that_is_not_deprecated():
    text = ':Tea rdfs:label "Tea" . :Old a owl:Class ; rdfs:label "Tea" ; owl:deprecated true .'
    site = load(text, pl.DataFrame({"page": ["/a"], "concept": ["Tea"]}))
    assert site.iris[site.concepts_of("/a")[-1]] == "urn:x:Tea"


SYNONYMS = ':Tea skos:altLabel "Herbal infusions"@en, "Drink", "Tisanes"@fr ; rdfs:label "Tea"@en .'


def test_a_synonym_finds_a_concept_in_a_table_after_labels_do():
    table = pl.DataFrame({"page": ["/a", "/b"], "concept": ["herbal infusions", "Drink"]})
    site = load(SYNONYMS, table)
    assert (holders(site, "/a"), holders(site, "/b")) == ({"Tea"}, {"Drink"})


@pytest.mark.parametrize(("language", "found"), [("en", ""), ("fr", "Tea")])
def test_a_draft_matches_synonyms_in_its_language(language, found):
    sessions = Sessions.of([["/herbal-infusion", "/tisanes"]] * 3)
    rows = draft_table(place(load(SYNONYMS, language=language), sessions))
    assert {r.page: r.concept for r in rows} == {"/herbal-infusion": "Tea", "/tisanes": found}


def test_synonyms_are_saved_and_can_be_queried(tmp_path):
    site = load(SYNONYMS + ':Tea :urlPattern "/*" .')
    write_hierarchy(site, tmp_path / "site.ttl")
    assert load_hierarchy(tmp_path / "site.ttl").synonyms == site.synonyms
    fit(Sessions.of([["/a", "/b", "/c"]] * 3), site, blend=False).save(tmp_path / "model")
    graph = query_graph(semwum.load(tmp_path / "model"))
    rows = graph.query("profiles-for-concept", concept="herbal infusions").rows
    assert [row[2] for row in rows] == ["Tea"]
