"""Learning which query parameters name a page.

One does if its values lead to responses of different sizes. Where sizes tell nothing, one does not
if it is added to many pages that exist without it.
"""

from collections.abc import Sequence

import polars as pl

from semwum.urls import ParameterPrior, text_digest

_SAME_SIZE = 0.01  # responses of one page differ by less
_MAJORITY = 0.7
_COMPARISONS = 2  # at the least; a name that is likely to name a page needs _FIRM_COMPARISONS
_FIRM_COMPARISONS = 10
_MANY_PATHS = 3


def ignored_parameters(
    views: pl.DataFrame, urls: pl.DataFrame, keep: Sequence[str], drop: Sequence[str]
) -> pl.DataFrame:
    """The `url`, `name` and `pair` of each parameter in the URL table that names no page."""
    parameters = urls.select("path", "key", "parameters").with_row_index("url")
    parameters = parameters.drop_nulls("parameters").explode("parameters").unnest("parameters")
    if parameters.is_empty():
        return parameters.select("url", "name", "pair")
    viewed = _viewed(views, urls)
    uses = _compared(parameters.drop("url").unique().join(viewed, "key"), viewed)
    by_path = uses.group_by("name", "path").agg(_counts())
    verdicts = uses.group_by("name", "prior").agg(_counts())
    verdicts = verdicts.select("name", "prior", ignored=_is_ignored(_sizes_vary(viewed)))
    # One name may serve two ends, so a path where it plainly changes the page keeps it.
    exceptions = by_path.filter(_mostly("differing"), pl.col("values") >= 2).select(
        "name", "path", naming=True
    )
    parameters = parameters.join(verdicts, ["name", "prior"], "left").join(
        exceptions, ["name", "path"], "left"
    )
    name, prior = pl.col("name"), pl.col("prior")
    is_ignored = pl.col("ignored").fill_null(prior <= ParameterPrior.UNLIKELY)
    is_ignored &= pl.col("naming").is_null() | (prior <= ParameterPrior.UNLIKELY)
    overruled = (is_ignored & ~name.is_in(_digests(keep))) | name.is_in(_digests(drop))
    return parameters.filter(overruled).select("url", "name", "pair")


def _digests(names: Sequence[str]) -> pl.Series:
    return pl.Series([text_digest(name.lower()) for name in names], dtype=pl.UInt64).implode()


def _viewed(views: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """For each `key`: its views, its median size, and its arrivals from search engines."""
    keyed = views.select(
        "bytes", key=urls["key"][views["url"]], searched=pl.col("referrer_kind") == "search"
    )
    return keyed.group_by("key").agg(pl.sum("searched"), size=pl.median("bytes"), views=pl.len())


def _sizes_vary(viewed: pl.DataFrame) -> bool:
    """Whether the site's pages have sizes by which they can be told apart."""
    classes = (viewed["size"].drop_nulls().log() / (2 * _SAME_SIZE)).round().value_counts()["count"]
    return len(classes) >= 3 and 2 * classes.to_numpy().max() <= classes.sum()


def _compared(uses: pl.DataFrame, viewed: pl.DataFrame) -> pl.DataFrame:
    """Add whether each use of a parameter has the `same` size as the URL without it.

    Failing that URL, it is compared with the most viewed one that has another value.
    """
    uses = uses.with_columns(rest=pl.col("key") - pl.col("pair"))  # the key without it
    sizes = viewed.select("key", "size", "views")
    uses = uses.join(sizes, left_on="rest", right_on="key", how="left", suffix="_without")
    uses = uses.join(sizes, left_on="path", right_on="key", how="left", suffix="_bare")
    ranked = uses.sort("views", "key", descending=True)
    other = (
        pl.when(pl.int_range(pl.len()) > 0)
        .then(pl.first("size"))
        .otherwise(pl.col("size").shift(-1))
    )
    reference = pl.coalesce("size_without", other.over("name", "rest"))

    def is_like(size: pl.Expr) -> pl.Expr:
        return (pl.col("size") / size - 1).abs() <= _SAME_SIZE

    # Beside the bare path another parameter may cause a difference, but not a likeness.
    like_bare = pl.when(is_like(pl.col("size_bare"))).then(True)
    return ranked.with_columns(
        same=pl.coalesce(is_like(reference), like_bare),
        optional=pl.coalesce("views_without", "views_bare").is_not_null(),
    )


def _counts() -> list[pl.Expr]:
    """Over a parameter's URLs: how many were `compared`, and were the `same` size or `differing`.

    `omitted` is the share whose URL was also viewed without the parameter, and `optional` the
    share where that or the bare path was.
    """
    return [
        pl.sum("same", "searched"),
        (~pl.col("same")).sum().alias("differing"),
        pl.count("same").alias("compared"),
        pl.col("views_without").is_not_null().mean().alias("omitted"),
        pl.mean("optional"),
        pl.n_unique("path").alias("paths"),
        pl.n_unique("pair").alias("values"),
    ]


def _mostly(outcome: str, least: int = _COMPARISONS) -> pl.Expr:
    return (pl.col("compared") >= least) & (pl.col(outcome) >= _MAJORITY * pl.col("compared"))


def _is_ignored(sizes_vary: bool) -> pl.Expr:
    """Whether a parameter names no page, by its `_counts` and its prior."""
    prior, on_many_paths = pl.col("prior"), pl.col("paths") >= _MANY_PATHS
    is_optional = pl.col("optional") >= 0.5
    is_needed = (pl.col("omitted") == 0) & (pl.col("values") >= 2) & ~on_many_paths
    names_pages = is_needed & (_mostly("differing") | (pl.col("searched") >= 2))
    if sizes_vary:
        if_neutral = _mostly("same") & (is_optional | on_many_paths)
        if_likely = _mostly("same", _FIRM_COMPARISONS) & (pl.col("omitted") >= 0.5)
        if_likely &= pl.col("differing") <= pl.col("compared") / 10
    else:
        if_neutral = on_many_paths & is_optional & ~_mostly("differing")
        if_likely = pl.lit(False)
    return (
        pl.when(prior <= ParameterPrior.UNLIKELY)
        .then(~names_pages | (prior == ParameterPrior.NEVER))
        .when(prior == ParameterPrior.NEUTRAL)
        .then(if_neutral)
        .otherwise(if_likely)
    )
