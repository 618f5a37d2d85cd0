"""What `identity` and `secrets` tell of one URL, for a whole column of them.

Each distinct path and parameter is handled once, in Polars. What is rare, such as a session id in
a path or an escape that is not UTF-8, goes to the functions for one URL, which define the result.
"""

import re
from binascii import a2b_qp
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from hashlib import blake2b
from itertools import product
from string import hexdigits
from typing import Any

import polars as pl

from semwum.core.columns import for_chosen, per_distinct
from semwum.urls.identity import (
    IN_QUERY,
    IN_SEGMENT,
    INDEX_FILE,
    page_key,
    plainest,
    readable,
    shown_url,
    text_digest,
)
from semwum.urls.parameters import ParameterPrior, parameter_prior
from semwum.urls.secrets import holds_email_address, holds_secret

PARAMETER = pl.Struct({"name": pl.UInt64(), "pair": pl.UInt64(), "prior": pl.UInt8()})
_USUAL_URL = r"^(?:https?://[^/?#@]*)?/(?:$|[^/])"
_RARE_IN_URL = r"[\s\x00-\x1f#;\\]|/\("
_RARE_IN_PATH = r"//|/\.\.?(?:/|$)|/\("
_RARE_IN_TEXT = r"[\s\u0338\ufffd]"  # U+0338 may combine with an escaped character
_STRAY_PERCENT_OR_NEWLINE = r"%[0-9A-Fa-f]?(?:[^0-9A-Fa-f]|$)|\n"
_ASCII_ESCAPES = [f"%{high}{low}" for high, low in product(range(8), hexdigits)]
_SWITCH = "(?:[0-9][A-Za-z]|[A-Za-z][0-9]|[a-z][A-Z])"
_KNOWN_SECRET = r"@|%(?:25)?40|eyJ|[0-9a-fA-F]{12}|\d{4}[ +-]\d{4}"


def identify_urls(urls: pl.Series, keep: Collection[str]) -> pl.DataFrame:
    """For each URL, its `text` as `shown_url` gives it, and the digests of that.

    They are `key`, as of `page_digest`; `path` and `parameters`, as of `page_parts`; and `folded`,
    of the path as some servers see it: in lower case, with no `/index.php` or ending like `.html`.
    """
    shown = partial(shown_url, keep=keep, unlikely=True)
    is_rare = _is_rare(urls)
    texts = for_chosen(urls, is_rare, _each(shown, pl.String))
    keys = for_chosen(texts, is_rare, _each(page_key, pl.String))
    base, query = urls.str.splitn("?", 2).struct.unnest()
    query = for_chosen(keys, is_rare, lambda rare: rare.str.extract(r"^/[^?]*\?([^#]*)"), query)
    paths = pl.DataFrame({"base": base, "key": keys})
    table = per_distinct(paths, ["base", "key"], _describe_paths).hstack(_queries(query, keep))
    return table.select(
        *("path", "folded", "parameters"),
        key=pl.col("path") + pl.col("pairs").fill_null(0),
        text=pl.coalesce(texts, pl.concat_str("base", "query", separator="?", ignore_nulls=True)),
    )


def find_secrets(urls: pl.Series) -> pl.DataFrame:
    """Whether each URL holds a `secret`, and whether that is an `email` address."""
    suspects = _may_hold_secret(urls)
    secret = for_chosen(urls, suspects & urls.str.contains("/"), _each(holds_secret, pl.Boolean))
    email = for_chosen(urls, suspects, _each(holds_email_address, pl.Boolean))
    return pl.DataFrame({"secret": secret, "email": email}).fill_null(False)


def readable_urls(urls: pl.Series) -> pl.Series:
    """`readable` of each URL."""

    def decode(escaped: pl.Series) -> pl.Series:
        plain = _decoded(escaped, {one: one for one in [*_ASCII_ESCAPES, "="]})
        is_usual = _each(str.isprintable, pl.Boolean)(plain.fill_null("\n"))
        is_rare = ~is_usual | plain.str.contains("\ufffd")
        return for_chosen(escaped, is_rare, _each(readable, pl.String), plain)

    return for_chosen(urls, urls.str.contains("%[89a-fA-F]"), decode, urls)


