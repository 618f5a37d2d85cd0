"""The files of the static widget: an index, and shards of which a page fetches its own.

Each file is `{"pages": [...]}`, whose `links` are places in that same list. So no file depends on
another's version, and a visitor who comes during an export gets old links or new ones.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from urllib.parse import unquote

import polars as pl

INDEX, SHARD_FOLDER = "recommendations.json", "recommendations"
SHARD_NAME = re.compile(r"\d+-\d+\.json")
_PAGES_IN_ONE_FILE = 200  # so few lists all go in the index
_PAGES_A_SHARD = 64  # on average, at most
_SHARDS_AT_ONCE = 256  # so that memory does not follow the size of the export
_NO_LINKS = ',"links":[]}'
_PLAIN = r"^(?:/[\w-]+)*/?$"  # a link that needs no decoding
_ENDING = re.compile(r"/(?:index|default)\.\w+$|\.html?$|/$", re.IGNORECASE | re.ASCII)


def widget_files(
    pages: pl.DataFrame, links: pl.DataFrame, popular: list[int]
) -> Iterator[tuple[str, str]]:
    """The name and JSON of each file. The index comes last, as it names the others.

    `pages` has `href`, `title`, and `language`, `group` and `copies` where they are known. `links`
    has the `page`, `target` and `evidence` of each link, in order. Those and `popular` are rows of
    `pages`.
    """
    entries, sources = _entries(pages), links["page"].unique().sort()
    if len(sources) <= _PAGES_IN_ONE_FILE:
        needed = pl.concat([sources, pl.Series(popular, dtype=sources.dtype)]).unique().sort()
        lists = dict(_page_lists(needed.to_frame().with_columns(shard=0), links, entries))
        places = [needed.index_of(page) for page in popular]
        yield INDEX, f'{{"pages":[{lists.get(0, "")}],"popular":{_json(places)}}}'
        return
    count = 1 << ((len(sources) - 1) // _PAGES_A_SHARD).bit_length()
    members, parameters = _placed(pages.with_row_index("page")[sources], count)
    for start in range(0, count, _SHARDS_AT_ONCE):
        shards = range(count)[start : start + _SHARDS_AT_ONCE]
        lists = dict(_page_lists(members.filter(pl.col("shard").is_in(shards)), links, entries))
        for shard in shards:
            yield f"{SHARD_FOLDER}/{count}-{shard}.json", f'{{"pages":[{lists.get(shard, "")}]}}'
    listed = ",".join(entry + _NO_LINKS for entry in entries.gather(popular))
    rest = {"popular": list(range(len(popular))), "shards": count, "parameters": parameters}
    yield INDEX, f'{{"pages":[{listed}],{_json(rest)[1:]}'


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _entries(pages: pl.DataFrame) -> pl.Series:
    """Each page as JSON, without its null fields or its closing brace."""
    fields = (
        pl.when(pl.col(name).is_not_null()).then(
            pl.struct(name).struct.json_encode().str.strip_prefix("{").str.strip_suffix("}")
        )
        for name in pages.columns
    )
    return pages.select("{" + pl.concat_str(fields, separator=",", ignore_nulls=True)).to_series()


def _page_lists(
    members: pl.DataFrame, links: pl.DataFrame, entries: pl.Series
) -> Iterator[tuple[int, str]]:
    """For each `shard`, the JSON of each `page` in it with its links, and then of their targets."""
    links = members.join(links, "page", maintain_order="left_right")
    rows = pl.concat([members.select("shard", "page"), links.select("shard", page="target")])
    rows = rows.unique(maintain_order=True).with_columns(place=pl.int_range(pl.len()).over("shard"))
    places = rows.rename({"page": "target"})
    lists = (
        links.join(places, ["shard", "target"], maintain_order="left")
        .group_by("shard", "page")
        .agg(links="place", evidence="evidence")
        .select("shard", "page", rest=pl.struct("links", "evidence").struct.json_encode())
    )
    rows = rows.join(lists, ["shard", "page"], "left", maintain_order="left")
    rest = ("," + pl.col("rest").str.strip_prefix("{")).fill_null(_NO_LINKS)
    rows = rows.select("shard", text=pl.lit(entries[rows["page"]]) + rest)
    return rows.group_by("shard").agg(pl.col("text").str.join(",")).iter_rows()


def _placed(pages: pl.DataFrame, count: int) -> tuple[pl.DataFrame, list[str]]:
    """The `shard` of each `page` and of its copies; and the parameters that decide any.

    A page's key is its path. Where too many share one, it has the page's rarest parameter too.
    """
    copies = pages.select("page", href="copies").drop_nulls().explode("href")
    spelled = pl.concat([pages.select("page", "href"), copies])
    keys, odd = (
        spelled["href"].str.strip_suffix("/"),
        (~spelled["href"].str.contains(_PLAIN)).arg_true(),
    )
    parts = [_parts(href) for href in spelled["href"][odd]]
    sharing = Counter(path for path, _ in parts)
    uses = Counter((path, one) for path, parameters in parts for one in parameters)
    names, odd_keys = set(), []
    for path, parameters in parts:
        if parameters and sharing[path] > _PAGES_A_SHARD:
            _, rarest = min((uses[path, one], one) for one in parameters)
            names.add(rarest.partition("=")[0])
            odd_keys.append(f"{path}?{rarest}")
        else:
            odd_keys.append(path)
    keys = keys.scatter(odd, pl.Series(odd_keys, dtype=pl.String))
    shards = [zlib.crc32(key.encode()) % count for key in keys.to_list()]
    members = spelled.select("page", shard=pl.Series(shards, dtype=pl.Int32))
    return members.unique(maintain_order=True), sorted(names)


def _parts(href: str) -> tuple[str, list[str]]:
    """A link's path with its route, and its parameters, as `parts` in widget.js gives them."""
    rest, mark, route = href.partition("#")
    path, _, query = rest.partition("?")
    path = _ENDING.sub("", unquote(re.sub(";[^/]*", "", path), "latin-1"), count=1)
    route = unquote(mark + route.partition("?")[0].removesuffix("/"), "latin-1")
    parameters = [unquote(one.replace("+", " "), "latin-1") for one in query.split("&") if one]
    return path + route, parameters
