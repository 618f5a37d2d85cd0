"""Which sessions are trained on, and which are tested on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from semwum.core.arrays import Mask, offsets_of
from semwum.evaluate.protocols import SPLIT_AT_RANDOM
from semwum.sessions import Sessions, split_at_random, split_by_time


@dataclass(frozen=True, eq=False)
class Split:
    """Training and test sessions, and the protocols that use them."""

    protocols: list[str]
    share: float  # of the input that is training sessions; 1 if the test sessions were given
    training: Sessions
    test: Sessions


def splits(
    sessions: Sessions,
    test: Sessions | None,
    protocols: list[str],
    shares: Sequence[float],
    seed: int,
) -> Iterator[Split]:
    """The given test sessions, or else a split for each share and each way of splitting."""
    if test is not None:
        yield Split(protocols, 1.0, sessions, test)
        return
    if names := [name for name in protocols if name not in SPLIT_AT_RANDOM]:
        for share in shares:
            yield Split(names, share, *split_by_time(sessions, share))
    if names := [name for name in protocols if name in SPLIT_AT_RANDOM]:
        for share in shares:
            yield Split(names, share, *split_at_random(sessions, share, seed))


def latest_sessions(sessions: Sessions, count: int | None) -> Sessions:
    """The newest `count` sessions, or all of them for None."""
    return sessions if count is None else sessions.take(np.arange(len(sessions))[-count:])


def without_pages(sessions: Sessions, deleted: Mask) -> Sessions:
    """The sessions less every view of some pages, and less those that this leaves empty."""
    if not deleted.any():
        return sessions
    kept = ~deleted[sessions.views]
    lengths = np.bincount(sessions.rows[kept], minlength=len(sessions))
    return replace(
        sessions,
        offsets=offsets_of(lengths),
        views=sessions.views[kept],
        seconds=sessions.seconds[kept],
        sizes=None if sessions.sizes is None else sessions.sizes[kept],
        via_widget=None if sessions.via_widget is None else sessions.via_widget[kept],
    ).take(lengths > 0)