def path_keys(urls: pl.Series) -> pl.Series:
    """`page_key` of URLs that have no query."""
    keys = for_chosen(urls, ~_is_rare(urls), _usual_path_keys)
    return for_chosen(urls, keys.is_null(), _each(page_key, pl.String), keys)


def _is_rare(urls: pl.Series) -> pl.Series:
    return ~urls.str.contains(_USUAL_URL) | urls.str.contains(_RARE_IN_URL)


def _describe_paths(urls: pl.DataFrame) -> pl.DataFrame:
    """The `path` and `folded` digests of each `key` if it is known, or else of its URL's `base`."""
    keys = urls["key"].str.replace(r"^(/[^?]*)\?[^#]*", "$1")
    keys = for_chosen(urls["base"], keys.is_null(), path_keys, keys)
    path, route = keys.str.splitn("#", 2).struct.unnest()
    path = path.str.to_lowercase().str.replace(r"([^/])\.(?:html?|php|aspx)$", "$1")
    folded = path.str.replace(r"^/index\.php/", "/") + ("#" + route).fill_null("")
    digests = _digests(keys)
    folded = for_chosen(folded, folded != keys, _digests, digests)
    return pl.select(path=digests, folded=pl.when(keys.str.starts_with("/")).then(folded))


def _usual_path_keys(urls: pl.Series) -> pl.Series:
    """`page_key` of usual URLs that have no query. Null if the decoded path is rare."""
    paths = _plainest(urls.str.replace(r"^https?://[^/]*", ""), IN_SEGMENT, "/")
    is_rare = paths.str.contains(_RARE_IN_PATH).fill_null(True)
    keys = paths.str.replace(f"(?i)(?:/{INDEX_FILE.pattern})*/?$", "").replace("", "/")
    return keys.set(is_rare, None)


def _queries(queries: pl.Series, keep: Collection[str]) -> pl.DataFrame:
    """Each `query` as it is shown, its `parameters`, and the sum of their digests, `pairs`."""
    rows = queries.str.split("&").to_frame("part").with_row_index("row")
    parts = per_distinct(rows.drop_nulls().explode("part"), ["part"], partial(_parts, keep=keep))
    parts = parts.filter(pl.col("shown") != "")
    is_first = (pl.col("row").hash() + pl.col("pair") + pl.col("prior")).is_first_distinct()
    distinct = parts.filter(is_first).group_by("row")
    found = distinct.agg(parameters=pl.struct(*PARAMETER.to_schema()), pairs=pl.sum("pair"))
    spelled = parts.group_by("row").agg("shown")
    found = found.join(spelled.select("row", query=pl.col("shown").list.join("&")), "row")
    return rows.select("row").join(found, "row", "left", maintain_order="left")


def _parts(parts: pl.DataFrame, keep: Collection[str]) -> pl.DataFrame:
    """The fields of PARAMETER for each `name=value`, and how it is `shown`: empty if it is not."""
    part = parts["part"]
    name, value = map(_plainest_in_query, part.str.splitn("=", 2).struct.unnest())
    # Unless it may hold a secret, a value counts only by having no, one or more characters.
    like = value.str.head(2).str.replace_all(".", "x").zip_with(~_may_hold_secret(value), value)
    pairs = pl.DataFrame({"spelled": name, "like": like})
    table = per_distinct(pairs, pairs.columns, _priors)
    is_shown = (table["prior"] >= ParameterPrior.NEUTRAL) & (name != "")
    is_asked_for = table["name"].is_in(_digests(pl.Series(list(keep), dtype=pl.String)).implode())
    is_marked = part.str.starts_with("%")  # perhaps, as `shown_url` marks one that it keeps
    may_be_kept = is_asked_for | is_marked | (table["prior"] == ParameterPrior.UNLIKELY)
    alone = _each(lambda one: shown_url(f"/?{one}", keep, unlikely=True)[2:], pl.String)
    return table.select(
        *("name", "prior"),
        pair=_digests("?" + name + "=" + value.fill_null("None")),
        shown=for_chosen(part, may_be_kept & ~is_shown, alone, part.set(~is_shown, "")),
    )


