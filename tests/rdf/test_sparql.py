"""Query forms, output formats and guards."""

import csv
import io
import re
import threading
from contextlib import suppress

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, parse
from rdflib.query import Result

from semwum.core.errors import SemwumError
from semwum.rdf import PREFIXES, QueryGraph, term_hints

DATA = """@prefix : <urn:x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:a skos:prefLabel "=1+1, \\u001b[31m"@en ; :size 2 . :service :from "from SERVICE <x>" .
"""
GRAPH = QueryGraph.of_quads(parse(DATA, RdfFormat.TURTLE), PREFIXES | {"": "urn:x:"})


@pytest.fixture
def ask(cli, tmp_path):
    (tmp_path / "data").write_text(DATA)
    return lambda *arguments: cli("sparql", tmp_path / "data", *arguments)


def test_select_in_each_format(ask):
    query = "SELECT ?label ?size ?none { :a skos:prefLabel ?label ; :size ?size }"
    parsed = Result.parse(io.StringIO(ask(query, "--json").out), format="json")
    assert [tuple(row) for row in parsed] == [
        tuple(r) for r in rdflib.Graph().parse(data=DATA).query(query)
    ]
    assert ask(query, "--format", "csv").out == 'label,size,none\r\n"\'=1+1, \x1b[31m",2,\r\n'
    assert ask(query).out.split() == ["label", "size", "none", "=1+1,", "\\x1b[31m", "2"]


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ("5 true 7", ["5", "true", "7"]),
        ("9007199254740993 0.5", ["9007199254740993", "0.5"]),
        ("123456789012345678901234567890 0.123456789012345678", None),
        ("-5 '-5' '-x' -1.5", ["-5", "'-5", "'-x", "-1.5"]),
        ("'=1'^^xsd:integer UNDEF <urn:x:a> 'a\\rb'", ["'=1", "", "urn:x:a", "a\rb"]),
    ],
)
def test_csv_keeps_values_as_they_are(values, cells):
    text = GRAPH.query(f"SELECT ?b {{ VALUES ?b {{ {values} }} }}").csv().decode()
    rows = list(csv.reader(io.StringIO(text, newline="")))
    assert rows == [["b"], *([cell] for cell in cells or values.split())]


def test_a_long_query_runs_on_a_stack_that_windows_allows(monkeypatch):
    stack_size = threading.stack_size

    def as_on_windows(size):
        if size >= 256 << 20:
            raise ValueError(f"size not valid: {size} bytes")
        return stack_size(size)

    monkeypatch.setattr(threading, "stack_size", as_on_windows)
    assert GRAPH.query(f"ASK {{ FILTER({'!' * 99_000}true) }}").rows == [(True,)]


def test_ask_construct_and_describe(ask):
    assert ask("ASK { :a :size 3 }", "--json").json["boolean"] is False
    assert len(rdflib.Graph().parse(data=ask("DESCRIBE :a").out)) == 2
    built = ask("CONSTRUCT { ?s :twice ?t } { ?s :size ?n BIND(2 * ?n AS ?t) }", "--json").out
    [row] = Result.parse(io.StringIO(built), format="json")
    assert [term.toPython() for term in row] == ["urn:x:a", "urn:x:twice", 4]


def test_a_query_from_a_file(ask, tmp_path):
    (tmp_path / "q.txt").write_text("# size\r\nASK { :a :size 2 }", "utf-16")
    assert ask(tmp_path / "q.txt", "--json").json["boolean"] is True


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["SELECT *\n{ ?s ?p }"], "not valid SPARQL: line 2"),
        (['SELECT *\n{ ?s ?p "from" ?x }'], "not valid SPARQL: line 2"),
        (["SELECT * { ?s foo:bar ?o }"], "line 1, .* Declare the prefix .* skos:"),
        (["SELECT * {"], r"line 1, column 11\. A '}' is missing.*\n  SELECT \* {\n {12}\^"),
        (["profils"], "Choose from .*profiles"),
        (["missing.rq"], "no such file"),
        (["profiles", "--param", "concept=A"], "has no .concept"),
        (["profiles-for-concept", "--param", "A"], "has no value"),
        (["ASK { FILTER(<urn:no-such-function>(1)) }"], "cannot be run"),
    ],
)
def test_mistakes_get_a_message(ask, arguments, message):
    outcome = ask(*arguments)
    assert outcome.status == 1
    assert re.search(message, outcome.err)


