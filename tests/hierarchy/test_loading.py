"""Ontologies in every syntax, sitemaps, lists and tables."""

import gzip
import io
import shutil

import polars as pl
import pytest
import rdflib

from semwum.core.errors import SemwumError
from semwum.hierarchy import list_concepts, load_hierarchy, url_tree, write_hierarchy
from semwum.sessions import Pages

HEADER = """
@prefix : <http://u.example/o#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix dcterms: <http://purl.org/dc/terms/> . @prefix semwum: <urn:semwum:vocab#> .
"""
CLASSES = (
    HEADER
    + """
:Site a owl:Class ; rdfs:subClassOf owl:Thing .
:People a owl:Class ; rdfs:subClassOf :Site ; rdfs:label "Peoplé"@en, "Leute"@de .
:Study a owl:Class ; rdfs:subClassOf :Site ; semwum:urlPattern "/people/*/course" .
:Teaching a owl:Class ; rdfs:subClassOf :People, :Study,
    [ a owl:Restriction ; owl:onProperty :by ; owl:someValuesFrom :People ] .
:Tuition owl:equivalentClass :Teaching . :Tutoring owl:equivalentClass :Teaching .
<http://u.example/people/> a :People . <http://u.example/notes> a :Tuition .
<http://u.example/help> a :Tutoring . <http://u.example/people/ann/course> a :People .
:Italy a :Study .
"""
)
OWL_XML = """<?xml version="1.0"?>
<!DOCTYPE Ontology [ <!ENTITY site 'http://u.example/'> ]>
<Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://u.example/o">
  <Prefix name="rdfs" IRI="http://www.w3.org/2000/01/rdf-schema#"/>
  <Declaration><Class IRI="#Site"/></Declaration>
  <Declaration><Class IRI="#Teaching"/></Declaration>
  <SubClassOf><Class IRI="#People"/><Class IRI="#Site"/></SubClassOf>
  <SubClassOf><Class IRI="#Study"/><Class IRI="#Site"/></SubClassOf>
  <SubClassOf><Class IRI="#Teaching"/><Class IRI="#People"/></SubClassOf>
  <SubClassOf><Class IRI="#Teaching"/><Class IRI="#Study"/></SubClassOf>
  <EquivalentClasses><Class IRI="#Tutoring"/><Class IRI="#Tuition"/><Class IRI="#Teaching"/>
  </EquivalentClasses>
  <ClassAssertion><Class IRI="#People"/><NamedIndividual IRI="&site;people/"/></ClassAssertion>
  <ClassAssertion><Class IRI="#Tuition"/><NamedIndividual IRI="/notes"/></ClassAssertion>
  <ClassAssertion><Class IRI="#Tutoring"/><NamedIndividual IRI="help"/></ClassAssertion>
  <ClassAssertion><Class IRI="#People"/><NamedIndividual IRI="people/ann/course"/></ClassAssertion>
  <AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>#People</IRI>
    <Literal xml:lang="en">Peoplé</Literal></AnnotationAssertion>
  <AnnotationAssertion><AnnotationProperty IRI="urn:semwum:vocab#urlPattern"/><IRI>#Study</IRI>
    <Literal>/people/*/course</Literal></AnnotationAssertion>
</Ontology>
"""
EXPECTED = {"Site": 4, "Peoplé": 4, "Study": 3, "Teaching": 2}
SITEMAP = """<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image">
<url><loc> https://u.example/a/b?p=1&amp;id=2 </loc><i:image><i:loc>/x.png</i:loc></i:image></url>
<url><loc>https://u.example/a/</loc></url></urlset>"""


@pytest.fixture
def load(tmp_path):
    """Load texts, saved under a name that tells nothing."""

    def run(*texts, **options):
        paths = [tmp_path / f"file{at}.dat" for at in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_hierarchy(paths, **options)

    return run


def counts(hierarchy):
    return {concept.label: concept.count for concept in list_concepts(hierarchy)}


def test_all_syntaxes_give_the_same_concepts_and_spi(load):
    graph = rdflib.Graph().parse(data=CLASSES)
    turtle = load(CLASSES)
    assert counts(turtle) == EXPECTED
    others = [graph.serialize(format=syntax) for syntax in ("nt", "xml", "json-ld", "trig")]
    others += [OWL_XML, graph.serialize(format="nt").replace(" .\n", " <urn:graph> .\n")]
    for text in others:
        assert list_concepts(load(text)) == list_concepts(turtle)
        assert load(text).pages.urls == turtle.pages.urls


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [CLASSES, OWL_XML], ids=["turtle", "xml"])
def test_files_as_windows_saves_them(load, text, encoding):
    assert counts(load(text.replace("\n", "\r\n").encode(encoding))) == EXPECTED


