"""The report says where each audience comes from."""

import polars as pl
from selectolax.lexbor import LexborHTMLParser

import semwum
from semwum.web.report import report_html


def test_each_audiences_card_has_its_own_sources():
    origins = {"tents": ["https://www.google.de/"] * 3 + [None], "stoves": ["https://t.co/a"] * 4}
    rows = [
        (f"{topic}{n}", f"https://shop.example/{topic}/{page}", referrers[n % 4])
        for topic, referrers in origins.items()
        for n in range(100)
        for page in "abc"
    ]
    table = pl.DataFrame(rows, ["session", "page", "referrer"], orient="row")
    page = LexborHTMLParser(report_html(semwum.mine(table, blend=False), quality=False))
    found = {
        card.css_first("h3 span:last-child").text(): [
            " ".join(one.text().split()) for one in card.css(".origins li")
        ]
        for card in page.css("#profiles .card")
    }
    assert found == {
        "Tents": ["Google 75% against 0% of others", "No referrer 25% against 0% of others"],
        "Stoves": ["X 100% against 0% of others"],
    }