@given(st.text(st.characters(categories=["L", "P", "S", "Zs"]) | st.sampled_from('\\"u0041\n')))
def test_a_parameter_stays_text(text):
    assert GRAPH.query(
        'SELECT ?x { BIND($value AS ?x) FILTER("$value" != "") }', value=text
    ).rows == [(text,)]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
        "SELECT*{sErViCe<URL>{?s?p?o}}",
        "SELECT*{SERVICESILENT<URL>{}}",
        "ASK{?s?p 2SERVICE<URL>{}}",
        "ASK{?s?p?o.SERVICE#comment\n<URL>{}}",
        "PREFIX : <URL> ASK{SERVICE:x{}}",
        "PREFIX : <URL> PREFIX service: <urn:> ASK{service:x{}}",
        "PREFIX : <URL> ASK{FILTER(1<2)SERVICE:x#>\n{}}",
        "ASK{BIND('#' AS ?x) SERVICE <URL> {}}",
        "ASK{FILTER EXISTS{SERVICE <URL> {}}}",
        "ASK{VALUES ?u {<URL>} SERVICE?u{}}",
        "ASK{\\u0053ER\\U00000056ICE <URL> {}}",
        "SELECT*FROM<URL>{}",
        "SELECT * FROMNAMED <URL> {}",
        "DESCRIBE :a FROM <URL>",
        "LOAD <URL>",
        "PREFIX a: <URL> # note\ninsert data { a:a a:b a:c }",
        "DELETE WHERE { ?s ?p ?o }",
        "CLEAR ALL",
    ],
)
def test_what_reaches_out_or_writes_is_refused(mock, query):
    with pytest.raises(SemwumError, match="refused"):
        GRAPH.query(query.replace("URL", mock.url))
    assert (mock.connections, len(GRAPH.store)) == (0, 3)


def test_the_mock_sees_an_unguarded_query(mock):
    with suppress(OSError, RuntimeError):
        bool(GRAPH.store.query(f"ASK {{ SERVICE <{mock.url}> {{}} }}"))
    assert mock.connections > 0


@pytest.mark.parametrize(
    "query",
    [
        'ASK { ?service ?from "from SERVICE <x>" }',
        "ASK { :service :from ?load } # FROM <urn:x> SERVICE",
        "PREFIX from: <urn:x:> ASK { <urn:x:service> from:from ?o }",
        "ASK { FILTER('''\nSERVICE <urn:x> {}''' != '\\from' && '\\\\u0041' != '\\u0041') }",
    ],
)
def test_the_same_words_elsewhere_are_let_through(query):
    assert GRAPH.query(query).rows == [(True,)]


@pytest.mark.parametrize(
    ("pattern", "hints"),
    [
        ("?a :sise ?b", ["Nothing in the graph has :sise. Did you mean :size?"]),
        ("?a :size ?b OPTIONAL { ?a rdfs:prefLabel ?c }", ["rdfs:prefLabel. Did you mean skos:"]),
        ("?a own:zebra ?b", ["Nothing in the graph has own:zebra."]),
        (":a own:size '2'^^xsd:byte FILTER(xsd:int(1) != ':sise') # :sise\n", []),
    ],
)
def test_a_term_that_the_graph_lacks_gets_a_hint(ask, pattern, hints):
    query = f"PREFIX own: <urn:x:> SELECT * {{ {pattern} }}"
    assert len(term_hints(GRAPH, query)) == len(hints)
    assert all(hint in ask(query).err for hint in hints)