def test_skos_in_its_several_spellings(load):
    thesaurus = """
    :scheme a skos:ConceptScheme ; dcterms:title "Topics" ; skos:hasTopConcept :A .
    :scheme dcterms:subject :A .
    :B skos:topConceptOf :scheme ; skos:narrower :C . :D skos:broader :C ; skos:related :A .
    :Topic rdfs:subClassOf skos:Concept . :E a :Topic . skos:Concept a owl:Class .
    :C <http://www.w3.org/2008/05/skos-xl#prefLabel>
        [ <http://www.w3.org/2008/05/skos-xl#literalForm> "Sea" ] .
    </1> dcterms:subject :A, "a keyword" ; dcterms:title "One" .
    </2> <http://schema.org/about> :C . </3> <https://schema.org/about> :D .
    </4> <http://xmlns.com/foaf/0.1/topic> :D .
    [ <https://schema.org/url> "/5" ] a :E .
    """
    site = load(HEADER + thesaurus)
    assert counts(site) == {"Topics": 5, "A": 1, "B": 3, "Sea": 3, "D": 2, "E": 1}
    assert (site.pages.urls[0], site.titles[0]) == ("/1", "One")


@pytest.mark.parametrize(
    ("language", "label"), [("en", "Colour"), ("en-US", "Color"), ("DE", "Farbe"), ("ja", "Colour")]
)
def test_labels_by_language(load, language, label):
    text = ':A a skos:Concept ; skos:prefLabel "Farbe"@de-AT, "Color"@en-US, "Colour"@en .'
    assert load(HEADER + text, language=language).labels == [label]


def test_iris_with_spaces_are_escaped(load):
    site = load(HEADER + "</annual report.pdf> dcterms:subject <http://u.example/o#A B> .")
    assert (site.iris, site.labels) == (["http://u.example/o#A%20B"], ["A B"])
    assert site.pages.find(["/annual report.pdf"]).tolist() == [0]


def test_sitemaps_and_url_lists_give_a_url_tree(load):
    expected = {"/": 2, "/a/": 2, "/a/b": 1, "/a/b?id=2&p=1": 1}
    listing = "Our pages\n\nurl\n/a/b?p=1&id=2\n# old\n/a/**\nhttps://u.example/a/\n"
    for source in (SITEMAP, gzip.compress(SITEMAP.encode()), listing):
        assert counts(load(source)) == expected


@pytest.mark.parametrize(
    "table",
    [
        "page,concept\n/a,People\n/b/**,people\n/b/1,\n/c,Study\n",
        "Draft\n\nCategory;URL\nPeople;/a\nPEOPLE;/b/**\n;/b/1\nStudy;/c\n",
        "/a\tPeople\n/b/**\tPeople\n/b/1\t\n/c\tStudy\n",
    ],
)
def test_a_table_alone_makes_its_concepts(load, table):
    assert counts(load(table)) == {"All": 3, "People": 2, "Study": 1}


def test_files_merge_and_a_table_finds_concepts_by_any_name(load, caplog):
    table = (
        "page,concept\n/1,peoplé\n/2,:Study\n/3,http://u.example/o#Teaching\n/4,Sport\n/a/**,Study"
    )
    merged = counts(load(table, SITEMAP, CLASSES))
    assert merged == {"All": 10, "Site": 9, "Sport": 1, "Peoplé": 6, "Study": 7, "Teaching": 3}
    assert "lacks, now placed under the root: Sport" in caplog.text


