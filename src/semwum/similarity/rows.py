"""Finding the equal rows of a sparse matrix."""

import numpy as np
from numpy.typing import NDArray

from semwum.arrays import Ints, offsets_of


def equal_rows(offsets: Ints, *fields: NDArray[np.generic]) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, in order; and which of those each row equals.

    Row i is the entries `offsets[i] : offsets[i + 1]` of the fields, which have 32 or 64 bits.
    Rows are compared by a 64-bit hash.
    """
    mixed = np.ones(offsets[-1], np.uint64)
    for field in fields:
        mixed = scrambled(mixed + field.view(f"u{field.itemsize}"))
    hashes = np.diff(offsets_of(mixed.view(np.int64))[offsets])
    _, firsts, sets = np.unique(hashes, return_index=True, return_inverse=True)
    return np.unique(firsts[sets], return_inverse=True)


def scrambled(numbers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Numbers that look random, so that their sums tell sets apart."""
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        numbers = numbers * np.uint64(multiplier)
        numbers ^= numbers >> np.uint64(30)
    return numbers
