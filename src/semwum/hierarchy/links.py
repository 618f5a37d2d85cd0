"""Links between numbered concepts and pages, as sparse 0/1 matrices."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Ints, offsets_of
from semwum.errors import SemwumError

MAX_ANCESTOR_LINKS = 100_000_000  # a chain 14,000 deep, or a million concepts 100 deep


def link_matrix(
    rows: Sequence[int] | Ints, columns: Sequence[int] | Ints, *shape: int
) -> csr_array:
    """True at each (row, column), with sorted indices."""
    at = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.ones(len(rows), bool), at), shape=shape)


def rows_of(links: csr_array) -> list[list[int]]:
    """The columns that each row links to."""
    columns, offsets = links.indices.tolist(), links.indptr.tolist()
    return [columns[offsets[row] : offsets[row + 1]] for row in range(links.shape[0])]


def levels_of(parents: csr_array) -> Ints:
    """The number of concepts on each one's longest path up; 0 in or under a cycle."""
    children = rows_of(parents.T.tocsr())
    waiting = np.diff(parents.indptr).tolist()
    levels = [int(count == 0) for count in waiting]
    ready = [concept for concept, level in enumerate(levels) if level]
    for concept in ready:  # breadth first, so a child's last parent is its deepest
        for child in children[concept]:
            waiting[child] -= 1
            if not waiting[child]:
                levels[child] = levels[concept] + 1
                ready.append(child)
    return np.array(levels, np.int32)


def closure_of(parents: csr_array) -> csr_array:
    """Each concept linked to itself and all above it. Parents must come before their children."""
    size = parents.shape[0]
    itself = np.arange(size, dtype=np.int32)
    rows: list[Ints] = []
    total = 0
    for concept, above in enumerate(rows_of(parents)):
        row = np.concatenate([*(rows[parent] for parent in above), itself[concept : concept + 1]])
        rows.append(np.unique(row) if len(above) > 1 else row)
        total += len(rows[-1])
        if total > MAX_ANCESTOR_LINKS:
            raise SemwumError(
                f"The hierarchy is too deep: its concepts have more than {MAX_ANCESTOR_LINKS:,} "
                "ancestors between them. Leave out its deepest levels."
            )
    offsets = offsets_of(np.array([len(row) for row in rows])).astype(np.int32)
    return csr_array((np.ones(total, bool), np.concatenate(rows), offsets), shape=(size, size))
