"""How much each page of a session matters (Kabir 2012, equations 6 to 8)."""

import numpy as np

from semwum.core.arrays import Floats, Ints

MIN_DWELL = 1.0


def dwell_times(rows: Ints, seconds: Floats) -> Floats:
    """The dwell of each view. An unknown one (NaN) gets the mean of the others in its session."""
    known = ~np.isnan(seconds)
    dwell = np.where(known, np.maximum(seconds, MIN_DWELL), 0.0)
    means = np.bincount(rows, dwell) / np.maximum(np.bincount(rows, known), 1)
    return np.where(known, dwell, np.maximum(means, MIN_DWELL)[rows])


def significance(
    rows: Ints, pages: Ints, seconds: Floats, sizes: Floats
) -> tuple[Ints, Ints, Floats]:
    """From the session, page and dwell of each view: (session, page, significance), sorted."""
    if not len(rows):
        return rows, pages, np.zeros(0)
    pairs, pair_of_view = np.unique(rows * np.int64(len(sizes)) + pages, return_inverse=True)
    pair_rows, pair_pages = np.divmod(pairs, len(sizes))

    def over_largest(values: Floats) -> Floats:
        largest = np.zeros(pair_rows[-1] + 1)
        np.maximum.at(largest, pair_rows, values)
        return values / largest[pair_rows]

    dwell = np.bincount(pair_of_view, dwell_times(rows, seconds))
    duration = over_largest(dwell / sizes[pair_pages])
    frequency = over_largest(np.bincount(pair_of_view).astype(float))
    return pair_rows, pair_pages, 2 * duration * frequency / (duration + frequency)
