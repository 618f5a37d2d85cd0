import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from urllib.parse import parse_qs

import polars as pl
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from semwum import LogSettings, Model, SemwumError, mine
from semwum.web.server import ServerSettings, create_app
from semwum.web.server.schemas import parse_fields

VISIT = ["/courses/cs480/", "/courses/cs480/neural-networks.html"]
OWNERS = ["/", "/profiles", "/profile", "/sparql", "/metrics", "/openapi.json", "/report"]
OWNERS += ["/visit", "/pages", "/concepts"]


def client_of(model, **settings):
    return TestClient(create_app(model, ServerSettings(**settings)), "http://localhost")


@pytest.fixture(scope="module")
def client(example_model):
    return client_of(example_model)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top": 3, "goal": "related"},
        {"method": "item", "seconds": [12, 40]},
        {"revisits": True},
        {"only": "/news/**"},
    ],
)
def test_http_answers_as_python_does(client, example_model, options):
    expected = [(r.page, r.score, r.reason) for r in example_model.recommend(VISIT, **options)]
    got = client.get("/recommend", params={"page": VISIT, **options})
    assert [(r["page"], r["score"], r["reason"]) for r in got.json()] == expected
    assert "set-cookie" not in got.headers
    ask = {"pages": VISIT, **options}
    assert client.post("/recommend", json=ask).json() == got.json()
    batch = client.post("/recommend", json=[{"pages": []}, ask]).json()
    assert batch == [client.get("/recommend").json(), got.json()]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("top=0", "top"),
        ("top=101", "100"),
        ("top=many", "integer"),
        ("goal=last", "related"),
        ("method=magic", "blend"),
        ("pages=/a", "no parameter 'pages'"),
        ("never=/a", "no parameter 'never'"),
        ("page=/a&seconds=1,2", "2 dwell times for 1"),
        ("page=/a&seconds=-1", "seconds"),
        ("page=/a&seconds=inf", "finite"),
        pytest.param("page=/a&" * 201, "200", id="pages"),
        pytest.param("page=/a&" * 1001, "1,000", id="parameters"),
        pytest.param("page=/" + "a" * 9000, "8192", id="page"),
        pytest.param("page=/" + "a" * 61_000, "60,000", id="url"),
    ],
)
def test_a_bad_query_gets_its_cause(client, query, cause):
    answer = client.get(f"/recommend?{query}")
    assert answer.is_client_error
    assert cause in answer.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 400, "JSON"),
        ('{"pages": "/a"}', 400, "pages"),
        ('[{"pages": []}, {"pages": [3]}]', 400, "1.pages.0"),
        pytest.param("[" + ",".join(['{"pages": []}'] * 101) + "]", 400, "100", id="batch"),
        pytest.param("[" * 5000, 400, "JSON", id="nesting"),
        pytest.param(" " * 1_000_001, 413, "1,000,000", id="size"),
    ],
)
def test_a_bad_body_gets_its_cause(client, body, status, cause):
    answer = client.post("/recommend", content=body)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


@given(
    st.lists(st.sampled_from([*"&=+%a/,é", "%2F", "%2f", "%2C", "%25", "%26", "%C3", "%A9", "2F"]))
)
def test_fields_are_read_as_the_standard_library_reads_them(parts):
    text = "".join(parts)
    assert parse_fields(text.encode()) == parse_qs(text, keep_blank_values=True)


def test_a_repeated_visit_is_scored_once_unless_it_has_an_unknown_page(odd_model, monkeypatch):
    client, scored = client_of(odd_model), []
    recommend = Model.recommend

    def noting(model, pages, *arguments, **options):
        scored.append(pages)
        return recommend(model, pages, *arguments, **options)

    monkeypatch.setattr(Model, "recommend", noting)
    for query in ("page=/a/1", "page=/a/1&top=1", "page=/a/1&page=/private"):
        assert client.get(f"/recommend?{query}").json() == client.get(f"/recommend?{query}").json()
    assert scored == [["/a/1"]] * 2 + [["/a/1", "/private"]] * 2


@pytest.mark.parametrize("method", ["blend", "model"])
def test_a_kept_answer_serves_other_dwell_times_only_if_they_do_not_count(
    client, example_model, method
):
    for seconds in ([1, 500], [500, 1]):
        expected = example_model.recommend(VISIT, method=method, seconds=seconds)
        got = client.get("/recommend", params={"page": VISIT, "method": method, "seconds": seconds})
        assert [r["score"] for r in got.json()] == [r.score for r in expected]
    assert client.get("/recommend", params={"page": VISIT, "seconds": [1, 2, 3]}).is_client_error


def test_profiles_and_the_profile_of_a_visit(client, example_model):
    assert [p["label"] for p in client.get("/profiles").json()] == [
        profile.label for profile in example_model.profiles
    ]
    chances = client.get("/profile", params={"page": VISIT}).json()
    assert chances[0]["label"] == "Machine learning"
    assert sum(chance["probability"] for chance in chances) == pytest.approx(1)


