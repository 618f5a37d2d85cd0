"""A user's ontology comes back whole, and other libraries' objects are read. rdflib checks it."""

import networkx
import owlready2
import polars as pl
import pytest
import rdflib
from rdflib import DCTERMS, OWL, RDF, RDFS, SKOS
from rdflib.compare import isomorphic

import semwum
from semwum.analysis import write_revision
from semwum.hierarchy import build_hierarchy, list_concepts, load_hierarchy, write_hierarchy

EX, SITE = rdflib.Namespace("http://example.org/terms#"), rdflib.Namespace("https://shop.example/")
HEAD = f"""
@prefix : <{EX}> . @prefix skos: <{SKOS}> . @prefix owl: <{OWL}> . @prefix rdfs: <{RDFS}> .
@prefix dcterms: <{DCTERMS}> . @prefix schema: <https://schema.org/> . @base <{SITE}> .
</tea/green> dcterms:subject :Green ; dcterms:title "Sencha"@en . </tea/black> a :Black .
</jam/fig> dcterms:subject :Jam . </jam/plum> dcterms:subject :Jam .
[] schema:url </staff/ann> ; schema:about :Jam ; schema:author [ schema:name "Ann Lee" ] .
:Jam rdfs:seeAlso </staff/rota> ; rdfs:comment "Sweet"^^<{rdflib.XSD.string}> .
"""
THESAURUS = f"""{HEAD}
:Food a skos:Concept ; skos:narrower :Tea, :Jam ; skos:prefLabel "Food"@en, "Essen"@de .
:Tea skos:prefLabel "Tea"@en, "Tee"@de ; skos:exactMatch <urn:x:tea> ; skos:notation "1.10"^^:code .
:Green skos:broader :Tea ; skos:related :Jam . :Black skos:broader :Tea ; skos:prefLabel "Noir"@fr .
"""
ONTOLOGY = f"""{HEAD}
:Food a owl:Class . :Tea a owl:Class ; rdfs:subClassOf :Food ; owl:disjointWith :Jam .
:Green a owl:Class ; rdfs:subClassOf :Tea, [ owl:onProperty :leaf ; owl:someValuesFrom :Food ] .
:Black a owl:Class ; rdfs:subClassOf :Tea . :Jam a owl:Class ; rdfs:subClassOf :Food .
"""
PATHS = [["/tea/green", "/tea/black", "/help/cups"], ["/jam/fig", "/jam/plum", "/staff/ann"]] * 9
LOG = pl.DataFrame(
    [(at, page) for at, path in enumerate(PATHS) for page in path],
    ["session", "page"],
    orient="row",
)


@pytest.fixture(params=[THESAURUS, ONTOLOGY], ids=["skos", "owl"])
def source(request, tmp_path):
    (tmp_path / "own.ttl").write_text(request.param)
    return tmp_path / "own.ttl"


def graph_of(path):
    return rdflib.Graph().parse(path)


def named(graph):
    return {one for one in graph if not any(isinstance(node, rdflib.BNode) for node in one)}


def outline(hierarchy):
    return [(one.iri, one.label, one.parents, one.count) for one in list_concepts(hierarchy)]


@pytest.mark.parametrize("ending", [".ttl", ".nt", ".rdf"])
def test_an_unchanged_hierarchy_is_written_as_the_same_graph(source, tmp_path, ending):
    write_hierarchy(load_hierarchy(source), copy := tmp_path / f"copy{ending}")
    assert isomorphic(graph_of(copy), graph_of(source))


def test_counts_and_pages_are_added_and_later_replaced(source, tmp_path):
    counted = build_hierarchy(source, log=LOG)
    write_hierarchy(counted, first := tmp_path / "first.ttl")
    assert named(graph_of(source)) < named(graph_of(first))
    assert outline(load_hierarchy(first)) == outline(counted)
    again = build_hierarchy(first, log=LOG.head(24))
    write_hierarchy(again, second := tmp_path / "second.ttl")
    assert outline(load_hierarchy(second)) == outline(again) != outline(counted)
    classes = set(graph_of(second).subjects(RDF.type, OWL.Class))
    assert classes.isdisjoint(graph_of(second).subjects(RDF.type, SKOS.Concept))
    assert classes.isdisjoint(graph_of(second).objects(None, SKOS.broader))


def test_a_revision_changes_only_the_links_that_it_names(source, tmp_path):
    semwum.mine(LOG, source, blend=False).save(tmp_path / "m.semwum")
    advice = pl.DataFrame(
        [("move", str(EX.Green), str(EX.Jam)), ("merge", str(EX.Black), str(EX.Tea))],
        ["action", "concept_iri", "target_iri"],
        orient="row",
    )
    refiled = pl.DataFrame({"page": ["/jam/fig"], "suggested_iri": [str(EX.Tea)]})
    path = tmp_path / "revised.ttl"
    write_revision(semwum.load(tmp_path / "m.semwum"), path, advice, refiled)
    before, after = named(graph_of(source)), named(graph_of(path))
    parent = RDFS.subClassOf if source.read_text() == ONTOLOGY else SKOS.broader
    fig = SITE["jam/fig"]
    assert before - after == {(EX.Green, parent, EX.Tea), (fig, DCTERMS.subject, EX.Jam)}
    assert after >= {(EX.Green, parent, EX.Jam), (fig, DCTERMS.subject, EX.Tea)}
    revised = load_hierarchy(path)
    assert [revised.labels[at] for at in revised.concepts_of("/tea/black")] == ["Food", "Tea"]


@pytest.mark.parametrize("later", [False, True])
def test_the_kept_statements_name_no_withheld_page(source, tmp_path, later, monkeypatch):
    monkeypatch.setattr(semwum.Model, "trained", lambda model: model)
    model = semwum.mine(LOG, source, never=() if later else "/staff/**")
    model.withholding("/staff/**").save(tmp_path / "m.semwum")
    model = semwum.load(tmp_path / "m.semwum")
    write_hierarchy(build_hierarchy(model), path := tmp_path / "out.ttl")
    stored = b"".join(document.text.tobytes() for document in model.hierarchy.documents).decode()
    for text in (stored, path.read_text()):
        assert "Sencha" in text and "staff" not in text and "Ann" not in text


def test_an_owlready2_ontology_is_read(tmp_path):
    ontology = owlready2.World().get_ontology("http://example.org/terms#")
    with ontology:
        food = type("Food", (owlready2.Thing,), {})
        type("Tea", (food,), {}).label = ["Green tea"]
    assert load_hierarchy(ontology).labels == ["Food", "Green tea"]
    table = pl.DataFrame({"page": ["/tea/**"], "concept": ["Green tea"]})
    model = semwum.mine(LOG, [ontology, table], blend=False)
    assert "Green tea" in [profile.label for profile in model.profiles]


def test_a_networkx_graph_is_read(source):
    edges = [("Food", "Tea"), ("Food", "Jam"), ("Tea", "/tea/green"), ("Jam", "/jam/fig")]
    found = load_hierarchy(networkx.DiGraph(edges))
    assert [found.labels[at] for at in found.concepts_of("/tea/green")] == ["Food", "Tea"]
    own = load_hierarchy(source)
    assert outline(load_hierarchy(own.to_networkx(pages=True))) == outline(own)
    with pytest.raises(semwum.SemwumError, match="undirected"):
        load_hierarchy(networkx.Graph(edges))
