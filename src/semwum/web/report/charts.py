"""Axes for the charts that `templates/charts.html` draws. Positions run from 0 to 100."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby

AXIS_CHARACTERS = 30  # the room for labels under a chart on a phone

Tick = tuple[float, str]  # a position and its label


@dataclass(frozen=True)
class Chart:
    """Series of values at evenly spaced places, on an axis from zero to a round number.

    Parameters
    ----------
    labels
        The name of each place, for its tooltip.
    series
        By name, a value for each place. None leaves a gap.
    show
        Turns a value into text.
    x_labels
        Shorter names for the axis, where a few of them are written. By default, the `labels`.
    intervals
        The most steps between gridlines.
    """

    labels: Sequence[str]
    series: Mapping[str, Sequence[float | None]]
    show: Callable[[float], str]
    x_labels: Sequence[str] = ()
    intervals: int = 4

    def x(self, place: int) -> float:
        return round(100 * (place + 0.5) / len(self.labels), 2)

    def y(self, value: float) -> float:
        """Measured from the top, as in SVG."""
        return round(100 - 100 * value / self._gridlines[-1], 2)

    @property
    def x_ticks(self) -> list[Tick]:
        labels = self.x_labels or self.labels
        step = math.ceil(len(labels) / (AXIS_CHARACTERS // max(map(len, labels))))
        return [(self.x(at), labels[at]) for at in range(step // 2, len(labels), step)]

    @property
    def y_ticks(self) -> list[Tick]:
        return [(self.y(value), self.show(value)) for value in self._gridlines]

    def runs(self, values: Sequence[float | None]) -> list[list[tuple[float, float]]]:
        """The points of a series, split where it has a gap."""
        points = [None if v is None else (self.x(at), self.y(v)) for at, v in enumerate(values)]
        return [list(filter(None, run)) for drawn, run in groupby(points, bool) if drawn]

    @cached_property
    def _gridlines(self) -> list[float]:
        values = [value for series in self.series.values() for value in series if value]
        largest = max(values, default=1)
        unit = 10 ** math.floor(math.log10(largest / self.intervals))
        if all(isinstance(value, int) for value in values):
            unit = max(unit, 1)
        step = next(n * unit for n in (1, 2, 5, 10) if n * unit * self.intervals >= largest)
        return [step * n for n in range(math.ceil(largest / step) + 1)]


def time_labels(starts: Sequence[datetime], period: str) -> tuple[list[str], list[str]]:
    """The full name of each period, and its short name for an axis."""

    def named(form: str) -> list[str]:
        return [form.format(start) for start in starts]

    if "hour" in period:
        return named("{0.day} {0:%b %Y, %H:%M}"), named("{0:%a %H:%M}")
    if period in ("day", "week"):
        prefix = "Week from " if period == "week" else ""
        return named(prefix + "{0.day} {0:%b %Y}"), named("{0.day} {0:%b}")
    return (named("{0:%Y}" if period == "year" else "{0:%b %Y}"),) * 2
