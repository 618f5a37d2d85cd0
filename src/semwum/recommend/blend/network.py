"""The gating network: from a candidate's features, a multiplier for each of its estimates.

A score is the sum of the gated estimates, so its largest terms are a true reason for it.
Every gate starts at 1, and a log with few queries moves it little.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semwum.core.arrays import Floats, Ints, Mask, batches, offsets_of, spans
from semwum.recommend.blend import constants as const

_ADAM_EPSILON = 1e-8
_SCALE_SAMPLES = 10_000  # from which means and deviations are estimated
_INPUT_STEP = np.float32(0.1)  # inputs are logarithms, so this rounds a feature by 5% at most


class Samples(NamedTuple):
    """Some candidates of some queries, query after query. One of each query's is its target."""

    lengths: Ints  # the candidates of each query
    is_target: Mask
    weights: Floats  # how many of its query's candidates each stands for
    estimates: Floats  # candidates by estimates
    inputs: np.ndarray  # candidates by features; `quantised`, until a batch is drawn


def quantised(inputs: Floats) -> Ints:
    """Inputs in one byte each, since the samples are most of what training holds in memory."""
    return np.rint(inputs / _INPUT_STEP).clip(-128, 127).astype(np.int8)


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
    def untrained(cls, estimates: int, inputs: int, seed: int = 0) -> "GatingNetwork":
        """A network with random hidden weights, whose gates are all 1."""
        units = const.HIDDEN_UNITS
        hidden = np.random.default_rng(seed).standard_normal((units, inputs), np.float32)
        zeros = [(units, 1), (estimates, units), (estimates, 1)]
        return cls(hidden / inputs**0.5, *(np.zeros(shape, np.float32) for shape in zeros))

    @classmethod
    def train(cls, samples: Samples, most_batches: int, seed: int = 0) -> "GatingNetwork":
        """Maximise each target's share of its query's scores."""
        mean, scale = _mean_and_scale(samples.inputs)
        start = cls.untrained(samples.estimates.shape[-1], len(mean), seed)
        arrays, rng = list(vars(start).values()), np.random.default_rng(seed)
        parameters = np.concatenate(arrays, axis=None)  # one array, so that a step is a few calls
        views = np.split(parameters, np.cumsum([array.size for array in arrays[:-1]]))
        network = cls(*(view.reshape(a.shape) for view, a in zip(views, arrays, strict=True)))
        moments, offsets = (0 * parameters, 0 * parameters), offsets_of(samples.lengths)
        orders = (rng.permutation(len(samples.lengths)) for _ in range(const.EPOCHS))
        schedule = [batch for order in orders for batch in batches(order, const.BATCH_SIZE)]
        del schedule[most_batches:]
        for step, batch in enumerate(schedule, 1):
            share = min(step / const.WARM_UP_STEPS, 1 + const.FINAL_RATE - step / len(schedule))
            at = spans(offsets[batch], samples.lengths[batch])
            drawn = Samples._make([samples.lengths[batch], *(a.take(at, 0) for a in samples[1:])])
            standardised = drawn.inputs * (_INPUT_STEP / scale)
            standardised -= mean / scale
            gradient = np.concatenate(network.gradients(drawn._replace(inputs=standardised)), None)
            parameters -= const.LEARNING_RATE * share * _adamw(parameters, gradient, moments, step)
        hidden_weights = network.hidden_weights / scale  # the standardisation is folded in
        hidden_bias = network.hidden_bias - hidden_weights @ mean[:, None]
        return cls(hidden_weights, hidden_bias, network.output_weights, network.output_bias)

    def gradients(self, samples: Samples) -> list[Floats]:
        """The gradient of the cross-entropy, summed over the queries, for each field."""
        inputs, lengths = samples.inputs.T, samples.lengths
        hidden = self._hidden(inputs)
        output = self._output(hidden)
        terms = _gated(samples.estimates.T, output)
        scores = terms.sum(axis=0)
        totals = np.add.reduceat(scores * samples.weights, lengths.cumsum() - lengths)
        d_score = samples.weights / totals.repeat(lengths) - samples.is_target / scores
        d_output = np.multiply(terms, d_score * (1 - output**2), out=terms)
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
    gates = const.MAX_LOG_GATE * output
    return np.multiply(np.exp(gates, out=gates), estimates, out=gates)


def _mean_and_scale(inputs: Ints) -> tuple[Floats, Floats]:
    """What standardises each of the `quantised` inputs' features."""
    sample = inputs[:: len(inputs) // _SCALE_SAMPLES + 1] * _INPUT_STEP
    return sample.mean(axis=0), sample.std(axis=0) + const.SCALE_FLOOR


def _adamw(value: Floats, gradient: Floats, moments: tuple[Floats, Floats], step: int) -> Floats:
    """Update the running moments in place, and give the direction in which `value` is too large."""
    mean, square = moments
    mean += const.MEAN_RATE * (gradient - mean)
    square += const.SQUARE_RATE * (gradient**2 - square)
    deviation = np.sqrt(square / (1 - (1 - const.SQUARE_RATE) ** step))
    return mean / (deviation + _ADAM_EPSILON) + const.WEIGHT_DECAY * value
