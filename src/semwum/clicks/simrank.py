"""Bipartite SimRank: Methods I and II of Yang, Huang and Huang, "Semantic Website Clustering"."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from semwum.clicks.sparse_simrank import RandomWalk, pruned_simrank
from semwum.core.arrays import Floats
from semwum.core.errors import SemwumError

DECAY = 0.7
EXACT_NODES = 8000  # on either side; one dense matrix of this size takes 256 MB


def simrank(
    counts: csr_array,
    *,
    weighted: bool = False,
    decay: float = DECAY,
    tolerance: float = 1e-4,
    neighbours: int | None = None,
) -> tuple[Floats, Floats] | tuple[csr_array, csr_array]:
    """Bipartite SimRank between the rows of a click matrix, and between its columns.

    Parameters
    ----------
    counts
        A sparse matrix of clicks, such as queries by pages.
    weighted
        Use Method II, which weighs edges by their clicks.
    decay
        SimRank's constant, between 0 and 1.
    tolerance
        The iteration ends once no entry changes by more.
    neighbours
        Keep only this many for each node. A graph past EXACT_NODES is always pruned.

    Returns
    -------
    rows, columns
        Two square matrices: dense and exact, or sparse if pruned.

    Examples
    --------
    >>> from scipy.sparse import csr_array
    >>> from semwum.clicks.simrank import simrank
    >>> queries, pages = simrank(csr_array([[1], [1]]))
    >>> round(float(queries[0, 1]), 2)
    0.7
    """
    if not (0 < decay < 1 and 0 < tolerance < 1):
        raise SemwumError("SimRank's decay and tolerance must lie between 0 and 1.")
    counts = csr_array(counts if weighted else counts > 0, dtype=np.float32)
    rows, columns = RandomWalk.of(counts), RandomWalk.of(counts.T.tocsr())
    if neighbours is not None or max(counts.shape) > EXACT_NODES:
        return pruned_simrank(rows, columns, decay, neighbours)

    flipped = counts.shape[0] < counts.shape[1]
    large, small = (columns, rows) if flipped else (rows, columns)
    step = partial(_weighted_step if weighted else _plain_step, decay)
    advance = partial(_plain_round, decay, large.uniform, small.uniform)
    of_small = _converged(
        (lambda known: step(small, step(large, known))) if weighted else advance,
        size=min(counts.shape),
        tolerance=tolerance,
        rounds=math.ceil(math.log(tolerance, decay**2)),  # enough on any graph
    )
    of_large = step(large, of_small)
    return (of_small, of_large) if flipped else (of_large, of_small)


def _converged(
    advance: Callable[[Floats], Floats], size: int, tolerance: float, rounds: int
) -> Floats:
    similarity: Floats = np.eye(size, dtype=np.float32)
    for _ in range(rounds):
        change, similarity = similarity, advance(similarity)
        change -= similarity  # similarities only grow
        if -change.min() <= tolerance:
            break
    return similarity


def _plain_step(decay: float, walk: RandomWalk, other: Floats) -> Floats:
    """One side's similarities from the other's: the decayed mean over pairs of neighbours."""
    similarity = (decay * walk.uniform) @ (walk.uniform @ other).T
    np.fill_diagonal(similarity, 1)
    return similarity


def _weighted_step(decay: float, walk: RandomWalk, other: Floats) -> Floats:
    """As `_plain_step`, with the pair of neighbours (i, j) weighing `M[s, i] + M[t, j]`."""
    strength = walk.strength
    one_way = (decay * walk.weighted * strength[:, None]).tocsr() @ (walk.uniform @ other).T
    similarity = one_way + one_way.T
    similarity /= np.add.outer(strength, strength, out=one_way)
    np.fill_diagonal(similarity, 1)
    return similarity


def _plain_round(decay: float, out: csr_array, back: csr_array, similarity: Floats) -> Floats:
    """Two steps of Method I that never form the larger side's matrix.

    That matrix is `decay * out S out'` plus a diagonal which brings its own up to 1.
    """
    edges = out.tocoo()
    spread = out @ similarity
    own = np.bincount(edges.row, edges.data * spread[edges.coords], out.shape[0])
    spread = (decay * out) @ (back @ spread).T
    returns = back.tocoo()
    spread[returns.col, returns.row] += (1 - decay * own)[returns.col] * returns.data
    similarity = (decay * back) @ spread
    np.fill_diagonal(similarity, 1)
    return similarity
