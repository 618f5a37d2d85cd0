"""Finding the equal rows of a sparse matrix."""

import numpy as np
from numpy.typing import NDArray

from semwum.core.arrays import Ints, offsets_of, scrambled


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
