"""Confidence intervals for cases that come in groups, such as the views of one session."""

import numpy as np

from semwum.core.arrays import Floats, Ints

Z = 1.959964  # the 97.5th percentile of the normal distribution
_NO_VARIANCE = 1e-15  # less is rounding error
Interval = tuple[float, float]


def variance_of_mean(values: Floats, groups: Ints) -> float:
    """The cluster-robust variance: cases of one group are not independent."""
    return float(np.square(np.bincount(groups, values - values.mean())).sum()) / len(values) ** 2


def rate_interval(values: Floats, groups: Ints, z: float = Z) -> Interval:
    """Wilson's interval, for as many independent trials as would give the same variance.

    Groups never make it narrower than independent cases would.
    """
    rate = float(values.mean())
    variance = max(variance_of_mean(values, groups), float(values.var()) / len(values))
    trials = rate * (1 - rate) / variance if variance > _NO_VARIANCE else len(np.unique(groups))
    centre = rate + z**2 / (2 * trials)
    spread = z * (rate * (1 - rate) / trials + (z / (2 * trials)) ** 2) ** 0.5
    low, high = ((centre + side * spread) / (1 + z**2 / trials) for side in (-1, 1))
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)
