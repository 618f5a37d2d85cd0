"""Two weeks of a synthetic garden shop, as an analytics tool would export them.

Buyers of tools order most often, and an advert brings buyers of seeds. In the second week the
most viewed product loses many of its visitors, and one day's rows have no referrer.
"""

import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl

from semwum.io.files import PathLike
from semwum.tables import write_table

SITE = "https://garden.example"
PRICES = {
    "tools": {"spade": 40, "fork": 35, "shears": 25, "hoe": 30},
    "seeds": {"tomato": 4, "bean": 3, "basil": 3, "poppy": 5},
    "pots": {"clay": 12, "glazed": 28, "hanging": 16, "trough": 45},
}
ORDER_RATES = {"tools": 0.6, "seeds": 0.25, "pots": 0.25}  # of those who fill a basket
VISITS_A_DAY, DAYS, BROKEN_DAY = 90, 14, 10
_FIRST_DAY = datetime(2026, 3, 2, 7, tzinfo=UTC)
_AGENTS = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:147.0) Gecko/20100101 Firefox/147.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6) Version/18.6 Mobile/15E148 Safari/604.1",
]


def write_shop(path: PathLike) -> None:
    """Write the export as a table, the same on every run."""
    random, rows = Random(0), []
    for number in range(DAYS * VISITS_A_DAY):
        day, turn = divmod(number, VISITS_A_DAY)
        time, referrer = _FIRST_DAY + timedelta(day, 600 * turn), ""
        visitor = {"client_id": f"c{number:04}", "user_agent": random.choice(_AGENTS)}
        visitor["country"] = random.choice(["IE", "UK"])
        for event, page, source, revenue in _visit(random, number, is_late=day >= DAYS // 2):
            time += timedelta(seconds=random.randint(10, 90))
            row = {"timestamp": f"{time:%FT%TZ}", "event_name": event, "page_url": SITE + page}
            row["referrer"] = "" if day == BROKEN_DAY else source or referrer
            row["event_data"] = json.dumps({"revenue": revenue}) if revenue else ""
            rows.append(row | visitor)
            referrer = SITE + page.partition("?")[0]
    write_table(pl.DataFrame(rows), path)


def _visit(random: Random, number: int, is_late: bool) -> Iterator[tuple[str, str, str, int]]:
    """Each event's name and page, the outside site that led to it, and its revenue."""
    source, tags = random.choice([("https://www.google.com/", ""), ("", "")])
    section = random.choice(list(PRICES))
    if random.random() < 0.15:
        source, tags, section = (
            "https://l.instagram.com/",
            "?utm_source=ig&utm_campaign=sow",
            "seeds",
        )
    products = random.sample(list(PRICES[section]), random.randint(1, 3))
    if section == "tools" and random.random() < (0.1 if is_late else 0.7):
        products = ["spade", *(one for one in products[1:] if one != "spade")]
    for product in products:
        page = f"/products/{section}/{product}"
        yield "page_view", page + tags, source, 0
        source = tags = ""
    if random.random() < 0.2:
        yield "page_view", "/delivery", "", 0
    elif random.random() < 0.4:
        yield "add_to_cart", page, "", 0
        yield "page_view", "/cart", "", 0
        if random.random() < ORDER_RATES[section]:
            yield "page_view", f"/checkout/{1000 + number}", "", 0
            yield "purchase", f"/checkout/{1000 + number}", "", PRICES[section][products[-1]]
