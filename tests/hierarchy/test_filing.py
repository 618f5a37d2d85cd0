"""Drafts from the pages' text, and the `text` similarity. The site is synthetic."""

import numpy as np
import polars as pl
import pytest

from semwum.content import Embedder, Site, SitePage
from semwum.core.errors import SemwumError
from semwum.hierarchy import build_hierarchy, draft_table, load_hierarchy, make_hierarchy
from semwum.sessions import Sessions
from semwum.similarity import compare_pages

TAXONOMY = """
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
<urn:x:a> a skos:Concept ; skos:prefLabel "Tea" .
<urn:x:b> a skos:Concept ; skos:prefLabel "Cycling" ; skos:altLabel "Saddles" .
<urn:x:c> a skos:Concept ; skos:prefLabel "Aisle nine" ; skos:definition "Jam and sugar" .
"""
WORDS = {
    "Tea": "tea leaves kettle steep cup",
    "Cycling": "saddle wheel chain pedal brake",
    "Aisle nine": "jam sugar jar plum boil",
}
RANDOM = np.random.default_rng(0)
TRUTH = {f"/p/{number}": list(WORDS)[number % 3] for number in range(30)}
TEXTS = {url: " ".join(RANDOM.choice(WORDS[topic].split(), 6)) for url, topic in TRUTH.items()}
SITE = Site.of(SitePage(url, text=text) for url, text in TEXTS.items())
MODEL = "Xenova/all-MiniLM-L6-v2"


def first_concepts(taxonomy, site=SITE, **options):
    rows = draft_table(build_hierarchy(taxonomy, site=site), site, **options)
    return {row.page: row.concept for row in reversed(rows)}


def test_the_command_files_pages_by_label_synonym_and_definition(cli, tmp_path):
    taxonomy, pages, draft = (tmp_path / name for name in ("t.ttl", "pages.csv", "draft.csv"))
    taxonomy.write_text(TAXONOMY)
    pl.DataFrame({"page": [*TEXTS, "/odd"], "text": [*TEXTS.values(), "zither"]}).write_csv(pages)
    cli("build-hierarchy", taxonomy, "--site", pages, "--draft", draft)
    table = pl.read_csv(draft).unique("page", keep="first", maintain_order=True)
    assert dict(table.select("page", "concept").iter_rows()) == TRUTH | {"/odd": None}
    assert table["confidence"].drop_nulls().is_between(0.01, 1).all()
    assert table["confidence"].median() > 0.9
    assert load_hierarchy([taxonomy, draft]).claimed.sum() == len(TRUTH)


def test_filed_pages_teach_concepts_whose_labels_say_nothing():
    labels = {f"urn:x:{number}": f"Shelf {'XYZ'[number]}" for number in range(3)}
    taxonomy = make_hierarchy(labels, claims=[(f"/p/{n}", f"urn:x:{n}") for n in range(3)])
    assert first_concepts(taxonomy) == {f"/p/{n}": f"Shelf {'XYZ'[n % 3]}" for n in range(3, 30)}


@pytest.mark.parametrize("beside", ["/p/0", "/p/1"])
def test_co_visits_decide_where_the_text_does_not(beside):
    site = Site.of([*SITE.pages, SitePage("/odd", text="zither")])
    taxonomy = make_hierarchy({"urn:x:a": "Tea", "urn:x:b": "Saddles"})
    found = first_concepts(taxonomy, site, log=Sessions.of([["/odd", beside]] * 3))
    assert found["/odd"] == found[beside] != ""


def test_text_similarity_is_the_cosine_of_shared_words():
    texts = {"/a": "green tea", "/b": "Green teas", "/c": "the tea kettle", "/d": "the bike"}
    site = Site.of(SitePage(url, text=text) for url, text in texts.items())
    hierarchy = build_hierarchy(site=site)
    green, tea, kettle = (1 + np.log(5 / (1 + pages)) for pages in (2, 3, 1))
    expected = [1, 1, tea**2 / np.hypot(green, tea) / np.hypot(tea, kettle), 0]
    found = [compare_pages(hierarchy, "text", "/a", url, site=site)[0] for url in texts]
    assert found == pytest.approx(expected, abs=1e-5)


def test_an_embedder_needs_text_and_a_models_files(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(SemwumError, match="`site=`"):
        draft_table(build_hierarchy(site=SITE), embedder=MODEL)
    with pytest.raises(SemwumError, match="no tokenizer"):
        Embedder(tmp_path)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(SemwumError, match="Cannot load"):
        Embedder(tmp_path)._loaded  # noqa: B018


def test_a_sentence_model_needs_no_shared_word_and_its_vectors_are_cached(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    if not isinstance(file := hub.try_to_load_from_cache(MODEL, "onnx/model.onnx"), str):
        pytest.skip(f"{MODEL} has not been downloaded")
    folder = file.removesuffix("onnx/model.onnx")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    names = {"Tea": "Hot beverages", "Cycling": "Bicycles", "Aisle nine": "Fruit preserves"}
    taxonomy = make_hierarchy({f"urn:x:{at}": name for at, name in enumerate(names.values())})
    expected = {url: names[topic] for url, topic in TRUTH.items()}
    assert set(first_concepts(taxonomy).values()) == {""}
    assert first_concepts(taxonomy, embedder=folder) == expected
    monkeypatch.delattr(Embedder, "_run")
    assert first_concepts(taxonomy, embedder=folder) == expected


def test_a_hub_models_separate_weights_are_fetched_and_key_its_cache(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    files = dict.fromkeys(["tokenizer.json", "onnx/model.onnx", "onnx/model.onnx_data"], "1")

    def download(name, allow_patterns):
        (tmp_path / "onnx").mkdir(exist_ok=True)
        for place in hub.utils.filter_repo_objects(files, allow_patterns=allow_patterns):
            (tmp_path / place).write_text(files[place])
        return tmp_path

    monkeypatch.setattr(hub, "snapshot_download", download)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(Embedder, "_run", lambda self, texts: np.float32([[float(weights)]]))
    for weights in ("1", "2"):
        files["onnx/model.onnx_data"] = weights
        assert Embedder("some/model").embed(["tea"]) == [[float(weights)]]
