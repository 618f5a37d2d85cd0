import numpy as np
import pytest
import rdflib
from rdflib import DCTERMS, SKOS

import semwum
from semwum.clicks import induce
from semwum.core.errors import SemwumError
from semwum.hierarchy import load_hierarchy
from semwum.sessions import Sessions

pytestmark = pytest.mark.usefixtures("training_once")

FIELDS = {"fruit": ["apple", "lemon"], "music": ["piano", "drum"], "space": ["comet", "moon"]}


@pytest.fixture
def nested():
    """Ten pages on each subject, with words of its field and of its own; one page is on two."""
    random = np.random.default_rng(0)

    def text(*names):
        return " ".join(f"{name} {name}{random.integers(9)}" for name in names * 12)

    texts = {
        f"/{subject}/{page}": text(field, field, subject)
        for field, subjects in FIELDS.items()
        for subject in subjects
        for page in range(10)
    }
    return texts | {"/both": text("fruit", "apple", "music", "piano")}


def concepts(hierarchy, url):
    return {hierarchy.labels[concept] for concept in hierarchy.concepts_of(url)[1:]}


def test_fields_hold_their_subjects(nested):
    hierarchy = induce(nested, leaf_size=12).hierarchy
    for field, subjects in FIELDS.items():
        one, other = (concepts(hierarchy, f"/{subject}/0") for subject in subjects)
        assert [field in label for label in one & other] == [True]
        assert [subjects[0] in label for label in one - other] == [True]
    assert not concepts(hierarchy, "/apple/0") & concepts(hierarchy, "/moon/0")
    assert len(set(hierarchy.labels)) == len(hierarchy)


def test_a_page_on_two_subjects_has_both(nested):
    hierarchy = induce(nested, leaf_size=12).hierarchy
    assert concepts(hierarchy, "/both") >= concepts(hierarchy, "/apple/0")
    assert concepts(hierarchy, "/both") >= concepts(hierarchy, "/piano/0")


def test_limits_on_levels_and_concepts(nested):
    hierarchy = induce(nested, levels=1, concepts_per_page=1).hierarchy
    assert (hierarchy.levels.max(), hierarchy.claims.nnz) == (2, len(nested))


def test_the_file_is_plain_skos_and_loads_back(nested, tmp_path):
    draft = induce(nested | {'/a "b" <c>': nested["/moon/0"]})
    draft.save(path := tmp_path / "site.ttl")
    graph = rdflib.Graph().parse(path)
    assert len(set(graph.subjects(SKOS.prefLabel))) == len(draft.hierarchy)
    assert len(set(graph.subjects(DCTERMS.subject))) == 62
    loaded = load_hierarchy(path)
    assert all(concepts(loaded, url) == concepts(draft.hierarchy, url) for url in nested)


def test_clicks_alone_do(shop):
    clicks, _, labels = shop()
    hierarchy = induce(clicks=clicks, levels=1).hierarchy
    assert len({(topic, *concepts(hierarchy, page)) for page, topic in labels.items()}) == 3
    assert len(hierarchy) == 4


def test_sessions_alone_do_and_private_pages_stay_out(tmp_path):
    random = np.random.default_rng(0)
    paths = [
        [f"/{section}/{page}" for page in random.choice(6, 3, replace=False)]
        for section in ("shoes", "hats") * 30
    ]
    paths[0].append("/reset/s3cr3t")
    draft = induce(log=Sessions.of(paths))
    assert sorted(draft.hierarchy.labels) == ["All pages", "hats", "shoes"]
    draft.save(tmp_path / "site.ttl")
    assert "s3cr3t" not in (tmp_path / "site.ttl").read_text()


def test_only_the_main_host_is_kept(nested):
    texts = {f"https://a.example{url}": text for url, text in nested.items()}
    hierarchy = induce(texts | {"https://b.example/moon/0": nested["/apple/0"]}, levels=1).hierarchy
    assert concepts(hierarchy, "/moon/0") == concepts(hierarchy, "/moon/1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing to induce"),
        ({"text": {"/a": "tea"}}, "needs 6 pages"),
        ({"text": {f"/{page}": "same words" for page in range(9)}}, "Nothing tells"),
        ({"text": {"/a": "tea"}, "levels": 0}, "at least 1"),
    ],
)
def test_mistakes_get_their_cause(options, cause):
    with pytest.raises(SemwumError, match=cause):
        induce(**options)


def test_mine_takes_the_draft_as_it_is(cli, example_site, tmp_path):
    log, draft = example_site / "access.log", tmp_path / "site.ttl"
    text, clicks = example_site / "pages.jsonl", example_site / "clicks.csv"
    induced = cli("induce", "--text", text, "--clicks", clicks, "--log", log, "-o", draft, "--json")
    assert "/reset/" not in draft.read_text()
    model = semwum.mine(log, hierarchy=draft, blend=False)
    named = {concept["label"] for concept in induced.json["concepts"]}
    assert model.profiles[0].concepts[0].label in named


def test_a_model_stands_in_for_its_log(cli, example_site, example_model, tmp_path):
    example_model.save(model := tmp_path / "site.semwum")
    drafts = [
        cli("induce", "--log", source, "--levels", 1, "--json").json["concepts"]
        for source in (model, example_site / "access.log")
    ]
    assert len(drafts[0]) > 2 and drafts[0] == drafts[1]