def test_openapi_describes_the_routes(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert {"/recommend", "/profile", "/profiles", "/health", "/sparql"} <= set(paths)
    names = [parameter["name"] for parameter in paths["/recommend"]["get"]["parameters"]]
    assert names == ["page", "seconds", "top", "goal", "method", "only", "revisits"]


def test_metrics_count_requests_and_name_no_page(example_model):
    client = client_of(example_model)
    for url in ("/recommend?page=/secret", "/recommend", "/recommend?top=0", "/secret"):
        client.get(url)
    text = client.get("/metrics").text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    counts = {tuple(s.labels.values()): s.value for s in samples if s.name.endswith("_count")}
    assert counts == {("/recommend", "200"): 2, ("/recommend", "400"): 1, ("other", "404"): 1}
    assert "secret" not in text


@pytest.mark.parametrize(
    "settings", [{"host": "0.0.0.0"}, {"allow_hosts": ["www.example.org"]}, {"explorer": False}]
)
def test_a_public_server_offers_only_recommendations_and_health(example_model, settings):
    client = client_of(example_model, **settings)
    assert {client.get(path).status_code for path in OWNERS} == {404}
    assert all(client.get(path).is_success for path in ("/recommend", "/health", "/widget.js"))
    assert client_of(example_model, **settings, metrics=True).get("/metrics").is_success
    assert client_of(example_model, **settings | {"explorer": True}).get("/profiles").is_success


def test_a_proxy_does_not_make_the_explorer_public(client):
    forwarded = {"x-forwarded-for": "192.0.2.1"}
    assert {client.get(path, headers=forwarded).status_code for path in OWNERS} == {403}
    assert client.get("/recommend", headers=forwarded).is_success


def test_a_loopback_server_answers_only_to_its_own_names(client, example_model):
    def status(client, host):
        return client.get("/health", headers={"host": host}).status_code

    assert {status(client, host) for host in ("localhost:80", "127.0.0.1", "[::1]:8000")} == {200}
    assert {status(client, host) for host in ("other.example", "localhost.other.example")} == {421}
    assert status(client_of(example_model, allow_hosts="Other.example"), "other.example:81") == 200


def test_other_origins_are_allowed_by_name(client, example_model):
    def allowed(client, origin):
        answer = client.get("/recommend", headers={"origin": origin})
        return answer.headers.get("access-control-allow-origin") == origin

    named = client_of(example_model, allow_origins=["https://WWW.example.org:443/"])
    assert allowed(named, "https://www.example.org")
    assert not allowed(named, "https://other.example")
    assert not allowed(client, "https://www.example.org")
    with pytest.raises(SemwumError, match="not an origin"):
        ServerSettings(allow_origins=["*"])


def test_a_replaced_model_is_taken_up_and_a_damaged_one_is_not(example_model, odd_model, tmp_path):
    example_model.save(path := tmp_path / "site.semwum")
    answers, done = [], []

    def ask():
        answer = client.get("/recommend?page=/a/1&top=1")
        answers.append(answer.status_code)
        return answer.json()[0]["page"]

    def keep_asking():
        while not done:
            ask()

    def wait_for(**expected):
        for tries in count():
            if expected.items() <= client.get("/health").json().items():
                return
            assert tries < 1200
            time.sleep(0.05)

    with client_of(path) as client, ThreadPoolExecutor() as pool:
        first, asking = ask(), pool.submit(keep_asking)
        try:
            path.write_bytes(path.read_bytes()[:5000])
            wait_for(edition=1, stale=True)
            assert ask() == first != "/a/2"
            odd_model.save(path)
            wait_for(edition=2, stale=False)
            assert ask() == "/a/2"
        finally:
            done.append(True)
        asking.result()
    assert set(answers) == {200}


def test_mistakes_at_the_start_get_a_message(cli, model_file):
    assert "Cannot read the model" in cli("serve", "missing.semwum").err
    assert "no method named 'magic'" in cli("serve", model_file, "--method", "magic").err
    assert "no port" in cli("serve", model_file, "--port", 70_000).err
    assert "--workers from 1" in cli("serve", model_file, "--workers", 0).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in cli("serve", model_file, "--port", taken.getsockname()[1]).err


def test_a_profile_reads_urls_as_the_log_was_read():
    paths = [[f"/{shop}/{n}?shelf=1" for n in range(3)] for shop in ("tea", "bikes")] * 20
    rows = [(at, page) for at, path in enumerate(paths) for page in path]
    events = pl.DataFrame(rows, ["session", "page"], orient="row")
    client = client_of(mine(events, reading=LogSettings(drop_params="shelf")))
    plain, spelled = (
        client.get("/profile", params={"page": page}).json()
        for page in ("/tea/0", "/tea/0?shelf=2")
    )
    assert plain[0]["probability"] > 0.9
    assert spelled == plain


def test_never_withholds_patterns_and_concepts_as_mining_with_it_does(tmp_path):
    (tmp_path / "site.ttl").write_text("""
        @prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix s: <urn:semwum:vocab#> .
        <urn:x:shop> a skos:Concept ; s:urlPattern "/a/**", "/merger/plan", "/merger/unseen/**" .
        <http://site.invalid/merger/hub> a skos:Concept ; skos:prefLabel "Merger hub" ;
            s:urlPattern "/b/**" .
    """)
    paths = [["/a/1", "/merger/plan", "/a/2"], ["/b/1", "/b/2", "/b/3"]] * 20
    rows = [(at, page) for at, path in enumerate(paths) for page in path]
    events = pl.DataFrame(rows, ["session", "page"], orient="row")
    model = mine(events, hierarchy=tmp_path / "site.ttl")
    assert any("Merger" in profile.label for profile in model.profiles)
    assert "Merger" not in str(model.withholding("/merger/hub").profiles)
    asked = ["/sparql?query=CONSTRUCT WHERE { ?s ?p ?o }", "/profiles", "/pages", "/concepts"]
    asked += ["/visit?page=/merger/plan&page=/b/1", "/recommend?page=/a/1", "/recommend?page=/b/1"]
    with client_of(model, never=["/merger/**"]) as client:
        for path in asked:
            assert "merger" not in client.get(path).raise_for_status().text.lower(), path
