"""The gating network: from a candidate's features, a multiplier for each of its estimates.

A score is the sum of the gated estimates, so its largest terms are a true reason for it.
Every gate starts at 1, and a log with few queries moves it little.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semwum.arrays import Floats, batches
from semwum.recommend.blend import constants as const

_ADAM_EPSILON = 1e-8


class Samples(NamedTuple):
    """Each array ends in queries by candidates. A query's first candidate is its target."""

    estimates: Floats
    inputs: Floats
    weights: Floats  # how many of the query's candidates each sampled one stands for


@dataclass(frozen=True, eq=False)
class GatingNetwork:
    """One hidden layer of rectified linear units. A gate is exp(MAX_LOG_GATE x tanh(...))."""

    hidden_weights: Floats
    hidden_bias: Floats
    output_weights: Floats
    output_bias: Floats

    def gated(self, estimates: Floats, inputs: Floats) -> Floats:
        """Estimates by candidates: what each adds to each score."""
        return _gated(estimates, self._output(self._hidden(inputs)))

    @classmethod
    def train(cls, samples: Samples, seed: int = 0) -> "GatingNetwork":
        """Maximise each target's share of its query's scores. Overwrites `samples.inputs`."""
        estimates, inputs, weights = samples
        mean, scale = _standardise(inputs)
        rng = np.random.default_rng(seed)
        units = const.HIDDEN_UNITS
        hidden_weights = rng.standard_normal((units, len(inputs)), np.float32) / len(inputs) ** 0.5
        zeros = [(units, 1), (len(estimates), units), (len(estimates), 1)]
        parameters = [hidden_weights, *(np.zeros(shape, np.float32) for shape in zeros)]
        network, moments = cls(*parameters), [(0 * p, 0 * p) for p in parameters]
        orders = (rng.permutation(len(weights)) for _ in range(const.EPOCHS))
        schedule = [batch for order in orders for batch in batches(order, const.BATCH_SIZE)]
        for step, batch in enumerate(schedule, 1):
            share = min(step / const.WARM_UP_STEPS, 1 + const.FINAL_RATE - step / len(schedule))
            gradients = network.gradients(Samples(*(a.take(batch, axis=-2) for a in samples)))
            for parameter, gradient, moment in zip(parameters, gradients, moments, strict=True):
                parameter -= const.LEARNING_RATE * share * _adamw(parameter, gradient, moment, step)
        hidden_weights /= scale.T  # the standardisation is folded into the first layer
        hidden_bias = network.hidden_bias - hidden_weights @ mean
        return cls(hidden_weights, hidden_bias, network.output_weights, network.output_bias)

    def gradients(self, samples: Samples) -> list[Floats]:
        """The gradient of the cross-entropy, summed over the queries, for each field."""
        weights = samples.weights
        inputs = samples.inputs.reshape(-1, weights.size)
        hidden = self._hidden(inputs)
        output = self._output(hidden)
        terms = _gated(samples.estimates.reshape(-1, weights.size), output)
        scores = terms.sum(axis=0).reshape(weights.shape)
        d_score = weights / (scores * weights).sum(axis=1, keepdims=True)
        d_score[:, 0] -= 1 / scores[:, 0]
        d_output = np.multiply(terms, d_score.ravel() * (1 - output**2), out=terms)
        d_hidden = (self.output_weights.T @ d_output) * (hidden > 0)
        return [
            d_hidden @ inputs.T,
            d_hidden.sum(axis=1, keepdims=True),
            d_output @ hidden.T,
            d_output.sum(axis=1, keepdims=True),
        ]

    def _hidden(self, inputs: Floats) -> Floats:
        hidden = self.hidden_weights @ inputs
        hidden += self.hidden_bias
        return np.maximum(hidden, 0, out=hidden)

    def _output(self, hidden: Floats) -> Floats:
        """The logarithm of each gate over MAX_LOG_GATE, from -1 to 1."""
        output = self.output_weights @ hidden
        output += self.output_bias
        output /= const.MAX_LOG_GATE
        return np.tanh(output, out=output)


def _gated(estimates: Floats, output: Floats) -> Floats:
    return estimates * np.exp(const.MAX_LOG_GATE * output)


def _standardise(inputs: Floats) -> tuple[Floats, Floats]:
    """Centre and scale each feature in place, and give the means and scales as columns."""
    sample = inputs[:, :: inputs.shape[1] // const.SCALE_QUERIES + 1].reshape(len(inputs), -1)
    mean = sample.sum(axis=1, keepdims=True) / sample.shape[1]
    variance = ((sample - mean) ** 2).sum(axis=1, keepdims=True) / sample.shape[1]
    scale = np.sqrt(variance) + const.SCALE_FLOOR
    inputs -= mean[..., None]
    inputs /= scale[..., None]
    return mean, scale


def _adamw(value: Floats, gradient: Floats, moments: tuple[Floats, Floats], step: int) -> Floats:
    """Update the running moments in place, and give the direction in which `value` is too large."""
    mean, square = moments
    mean += const.MEAN_RATE * (gradient - mean)
    square += const.SQUARE_RATE * (gradient**2 - square)
    deviation = np.sqrt(square / (1 - (1 - const.SQUARE_RATE) ** step))
    return mean / (deviation + _ADAM_EPSILON) + const.WEIGHT_DECAY * value
