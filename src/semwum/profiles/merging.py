"""Merging groups of sessions until each one is an audience of its own."""

from collections.abc import Iterator

import numpy as np

from semwum.arrays import Floats
from semwum.profiles.mixture import Grouping

MIN_SESSIONS, MIN_SHARE = 2.5, 0.006  # of the smallest audience, in sums of memberships
APART = 0.2  # the most overlap between audiences that are clearly separate
KEPT, NEARLY = 0.85, 0.98  # of the most evidence for having audiences at all
FIRST_STEPS, STEPS_A_MERGE = 15, 2


def settle(seeds: Grouping, most: int) -> Grouping:
    """The audiences that the data supports.

    If merging the groups that overlap ends in clearly separate ones that keep most of the
    evidence, those are the audiences. Otherwise interests shade into one another, and the answer
    is the fewest groups that have nearly the most evidence.
    """
    start = seeds.sharpened(FIRST_STEPS)
    best, most_gained = start.pooled(), 0.0
    nothing = best.evidence.sum()
    for grouping in _sound_groupings(start, most):
        gained = grouping.evidence.sum() - nothing
        if gained < KEPT * most_gained and most_gained:
            break
        if gained > 0 and _overlaps(grouping).max() <= APART:
            return grouping
        most_gained = max(most_gained, float(gained))
        if gained >= NEARLY * most_gained:
            best = grouping
    return best


def _sound_groupings(grouping: Grouping, most: int) -> Iterator[Grouping]:
    """Ever fewer groups, at the steps where all of them are supported."""
    while len(grouping) > 1:
        overlaps = _overlaps(grouping)
        pair = _unsupported(grouping, overlaps)
        if not pair and len(grouping) <= most:
            yield grouping
        closest = divmod(int(overlaps.argmax()), len(grouping))
        grouping = grouping.merged(*(pair or closest)).sharpened(STEPS_A_MERGE)


def _overlaps(grouping: Grouping) -> Floats:
    """The cosine of each two groups' traits, in which a trait counts less the commoner it is."""
    scaled = grouping.counts / np.sqrt(grouping.prior)
    scaled /= np.linalg.norm(scaled, axis=0)
    single = scaled.astype(np.float32)
    overlaps = np.einsum("ta,tb->ab", single, single)  # BLAS's threads would only wait for a core
    np.fill_diagonal(overlaps, -1)
    return overlaps


def _unsupported(grouping: Grouping, overlaps: Floats) -> tuple[int, int] | None:
    """A group that is too small, or no more than chance away from its closest; and that one."""
    sizes, closest = grouping.sizes, overlaps.argmax(axis=1)
    if sizes.min() < max(MIN_SESSIONS, MIN_SHARE * float(sizes.sum())):
        return int(sizes.argmin()), int(closest[sizes.argmin()])
    gains = grouping.merging_gains(closest)
    return (int(gains.argmax()), int(closest[gains.argmax()])) if gains.max() >= 0 else None
