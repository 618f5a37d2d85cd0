"""The place and the cause of a syntax error."""

import re

import pytest

from semwum.core.errors import SemwumError
from semwum.rdf import PREFIXES, QueryGraph, QuerySyntaxError, bundled_queries

GRAPH = QueryGraph.of_quads([], PREFIXES)


def mistake(query, **parameters):
    with pytest.raises(QuerySyntaxError) as caught:
        GRAPH.query(query, **parameters)
    return caught.value


@pytest.mark.parametrize(
    ("marked", "cause"),
    [
        ("SELECT (COUNT(?p‸ AS ?n) { ?p ?a ?b }", "')' is missing after '?p', to close the '('"),
        ("\n\nASK {\n  FILTER(?a > 1‸\n  ?d ?e ?f\n}", "')' is missing"),
        ("ASK {\n  OPTIONAL { ?a ?b ?c‸\n  ?d ?e ?f\n}", "close the '{' at line 2, column 12"),
        ("ASK { ?a ?b '''é)\n''' . # (\n ?d ?e ?f‸ ?g ?h ?i }", "'.' is missing after '?f'"),
        ("ASK {\n  ?a ?b ?c\n}\n‸)", "stops at ')'"),
        ("SELECT ?a WHERE‸ ?a ?b ?c }", "'{' is missing"),
        ("SELECT ?a ‸WHRE { ?a ?b ?c }", "Did you mean WHERE?"),
        ("ASK { ?a ?b ‸'x }", "no closing quote"),
        ("SELECT ?id ?a ?b { ?a ?id ?b } GROUP BY ‸?id", "neither GROUP BY"),
        ("SELECT * { ?a ?id ?b } GROUP BY ‸?id", "in place of *"),
        ("SELECT ?a ?a {‸}", "a variable twice"),
        ("SELECT (1 AS ?a) { ?a ?b ?c ‸}", "already has a value"),
        ("SELECT ?a‸, ?b {}", "stops at ','"),
        ("SELECT * {} ORDER‸ ?a", "'BY' is missing"),
        ("ASK { ?a ?b ‸Africa }", "stops at 'Africa'"),
        ("ASK { ?a ?b ‸<africa> }", "absolute IRI"),
        ("ASK { ?a ‸foo:b ?c }", "Declare the prefix of 'foo:b'"),
        ("ASK { ?a ?b ‸}", "stops at '}'"),
        ("ASK { FILTER(‸COALESCE (1)) }", "no space"),
        ("‸# only a comment", "empty"),
    ],
)
def test_the_place_and_the_cause(marked, cause):
    before = marked.partition("‸")[0].split("\n")
    error = mistake(marked.replace("‸", ""))
    assert (error.line, error.column) == (len(before), len(before[-1]) + 1)
    assert cause in str(error)


@pytest.mark.parametrize("name", bundled_queries())
def test_a_dropped_closing_bracket_gets_no_false_cause(name):
    text = bundled_queries()[name].text
    for found in re.finditer(r'#.*|"[^"]*"|([)}\]])', text):
        if found[1]:
            error = str(mistake(text[: found.start()] + text[found.end() :]))
            assert f"{found[1]!r} is missing" in error or "parser stops" in error


def test_a_parameter_does_not_move_the_place():
    query = "ASK { FILTER($word = 'a' }"
    assert str(mistake(query, word="a long\ntext")) == str(mistake(query))


def test_no_mended_query_reaches_out(mock):
    for query in ("ASK { SERVICE <URL> { ?s ?p ?o }", "ASK { ?a ?b SERVIC <URL> { ?s ?p ?o } }"):
        with pytest.raises(SemwumError):
            GRAPH.query(query.replace("URL", mock.url))
    assert mock.connections == 0
