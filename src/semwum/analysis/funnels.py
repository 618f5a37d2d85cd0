"""Who reaches a goal, where the others leave, and which pages go with reaching it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from semwum.analysis.funnel_progress import Funnel
from semwum.analysis.naming import url_of
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Segments, Where, chosen_sessions
from semwum.analysis.significance import indicator, rate_differences
from semwum.core.arrays import Mask, first_places
from semwum.model import Model
from semwum.traffic import MIN_VISITORS


@analysis
def goal(
    model: Model,
    steps: str | Sequence[str],
    by: str = "profile",
    where: Where = (),
    per: str = "session",
) -> pl.DataFrame:
    """How many sessions reach a page, a concept or a conversion, or go through several in order.

    A session counts as one with those that continue it, after a pause or a trip to a payment site.
    Its profile is judged on what it read before the goal, apart from a checkout's own pages.

    Parameters
    ----------
    model
        A mined model.
    steps
        Globs of public pages, concepts by label or IRI, names that `conversions` lists, or `form`
        for any form. Anything else may come between them.
    by
        A facet to split by: profile, concept, channel, source, campaign, device or period.
    where
        Conditions that sessions must meet, such as `"device=mobile"`.
    per
        With "visitor", all of a visitor's sessions count as one, with the facets of the first.

    Returns
    -------
    polars.DataFrame
        A row for each value of the facet, with a profile's `label`: its `sessions`, how many get
        as far as each of the `steps`, and how many `reached` the last. `difference` is `more` or
        `fewer` if their `share` is clearly unlike the `other_share`, by the corrected `p_value`.
        `value` is the sum of the last step's values, or null if it has none.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import goal
    >>> funnel = goal(semwum.load("site.semwum"), ["/", "/admissions/**"])
    >>> 0 < funnel["reached"].sum() < funnel["sessions"].sum()
    True
    """
    funnel = Funnel.of(model, steps, per)
    segments = Segments.of(funnel.beginnings, by or "profile", where)
    done = indicator(funnel.reached.astype(int), 2)[:, [1]]
    passed = [(pl.col("progress") > step).sum().cast(pl.Int64) for step in range(funnel.length)]
    counts = segments.members.with_columns(progress=funnel.progress, value=funnel.values)
    counts = (
        counts.drop_nulls("group")
        .group_by("group")
        .agg(
            *(count.alias(f"step {step}") for step, count in enumerate(passed)),
            pl.col("value").cast(pl.Float64).sum(),
        )
        .sort("group")
    )
    labels = {profile.id: profile.label for profile in model.profiles}
    names = segments.names
    return segments.test(done).select(
        names,
        *[names.replace_strict(labels).alias("label")] if names.name == "profile" else [],
        segments.sizes.alias("sessions"),
        counts.select(steps=pl.concat_list(pl.exclude("group", "value"))).to_series(),
        pl.col("count").alias("reached"),
        *("share", "other_share", "p_value", "difference"),
        value=pl.lit(None, pl.Float64) if funnel.values is None else counts["value"],
    )


@analysis
def goal_exits(
    model: Model, steps: str | Sequence[str], where: Where = (), per: str = "session"
) -> pl.DataFrame:
    """The last pages of the sessions that do not reach a goal.

    Parameters
    ----------
    model, steps, where, per
        As for `goal`.

    Returns
    -------
    polars.DataFrame
        A row for each number of steps `passed`, most first, and public `page` on which at least
        three people left: their `sessions`, and the `share` of all that got just so far.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import goal_exits
    >>> goal_exits(semwum.load("site.semwum"), ["/", "/admissions/**"]).columns
    ['passed', 'page', 'sessions', 'share']
    """
    sessions, funnel = model.sessions, Funnel.of(model, steps, per)
    lasts, visitors = np.zeros(len(funnel.firsts), int), sessions.visitors[funnel.firsts]
    np.maximum.at(lasts, funnel.units, sessions.offsets[1:] - 1)
    return (
        pl.DataFrame(
            {"passed": funnel.progress, "page": sessions.views[lasts], "visitor": visitors}
        )
        .filter(_chosen(funnel, where) & ~funnel.reached)
        .group_by("passed", "page")
        .agg(pl.n_unique("visitor"), sessions=pl.len().cast(pl.Int64))
        .with_columns(
            url_of(model, "page"), share=pl.col("sessions") / pl.sum("sessions").over("passed")
        )
        .filter(pl.col("page").is_not_null(), pl.col("visitor") >= MIN_VISITORS)
        .drop("visitor")
        .sort("passed", "sessions", "page", descending=[True, True, False])
    )


@analysis
def goal_pages(
    model: Model, steps: str | Sequence[str], where: Where = (), per: str = "session"
) -> pl.DataFrame:
    """The pages after which a goal is reached clearly more or less often than after others.

    Only views before the goal count, and a page is set against other pages and not against all
    sessions, so long sessions do not make every page look good. It shows no cause.

    Parameters
    ----------
    model, steps, where, per
        As for `goal`.

    Returns
    -------
    polars.DataFrame
        A row for each such `page`, apart from the steps themselves, with the most helpful first.
        Of the `sessions` that view it, so many then `reached` the goal. That `share` is `more` or
        `fewer`, as `difference` says, than the `other_share`, by the corrected `p_value`. That is
        the same rate over all the other pages, so a session counts once for each that it views.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import goal_pages
    >>> goal_pages(semwum.load("site.semwum"), "/courses/cs340/sql.html")["page"][0][:14]
    '/courses/cs340'
    """
    sessions, funnel = model.sessions, Funnel.of(model, steps, per)
    rows, views, is_reached = funnel.owners, sessions.views, funnel.reached
    counts = funnel.is_before & _chosen(funnel, where)[rows] & ~funnel.pages[views]
    rows, views = rows[counts], views[counts]
    firsts = first_places(rows, views, len(sessions.pages))
    rows, views = rows[firsts], views[firsts]
    visitors = sessions.visitors[funnel.firsts][rows]
    people = pl.DataFrame({"item": views.astype(np.int64), "visitor": visitors})
    people = people.filter(is_reached[rows]).group_by("item").agg(pl.n_unique("visitor"))
    names = {"item": "page", "units": "sessions", "hits": "reached", "rate": "share"}
    return (
        rate_differences(views, len(sessions.pages), is_reached[rows], visitors)
        .join(people.filter(pl.col("visitor") < MIN_VISITORS), "item", "anti")
        .rename(names | {"other_rate": "other_share"})
        .with_columns(url_of(model, "page"))
        .drop_nulls(["page", "difference"])
        .sort(pl.col("sessions") * pl.col("other_share") - pl.col("reached"), "page")
    )


def _chosen(funnel: Funnel, where: Where) -> Mask:
    """The units that meet the conditions."""
    return chosen_sessions(funnel.beginnings, where) if where else np.ones(len(funnel.firsts), bool)
