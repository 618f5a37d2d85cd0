"""Who reaches a goal, where the others leave, and which pages go with reaching it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from semwum.analysis.naming import pages_named, url_of
from semwum.analysis.registry import analysis
from semwum.analysis.segments import Segments, Where, chosen_sessions
from semwum.analysis.significance import indicator, rate_differences
from semwum.arguments import strings
from semwum.arrays import Ints, Mask, first_places
from semwum.errors import SemwumError
from semwum.model import Model
from semwum.traffic import MIN_VISITORS


@analysis
def goal(
    model: Model, steps: str | Sequence[str], by: str = "profile", where: Where = ()
) -> pl.DataFrame:
    """How many sessions reach a page or a concept, or go through several in order.

    Parameters
    ----------
    model
        A mined model.
    steps
        Globs of public pages, or concepts by label or IRI. Other pages may come between them.
    by
        A facet to split by: profile, concept, channel, source, campaign, device or period.
    where
        Conditions that sessions must meet, such as `"device=mobile"`.

    Returns
    -------
    polars.DataFrame
        A row for each value of the facet, with a profile's `label`: its `sessions`, how many get
        as far as each of the `steps`, and how many `reached` the last. `difference` is `more` or
        `fewer` if their `share` is clearly unlike the `other_share`, by the corrected `p_value`.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import goal
    >>> funnel = goal(semwum.load("site.semwum"), ["/", "/admissions/**"])
    >>> funnel.filter(difference="more")["label"].to_list()
    ['Admissions']
    """
    funnel, segments = _Funnel.of(model, steps), Segments.of(model, by or "profile", where)
    done = indicator((funnel.progress == funnel.length).astype(int), 2)[:, [1]]
    passed = [(pl.col("progress") > step).sum().cast(pl.Int64) for step in range(funnel.length)]
    counts = segments.members.with_columns(progress=funnel.progress).drop_nulls("group")
    counts = counts.group_by("group").agg(
        *(count.alias(f"step {step}") for step, count in enumerate(passed))
    )
    labels = {profile.id: profile.label for profile in model.profiles}
    names = segments.names
    return segments.test(done).select(
        names,
        *[names.replace_strict(labels).alias("label")] if names.name == "profile" else [],
        segments.sizes.alias("sessions"),
        counts.sort("group").select(steps=pl.concat_list(pl.exclude("group"))).to_series(),
        pl.col("count").alias("reached"),
        *("share", "other_share", "p_value", "difference"),
    )


@analysis
def goal_exits(model: Model, steps: str | Sequence[str], where: Where = ()) -> pl.DataFrame:
    """The last pages of the sessions that do not reach a goal.

    Parameters
    ----------
    model, steps, where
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
    sessions, funnel = model.sessions, _Funnel.of(model, steps)
    lasts = sessions.views[sessions.offsets[1:] - 1]
    return (
        pl.DataFrame({"passed": funnel.progress, "page": lasts, "visitor": sessions.visitors})
        .filter(chosen_sessions(model, where) & (funnel.progress < funnel.length))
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
def goal_pages(model: Model, steps: str | Sequence[str], where: Where = ()) -> pl.DataFrame:
    """The pages after which a goal is reached clearly more or less often than after others.

    Only views before the goal count, and a page is set against other pages and not against all
    sessions, so long sessions do not make every page look good. It shows no cause.

    Parameters
    ----------
    model, steps, where
        As for `goal`.

    Returns
    -------
    polars.DataFrame
        A row for each such `page`, apart from the steps themselves, with the most helpful first.
        Of the `sessions` that view it, so many then `reached` the goal. That `share` is `more` or
        `fewer`, as `difference` says, than the `other_share`, by the corrected `p_value`.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import goal_pages
    >>> goal_pages(semwum.load("site.semwum"), "/courses/cs340/sql.html")["page"][0][:14]
    '/courses/cs340'
    """
    sessions, funnel = model.sessions, _Funnel.of(model, steps)
    rows, views = sessions.rows, sessions.views
    is_reached = funnel.progress == funnel.length
    is_before = ~is_reached[rows] | (np.arange(len(views)) < funnel.places[rows])
    counts = is_before & chosen_sessions(model, where)[rows] & ~funnel.pages[views]
    rows, views = rows[counts], views[counts]
    firsts = first_places(rows, views, len(sessions.pages))
    rows, views = rows[firsts], views[firsts]
    visitors = sessions.visitors[rows]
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


@dataclass(frozen=True)
class _Funnel:
    """How far each session gets through some steps."""

    length: int
    pages: Mask  # those of any step
    progress: Ints  # the steps that each session passes
    places: Ints  # the view at which it passes the last of them, or -1

    @classmethod
    def of(cls, model: Model, steps: str | Sequence[str]) -> "_Funnel":
        if not (wanted := [pages_named(model, step) for step in strings(steps)]):
            raise SemwumError(
                "A goal needs a step. Give a glob such as /checkout/**, or a concept."
            )
        sessions = model.sessions
        progress, places = np.zeros(len(sessions), np.int64), np.full(len(sessions), -1)
        for step, pages in enumerate(wanted):
            at = np.flatnonzero(pages[sessions.views])
            at = at[(progress[sessions.rows[at]] == step) & (at > places[sessions.rows[at]])]
            passing, firsts = np.unique(sessions.rows[at], return_index=True)
            progress[passing], places[passing] = step + 1, at[firsts]
        return cls(len(wanted), np.any(wanted, axis=0), progress, places)
