"""A synthetic shop's log with private pages and searches planted in it, and a search for them."""

import gzip
import html
import io
import json
import random
import re
import zipfile
from urllib.parse import quote, quote_plus, unquote

import polars as pl
from xopen import xopen

from log_lines import line

ORIGIN = "https://shop.example.org"
TOPICS = {
    topic: [f"/{topic}/{name}" for name in names.split()]
    for topic, names in {
        "boots": "leather winter hiking rubber laces",
        "tents": "dome tunnel pegs repair family",
        "stoves": "gas spirit wood pans fuel",
    }.items()
}
PUBLIC = ["/", *(page for pages in TOPICS.values() for page in pages)]

# Each private URL or query holds a marker that is nowhere else, so that it is also found once it
# has become a title, a label or a search term.
PRIVATE = {
    "one phone": ["/account/orders/{90517263}", "/patients/{vorlak}/results", "/boots/{zenbrük}"],
    "one computer": [
        "/users/{quillfox}@example.com/settings",
        "/invoice/{c41d9e07b3a65f28}d0e17a94b6c3f852.pdf",
        "/tents/{marnix}",
    ],
    "a mailed link": ["/reset/{Hq7TzW2mXc9Lb4Rv}K8nYd3Fs6Gp1Ej5A"],
    "staff": ["/admin/users/{80246135}/delete?confirm=1", "/stoves/{drumlok}"],
    "one visitor": ["/secret/{oskwald}", "/boots/{plimbor}"],
    "members": ["/club/{tarnwick}"],
}
PRIVATE_QUERIES = {
    "one phone": "my {fennrath} result",
    "one computer": "{glimvax} boots",
    "one visitor": "{huxtorp} tents",
    "members": "{jorvik.nym}@example.com",
}
REFERRER = "https://mail.example.net/inbox/{wendrok}"
NEVER = "/stoves/{kelbrin}"  # public by the log, and withheld by the owner


def spelled(marked):
    return re.sub("[{}]", "", marked)


def marker(marked):
    return re.search("{(.*)}", marked)[1]


def chrome(version):
    return (
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
        f"Chrome/{version}.0.6943.217 Safari/537.36"
    )


PHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_3_7 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.3 Mobile/15E148 Safari/604.1"
)
CLIENTS = {  # made-up addresses, which are only ever text
    "one phone": [(f"2a02:8108:77:945c:{n}a2b:3c4d:5e6f:7a8b", PHONE) for n in (1, 2, 3)],
    "one computer": [("93.184.201.107", chrome(version)) for version in (131, 132, 133)],
    "a mailed link": [
        ("94.101.17.201", PHONE),
        ("81.102.19.202", chrome(133)),
        ("40.103.21.203", chrome(120)),
    ],
    "staff": [(f"10.120.130.{n}", chrome(n)) for n in (131, 132, 133)],
    "one visitor": [("95.104.23.204", chrome(133))] * 3,
    "members": [(f"{60 + n}.105.25.205", chrome(128 + n)) for n in range(6)],
}
SHOPPERS = [(f"{11 + n % 80}.{110 + n // 80}.27.206", chrome(128 + n % 6)) for n in range(240)]

_clients = [*SHOPPERS, *(client for clients in CLIENTS.values() for client in clients)]
_marked = [*(url for urls in PRIVATE.values() for url in urls), *PRIVATE_QUERIES.values(), REFERRER]
SECRETS = {*map(marker, _marked), *(text for client in _clients for text in client), "6943.217"}


def shop_log(day):
    """A day's lines. Shoppers read and search one topic each, and each private visit is made."""
    chance, visits = random.Random(day), []

    def search(query):
        return f"/search?q={quote_plus(spelled(query))}"

    for client in SHOPPERS[120 * day :][:120]:
        topic = chance.choice(list(TOPICS))
        pages = chance.sample(TOPICS[topic], 3)
        pages[1:1] = [spelled(NEVER)] * (chance.random() < 0.4)
        query = chance.choice([topic, f"best {topic}", pages[0].rpartition("/")[2]])
        visits.append((client, ["/", *[search(query)] * (chance.random() < 0.5), *pages], "-"))
    for who, clients in CLIENTS.items():
        pages = [quote(spelled(url), "/?=@") for url in PRIVATE[who]]
        searched = [search(PRIVATE_QUERIES[who])] if who in PRIVATE_QUERIES else []
        for client in clients:
            path = pages if who == "a mailed link" else ["/", *pages, *searched, *PUBLIC[1:3]]
            visits.append((client, path, spelled(REFERRER)))
    chance.shuffle(visits)

    lines = []
    for number, ((address, agent), path, referrer) in enumerate(visits):
        at = 86_400 * day + 600 * number
        for url in path:
            lines.append(line(url, at, address, agent=agent, referrer=referrer))
            referrer = ORIGIN + url
            lines.append(line("/app.css", at + 1, address, agent=agent, referrer=referrer))
            at += chance.randint(15, 60)
        if number % 20 == 0 and (address, agent) in SHOPPERS:
            lines.append(line(spelled(PRIVATE["members"][0]), at, address, agent=agent, status=403))
    for number, url in enumerate(url for urls in PRIVATE.values() for url in urls):
        fetch = quote(spelled(url), "/?=@"), 86_400 * day + number, "20.106.29.207"
        lines += [line(*fetch, agent="ChatGPT-User/1.0", status=status) for status in (200, 500)]
    return lines


def unpacked(data):
    """The text in a file, and in whatever it holds compressed."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return "\n".join(name + unpacked(archive.read(name)) for name in archive.namelist())
    if data.startswith(b"\x1f\x8b"):
        return unpacked(gzip.decompress(data))
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return unpacked(xopen(io.BytesIO(data), "rb", format="zst", threads=0).read())
    for magic, read in ((b"PAR1", pl.read_parquet), (b"ARROW1", pl.read_ipc)):
        if data.startswith(magic):
            return read(io.BytesIO(data)).write_ndjson()
    wide = data.replace(b"\0", b"").decode("latin-1") if b"\0" in data else ""  # NumPy's UTF-32
    return data.decode(errors="replace") + wide


def found_in(text, secrets):
    """The secrets in a text, in any case, whether plain or escaped for URLs, JSON or HTML."""
    text = re.sub(r"\\u[0-9a-fA-F]{4}|\\/", lambda escape: json.loads(f'"{escape[0]}"'), text)
    text = unquote(unquote(html.unescape(text.replace("<wbr>", "")))).casefold()
    folded = [secret.casefold() for secret in secrets]
    found = set(pl.Series([text]).str.extract_many(folded, overlapping=True).item())
    return {secret for secret in secrets if secret.casefold() in found}
