"""`build-hierarchy` and `similarity`, and RDF that loads back the same."""

import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import semwum
from semwum.hierarchy import list_concepts, load_hierarchy, make_hierarchy, place, write_hierarchy
from semwum.sessions import Sessions

pytestmark = pytest.mark.usefixtures("training_once")

TAXONOMY = """@prefix : <urn:x:> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
:People skos:broader :Site . :News skos:broader :Site .
"""
PATTERN = ':People <urn:semwum:vocab#urlPattern> "/people/**" .'


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    views = {"/": 50, "/people/": 20, "/people/a.html": 10, "/people/b.html": 10, "/news.html": 10}
    rows = [f"{n},{page}\n" for page, count in views.items() for n in range(count)]
    (tmp_path / "events.csv").write_text("".join(["session,page\n", *rows]))
    (tmp_path / "private.csv").write_text("session,page\nx,/people/secret\nx,/news/secret\n")
    (tmp_path / "bare.ttl").write_text(TAXONOMY)
    (tmp_path / "site.ttl").write_text(TAXONOMY + PATTERN)
    return tmp_path


@pytest.mark.parametrize(
    ("other", "expected", "ancestor"),
    [
        ("/people/b.html", 0.7408, "/people/"),
        ("/people/", 0.7408, "/people/"),
        ("/news.html", 0.4066, "/"),
    ],
)
def test_sesm_on_a_url_tree(cli, site, other, expected, ancestor):
    options = ("--log", "events.csv", "--page-sim", "sesm", "--json")
    result = cli("similarity", "/people/a.html", other, *options).json
    assert result["similarity"] == pytest.approx(expected, abs=5e-5)
    assert result["ancestor"]["label"] == ancestor


def test_similarity_from_the_urls_alone_and_of_unknown_pages(cli, site):
    assert cli("similarity", "/a/b/c", "/a/d", "--json").json["similarity"] == 0.5
    by_pattern = cli("similarity", "/people/x", "/people/y/z", "--hierarchy", "site.ttl", "--json")
    assert (by_pattern.json["similarity"], by_pattern.json["page_sim"]) == (1, "sesm")


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("site.ttl", "out.ttl"),
        ("site.ttl", "out.rdf"),
        ("bare.ttl", "out.jsonld"),
        (None, "out.nt"),
    ],
)
def test_the_output_loads_back_the_same_and_names_no_private_page(cli, site, source, output):
    sources = ["events.csv", *filter(None, [source]), "--log", "private.csv"]
    first = cli("build-hierarchy", *sources, "-o", output, "--draft", "draft.csv", "--json")
    assert first.json["concepts"][0]["count"] == 102
    assert cli("build-hierarchy", output, "--json").json["concepts"] == first.json["concepts"]
    again = cli("build-hierarchy", output, "--log", "events.csv", "--log", "private.csv", "--json")
    assert again.json["concepts"] == first.json["concepts"]
    written = (site / output).read_text() + (site / "draft.csv").read_text()
    assert "secret" not in written + first.out + first.err + cli("build-hierarchy", *sources).out


def test_a_model_serves_as_a_hierarchy_and_as_a_log(cli, site):
    logs = ("events.csv", "private.csv")
    semwum.mine(logs, hierarchy="site.ttl", page_sim="lin", blend=False).save("model")
    (site / "pages.csv").write_text("page,concept\n/news.html,News\n")

    def concepts(*arguments):
        return cli("build-hierarchy", *arguments, "--json").json["concepts"]

    assert concepts("model") == concepts("site.ttl", *logs)
    assert concepts("bare.ttl", "--log", "model")[0]["count"] == 102
    assert concepts("model", "pages.csv") == concepts("site.ttl", "pages.csv", *logs)
    assert semwum.mine(logs, hierarchy="model", blend=False).hierarchy.patterns == ["/people/**"]
    assert "semwum update" in cli("build-hierarchy", "events.csv", "--log", "model").err
    for pages in (["/people/", "/news.html"], ["/news/secret", "/news/other"]):
        from_files = ("--hierarchy", "site.ttl", "--log", logs[0], "--log", logs[1])
        expected = cli("similarity", *pages, *from_files, "--page-sim", "lin", "--json").json
        assert cli("similarity", *pages, "--hierarchy", "model", "--json").json == expected


def test_similarity_names_no_directory_of_private_pages(cli, site):
    logs = ("--log", "events.csv", "--log", "private.csv", "--json")
    private, made_up = (cli("similarity", f"/news/{p}", "/news/y", *logs) for p in ("secret", "x"))
    assert (private.json, private.err) == (made_up.json, made_up.err)
    assert private.json["similarity"] == pytest.approx(2 / 3) and "news" not in private.out
    assert cli("similarity", "/news/x", "/news/y", "--json").json["ancestor"]["label"] == "/news/"


