"""A small network that says, for each candidate, how far to trust each part of the evidence.

A score is the sum of the parts, each times its trust, so the largest term is a true reason.
Training starts from full trust in all, and a log with few cases moves it little.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from semwum.arrays import Floats, batches

HIDDEN = 32
BATCH = 64
EPOCHS = 6
RATE, DECAY, WARM_UP = 0.01, 0.05, 20  # of AdamW
REACH = 4  # trust stays within exp(REACH) of 1, so no page wins on next to no evidence


class Examples(NamedTuple):
    """Each array ends in cases by candidates, and each case's first candidate is the right one."""

    parts: Floats
    features: Floats
    counts: Floats  # how many of the case's candidates each sampled one stands for


@dataclass(frozen=True, eq=False)
class Ranker:
    inner: Floats
    inner_bias: Floats
    outer: Floats
    outer_bias: Floats

    def terms(self, parts: Floats, features: Floats) -> Floats:
        """Parts by candidates: what each adds to each score."""
        return _weighed(parts, self._leaning(self._hidden(features)))

    @classmethod
    def train(cls, examples: Examples) -> "Ranker":
        """Maximise the right candidates' share of their cases' scores. Uses up the examples."""
        parts, features, counts = examples
        rng = np.random.default_rng(0)
        sample = features[:, :: len(counts) // 1000 + 1].reshape(len(features), -1)
        centre = sample.sum(axis=1, keepdims=True) / max(sample.shape[1], 1)
        spread = (
            np.sqrt(((sample - centre) ** 2).sum(axis=1, keepdims=True) / max(sample.shape[1], 1))
            + 0.3
        )
        features -= centre[..., None]
        features /= spread[..., None]

        inner = rng.standard_normal((HIDDEN, len(features)), np.float32) / len(features) ** 0.5
        shapes = [(HIDDEN, 1), (len(parts), HIDDEN), (len(parts), 1)]
        values = [inner, *(np.zeros(shape, np.float32) for shape in shapes)]
        ranker, means, squares = cls(*values), [0 * v for v in values], [0 * v for v in values]
        orders = (rng.permutation(len(counts)) for _ in range(EPOCHS))
        schedule = [batch for order in orders for batch in batches(order, BATCH)]
        for step, batch in enumerate(schedule, 1):
            rate = RATE * min(step / WARM_UP, 1.02 - step / len(schedule))
            gradients = ranker.gradients(Examples(*(a.take(batch, axis=-2) for a in examples)))
            for value, gradient, mean, square in zip(
                values, gradients, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                value -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + DECAY * value)
        inner /= spread.T
        return cls(inner, ranker.inner_bias - inner @ centre, ranker.outer, ranker.outer_bias)

    def gradients(self, examples: Examples) -> list[Floats]:
        """Of the cross-entropy summed over the cases, for each field."""
        counts = examples.counts
        features = examples.features.reshape(-1, counts.size)
        hidden = self._hidden(features)
        leaning = self._leaning(hidden)
        terms = _weighed(examples.parts.reshape(-1, counts.size), leaning)
        scores = terms.sum(axis=0).reshape(counts.shape)
        slope = counts / (scores * counts).sum(axis=1, keepdims=True)
        slope[:, 0] -= 1 / scores[:, 0]
        terms *= slope.ravel() * (1 - leaning**2)
        inward = (self.outer.T @ terms) * (hidden > 0)
        return [
            inward @ features.T,
            inward.sum(axis=1, keepdims=True),
            terms @ hidden.T,
            terms.sum(axis=1, keepdims=True),
        ]

    def _hidden(self, features: Floats) -> Floats:
        hidden = self.inner @ features
        hidden += self.inner_bias
        return np.maximum(hidden, 0, out=hidden)

    def _leaning(self, hidden: Floats) -> Floats:
        """From -1 for the least trust to 1 for the most."""
        leaning = self.outer @ hidden
        leaning += self.outer_bias
        leaning /= REACH
        return np.tanh(leaning, out=leaning)


def _weighed(parts: Floats, leaning: Floats) -> Floats:
    return parts * np.exp(REACH * leaning)
