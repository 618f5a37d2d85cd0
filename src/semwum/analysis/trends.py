"""Sessions over time, and whether a profile's share of them is changing."""

import numpy as np
import polars as pl
from scipy.special import stdtr

from semwum.analysis.registry import analysis
from semwum.arrays import TINY, Floats
from semwum.logs import DAY
from semwum.model import Model

PERIODS = [  # the name, Polars' name, and the length in days
    ("hour", "1h", 1 / 24),
    ("3 hours", "3h", 1 / 8),
    ("6 hours", "6h", 1 / 4),
    ("day", "1d", 1),
    ("week", "1w", 7),
    ("month", "1mo", 30),
    ("quarter", "1q", 91),
    ("year", "1y", 365),
]
MAX_PERIODS, SESSIONS_PER_PERIOD = 45, 100  # a small log gets fewer periods, of about this size
MIN_COVERAGE = 0.9  # of a period that counts as complete: few logs have a session at midnight
WEEK = 7
MAX_P_VALUE, MIN_RATIO = 0.01, 1.15  # a change is named if it is beyond chance, and this large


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
        A row for each period, oldest first: its `start` in UTC, the name of the `period`, its
        `sessions`, and whether it is `complete` or the log covers only part of it.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import sessions_over_time
    >>> sessions_over_time(semwum.load("site.semwum"))["period"][0]
    'week'
    """
    seconds = _timed_sessions(model)["seconds"].to_numpy()
    if not len(seconds):
        time = pl.Datetime("ms", "UTC")
        return pl.DataFrame(
            schema={"start": time, "period": str, "sessions": int, "complete": bool}
        )
    only_dates = not (seconds % DAY).any()
    most = np.clip(len(seconds) / SESSIONS_PER_PERIOD, 12, MAX_PERIODS)
    shortest = max(np.ptp(seconds) / DAY / most, only_dates)
    name, every, _ = next((period for period in PERIODS if period[2] >= shortest), PERIODS[-1])

    ends = pl.Series((seconds[[0, -1]] * 1000).astype(np.int64)).cast(pl.Datetime("ms", "UTC"))
    first, last = ends.dt.truncate(every)
    starts = pl.datetime_range(first, last, every, time_unit="ms", eager=True)
    opens, closes = (t.dt.epoch("s").to_numpy() for t in (starts, starts.dt.offset_by(every)))
    covered = np.minimum(closes, seconds[-1] + only_dates * DAY) - np.maximum(opens, seconds[0])
    return pl.DataFrame(
        {
            "start": starts,
            "period": name,
            "sessions": np.diff(seconds.searchsorted(opens), append=len(seconds)),
            "complete": covered >= MIN_COVERAGE * (closes - opens),
        }
    )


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
    starts = sessions_over_time(model)["start"]
    timed, sessions = _timed_sessions(model), pl.col("sessions")
    periods = starts.dt.epoch("s").to_numpy().searchsorted(timed["seconds"], "right") - 1
    counts = np.zeros((len(model.profiles), len(starts)), np.int64)
    np.add.at(counts, (timed["position"], periods), 1)
    return (
        pl.DataFrame({"profile": [profile.id for profile in model.profiles]})
        .join(starts.to_frame(), how="cross", maintain_order="left_right")
        .with_columns(sessions=counts.ravel())
        .with_columns(share=(sessions / sessions.sum().over("start")).fill_nan(None))
    )


@analysis
def profile_trends(model: Model) -> pl.DataFrame:
    """Whether each profile's share of the sessions is rising or falling.

    The latest whole weeks are compared with as many weeks before them, each day with the same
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
    timed, rows = _timed_sessions(model), []
    seconds = timed["seconds"].to_numpy()
    days_ago = ((seconds[-1:] - seconds) // DAY).astype(np.int64)
    days = days_ago.max(initial=0) + 1
    weeks = days // (2 * WEEK)
    counts = np.zeros((days, len(model.profiles)))
    np.add.at(counts, (days_ago, timed["position"]), 1)
    later, earlier = np.split(counts[: 2 * WEEK * weeks], 2)
    paired = later.any(axis=1) & earlier.any(axis=1)
    if paired.sum() >= WEEK:
        earlier, later = earlier[paired], later[paired]
        p_values = np.minimum(_paired_p_values(earlier, later) * len(model.profiles), 1)
        shares = (half.sum(axis=0) / half.sum() for half in (earlier, later))
        gains = _residuals(earlier, later).sum(axis=0)
        for profile, old, new, p, gain in zip(
            model.profiles, *shares, p_values, gains, strict=True
        ):
            is_clear = p <= MAX_P_VALUE and max(old, new) >= MIN_RATIO * min(old, new)
            direction = "rising" if new > old else "falling"
            named = is_clear and (gain > 0) == (new > old)
            rows.append((profile.id, weeks, old, new, p, direction if named else None))
    schema = {"profile": int, "weeks": int, "earlier": float, "later": float, "p_value": float}
    return pl.DataFrame(rows, schema | {"direction": str}, orient="row")


def _residuals(earlier: Floats, later: Floats) -> Floats:
    """Days by profiles: the later day's sessions, less those expected if both days were alike."""
    both = earlier + later
    return later - both * later.sum(axis=1, keepdims=True) / both.sum(axis=1, keepdims=True)


def _paired_p_values(earlier: Floats, later: Floats) -> Floats:
    """For each profile, a t-test of its residuals. Days vary at least as much as samples would."""
    residuals, both = _residuals(earlier, later), earlier + later
    old, new = earlier.sum(axis=1, keepdims=True), later.sum(axis=1, keepdims=True)
    pooled = both / (old + new)
    sampling = (pooled * (1 - pooled) * old * new / (old + new - 1)).mean(axis=0)  # hypergeometric
    variance = np.maximum(residuals.var(axis=0, ddof=1), sampling).clip(TINY)
    t = residuals.mean(axis=0) / np.sqrt(variance / len(residuals))
    return 2 * stdtr(len(residuals) - 1, -np.abs(t))


def _timed_sessions(model: Model) -> pl.DataFrame:
    """Each session's start in `seconds` and its profile's `position`, oldest first.

    Sessions with no time are left out, and so are the few that lie far from all the others.
    """
    seconds = pl.col("seconds")
    first, last = seconds.quantile(0.01, "linear"), seconds.quantile(0.99, "linear")
    reach = (last - first).clip(DAY)
    return (
        pl.DataFrame({"seconds": model.sessions.starts, "position": model.audiences.assignment})
        .filter(seconds.is_finite())
        .filter(seconds.is_between(first - reach, last + reach))
        .sort("seconds")
    )
