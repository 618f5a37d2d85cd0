"""Choosing the number of groups: agglomerative merging, judged by the marginal likelihood."""

from collections.abc import Iterator

import numpy as np

from semwum.arrays import Floats
from semwum.profiles.mixture import SoftClustering

MIN_SESSIONS, MIN_SHARE = 2.5, 0.006  # of the smallest group, in sums of responsibilities
MAX_SEPARATE_OVERLAP = 0.2  # groups that overlap no more than this are clearly separate
# Shares of the highest gain in log evidence over a single group:
MIN_GAIN = 0.85  # merging stops below this
GOOD_GAIN = 0.98  # fewer groups are preferred down to this
FIRST_EM_STEPS, EM_STEPS_PER_MERGE = 15, 2


def select_groups(initial: SoftClustering, max_groups: int) -> SoftClustering:
    """Merge the most overlapping groups, a pair at a time, and return the best stage.

    That is the first stage whose groups are clearly separate and keep most of the evidence. If
    there is none, it is the one with the fewest groups that has nearly the most evidence.
    """
    start = initial.after_em(FIRST_EM_STEPS)
    best, highest_gain = start.pooled(), 0.0
    baseline = best.log_evidence.sum()
    for groups in _merge_sequence(start, max_groups):
        gain = groups.log_evidence.sum() - baseline
        if gain < MIN_GAIN * highest_gain and highest_gain:
            break
        if gain > 0 and overlaps_of(groups).max() <= MAX_SEPARATE_OVERLAP:
            return groups
        highest_gain = max(highest_gain, float(gain))
        if gain >= GOOD_GAIN * highest_gain:
            best = groups
    return best


def _merge_sequence(groups: SoftClustering, max_groups: int) -> Iterator[SoftClustering]:
    """The stages of merging that have at most `max_groups` groups, none of which must merge."""
    while len(groups) > 1:
        overlaps = overlaps_of(groups)
        pair = _forced_merge(groups, overlaps)
        if not pair and len(groups) <= max_groups:
            yield groups
        closest = divmod(int(overlaps.argmax()), len(groups))
        groups = groups.merged(*(pair or closest)).after_em(EM_STEPS_PER_MERGE)


def overlaps_of(groups: SoftClustering) -> Floats:
    """The cosine of each two groups' feature counts, with common features weighted down."""
    scaled = groups.counts / np.sqrt(groups.prior)
    scaled /= np.linalg.norm(scaled, axis=0)
    single = scaled.astype(np.float32)
    overlaps = np.einsum("ta,tb->ab", single, single)  # BLAS's threads would only wait for a core
    np.fill_diagonal(overlaps, -1)
    return overlaps


def _forced_merge(groups: SoftClustering, overlaps: Floats) -> tuple[int, int] | None:
    """A group and its closest, if the group is too small or merging them raises the evidence."""
    sizes, closest = groups.sizes, overlaps.argmax(axis=1)
    if sizes.min() < max(MIN_SESSIONS, MIN_SHARE * float(sizes.sum())):
        return int(sizes.argmin()), int(closest[sizes.argmin()])
    gains = groups.merging_gains(closest)
    return (int(gains.argmax()), int(closest[gains.argmax()])) if gains.max() >= 0 else None
