"""How far two assignments of the same sessions to groups agree."""

import numpy as np

from semwum.core.arrays import Floats, Ints


def contingency(first: Ints, second: Ints, shape: tuple[int, int]) -> Ints:
    """For each group of the first and each of the second, the sessions that are in both."""
    cells = first.astype(np.int64) * shape[1] + second
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def jaccard(table: Ints) -> Floats:
    """From a contingency table: the sessions in both of two groups, over those in either."""
    return table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table).clip(1)


def recurrence(table: Ints) -> Floats:
    """How much of each first group comes back in the second, whole or in parts.

    That is its Jaccard index with the closest group, or with all that lie mostly within it.
    """
    is_part = 2 * table > table.sum(axis=0)
    shared = (table * is_part).sum(axis=1)
    in_parts = shared / (table.sum(axis=1) + is_part @ table.sum(axis=0) - shared).clip(1)
    return np.maximum(jaccard(table).max(axis=1), in_parts)


def adjusted_rand_index(table: Ints) -> float:
    """From a contingency table: 1 for the same groups, 0 for chance (Hubert and Arabie 1985)."""

    def pairs(counts: Ints) -> float:
        return float((counts * (counts - 1.0)).sum() / 2)

    rows, columns = pairs(table.sum(axis=1)), pairs(table.sum(axis=0))
    expected, most = rows * columns / max(pairs(table.sum()), 1), (rows + columns) / 2
    return (pairs(table) - expected) / (most - expected) if most > expected else 1.0
