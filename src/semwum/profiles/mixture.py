"""Sharpening fuzzy clusters into a mixture of page distributions."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats

PRIOR = 20.0


def posterior(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def log_table(counts: Floats) -> Floats:
    base = counts.sum(axis=1, keepdims=True) + 0.1
    return np.log((counts + PRIOR * base / base.sum()) / (counts.sum(axis=0) + PRIOR))


def sharpen(viewed: csr_array, belonging: Floats) -> Floats:
    for _ in range(8):
        prior = np.log(belonging.mean(axis=0) + 1e-9)
        belonging = posterior(viewed @ log_table(viewed.T @ belonging) + prior)
    return belonging
