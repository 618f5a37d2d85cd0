"""What URLs alone say about access: the secrets that they hold, and what they are named like."""

from collections.abc import Sequence

import polars as pl

from semwum.core.arrays import Ints
from semwum.traffic.requests.url_table import describe_pages

_MANY_PEOPLE = 10  # who would not all hold one person's link
_CATALOGUE = 5  # proven pages with tokens in one template, from which those tokens are only ids


def has_secret(is_proven: pl.Expr) -> pl.Expr:
    """Over rows with the URL table's flags: whether each holds an address, a token or a record.

    A record here is an id or a query under a name such as `/account/`.
    """
    has_token = pl.col("secret")
    in_catalogue = (has_token & is_proven).sum().over("folder") >= _CATALOGUE
    is_own_record = pl.col("personal") & (pl.col("record") | has_token)
    return pl.col("email") | is_own_record | (has_token & ~in_catalogue)


def secret_urls(listed: Sequence[str]) -> list[str]:
    """Those of the URLs that a site or a hierarchy lists which hold a secret."""
    is_secret = describe_pages(listed).select(has_secret(pl.lit(True))).to_series()
    return [listed[at] for at in is_secret.arg_true()]


def judge_by_name(urls: Sequence[str], people: Ints) -> pl.DataFrame:
    """Whether each URL is `private`, and an `action`, given only its name and `people`."""
    named = describe_pages(urls).with_columns(pl.col("secret") & pl.Series(people < _MANY_PEOPLE))
    return named.select(
        private=pl.col("personal") | pl.col("secret") | pl.col("email"),
        action=pl.col("action") | pl.col("personal"),
    )
