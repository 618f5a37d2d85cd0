"""The URL table: all that judging needs to know of each URL, so that its text can be forgotten.

A request's `url` is a row of it. Take `/a/?pos=2&utm_source=x`. Its `text` is `/a/?pos=2`, whose
digest is its `id`. `key` is the digest of `/a?pos=2`, which all its spellings share, and `path`
that of `/a`. Judging adds `target`, a small number for the key, and `page`, the key less the
parameters that name no page.
"""

from collections.abc import Sequence

import polars as pl

from semwum.core.columns import digests, per_distinct
from semwum.logs import LogSettings
from semwum.traffic.pages.kinds import KIND, is_document, is_error_page, is_probe
from semwum.traffic.pages.purposes import looks_like_action, looks_like_record, looks_personal
from semwum.urls import PARAMETER, covered, find_secrets, identify_urls, text_digest

TEMPLATES = ("shape", "leaf", "folder")  # from the narrowest to the widest
# For each flag, the options whose globs set it.
GLOB_FLAGS = {"excluded": ("include", "exclude"), "as_page": ("as_pages",), "allowed": ("public",)}
_FLAGS = [
    "home",  # its path is `/`
    "robots_txt",
    "probe",  # scanners try it
    "is_file",  # a page that loads nothing, such as a PDF
    "personal",  # named like an account's or the staff's page
    "action",  # named like something that is done, or like an error page
    "record",  # named by an id or a query
    "secret",  # it holds a token or an e-mail address
    "email",
]
URLS = pl.Schema(
    {
        "id": pl.UInt64(),  # a digest of the spelling and the kind
        "text": pl.String(),  # the spelling; in a model, null unless its page is public
        "is_read": pl.Boolean(),  # true if that spelling is the input's, and null if a model's
        "kind": KIND,  # what its name suggests; null for a page
        "path": pl.UInt64(),  # the digest of its page key without the query
        "folded": pl.UInt64(),  # the same in its plain spelling; null if the URL is no path
        "key": pl.UInt64(),  # the digest of its page key
        "parameters": pl.List(PARAMETER),  # digests of each name and `name=value`, and its prior
        **dict.fromkeys(TEMPLATES, pl.UInt32()),
        **dict.fromkeys([*_FLAGS, *GLOB_FLAGS], pl.Boolean()),
        "conversions": pl.List(pl.UInt64()),  # digests of the user's globs of them that cover it
    }
)
_KIND_NUMBER = pl.col("kind").to_physical().cast(pl.UInt64).add(1).fill_null(0)
_ORIGIN = r"^https?://[^/?]*"
_VARIABLE_PART = r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){2,}[0-9a-f]*|\d+"


def describe_urls(urls: pl.Series, kinds: pl.Series, settings: LogSettings) -> pl.DataFrame:
    """A row of the URL table for each URL as it was logged, given the kind of its name."""
    table = identify_urls(urls, [name.lower() for name in settings.keep_params])
    table = table.with_columns(
        logged=urls, kind=kinds, base=table["text"].str.splitn("?", 2).struct[0]
    )
    table = per_distinct(table, ["base"], _templates)
    text, logged = pl.col("text"), pl.col("logged")
    path = pl.lit(table["text"].str.replace(_ORIGIN, ""))
    names = pl.col("parameters").list.eval(pl.element().struct["name"]).list.sum().fill_null(0)
    table = table.with_columns(
        (pl.col(TEMPLATES).xor(names) % 2**32).cast(pl.UInt32),
        id=(pl.lit(digests(table["text"])) ^ pl.col("key")) + _KIND_NUMBER,
        is_read=True,
        home=pl.col("path") == text_digest("/"),
        robots_txt=logged == "/robots.txt",
        probe=is_probe(logged),
        is_file=is_document(text),
        personal=looks_personal(path),
        action=looks_like_action(path) | is_error_page(path),
        record=looks_like_record(path),
        **dict.fromkeys(GLOB_FLAGS, False),
        conversions=pl.lit(None, URLS["conversions"]),
    )
    return table.hstack(find_secrets(table["text"])).select(URLS.names())


def describe_pages(urls: Sequence[str]) -> pl.DataFrame:
    """The same for URLs that are known to be pages."""
    texts = pl.Series(urls, dtype=pl.String)
    return describe_urls(texts, pl.Series(dtype=KIND).clear(len(texts)), LogSettings())


def with_targets(urls: pl.DataFrame) -> pl.DataFrame:
    """Add `target`, a small number for all spellings of a URL; and `bare`, that of its path alone.

    `/a?ajax=1` and `/a` have one key, but are two targets.
    """
    urls = urls.with_columns(
        target=(pl.col("key") + _KIND_NUMBER).rank("dense").cast(pl.UInt32) - 1
    )
    is_page, has_query = pl.col("kind").is_null(), pl.col("parameters").is_not_null()
    paths = urls.filter(is_page, ~has_query).unique("path")
    bare = pl.col("path").replace_strict(
        paths["path"], paths["target"], default=None, return_dtype=pl.UInt32
    )
    return urls.with_columns(bare=pl.when(is_page, has_query).then(bare))


def with_glob_flags(urls: pl.DataFrame, settings: LogSettings) -> pl.DataFrame:
    """Mark the URLs that the user's globs cover. One with no text keeps the marks that it had."""
    text, texts = pl.col("text"), urls["text"].drop_nulls()
    flags = {
        "excluded": text.is_in(list(settings.unwanted(texts))),
        "as_page": text.is_in(covered(texts, settings.as_pages)),
        "allowed": text.is_in(covered(texts, settings.public)),
    }
    in_force = {flag: any(getattr(settings, name) for name in GLOB_FLAGS[flag]) for flag in flags}
    if globs := settings.conversion_globs():
        marks = pl.concat_list(
            pl.when(text.is_in(covered(texts, [one.glob]))).then(pl.lit(one.digest, pl.UInt64))
            for one in globs
        )
        urls = urls.with_columns(
            pl.when(text.is_null()).then("conversions").otherwise(marks.list.drop_nulls())
        )
    return urls.with_columns(
        pl.when(text.is_null()).then(pl.col(flag) & in_force[flag]).otherwise(holds).alias(flag)
        for flag, holds in flags.items()
    )


def _templates(urls: pl.DataFrame) -> pl.DataFrame:
    """Digests of three templates of each `base`, a URL with no query.

    For `/shop/12/reviews` they are `/shop/#/reviews`, `*/reviews` and `/shop/#/*`.
    """
    path = urls["base"].str.replace(_ORIGIN, "").str.strip_suffix("/")
    shape = path.str.replace_all(_VARIABLE_PART, "#")
    leaf = shape.str.split("/").list.last()
    folder = shape.str.strip_suffix(pl.lit(leaf))
    return pl.DataFrame(list(map(digests, [shape, leaf, folder])), TEMPLATES)
