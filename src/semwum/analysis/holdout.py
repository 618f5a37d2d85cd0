"""Comparing the visits of a holdout with the others, allowing for clients who make several."""

from dataclasses import dataclass

import numpy as np
import scipy  # its `special` loads on first use

from semwum.core.arrays import TINY, Floats, Ints, Mask

CONFIDENCE = 0.95
VERDICT_CONFIDENCE = 0.9973  # three standard errors, as owners look again night after night
POWER = 0.9  # nominal: a few visits understate the variance, and a verdict has other conditions
MIN_CLIENTS = 20  # in each group, for a verdict
SMALLEST_EFFECT = 0.05  # as a share of the mean; no more visits are asked for to find a smaller one


@dataclass(frozen=True)
class GroupMean:
    """A weighted mean of visits, with its cluster-robust variance. A cluster is a client."""

    value: float
    variance: float
    clients: int
    influence: Floats  # of each client on the value
    weight_squares: float  # the variance if the visits were independent, and their own were 1

    @classmethod
    def of(cls, values: Floats, weights: Floats, clients: Ints) -> "GroupMean":
        """The visits of weight 0 are outside the group."""
        weights = weights / weights.sum()
        mean, count = float(weights @ values), len(np.unique(clients[weights > 0]))
        influence = np.bincount(clients, weights * (values - mean))
        variance = float(influence @ influence) * count / max(count - 1, 1)
        return cls(mean, variance, count, influence.astype(float), float(weights @ weights))

    def interval(self) -> tuple[float, float]:
        """It is made on the log scale, as the values are positive and skewed."""
        factor = np.exp(t_quantile(self.clients - 1, CONFIDENCE) * self.variance**0.5 / self.value)
        return self.value / factor, self.value * factor


@dataclass(frozen=True)
class HoldoutTest:
    """The `shown` visits against those `held` out, and the `variance` of their difference."""

    shown: GroupMean
    held: GroupMean
    visits: int
    variance: float

    @classmethod
    def of(cls, values: Floats, held_out: Mask, weights: Floats, clients: Ints) -> "HoldoutTest":
        shown = GroupMean.of(values, weights * ~held_out, clients)
        held = GroupMean.of(values, weights * held_out, clients)
        # A small group that lacks the rare long visits has too low a variance as well as a mean.
        residuals = values - np.where(held_out, held.value, shown.value)
        pooled = residuals[weights > 0].var() * (shown.weight_squares + held.weight_squares)
        own = shown.variance + held.variance - 2 * shown.influence @ held.influence
        return cls(shown, held, int(np.count_nonzero(weights)), max(float(own), pooled, TINY))

    @property
    def difference(self) -> float:
        return self.shown.value - self.held.value

    @property
    def clients(self) -> int:
        """Of the smaller group."""
        return min(self.shown.clients, self.held.clients)

    def margin(self, confidence: float) -> float:
        """Half the width of the difference's interval."""
        return t_quantile(self.clients - 1, confidence) * self.variance**0.5

    @property
    def is_clear(self) -> bool:
        return self.clients >= MIN_CLIENTS and abs(self.difference) > self.margin(
            VERDICT_CONFIDENCE
        )

    @property
    def sought(self) -> float:
        """The size of difference that `visits_needed` is for."""
        return max(abs(self.difference), SMALLEST_EFFECT * self.held.value)

    @property
    def visits_needed(self) -> int:
        """How many more visits would show the `sought` difference, with a chance of POWER."""
        errors = t_quantile(max(self.clients, MIN_CLIENTS) - 1, VERDICT_CONFIDENCE)
        errors += scipy.special.ndtri(POWER)
        growth = max(errors**2 * self.variance / self.sought**2, MIN_CLIENTS / self.clients)
        return max(int(np.ceil(self.visits * (growth - 1))), 0)

    def most_favourable_client(self) -> int:
        """The client who adds most to the size of the difference."""
        influence = self.shown.influence - self.held.influence
        return int(np.argmax(np.sign(self.difference) * influence))


def stratum_weights(shares: Floats, held_out: Mask) -> Floats:
    """Weights by which visits are compared only with those that had the same holdout share.

    They are Mantel and Haenszel's, and 0 where a share has visits in only one group.
    """
    strata = np.unique(shares, return_inverse=True)[1]
    held, every = np.bincount(strata, held_out), np.bincount(strata)
    return np.where(held_out, (1 - held / every)[strata], (held / every)[strata])


def t_quantile(freedom: int, confidence: float) -> float:
    """Of Student's t, for a two-sided interval."""
    return float(scipy.special.stdtrit(max(freedom, 1), (1 + confidence) / 2))
