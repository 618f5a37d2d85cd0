"""Broken, unsupported and overreaching files."""

import json
import shutil
import sys

import pytest

from semwum.core.errors import SemwumError
from semwum.hierarchy import load_hierarchy

OWL = "http://www.w3.org/2002/07/owl#"
RDF_XML = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:owl="{OWL}">
<owl:Class rdf:about="urn:a"/>
{{}}
</rdf:RDF>"""
OWL_XML = f"""<Ontology xmlns="{OWL}"
  ontologyIRI="urn:o">
<Declaration><Class IRI="urn:a"/></Declaration>
{{}}
</Ontology>"""
TURTLE = f"@prefix owl: <{OWL}> .\n<urn:a> a owl:Class .\n\n"


@pytest.fixture
def load(tmp_path):
    def run(text, **options):
        (tmp_path / "site.dat").write_text(text)
        return load_hierarchy(tmp_path / "site.dat", **options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        TURTLE + "<urn:b> a undeclared:Class .\n",
        TURTLE + '<urn:b> a owl:Class ; "label" .\n<urn:c> a owl:Class .',
        TURTLE.replace("urn:a", "urn:a b") + "<urn:b> a a .\n",
        "<urn:a> <urn:b> <urn:c> .\n" * 3 + "<urn:a> <urn:b> .\n",
        RDF_XML.format("<owl:Class <"),
        RDF_XML.format('<owl:Class rdf:about="urn:b">stray text</owl:Class>'),
        RDF_XML.format("<undeclared:Class/>"),
        RDF_XML.format("<owl:Class>")[:-11],
        OWL_XML.format('<SubClassOf><Class abbreviatedIRI="no:a"/></SubClassOf>'),
        '{\n"@id": "urn:a",\n\n"@type" "urn:b"\n}',
    ],
)
def test_a_syntax_error_names_file_and_line(load, text):
    with pytest.raises(SemwumError, match=r"site\.dat, line 4: "):
        load(text)


def test_literals_in_owl_xml_keep_their_spelling_or_get_a_message(load):
    label = """<AnnotationAssertion><AnnotationProperty IRI="http://purl.org/dc/terms/title"/>
    <IRI>urn:a</IRI><Literal {}>{}</Literal></AnnotationAssertion>"""
    integer = 'datatypeIRI="http://www.w3.org/2001/XMLSchema#integer"'
    assert load(OWL_XML.format(label.format(integer, "09" * 20))).labels == ["09" * 20]
    with pytest.raises(SemwumError, match="not valid OWL/XML"):
        load(OWL_XML.format(label.format('xml:lang="en_US"', "A")))


def test_an_unclosed_iri_does_not_swallow_the_next_statement(load):
    with pytest.raises(SemwumError, match=r"line [45]: not valid Turtle"):
        load(TURTLE + "<urn:b> a <urn:c .\n<urn:d> .\n")


@pytest.mark.parametrize(
    ("text", "syntax"),
    [
        ("Prefix(:=<urn:a#>)\nOntology(<urn:a>)", "functional syntax.*robot convert"),
        ("# made by hand\nPrefix: : <urn:a#>\nOntology: <urn:a>", "Manchester.*Protégé"),
        ("format-version: 1.2\n\n[Term]\nid: A:1", "OBO"),
        ("<!DOCTYPE html>\n<html></html>", "HTML.*raw file"),
    ],
)
def test_an_unsupported_syntax_is_named_with_a_way_out(load, text, syntax):
    with pytest.raises(SemwumError, match=syntax):
        load(text)


def test_imports_and_sitemap_indexes_are_listed_and_not_fetched(load, mock, caplog):
    turtle = TURTLE + f"<urn:o> a owl:Ontology ; owl:imports <{mock.url}> ."
    imports = (
        f'<owl:Ontology rdf:about="urn:o"><owl:imports rdf:resource="{mock.url}"/></owl:Ontology>'
    )
    doctype = f'<!DOCTYPE rdf:RDF SYSTEM "{mock.url}">'
    for text in (
        turtle,
        doctype + RDF_XML.format(imports),
        OWL_XML.format(f"<Import>{mock.url}</Import>"),
    ):
        caplog.clear()
        assert load(text).iris == ["urn:a"]
        assert f"not fetched: {mock.url}" in caplog.text
    if shutil.which("java"):
        assert load(turtle, reason=True).iris == ["urn:a"]
    with pytest.raises(SemwumError, match="no concepts or pages"):
        load(f"<sitemapindex><sitemap><loc>{mock.url}part.xml</loc></sitemap></sitemapindex>")
    assert f"{mock.url}part.xml" in caplog.text
    assert mock.connections == 0


def test_annotations_in_owl_xml_make_owlready2_load_nothing(load, mock):
    module = "http://www.lesfleursdunormal.fr/static/_downloads/owlready_ontology.owl#python_module"
    assertion = '<AnnotationAssertion><AnnotationProperty IRI="{}"/><IRI>urn:o</IRI>{}'
    body = [
        assertion.format(OWL + "imports", f"<IRI>{mock.url}</IRI></AnnotationAssertion>"),
        assertion.format(module, "<Literal>this</Literal></AnnotationAssertion>"),
    ]
    assert load(OWL_XML.format("".join(body))).iris == ["urn:a"]
    assert mock.connections == 0 and "this" not in sys.modules


def test_remote_contexts_and_external_entities_are_refused(load, mock):
    scoped = {"p": {"@id": "urn:p", "@context": mock.url}}
    for context in (mock.url, [{}, mock.url], {"@import": mock.url}, scoped):
        with pytest.raises(SemwumError, match=f"remote JSON-LD context {mock.url}"):
            load(json.dumps({"@context": context, "@id": "urn:a"}))
    with pytest.raises(SemwumError, match="external entity"):
        load(f'<!DOCTYPE rdf:RDF [<!ENTITY e SYSTEM "{mock.url}">]>' + RDF_XML.format("&e;"))
    assert mock.connections == 0


NESTED = '<!ENTITY e0 "text">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    "body",
    [
        RDF_XML.format('<owl:Class rdf:about="&e9;"/>'),
        OWL_XML.format("<Import>&e9;</Import>"),
        "<urlset><url><loc>&e9;</loc></url></urlset>",
    ],
    ids=["RDF/XML", "OWL/XML", "sitemap"],
)
def test_runaway_entities_are_refused(load, body):
    with pytest.raises(SemwumError, match="entities expand"):
        load(f"<!DOCTYPE x [{NESTED}]>{body}")


def test_entities_are_expanded_only_where_they_are_used(load):
    doctype = f'<!DOCTYPE rdf:RDF [{NESTED}<!ENTITY n "urn:"><!ENTITY b "&n;b">]>'
    assert "urn:b" in load(doctype + RDF_XML.format('<owl:Class rdf:about="&b;"/>')).iris


@pytest.mark.parametrize(
    "text",
    [
        '{"@graph": ' * 300 + "{}" + "}" * 300,
        '{"@graph": ' * 30_000,
        RDF_XML.format("<owl:a>" * 30_000),
        TURTLE + "<urn:a> <urn:b> " + "<<( <urn:a> <urn:b> " * 50_000 + "1" + " )>>" * 50_000 + ".",
    ],
    ids=["JSON", "deeper JSON", "XML", "triple terms"],
)
def test_runaway_nesting_is_refused(load, text):
    with pytest.raises(SemwumError, match=r"nests? over"):
        load(text)
