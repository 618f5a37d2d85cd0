"""From requests to visits, each with the facts from which its signals are computed.

A visit is a run of one visitor's requests and widget records with no long pause. Nothing here
needs another visitor's requests.
"""

import polars as pl

from semwum.traffic.requests.addresses import ADDRESSES_A_NETWORK
from semwum.traffic.requests.referrers import LONGEST_PAUSE
from semwum.traffic.visitors.shared_addresses import split_shared_visitors

_TAB_SECONDS = 30  # allowed for free, since a browser may open many tabs at once
_VISITOR_FACTS = ["visitor", "address", "agent", "client", "device", "released", "time"]
# Of rows by visitor and time: whether one is of the same visit as the row before it.
CONTINUES_VISIT = pl.col("visitor").eq_missing(pl.col("visitor").shift()) & (
    pl.col("time").diff().fill_null(0) <= LONGEST_PAUSE
)


def with_visit_numbers(*tables: pl.DataFrame) -> list[pl.DataFrame]:
    """Add `visit` to tables that are each by visitor and time. The numbers run from 0 over all."""
    rows = pl.concat(
        table.select("visitor", "time", table=number) for number, table in enumerate(tables)
    )
    if len(rows) > len(tables[0]):
        rows = rows.sort("visitor", "time", maintain_order=True)
    rows = rows.select("table", visit=(~CONTINUES_VISIT).cum_sum() - 1)
    return [
        table.with_columns(rows.filter(table=number)["visit"])
        for number, table in enumerate(tables)
    ]


def describe_visits(
    requests: pl.DataFrame, views: pl.DataFrame, records: pl.DataFrame, urls: pl.DataFrame
) -> pl.DataFrame:
    """A row for each `visit` of some linked requests and widget records, in order.

    `views` are those requests that show a page, with the people at a shared address told apart.
    A visit's browsing is taken from its views or from its records, whichever show more of it.
    """
    status = pl.col("status")
    is_refused = status.is_between(400, 498)
    # A page's own broken calls and prefetches are not the visitor's doing.
    is_chosen = pl.col("kind").is_null() & ~pl.col("prompt") & ~pl.col("prefetch")
    signs = {
        "reads_robots_txt": pl.col("robots_txt"),
        "probes": pl.col("probe") & (is_refused | pl.col("kind").is_in(["probe", "API or cron"])),
        "revalidates": status == 304,
        "tagged": pl.coalesce("utm_source", "utm_campaign").is_not_null(),
        "loads": pl.col("visitor_loads"),
    }
    rows = requests.lazy().select("visit", *_VISITOR_FACTS, **signs, errors=is_refused & is_chosen)
    browsing = _browsing(views)
    if len(records):
        rows = pl.concat([rows, records.lazy().select("visit", *_VISITOR_FACTS)], how="diagonal")
        browsing = pl.concat([browsing, _browsing(_recorded_views(records, urls))])
        browsing = browsing.sort("views", descending=True, maintain_order=True)
        browsing = browsing.unique("visit", keep="first")
    facts = pl.first(*_VISITOR_FACTS), pl.col(*signs).any(), pl.sum("errors")
    visits = rows.group_by("visit").agg(facts).join(browsing, "visit", "left").sort("visit")
    engaged = pl.sum("followed") + pl.sum("revalidates")  # one page's loyal reader has it cached
    # These count in full in their own visit, and in the visitor's others by how often they occur.
    habits = (
        pl.max_horizontal(s, pl.mean(s).over("visitor")) for s in ("reads_robots_txt", "probes")
    )
    return visits.with_columns(
        *habits,
        pl.col("views").fill_null(0),
        subnet=pl.col("address") // ADDRESSES_A_NETWORK,
        arrivals_per_link=(pl.sum("arrivals") / (1 + engaged)).over("visitor"),
        recorded=pl.col("visit").is_in(records["visit"].implode()),
    ).collect(engine="in-memory")


def _recorded_views(records: pl.DataFrame, urls: pl.DataFrame) -> pl.DataFrame:
    """The views that records report, in the columns of linked requests."""
    views = records.filter(record="view")
    came_from = urls["target"][views["referrer"]]
    views = views.hstack(urls.select("target", "home", "is_file")[views["url"]])
    views = views.with_columns(came_from=came_from, parent=came_from, prompt=False)
    return split_shared_visitors(views.with_columns(loaded=True, visitor_loads=True))


def _browsing(views: pl.DataFrame) -> pl.LazyFrame:
    """For each `visit`: how its first view came about, and what its later ones did."""
    time, place = pl.col("time"), pl.int_range(pl.len())
    arrives = pl.any_horizontal(
        pl.col(k).ne_missing(pl.col(k).shift()) for k in ("visit", "visitor")
    )
    before = place - pl.when(arrives).then(place).forward_fill()
    elapsed = time - pl.when(arrives).then(time).forward_fill()
    is_linked = pl.col("parent").is_not_null()
    names_itself = pl.col("came_from").eq_missing(pl.col("target"))
    steps = views.lazy().with_columns(
        arrivals=arrives,
        # By the root of the time, since nobody keeps up for long the speed of a burst.
        pace=before / (elapsed + _TAB_SECONDS).sqrt(),
        followed=is_linked & ~names_itself & ~pl.col("prompt"),
        from_itself=names_itself & ~is_linked,
        from_own_page=pl.col("came_from").is_not_null() & ~names_itself,
    )
    visits = steps.group_by("visit").agg(
        pl.first("referrer_kind", "referrer_host", "bare_referrer", "from_itself", "from_own_page"),
        pl.first("target", "home", "is_file", "loaded"),
        pl.sum("arrivals", "followed"),
        pl.max("pace"),
        views=pl.len(),
        pages=pl.n_unique("target"),
    )
    # Whoever forges the first referrer forges the others.
    return visits.with_columns(pl.col("followed") * ~pl.col("from_itself"))