def _priors(pairs: pl.DataFrame) -> pl.DataFrame:
    rows = [(text_digest(name.lower()), parameter_prior(name, like)) for name, like in pairs.rows()]
    return pl.DataFrame(rows, {"name": pl.UInt64, "prior": pl.UInt8}, orient="row")


def _plainest_in_query(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all("+", " ", literal=True)
    plain = _plainest(texts, IN_QUERY)
    alone = _each(partial(plainest, reserved=IN_QUERY), pl.String)
    return for_chosen(texts, plain.is_null() & texts.is_not_null(), alone, plain)


def _plainest(texts: pl.Series, reserved: re.Pattern[str], separator: str = "") -> pl.Series:
    """`plainest` of each text, or of each of its pieces between separators. Null if it is rare."""

    def decode(escaped: pl.Series) -> pl.Series:
        plain = _decoded(escaped, _plainest_ascii(reserved, separator))
        is_rare = plain.str.contains(_RARE_IN_TEXT) | (plain != plain.str.normalize("NFC"))
        return plain.set(is_rare.fill_null(False), None)

    return for_chosen(texts, texts.str.contains(f"[^0-9A-Za-z_.,:{separator}-]"), decode, texts)


@cache
def _plainest_ascii(reserved: re.Pattern[str], separator: str) -> dict[str, str]:
    """Each ASCII character and its escapes, as `plainest` spells them."""
    characters = [chr(code) for code in range(128) if chr(code) not in ("%", separator)]
    return {one: plainest(one, reserved) for one in _ASCII_ESCAPES + characters}


def _decoded(texts: pl.Series, respelled: Mapping[str, str]) -> pl.Series:
    """Texts with their UTF-8 escapes decoded. The ASCII escapes, and `=`, must be `respelled`.

    They are decoded in C, as quoted-printable. One with a stray `%` or a newline becomes null.
    """
    is_rare = texts.str.contains(_STRAY_PERCENT_OR_NEWLINE)
    quoted = {old: new.replace("=", "=3D").replace("%", "=25") for old, new in respelled.items()}
    changes = {old: new for old, new in quoted.items() if new != old}
    lines = texts.set(is_rare, "").str.replace_many(changes, leftmost=True).str.join("\n")
    plain = a2b_qp(lines.cast(pl.Binary).item().replace(b"%", b"=")).decode(errors="replace")
    return pl.Series([plain]).str.split("\n")[0].head(len(texts)).set(is_rare, None)


def _may_hold_secret(texts: pl.Series) -> pl.Series:
    """True at least wherever `holds_secret` is."""
    is_suspect = texts.str.contains(f"{_KNOWN_SECRET}|[0-9A-Za-z_-]{{16}}")
    pattern = f"{_KNOWN_SECRET}|{_SWITCH}[0-9A-Za-z_-]*{_SWITCH}"
    return for_chosen(texts, is_suspect, lambda some: some.str.contains(pattern)).fill_null(False)


def _digests(texts: pl.Series) -> pl.Series:
    """`text_digest` of each. Polars has no BLAKE2, so this is the one loop over all of them."""
    found = [blake2b(text, digest_size=8).digest() for text in texts.cast(pl.Binary).to_list()]
    return pl.Series(found, dtype=pl.Binary).bin.reinterpret(dtype=pl.UInt64, endianness="big")


def _each(
    function: Callable[[str], Any], dtype: type[pl.DataType]
) -> Callable[[pl.Series], pl.Series]:
    return lambda texts: pl.Series(list(map(function, texts.to_list())), dtype=dtype)
