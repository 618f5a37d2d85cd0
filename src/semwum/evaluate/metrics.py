"""Hits, recall, precision and MRHR (Kabir 2012, equations 17 to 19), with 95% intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semwum.arrays import Floats, Ints, Mask

Z = 1.959964
Interval = tuple[float, float]


@dataclass(frozen=True)
class Result:
    """How one method did with lists of one length. Rates run from 0 to 1."""

    method: str
    top: int
    hits: int
    recall: float
    precision: float
    mrhr: float
    interval: Interval  # of recall
    mrhr_interval: Interval
    behind: Interval  # the best MRHR on the same cases, less this one
    time: float  # median seconds of processor time for an answer
    cases: int
    protocol: str
    train: float
    subset: str
    page_sim: str | None  # None for a baseline, which uses no measure
    session_sim: str | None
    options: dict[str, Any]

    @property
    def label(self) -> str:
        """The method and its options."""
        return " ".join([self.method, *(f"{key}={value}" for key, value in self.options.items())])


@dataclass(frozen=True, eq=False)
class Answers:
    """One method's answers to all the cases."""

    positions: Floats  # of the target in each list, from 1; infinite where it is missing
    seconds: Floats
    about: dict[str, Any]  # the fields of a Result that say whose they are


def summarise(
    entries: Sequence[Answers], sources: Ints, chosen: Mask, tops: Sequence[int], **about: Any
) -> Iterator[Result]:
    """Each entry's results on the chosen cases, given the test session of every case."""
    sources, count = sources[chosen], int(chosen.sum())
    positions = np.array([entry.positions[chosen] for entry in entries])
    reciprocals = {top: (positions <= top) / positions for top in tops}
    best = {top: rows[rows.sum(axis=1).argmax()] for top, rows in reciprocals.items()}
    for at, entry in enumerate(entries):
        for top in tops:
            reciprocal = reciprocals[top][at]
            hits, gaps = int(np.count_nonzero(reciprocal)), best[top] - reciprocal
            margin = Z * variance_of_mean(gaps, sources) ** 0.5
            yield Result(
                top=top,
                hits=hits,
                recall=hits / count,
                precision=hits / (count * top),
                mrhr=float(reciprocal.mean()),
                interval=rate_interval(np.sign(reciprocal), sources),
                mrhr_interval=rate_interval(reciprocal, sources),
                behind=(float(gaps.mean() - margin), float(gaps.mean() + margin)),
                time=float(np.median(entry.seconds[chosen])),
                cases=count,
                **entry.about,
                **about,
            )


def variance_of_mean(values: Floats, sources: Ints) -> float:
    """Cases from one session are not independent, so deviations are summed by session."""
    return float(np.square(np.bincount(sources, values - values.mean())).sum()) / len(values) ** 2


def rate_interval(values: Floats, sources: Ints) -> Interval:
    """Wilson's interval, for as many independent trials as would give the same variance."""
    rate, variance = float(values.mean()), variance_of_mean(values, sources)
    trials = rate * (1 - rate) / variance if variance > 1e-15 else len(np.unique(sources))
    centre = rate + Z**2 / (2 * trials)
    spread = Z * (rate * (1 - rate) / trials + (Z / (2 * trials)) ** 2) ** 0.5
    low, high = ((centre + side * spread) / (1 + Z**2 / trials) for side in (-1, 1))
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)
