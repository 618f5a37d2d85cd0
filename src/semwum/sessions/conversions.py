"""Conversions: a table's events, the pages and forms that the user names, and other forms."""

from dataclasses import dataclass

import polars as pl

from semwum.core.arrays import Floats, Ints, Mask
from semwum.core.wording import counted
from semwum.logs import ConversionGlob, LogSettings
from semwum.runtime.parts import Parts
from semwum.runtime.progress import notes
from semwum.traffic import (
    MIN_VISITORS,
    POOLED,
    SERVED,
    Traffic,
    describe_posts,
    judge_posts,
    of_url,
)

_LONGEST_FORM = 3 * 3600  # seconds from a visitor's last view to a request that still counts
_COLUMNS = pl.Schema(
    {
        "view": pl.UInt32(),
        "time": pl.Float64(),
        "order": pl.Int64(),
        "name": pl.String(),
        "kind": pl.String(),
        "value": pl.Float64(),
        "failed": pl.Boolean(),
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class Conversions:
    """What people did beyond viewing, in the order of the sessions' views. It holds no URL."""

    # For each sort of conversion
    names: list[str]  # empty for the forms that the user did not name
    kinds: list[str]  # event, page or form
    # For each conversion
    codes: Ints  # a place in the lists above
    views: Ints  # the place in `Sessions.views` of the view on which it took place
    values: Floats  # NaN where there is none
    failed: Mask  # it is a form that the server answered with an error

    @classmethod
    def of(
        cls, views: Parts, places: Parts, traffic: Traffic, settings: LogSettings
    ) -> "Conversions":
        """From some traffic, its views that are cut, and their `places` in `Sessions.views`."""
        views = views.beside(places)
        views = views.with_columns(number=pl.when("first").then("view").forward_fill())
        parts = [_events(views, traffic), _from_urls(views, traffic, settings)]
        return cls._of_rows(pl.concat([_COLUMNS.to_frame(), *parts], how="diagonal"))

    @classmethod
    def none(cls) -> "Conversions":
        return cls._of_rows(_COLUMNS.to_frame())

    @classmethod
    def _of_rows(cls, rows: pl.DataFrame) -> "Conversions":
        rows = rows.sort("view", "time", "order", "name")
        sorts = rows.select("name", "kind").unique().sort("name", "kind").with_row_index("code")
        codes = rows.join(sorts, ["name", "kind"], maintain_order="left")["code"]
        return cls(
            names=sorts["name"].to_list(),
            kinds=sorts["kind"].to_list(),
            codes=codes.to_numpy(),
            views=rows["view"].to_numpy(),
            values=rows["value"].to_numpy(),
            failed=rows["failed"].fill_null(False).to_numpy(),
        )


def _events(views: Parts, traffic: Traffic) -> pl.DataFrame:
    """A table's events, with their `view`."""
    if not (count := traffic.events.count()):
        return pl.DataFrame()
    keys = ["visitor", "session", "time", "order"]
    rows = views.select(*keys, "view").concat(
        _on_nearest, traffic.events.select(*keys, "event", "value")
    )
    if lost := count - len(rows):
        notes.info(
            "%s of %s belong to no session: they have no id, or their visitor has no page view "
            "that was kept. They count as no conversion.",
            f"{lost:,}",
            counted(count, "event"),
        )
    name = pl.col("event").replace_strict(
        traffic.event_names, default=POOLED, return_dtype=pl.String
    )
    return rows.with_columns(name=name, kind=pl.lit("event"))


def _on_nearest(views: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """A part's events, each on the view before it in its session, or else the nearest other."""
    rows = pl.concat([views, events], how="diagonal")
    rows = rows.filter(pl.col("visitor").is_in(events["visitor"].unique().implode()))
    view, session = pl.col("view"), ["visitor", "session"]
    nearest = pl.coalesce(
        view.forward_fill().over(session),
        pl.when(pl.col("session").is_not_null()).then(view.backward_fill().over(session)),
        view.forward_fill().backward_fill().over("visitor"),
    )
    return rows.sort("time", "order").with_columns(view=nearest).drop_nulls(["event", "view"])


def _from_urls(views: Parts, traffic: Traffic, settings: LogSettings) -> pl.DataFrame:
    """The named pages and forms, and the other forms. Each counts once in a session."""
    views = views.select(
        *("history_row", "address", "agent", "time", "order", "url", "page"),
        *("view", "number", "signed_in"),
    )
    visits, kinds = traffic.log.visits.select("loads", "shows_assets"), traffic.urls.select("kind")
    # What follows a post tells of it too.
    is_post = pl.col("method") == "other"
    requests = traffic.log.requests.filter(is_post | is_post.shift())
    placed = requests.map(describe_posts, visits, kinds).concat(_on_views, views, pl.col("parent"))
    posts = judge_posts(placed).drop_nulls("view")
    named = [_named(one, views, posts, traffic) for one in settings.conversion_globs()]
    # A login may go by any name, but those who send it go on to private pages.
    is_public = ~pl.col("signed_in") & (pl.mean("signed_in").over("target") < 0.5)
    forms = posts.filter("is_form", is_public)
    for rows in named:
        forms = forms.join(rows.filter(kind="form"), "order", "anti")
    forms = forms.with_columns(name=pl.lit(""), kind=pl.lit("form"), form_page="page")
    rows = pl.concat([forms, *named], how="diagonal").with_columns(
        kind=pl.min("kind").over("name"), failed=(pl.col("status") >= 500).fill_null(False)
    )
    # A form that failed and was then accepted counts as accepted.
    rows = rows.sort("failed", "view", "time")
    return rows.filter(pl.struct("number", "name", "form_page").is_first_distinct())


def _named(
    wanted: ConversionGlob, views: Parts, posts: pl.DataFrame, traffic: Traffic
) -> pl.DataFrame:
    """The views and the posts that one glob covers. A URL that takes forms counts by those."""
    covered = pl.col("conversions").list.contains(wanted.digest).fill_null(False)
    urls, requests = traffic.urls.with_columns(covered=covered), traffic.log.requests
    is_covered = of_url(urls["covered"])
    posts, requests = posts.filter(is_covered), requests.filter(is_covered)

    # A frame or an excluded page is no view, but it was served all the same.
    is_served = pl.col("status").is_in(SERVED) & pl.col("reason").ne_missing("prefetch")
    served = requests.filter(is_served, "by_person", method="GET")
    pages = urls.filter("is_page").group_by("page").agg(pl.all("covered")).filter("covered")
    is_page_covered = of_url(traffic.pages["digest"].is_in(pages["page"].implode()), "page")
    shown = [
        views.filter(is_covered.fill_null(is_page_covered)).concat(),  # a restored view has no URL
        served.concat(_on_views, views, pl.col("history_row")).drop_nulls("view"),
    ]
    columns = ["view", "number", "time", "order", "url"]
    opened = pl.concat(part.select(columns) for part in shown)
    if wanted.method == "GET":
        posts = posts.clear()
    elif wanted.method == "POST":
        opened = opened.clear()
    else:
        posts = posts.filter(pl.col("is_form") | ~pl.col("is_unlikely"))
        opened = opened.filter(~_takes_forms(posts, requests, urls))
    parts = [
        posts.select(*columns, "status", kind=pl.lit("form")),
        opened.with_columns(kind=pl.lit("page")),
    ]
    return pl.concat(parts, how="diagonal").with_columns(name=pl.lit(wanted.name))


def _takes_forms(posts: pl.DataFrame, requests: Parts, urls: pl.DataFrame) -> pl.Expr:
    """Whether people send forms to a row's `url`. Where none has yet, spam shows that they can."""
    sent = posts.filter(pl.col("is_form") | pl.col("leads_on"))
    is_accepted = ~pl.col("status").is_between(400, 499)
    accepted = requests.filter(is_accepted, pl.col("came_from").is_not_null(), method="other")
    tried = accepted.sums("target", addresses=pl.struct("target", "address").is_first_distinct())
    tried = tried.filter(pl.col("addresses") >= MIN_VISITORS)
    by_people = of_url(urls["path"]).is_in(sent["path"].implode())
    by_anyone = of_url(urls["target"]).is_in(tried["target"].implode())
    return (by_people | by_anyone).fill_null(len(sent) + len(tried) > 0)


def _on_views(requests: pl.DataFrame, views: pl.DataFrame, row: pl.Expr) -> pl.DataFrame:
    """Requests with the view that is their history's `row`, or else their visitor's last before.

    They gain its `view` or null, its `page` and session `number`, and whether that is `signed_in`.
    """
    logged = views.select(
        *("history_row", "address", "agent", "view", "page", "number"),
        signed_in=pl.col("signed_in").any().over("number"),
        viewed_at="time",
    ).filter(pl.col("address").is_in(requests["address"].unique().implode()))
    logged = logged.drop_nulls("history_row").sort("history_row", "view")
    place = pl.when(row.is_in(logged["history_row"].implode())).then(row).otherwise("history_row")
    placed = requests.with_columns(place=place).sort("place")
    placed = placed.join_asof(logged, left_on="place", right_on="history_row", suffix="_viewed")
    is_theirs = [pl.col(name).eq_missing(pl.col(f"{name}_viewed")) for name in ("address", "agent")]
    is_near = (pl.col("time") - pl.col("viewed_at")).abs() <= _LONGEST_FORM
    return placed.with_columns(pl.when(*is_theirs, is_near).then("view"))