def test_no_output_names_a_listed_page_under_never(cli, site):
    (site / "plans.ttl").write_text(f"""{TAXONOMY} @prefix dct: <http://purl.org/dc/terms/> .
    </plans/merger> dct:subject :News ; dct:title "Buying Acme" .
    </plans/unseen> dct:subject :News .
    <http://site.invalid/plans/> skos:broader :News ; skos:prefLabel "Takeover" ;
        :urlPattern "/plans/*" .""")
    rows = "".join(f"p{n},/plans/{page}\n" for n in range(40) for page in ("merger", "", "x"))
    (site / "visits.csv").write_text(f"session,page\n{rows}")
    commands = [
        ["profiles", "model", "--json"],
        ["export", "model", "-o", "out.ttl"],
        ["sparql", "model", "SELECT * { ?s ?p ?o }"],
        ["matrix", "model", "pages", "-o", "out.csv"],
        ["matrix", "model", "profiles", "-o", "out.tsv"],
        ["build-hierarchy", "model", "-o", "out.nt", "--draft", "out.jsonl"],
        ["build-hierarchy", "plans.ttl", "--log", "model", "--json"],
        ["build-hierarchy", "model", "--log", "visits.csv", "--json"],
    ]

    def words_shown(never):
        logs = ["events.csv", "visits.csv"]
        semwum.mine(logs, hierarchy="plans.ttl", never=never, blend=False).save("model")
        outcomes = [cli(*command) for command in commands]
        assert [outcome.status for outcome in outcomes] == [0] * len(commands)
        texts = [o.out + o.err for o in outcomes] + [f.read_text() for f in site.glob("out.*")]
        return {word for word in words if any(word in text.lower() for text in texts)}

    words = {"plans", "merger", "acme", "unseen", "takeover"}
    assert (words_shown([]), words_shown(["/plans/**"])) == (words, set())


def test_coverage_is_reported(cli, site):
    out = cli("build-hierarchy", "site.ttl", "--log", "events.csv").out
    assert "claim 40.0% of views" in out
    assert out.split("no concept claims:")[1].split() == [
        "page",
        "views",
        "/",
        "50",
        "/news.html",
        "10",
    ]


def test_a_taxonomy_with_no_pages_gets_a_draft_that_loads(cli, site):
    assert "/people/**" in cli("build-hierarchy", "bare.ttl", "--log", "events.csv").out
    drafted = cli("build-hierarchy", "bare.ttl", "--log", "events.csv", "--draft", "pages.csv")
    assert "2 proposals" in drafted.err and "/people/**" in drafted.out
    assert "claim 0.0%" not in drafted.out
    result = cli("build-hierarchy", "bare.ttl", "pages.csv", "--log", "events.csv", "--json").json
    counts = {concept["label"]: concept["count"] for concept in result["concepts"]}
    assert counts == {"Site": 100, "People": 40, "News": 10}


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["missing.ttl"],
        ["site.ttl", "-o", "site.owx"],
        ["site.ttl", "-o", "g.graphml"],
        ["site.ttl", "-o", "./site.ttl"],
    ],
)
def test_mistakes_get_a_message(cli, site, arguments):
    outcome = cli("build-hierarchy", *arguments)
    assert outcome.status == 1 and outcome.err.startswith("Error: ")
    assert (site / "site.ttl").read_text() == TAXONOMY + PATTERN


texts = st.text(st.sampled_from("a/. \"'<>\\%#?=&[]{}|^`é漢*:"), min_size=1, max_size=8)


@given(urls=st.lists(texts.map("/".__add__) | texts.filter(str.strip), min_size=1), label=texts)
def test_any_url_or_label_survives_as_valid_rdf(tmp_path_factory, urls, label):
    path = tmp_path_factory.getbasetemp() / "any.ttl"
    label = " ".join(f"x{label}".split())
    taxonomy = make_hierarchy({"urn:x:a": label}, patterns=[("/a/**", "urn:x:a")])
    for hierarchy in (taxonomy, None):
        site = place(hierarchy, Sessions.of([urls] * 3))
        write_hierarchy(site, path)
        assert len(rdflib.Graph().parse(path)) > 0
        back = load_hierarchy(path)
        assert sorted(back.pages.digests) == sorted(site.pages.digests)
        assert (back.iris, back.counts.tolist()) == (site.iris, site.counts.tolist())
        assert hierarchy is None or list_concepts(back)[0].label == label


def test_a_table_with_unknown_columns_says_what_a_source_may_be(cli, site):
    (site / "topics.csv").write_text("page,Thema\n/a,People\n")
    assert "the columns `page` and `concept`" in cli("build-hierarchy", "topics.csv").err
