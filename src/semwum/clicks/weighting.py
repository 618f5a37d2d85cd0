"""Choosing the balance of clicks and text without labels."""

import numpy as np

from semwum.clicks.features import ItemFeatures, weighted_concat
from semwum.core.arrays import TINY, Floats
from semwum.core.errors import SemwumError
from semwum.runtime.progress import notes

WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
AGREEMENT_RATIO = 0.7
NOISE = 0.02  # of the best agreement
_UNRELATED = 0.01
_SAMPLE = 20_000


def check_weight(weight: float | None) -> None:
    if weight is not None and not 0 <= weight <= 1:
        raise SemwumError(f"`weight=` is {weight}. Give 0 for text alone up to 1 for clicks alone.")


def choose_weight(
    features: ItemFeatures, given: float | None = None
) -> tuple[float, dict[float, float]]:
    """The click weight, and the split-half agreement at each weight tried.

    Real structure shows in both halves of the features and noise does not. Of the weights that
    agree nearly as well as the best, the lowest wins, since clicks also follow rank and navigation.
    If the text is noise, the best wins.
    """
    check_weight(given)
    if not (features.has_text and features.clicks.nnz):
        return float(not features.has_text), {}
    agreements = _agreements(features)
    has_clicks_already = features.page_terms is not None  # a query's text is its clicks' pages'
    blends = WEIGHTS[:-1] if has_clicks_already else WEIGHTS[1:-1]
    most = max(agreements[weight] for weight in blends)
    enough = most if agreements[0] < NOISE * most else AGREEMENT_RATIO * most
    chosen = next(weight for weight in blends if agreements[weight] >= enough)
    if (
        given is None
        and kernel_alignment(features.click_vectors, features.text_vectors) < _UNRELATED
    ):
        notes.info("The clicks and the words have little in common. `weight=` says which to trust.")
    return chosen if given is None else given, agreements


def _agreements(features: ItemFeatures) -> dict[float, float]:
    rows = np.random.default_rng(0).permutation(features.clicks.shape[0])[:_SAMPLE]
    one, other = ((half.click_vectors[rows], half.text_vectors[rows]) for half in features.halves())
    return {
        weight: kernel_alignment(weighted_concat(*one, weight), weighted_concat(*other, weight))
        for weight in WEIGHTS
    }


def kernel_alignment(one: Floats, other: Floats) -> float:
    """Centred kernel alignment of two sets of vectors for the same items, less the diagonal."""

    def product(a: Floats, b: Floats) -> float:
        return float(np.square(a.T @ b).sum() - np.square(a).sum(axis=1) @ np.square(b).sum(axis=1))

    one, other = one - one.mean(axis=0), other - other.mean(axis=0)
    scale = max(product(one, one) * product(other, other), TINY) ** 0.5
    return float(np.clip(product(one, other) / scale, 0, 1))
