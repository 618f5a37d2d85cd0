from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from rdflib import Graph
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import JSON, POST, POSTDIRECTLY, SPARQLWrapper

from semwum.web.query_runner import QueryRunner, answer_query
from semwum.web.server.sparql import preferred

LABELS = "SELECT ?label { ?p a semwum:Profile ; rdfs:label ?label ; semwum:id ?id } ORDER BY ?id"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


@pytest.fixture(scope="module")
def server(start_server, model_file):
    address = start_server(model_file, "--query-seconds", 2)
    with httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
        yield client


def test_ordinary_clients_query_the_endpoint(server, example_model):
    labels = [profile.label for profile in example_model.profiles]
    endpoint = str(server.base_url.join("sparql"))
    client = SPARQLWrapper(endpoint)
    client.setQuery(LABELS)
    xml = client.queryAndConvert()
    assert [node.firstChild.data for node in xml.getElementsByTagName("literal")] == labels
    client.setReturnFormat(JSON)
    for change in (lambda: client.setMethod(POST), lambda: client.setRequestMethod(POSTDIRECTLY)):
        change()
        rows = client.queryAndConvert()["results"]["bindings"]
        assert [row["label"]["value"] for row in rows] == labels
    assert [str(row.label) for row in SPARQLStore(endpoint).query(LABELS)] == labels


@pytest.mark.parametrize(
    "media_type",
    ["text/turtle", "application/n-triples", "application/rdf+xml", "application/ld+json"],
)
def test_a_graph_comes_in_the_format_asked_for(server, example_model, media_type):
    query = "CONSTRUCT WHERE { ?p a semwum:Profile }"
    answer = server.get("sparql", params={"query": query}, headers={"accept": media_type})
    assert answer.headers["content-type"].startswith(media_type)
    assert len(Graph().parse(data=answer.text, format=media_type)) == len(example_model.profiles)


def test_a_bundled_query_takes_parameters(server):
    asked = {"query": "profiles-for-concept", "$concept": "Databases"}
    table = server.get("sparql", params=asked, headers={"accept": "text/csv"}).text.splitlines()
    assert [row.split(",")[1] for row in table] == ["profile", "Databases"]


def test_the_accept_header_is_weighed():
    offered = ["application/json", "application/xml", "text/csv"]
    assert preferred("", offered) == preferred("text/html, */*;q=0.8", offered) == offered[0]
    assert preferred("application/json;q=0.5, text/*", offered) == "text/csv"
    assert preferred("*/*, application/xml", offered) == "application/xml"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "exactly one"),
        ({"query": "SELECT {"}, "not valid SPARQL"),
        ({"update": "CLEAR ALL"}, "read-only"),
        ({"query": "CLEAR ALL"}, "refused"),
        ({"query": "SELECT * { SERVICE <urn:example:other> { ?s ?p ?o } }"}, "refused"),
        ({"query": "ASK {}", "default-graph-uri": "urn:example:other"}, "only graph"),
    ],
)
def test_what_is_not_a_plain_query_is_refused(server, fields, cause):
    answer = server.post("sparql", data={"format": "json", **fields})
    assert answer.status_code == 400
    assert cause in answer.json()["detail"]


def test_a_slow_query_is_stopped_while_recommendations_go_on(server):
    assert server.get("sparql", params={"query": "ASK {}"}).json()["boolean"]
    with ThreadPoolExecutor() as pool:
        slow, meanwhile = pool.submit(server.get, "sparql", params={"query": ENDLESS}), []
        while not slow.done():
            meanwhile.append(server.get("recommend?page=/").status_code)
    assert "ran for over 2 s" in slow.result().json()["detail"]
    assert len(meanwhile) > 5
    assert set(meanwhile) == {200}
    assert server.get("sparql", params={"query": "ASK {}"}).json()["boolean"]


def test_queries_follow_the_model_in_service(example_model, odd_model):
    with closing(QueryRunner(seconds=60)) as queries:
        for model in (example_model, odd_model):
            table, _ = queries.run(model, answer_query, LABELS, {}, "text/csv", "text/turtle")
            assert len(table.splitlines()) == 1 + len(model.profiles)
    assert len(example_model.profiles) != len(odd_model.profiles)
