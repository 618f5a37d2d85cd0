"""Sessions over time, and whether a profile's share of them is changing."""

import numpy as np
import polars as pl

from semwum.analysis.registry import analysis
from semwum.analysis.significance import indicator, weekly_changes
from semwum.model import Model, periods


@analysis
def sessions_over_time(model: Model) -> pl.DataFrame:
    """The sessions in each hour, day, week or longer period, whichever suits the log's length.

    Parameters
    ----------
    model
        A mined model. One whose sessions have no times gives no rows.

    Returns
    -------
    polars.DataFrame
        A row for each period, oldest first: its `start` and `end` by the site's own clock, the name
        of the `period`, its `sessions`, and whether it is `complete` or the log covers only part.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import sessions_over_time
    >>> sessions_over_time(semwum.load("site.semwum"))["period"][0]
    'week'
    """
    return periods(model.sessions)[0]


@analysis
def profiles_over_time(model: Model) -> pl.DataFrame:
    """The sessions of each profile, in the periods of `sessions_over_time`.

    Parameters
    ----------
    model
        A mined model. One whose sessions have no times gives no rows.

    Returns
    -------
    polars.DataFrame
        A row for each `profile` and the `start` of each period, with the profile's `sessions` and
        their `share` of the period's. The share is null in a period with no session.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import profiles_over_time
    >>> profiles_over_time(semwum.load("site.semwum")).columns
    ['profile', 'start', 'sessions', 'share']
    """
    table, timed = periods(model.sessions)
    starts, sessions = table["start"], pl.col("sessions")
    counts = np.zeros((len(model.profiles), len(starts)), np.int64)
    np.add.at(counts, (model.audiences.assignment[timed["session"]], timed["position"]), 1)
    return (
        pl.DataFrame({"profile": [profile.id for profile in model.profiles]})
        .join(starts.to_frame(), how="cross", maintain_order="left_right")
        .with_columns(sessions=counts.ravel())
        .with_columns(share=(sessions / sessions.sum().over("start")).fill_nan(None))
    )


@analysis
def profile_trends(model: Model) -> pl.DataFrame:
    """Whether each profile's share of the sessions is rising or falling.

    Up to eight latest weeks are compared with as many weeks before them, each day with the same
    weekday. A paired t-test over the days keeps one unusual day from counting as a trend.

    Parameters
    ----------
    model
        A mined model. One with sessions on fewer than seven such pairs of days gives no rows.

    Returns
    -------
    polars.DataFrame
        A row for each `profile`: how many `weeks` each half has, its share in the `earlier` and
        the `later` half, the `p_value` with Bonferroni's correction for the number of profiles,
        and the `direction`, which is `rising`, `falling` or null.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import profile_sizes, profile_trends
    >>> model = semwum.load("site.semwum")
    >>> rising = profile_trends(model).filter(direction="rising")
    >>> rising.join(profile_sizes(model), "profile")["label"].to_list()
    ['Machine learning']
    """
    members = indicator(model.audiences.assignment, len(model.profiles))
    changes = weekly_changes(model.sessions, members)
    ids = pl.Series([profile.id for profile in model.profiles])
    return changes.select(
        ids[: len(changes)].alias("profile"),
        "weeks",
        earlier="other_share",
        later="share",
        p_value="p_value",
        direction=pl.col("difference").replace({"more": "rising", "fewer": "falling"}),
    )
