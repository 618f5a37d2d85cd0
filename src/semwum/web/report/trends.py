"""Sessions over time, and whether a profile's share of them is changing."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from semwum.arrays import Floats, Ints

PERIODS = {"1h": "hour", "6h": "six hours", "1d": "day", "1w": "week", "1mo": "month", "1y": "year"}
MOST_PERIODS = 45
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
    timed = np.flatnonzero(np.isfinite(starts))
    timed = timed[np.argsort(starts[timed], kind="stable")]
    times = pl.Series((starts[timed] * 1000).astype(np.int64)).cast(pl.Datetime("ms"))
    every = next((e for e in PERIODS if times.dt.truncate(e).n_unique() <= MOST_PERIODS), "1y")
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
    return Timeline(PERIODS[every], spelled, totals.astype(int).tolist(), trends)
