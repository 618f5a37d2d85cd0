"""Does a query parameter name a page? Only if something shows that it does.

Each sign is counted over the URLs that have the parameter. Its rate on one path is smoothed toward
its rate on all, since one name may serve two ends.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import polars as pl

from semwum.traffic.pages.view_counts import is_same_size, median_sizes, size_variety
from semwum.traffic.signals import COUNTS, Signal, counts, log_odds, rate
from semwum.urls import ParameterPrior, parameter_names, text_digest

_NAME_CASES = 5  # what a name's rate on all paths counts for, beside its cases on one
_FEW_PATHS = 3  # on which a parameter is half as widespread as it can be
_PRIOR = pl.col("prior")

PARAMETER_SIGNALS = [
    Signal("it is named like an id or a selector", 4, _PRIOR == ParameterPrior.LIKELY),
    Signal("its name says nothing", -1, _PRIOR == ParameterPrior.NEUTRAL),
    Signal("it is named like a tag or a session", -3, _PRIOR == ParameterPrior.UNLIKELY),
    Signal("its pages are never viewed without it", 3, pl.col("needed")),
    Signal("its values lead to different sizes", 5, pl.col("differing") ** 2),
    Signal("it leaves the size as it is", -5, pl.col("same") ** 2 * pl.col("sizes_vary")),
    Signal("people go from one of its values to another", 5, pl.col("switched") ** 2),
    Signal("several people come to one value from a search", 2, pl.col("searched")),
    Signal("it only comes with arrivals at pages that exist without it", -6, pl.col("tag") ** 8),
    Signal("it is added to many pages that exist without it", -3.5, pl.col("widespread")),
]


def judge_parameters(views: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """For each parameter's `name` and `prior` on each `path`, the inputs of its signals.

    `views` is the site's table of that name from `count_views`.
    """
    uses, name = _parameters(urls).drop("url"), ["name", "prior"]
    viewed, known = _viewed(views, urls, uses["path"]), uses.select(*name, "path").unique()
    uses = pl.concat(
        [_with_comparisons(uses.join(viewed, "key").unique(), viewed), known], how="diagonal"
    )
    is_optional = pl.coalesce("visitors_without", "visitors_bare").is_not_null()
    is_needed = pl.col("visitors_without").is_null() & pl.col("like_bare").is_null()
    as_tag = pl.col("entered") * is_optional
    signs = {
        "needed": is_needed * (1 - as_tag),
        "differing": ~pl.col("same"),
        "same": pl.when(is_optional).then("same"),
        "switched": pl.when(pl.col("rest") == pl.col("path")).then("switched").otherwise(0),
        "searched": pl.col("searched") > 1,
        "tag": as_tag,
    }
    # The root keeps one busy URL from speaking for all.
    weighted = {name: value * pl.col("visitors").sqrt() for name, value in counts(signs).items()}
    is_added = is_optional & pl.col("visitors").is_not_null()
    by_path = uses.select(*name, "path", **weighted, added=is_added).group_by(*name, "path").sum()
    paths = (pl.col("added") > 0).sum().over(name)
    on_all_paths = by_path.select(COUNTS.sum().over(name))
    return by_path.select(
        *name,
        "path",
        *(
            rate(sign, pl.lit(on_all_paths.select(rate(sign)).to_series()), _NAME_CASES).alias(sign)
            for sign in signs
        ),
        widespread=paths / (paths + _FEW_PATHS),
        sizes_vary=pl.lit(size_variety(views)),
    )


def ignored_parameters(
    judged: pl.DataFrame, urls: pl.DataFrame, keep: Sequence[str], drop: Sequence[str]
) -> pl.DataFrame:
    """The `url`, `name` and `pair` of each parameter in the URL table that names no page.

    The user's names outrank their wildcards, and among equals `drop` outranks `keep`.
    """
    names_page = (log_odds(PARAMETER_SIGNALS) > 0) & (_PRIOR != ParameterPrior.NEVER)
    verdicts = judged.select("name", "prior", "path", names_page=names_page)
    is_ignored = (~pl.col("names_page") & ~_matches(keep, urls)) | _matches(drop, urls)
    is_ignored = (is_ignored & ~_is_named(keep)) | _is_named(drop)
    parameters = _parameters(urls).join(verdicts, ["name", "prior", "path"])
    return parameters.filter(is_ignored).select("url", "name", "pair")


def _parameters(urls: pl.DataFrame) -> pl.DataFrame:
    """A row for each parameter of each `url`."""
    queried = urls.select("path", "key", "parameters").with_row_index("url")
    return queried.drop_nulls("parameters").explode("parameters").unnest("parameters")


def _is_named(names: Sequence[str]) -> pl.Expr:
    digests = pl.Series([text_digest(name.lower()) for name in names], dtype=pl.UInt64)
    return pl.col("name").is_in(digests.implode())


def _matches(names: Sequence[str], urls: pl.DataFrame) -> pl.Expr:
    """Whether a parameter fits a name with a wildcard. Only `*` fits one whose text is lost."""
    globs = [name for name in names if "*" in name]
    if not globs or "*" in globs:
        return pl.lit(bool(globs))
    patterns = [glob.lower().replace("[", "[[]") for glob in globs]  # as in `filter[*]`
    texts = urls.drop_nulls(["parameters", "text"])["text"]
    known = {name for text in texts for name in parameter_names(text)}
    return _is_named([name for name in known if any(fnmatchcase(name, one) for one in patterns)])


def _viewed(views: pl.DataFrame, urls: pl.DataFrame, paths: pl.Series) -> pl.DataFrame:
    """For each `key` on some paths: its median `size`, its `visitors` and how many `searched`.

    Also the shares of them who `entered` the site there, and who `switched` to it on its path.
    """
    keyed = views.hstack(urls.select("key", "path")[views["url"]])
    keyed = keyed.filter(pl.col("path").is_in(paths.implode()))
    shares = pl.sum("entered", "switched") / pl.sum("visitors")
    summed = keyed.group_by("key").agg(pl.sum("visitors", "searched"), shares)
    return summed.join(median_sizes(keyed, "key"), "key", "left")


def _with_comparisons(uses: pl.DataFrame, viewed: pl.DataFrame) -> pl.DataFrame:
    """Add whether each use of a parameter has the `same` size as the URL without it, its `rest`.

    Failing that URL, it is compared with the most viewed one that has another value. It is
    `like_bare` if it has the size of its path alone.
    """
    uses = uses.with_columns(rest=pl.col("key") - pl.col("pair"))
    sizes, size = viewed.select("key", "size", "visitors"), pl.col("size")
    uses = uses.join(sizes, left_on="rest", right_on="key", how="left", suffix="_without")
    uses = uses.join(sizes, left_on="path", right_on="key", how="left", suffix="_bare")
    group = pl.struct("name", "rest").rle_id()
    is_first, first = group.is_first_distinct(), size.first().over(group)
    second = pl.when(group == group.shift(-1)).then(size.shift(-1))
    reference = pl.coalesce("size_without", pl.when(is_first).then(second).otherwise(first))
    # Beside the bare path another parameter may cause a difference, but not a likeness.
    like_bare = pl.when(is_same_size(size, pl.col("size_bare"))).then(True)
    ranked = uses.sort("rest", "name", "visitors", "key", descending=True)
    same = pl.coalesce(is_same_size(size, reference), like_bare)
    return ranked.with_columns(same=same, like_bare=like_bare)