def test_a_data_frame_is_a_table():
    assert counts(load_hierarchy(pl.DataFrame({"url": ["/a"], "topic": ["A"]}))) == {"A": 1}


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([" \n"], "is empty"),
        ([b"\x89PNG\r\n\x1a\n\x00\xff"], "does not hold a hierarchy"),
        (["session,page,category\n1,/reset/token,A\n"], "does not hold a hierarchy"),
        (["user_pseudo_id,url,section\n1,/reset/token,A\n"], "does not hold a hierarchy"),
        (["query,page\nfees,/a\n"], "does not hold a hierarchy"),
        ([HEADER + ":a :b :c ."], "no concepts or pages"),
        (
            [HEADER + ':A a owl:Class; rdfs:label "X" . :B a owl:Class; rdfs:label "x" .', "/a,X"],
            "could mean .*#A or .*#B",
        ),
    ],
)
def test_what_holds_no_hierarchy_says_so(load, texts, message):
    with pytest.raises(SemwumError, match=message):
        load(*texts)


DEFINED = (
    HEADER
    + """
:by a owl:ObjectProperty . :Course a owl:Class . :Staff a owl:Class .
:Taught a owl:Class ; rdfs:subClassOf :Course ;
    owl:equivalentClass [ a owl:Class ; owl:intersectionOf
    ( :Course [ a owl:Restriction ; owl:onProperty :by ; owl:someValuesFrom :Staff ] ) ] .
:Logic a owl:Class ;
    rdfs:subClassOf :Course,
    [ a owl:Restriction ; owl:onProperty :by ; owl:someValuesFrom :Staff ] .
<http://u.example/logic> a :Logic .
"""
)


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
def test_reasoning_classifies(load):
    assert counts(load(DEFINED))["Taught"] == 0
    concepts = {concept.label: concept for concept in list_concepts(load(DEFINED, reason=True))}
    assert concepts["Logic"].parents == ["http://u.example/o#Taught"]
    assert concepts["Taught"].count == 1
    with pytest.raises(SemwumError, match="inconsistent"):
        load(DEFINED + ":Logic owl:disjointWith :Taught .", reason=True)


def test_reasoning_without_java_says_so(load, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(SemwumError, match="needs Java"):
        load(DEFINED, reason=True)


@pytest.mark.parametrize("name", ["physh.ttl", "schemaorg.jsonld", "pizza.owl", "pizza.owx"])
def test_real_ontologies_have_the_concepts_that_rdflib_finds(real_data, name):
    path = real_data / "hierarchies" / name
    if name.endswith(".owx"):
        world = pytest.importorskip("owlready2").World()
        world.get_ontology("urn:pizza").load(fileobj=path.open("rb"))
        world.save(triples := io.BytesIO(), format="ntriples")
        graph = rdflib.Graph().parse(data=triples.getvalue(), format="nt")
    else:
        graph = rdflib.Graph().parse(path)

    def own(node):
        return isinstance(node, rdflib.URIRef) and not node.startswith("http://www.w3.org/")

    parents = {}
    for kind in (rdflib.SKOS.Concept, rdflib.OWL.Class, rdflib.RDFS.Class):
        parents |= {node: set() for node in graph.subjects(rdflib.RDF.type, kind) if own(node)}
    for link in (rdflib.SKOS.broader, rdflib.RDFS.subClassOf):
        for child, parent in graph.subject_objects(link):
            if own(child) and own(parent):
                parents.setdefault(child, set()).add(parent)
    operand = "owl:equivalentClass/owl:intersectionOf/rdf:rest*/rdf:first"
    implied = f"?c rdfs:subClassOf/(rdfs:subClassOf|{operand})* ?p"
    query = f"SELECT ?c ?p {{ ?c {operand} ?p FILTER NOT EXISTS {{ {implied} }} }}"
    for child, parent in graph.query(query, initNs={"owl": rdflib.OWL}):
        if own(parent):
            parents[child].add(parent)

    concepts = list_concepts(load_hierarchy(path))
    assert len(concepts) == len(parents) + 1  # with the root above their several roots
    assert sum(len(c.parents) > 1 for c in concepts) == sum(len(p) > 1 for p in parents.values())


def test_a_little_non_ascii_text_is_still_read_as_utf_8(tmp_path):
    urls = ["/:漢", "/漢"]
    write_hierarchy(url_tree(Pages.of(urls, listed=True)), tmp_path / "site.ttl")
    assert load_hierarchy(tmp_path / "site.ttl").pages.urls == urls


def test_an_rdflib_graph_is_a_source():
    graph = rdflib.Graph().parse(data=HEADER + ":B skos:broader :A . :C skos:broader :B .")
    assert load_hierarchy(graph).labels == ["A", "B", "C"]
