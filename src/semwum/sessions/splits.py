"""Dividing sessions into those to learn from and those to test on."""

from dataclasses import replace

import numpy as np

from semwum.core.arrays import Ints
from semwum.core.errors import SemwumError
from semwum.sessions.gathering import page_sizes
from semwum.sessions.pages import Pages
from semwum.sessions.weighted import Sessions


def split_by_time(sessions: Sessions, share: float) -> tuple[Sessions, Sessions]:
    """The oldest `share` of the sessions, and the rest."""
    return _split(sessions, np.arange(len(sessions)), share)


def split_at_random(sessions: Sessions, share: float, seed: int = 0) -> tuple[Sessions, Sessions]:
    """A random `share` of the sessions, and the rest. Both stay in order of time."""
    return _split(sessions, np.random.default_rng(seed).permutation(len(sessions)), share)


def unobserved(pages: Pages) -> Pages:
    """The pages without what a log told of them."""
    never = np.zeros(len(pages), bool)
    return replace(pages, sizes=np.full(len(pages), np.nan), shared=never, gone=never)


def _split(sessions: Sessions, order: Ints, share: float) -> tuple[Sessions, Sessions]:
    """Both parts know the pages only as the training sessions saw them."""
    cut = int(share * len(order))
    if not 0 < cut < len(order):
        raise SemwumError(
            f"Training on {share:.0%} of {len(order):,} sessions leaves none to train or to test "
            "on. Give a longer log, or another share."
        )
    train, test = (sessions.take(np.sort(part)) for part in np.split(order, [cut]))
    pages = unobserved(sessions.pages)
    if train.sizes is not None:
        pages = replace(pages, sizes=page_sizes(train.views, train.sizes, len(pages)))
    return train.over(pages).recounted(), test.over(pages)
