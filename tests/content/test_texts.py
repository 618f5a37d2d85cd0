import polars as pl
import pytest

from semwum.clicks import ClickIndex
from semwum.content import read_texts
from semwum.content.parsing.html import read_html
from semwum.content.text.terms import Language, count_terms
from semwum.core.errors import SemwumError


def counted(text, language):
    counts, vocabulary = count_terms([text], Language.named(language))
    found = zip(vocabulary.spellings, counts.toarray()[0], vocabulary.is_stop_word, strict=True)
    return {word: count for word, count, stop in found if not stop}


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("english", "The cats ran, and CATS like a cat", {"cats": 3, "ran": 1, "like": 1}),
        ("de-AT", "Die Häuser und das Haus: Häuser", {"häuser": 3}),
        ("French", "les chevaux et le cheval, cheval", {"cheval": 3}),
        ("none", "the cats cat", {"the": 1, "cats": 1, "cat": 1}),
        ("none", "東京tower", {"東": 1, "京": 1, "tower": 1}),
        ("english", "?!", {}),
    ],
)
def test_stemming_and_stop_words(language, text, expected):
    assert counted(text, language) == expected


def test_an_unknown_language_lists_the_known():
    with pytest.raises(SemwumError, match="german"):
        Language.named("klingon")


def test_batches_share_one_vocabulary():
    counts, vocabulary = count_terms(["b", *[""] * 10_000, "c b b"], Language.named("none"))
    assert vocabulary.terms == ["b", "c"]
    assert (counts[[0, -1]].toarray().tolist(), counts.sum()) == ([[1, 0], [2, 1]], 4)


def test_html_gives_its_title_and_content():
    page = read_html(
        '<meta charset="windows-1252"><title>Café</title><style>p {}</style><nav><a href="/x">Menu'
        "</a><script>1</script></nav><h1>One</h1><p>t<b>w</b>o<br>three</p><footer>Legal".encode(
            "cp1252"
        ),
        "/",
    )
    assert (page.full_title, page.text, page.links) == ("Café", "One two three", ("/x",))


def test_tables_of_text(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"page": "/a", "text": "one"}\n{"page": "/b", "text": ""}\n')
    (tmp_path / "a.csv").write_text('URL;Title;Content\n/a;Top;"one\ntwo"\n/a;;three\n')
    assert read_texts(tmp_path / "a.jsonl") == {"/a": "one"}
    assert read_texts(tmp_path / "a.csv") == {"/a": "Top\none\ntwo\nthree"}


def test_a_folder_s_files_match_the_urls_that_serve_them(tmp_path):
    site = tmp_path / "site"
    files = {
        "index.html": "<p>home",
        "tea/index.html": "<p>oolong",
        "my pot.html": "<p>teapot",
        "cups.txt": "porcelain",
        "draft.html": '<meta name="ROBOTS" content="noindex"><p>secret',
        ".git/notes.txt": "secret",
        "../outside.txt": "secret",
        "logo.png": "secret",
    }
    for name, content in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(content)
    (site / "link.txt").symlink_to(tmp_path / "outside.txt")
    urls = [f"https://shop.example/{path}" for path in ("", "tea/", "my%20pot", "cups")]
    index = ClickIndex(pl.DataFrame({"query": "x", "page": urls}), site)
    found = [index.search(word)[0].item for word in ("home", "oolong", "teapot", "porcelain")]
    assert found == urls
    assert index.search("secret") == []


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(SemwumError, match="No page text"):
        read_texts(tmp_path)
