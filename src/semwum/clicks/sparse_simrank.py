"""SimRank on graphs too large for dense matrices: each node keeps only its strongest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack

from semwum.core.arrays import Floats, row_shares, scaled, top_n_product
from semwum.core.errors import SemwumError
from semwum.runtime.progress import stage

ROUNDS = 4  # later rounds move less than pruning does
MIN_SIMILARITY = 0.001  # a smaller similarity is dropped
MAX_ENTRIES = 16_000_000  # in both matrices together, which sets the default number of neighbours
NEIGHBOURS = (16, 1000)


@dataclass(frozen=True, eq=False)
class RandomWalk:
    """Transition probabilities from the nodes on one side of the click graph to the other."""

    uniform: csr_array
    weighted: csr_array
    strength: Floats  # a node's mean clicks for each edge; 1 throughout in Method I

    @classmethod
    def of(cls, counts: csr_array) -> "RandomWalk":
        edges = counts > 0
        degree = edges.sum(axis=1)
        strength = np.divide(counts.sum(axis=1), degree, out=np.ones(len(degree)), where=degree > 0)
        return cls(row_shares(edges), row_shares(counts), strength.astype(np.float32))


def pruned_simrank(
    rows: RandomWalk, columns: RandomWalk, decay: float, neighbours: int | None
) -> tuple[csr_array, csr_array]:
    """Both sides' similarities. Pruning goes row by row, so they need not be symmetric."""
    if neighbours is None:
        neighbours = int(np.clip(MAX_ENTRIES // sum(rows.uniform.shape), *NEIGHBOURS))
    if neighbours < 1:
        raise SemwumError("SimRank needs at least 1 neighbour for each node.")
    of_rows = eye_array(rows.uniform.shape[0], dtype=np.float32, format="csr")
    with stage("SimRank", ROUNDS) as advance:
        for _ in range(ROUNDS):
            of_columns = _step(columns, of_rows, decay, neighbours)
            of_rows = _step(rows, of_columns, decay, neighbours)
            advance(1)
    return of_rows, of_columns


def _step(walk: RandomWalk, other: csr_array, decay: float, neighbours: int) -> csr_array:
    """One side from the other.

    With `u` the strengths and `X = weighted S uniform'`, an entry is `(u[s] X[s, t] + u[t] X[t, s])
    / (u[s] + u[t])`. Over `sqrt(u[s] u[t])` that is one product, which is pruned and then rescaled.
    """
    root = np.sqrt(walk.strength)
    halves = [scaled(walk.uniform, rows=1 / root)]
    if (root != 1).any():  # in Method I the two halves are the same
        halves.append(scaled(walk.weighted, rows=root))
    spread = hstack([top_n_product(half, other, neighbours) for half in halves], format="csr")
    arrivals = hstack(halves[::-1]).T.tocsr()
    # A hub leads on only to the nodes that depend on it most, or the work would be quadratic.
    everything = eye_array(arrivals.shape[0], dtype=np.float32, format="csr")
    similarity = top_n_product(
        spread, top_n_product(everything, arrivals, neighbours), neighbours, MIN_SIMILARITY
    )

    source = np.arange(len(root), dtype=np.int32).repeat(np.diff(similarity.indptr))
    ratio = root[source] / root[similarity.indices]
    similarity.data *= decay * (2 / len(halves)) / (ratio + 1 / ratio)
    similarity.data[source == similarity.indices] = 0
    return similarity + eye_array(len(root), dtype=np.float32, format="csr")
