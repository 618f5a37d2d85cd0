"""What people's views show of each URL, which decides the page that it names."""

import polars as pl

from semwum.traffic.requests.schema import MOVED
from semwum.traffic.totals import Totals, sums
from semwum.traffic.visitors.visits import CONTINUES_VISIT

SAME_SIZE = 0.01  # responses of one page differ by less
_SIZE_STEP = SAME_SIZE / 4  # to which the logarithms of sizes are rounded
_PLACE = ["host", "site", "target"]  # which tell whether a view is of the chosen site


def count_views(views: pl.DataFrame, requests: pl.DataFrame, urls: pl.DataFrame) -> Totals:
    """The totals of a part's views, by visitor and time, and of its linked requests.

    | Table | For each | Values |
    |---|---|---|
    | `views` | `url` and `size` | `views`, `events`, `first`, `last`, `visitors`, and their signs |
    | `redirects` | `url` that moved, and the `landing` that was viewed | `redirects`, `last` |

    Visitors are `searched` if they came from a search, `entered` if their visit began there, and
    `switched` if they came from the same path.
    """
    goes_on = CONTINUES_VISIT & pl.col("session").eq_missing(pl.col("session").shift())
    is_new = pl.col("is_new")
    keyed = views.with_columns(urls.select("key", "path")[views["url"]]).with_columns(
        is_new=(pl.col("visitor") ^ pl.col("key")).is_first_distinct(), goes_on=goes_on
    )
    size = (pl.col("bytes").log() / _SIZE_STEP).round().cast(pl.Int32, strict=False).alias("size")
    # A framework's data may spell a page otherwise than the address bar, which referrers show.
    spelling = (
        pl.when(pl.col("fetch") == "data").then("referrer").otherwise("url").alias("spelling")
    )
    viewed = sums(
        keyed,
        [*_PLACE, "url", spelling, size],
        views=pl.lit(1),
        events=pl.col("role") == "event",
        first=pl.col("time"),
        last=pl.col("time"),
        visitors=is_new,
        searched=is_new & (pl.col("referrer_kind") == "search"),
        entered=is_new & ~pl.col("goes_on") & pl.col("came_from").is_null(),
        switched=is_new & pl.col("goes_on") & (pl.col("path") == pl.col("path").shift()),
    )
    moved = requests.select("url", "time", "landing").filter(requests["status"].is_in(MOVED))
    moved = moved.with_columns(requests["history_row"][moved["landing"]]).drop("landing")
    moved = moved.join(views.select("history_row", *_PLACE, landing="url"), "history_row")
    return Totals(
        views=viewed,
        redirects=sums(
            moved, [*_PLACE, "url", "landing"], redirects=pl.lit(1), last=pl.col("time")
        ),
    )


def median_sizes(viewed: pl.DataFrame, key: str) -> pl.DataFrame:
    """For each key of some rows of the table of `views`, the median `size` in bytes."""
    views = pl.col("views")
    sized = viewed.drop_nulls("size").sort("size")
    median = pl.col("size").filter(2 * views.cum_sum() >= views.sum()).first()
    return sized.group_by(key).agg((median * _SIZE_STEP).exp())


def size_variety(viewed: pl.DataFrame) -> float:
    """The chance that two of the site's URLs differ in size."""
    sizes = viewed.group_by("url").agg(pl.max("size"))["size"].drop_nulls()
    classes = (sizes * _SIZE_STEP / (2 * SAME_SIZE)).round().unique_counts().to_numpy()
    return float(1 - ((classes / len(sizes)) ** 2).sum()) if len(sizes) else 0


def is_same_size(one: pl.Expr, other: pl.Expr) -> pl.Expr:
    """Whether two sizes may be of one page; null if either is unknown."""
    return (one / other - 1).abs() <= SAME_SIZE
