import polars as pl
import pytest

from semwum.clicks import ClickIndex
from semwum.core.errors import SemwumError

CLICKS = [
    ("kettle", "/boiler", 40),
    ("kettle", "/stray", 1),
    ("water heater", "/boiler", 10),
    ("water heater", "/urn", 10),
    ("garden gloves", "/gloves", 9),
    ("garden spade", "/spade", 9),
]
TEXT = {
    "/boiler": "It boils water.",
    "/history": "Kettles of the past: how the kettle boils water.",
    "/gloves": "Thick gloves.",
}


@pytest.fixture(scope="module")
def index():
    return ClickIndex(pl.DataFrame(CLICKS, ["query", "page", "clicks"], orient="row"), TEXT)


def items(matches):
    return [match.item for match in matches]


def test_search_balances_clicks_and_text(index):
    assert items(index.search("Kettles", weight=0)) == ["/history"]
    assert items(index.search("kettle", weight=0.4))[:2] == ["/history", "/boiler"]
    assert items(index.search("kettle", weight=0.6))[:2] == ["/boiler", "/history"]


def test_search_reaches_the_pages_of_similar_queries(index):
    found = items(index.search("kettle", weight=1))
    assert found[0] == "/boiler" and set(found) == {"/boiler", "/stray", "/urn"}


def test_unknown_words_find_nothing(index):
    assert index.search("zeppelin") == index.similar("the zeppelin") == []


def test_similar_pages_by_either_source(index):
    assert items(index.similar("/boiler/", weight=0)) == ["/history"]
    assert set(items(index.similar("/boiler", weight=1))) == {"/stray", "/urn"}
    assert items(index.similar("/history"))[0] == "/boiler"


def test_also_try_for_known_and_new_queries(index):
    assert items(index.similar("KETTLE")) == ["water heater"]
    assert items(index.similar("best heaters", top=2)) == ["water heater", "kettle"]


def test_similar_pages_share_their_topic(shop):
    clicks, text, labels = shop(0.7, 0.7)
    index = ClickIndex(clicks, text)
    agree = [labels[m.item] == labels[page] for page in labels for m in index.similar(page, top=5)]
    assert len(agree) == 300 and sum(agree) > 285


@pytest.mark.parametrize(
    ("item", "options", "cause"),
    [
        ("/missing", {}, "no clicks and no text"),
        (" ", {}, "empty"),
        ("kettle", {"top": 0}, "top="),
        ("kettle", {"weight": 2}, "weight="),
    ],
)
def test_mistakes_get_their_cause(index, item, options, cause):
    with pytest.raises(SemwumError, match=cause):
        index.similar(item, **options)


def test_the_commands(cli, example_site):
    clicks, text = example_site / "clicks.csv", ("--text", example_site / "pages.jsonl", "--json")
    pages = cli("clicks", "similar", clicks, "/courses/cs101/", "--top", 3, *text).json
    assert [row["page"].startswith("/courses/cs101/") for row in pages] == [True] * 3
    assert "tuition" in cli("clicks", "similar", clicks, "tuition fees", *text).json[0]["query"]
    found = cli("clicks", "search", clicks, "tuition", "fees", *text).json
    assert found[0]["page"] == "/admissions/fees.html"
