"""Sessions over time, and whether a profile's share of them is changing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from semwum.arrays import Floats, Ints
from semwum.logs.times import DAY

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
MOST_PERIODS, FULL_PERIOD = 45, 100  # a small log gets fewer, of about so many sessions each
FEW_SESSIONS = 20  # the shares of a period with fewer are not drawn
CLEAR_Z, CLEAR_RATIO = 3.5, 1.15  # a change is named if it is beyond chance, and this large


@dataclass(frozen=True)
class Trend:
    shares: list[float | None]  # in each period
    earlier: float  # the share in the older half of the sessions
    later: float
    z: float  # the difference, in standard errors

    @property
    def direction(self) -> str:
        low, high = sorted([self.earlier, self.later])
        if abs(self.z) < CLEAR_Z or high < CLEAR_RATIO * low:
            return ""
        return "rising" if self.z > 0 else "falling"


@dataclass(frozen=True)
class Timeline:
    period: str
    starts: list[str]  # of each period with sessions, in UTC
    sessions: list[int]
    trends: list[Trend]  # by profile


def timeline(starts: Floats, assignment: Ints, profiles: int) -> Timeline | None:
    """None if the sessions have no times, or all fall within one hour."""
    if not len(timed := _timed(starts)):
        return None
    name, every = _period(starts[timed])
    times = pl.Series((starts[timed] * 1000).astype(np.int64)).cast(pl.Datetime("ms"))
    periods, at = np.unique(times.dt.truncate(every).to_numpy(), return_inverse=True)
    if len(periods) < 2:
        return None
    groups = assignment[timed]
    counts = np.zeros((profiles, len(periods)))
    np.add.at(counts, (groups, at), 1)
    totals = counts.sum(axis=0)
    drawn = np.where(totals >= FEW_SESSIONS, counts / totals, np.nan).round(4).tolist()

    earlier, later = (
        np.bincount(half, minlength=profiles) / len(half) for half in np.array_split(groups, 2)
    )
    pooled = (earlier + later) / 2
    z = (later - earlier) / np.sqrt(np.maximum(4 * pooled * (1 - pooled) / len(groups), 1e-12))
    trends = [
        Trend([None if np.isnan(share) else share for share in shares], *halves)
        for shares, *halves in zip(drawn, earlier.tolist(), later.tolist(), z.tolist(), strict=True)
    ]
    labels = np.datetime_as_string(periods, "m" if every.endswith("h") else "D")
    spelled = [label.replace("T", " ") for label in labels.tolist()]
    return Timeline(name, spelled, totals.astype(int).tolist(), trends)


def _timed(starts: Floats) -> Ints:
    """The sessions with times, oldest first, less the few that lie far from all the others."""
    timed = np.argsort(starts, kind="stable")[: np.isfinite(starts).sum()]
    if not len(timed):
        return timed
    first, last = np.quantile(starts[timed], [0.01, 0.99])
    reach = max(last - first, DAY)
    return timed[(starts[timed] >= first - reach) & (starts[timed] <= last + reach)]


def _period(starts: Floats) -> tuple[str, str]:
    """The shortest that gives few enough. Dates without times of day get a day at least."""
    most = np.clip(len(starts) / FULL_PERIOD, 12, MOST_PERIODS)
    shortest = max(np.ptp(starts) / DAY / most, not (starts % DAY).any())
    return next((period for period in PERIODS if period[2] >= shortest), PERIODS[-1])[:2]
