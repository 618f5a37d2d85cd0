"""Adjacency matrices over numbered concepts and pages, with their levels and transitive closure."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Ints, Mask, offsets_of, spans
from semwum.core.errors import SemwumError

if TYPE_CHECKING:
    import networkx

MAX_ANCESTOR_LINKS = 100_000_000  # a chain 14,200 deep, or a million concepts 100 deep


def link_matrix(
    rows: Sequence[int] | Ints, columns: Sequence[int] | Ints, *shape: int
) -> csr_array:
    """True at each (row, column), with sorted indices."""
    at = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.ones(len(rows), bool), at), shape=shape)


def digraph(edges: Iterable[tuple[str, str]], nodes: Iterable[str] = ()) -> "networkx.DiGraph":
    """A networkx graph. The library is imported only now, since most hierarchies need no check."""
    from networkx import DiGraph

    graph = DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    return graph


def rows_of(links: csr_array) -> list[list[int]]:
    """The columns that each row links to."""
    columns, offsets = links.indices.tolist(), links.indptr.tolist()
    return [columns[offsets[row] : offsets[row + 1]] for row in range(links.shape[0])]


def levels_of(parents: csr_array) -> Ints:
    """The number of concepts on each one's longest path up; 0 in or under a cycle."""
    children = parents.T.tocsr()
    unplaced_parents = np.diff(parents.indptr)
    levels = np.zeros(len(unplaced_parents), np.int32)
    ready, level = np.flatnonzero(unplaced_parents == 0), 1
    while len(ready):
        levels[ready] = level
        starts = children.indptr[ready]
        below = children.indices[spans(starts, children.indptr[ready + 1] - starts)]
        below, reached = np.unique(below, return_counts=True)
        unplaced_parents[below] -= reached
        ready, level = below[unplaced_parents[below] == 0], level + 1
    return levels


def closure_of(parents: csr_array) -> csr_array:
    """Each concept linked to itself and all above it. Parents must come before their children."""
    size = parents.shape[0]
    itself = np.arange(size, dtype=np.int32).tobytes()
    above, ends = parents.indices.tolist(), parents.indptr.tolist()
    rows: list[bytes] = []  # of 4-byte concepts: bytes are joined far faster than small arrays
    room = 4 * MAX_ANCESTOR_LINKS
    for concept, (start, end) in enumerate(pairwise(ends)):
        if end - start == 1:
            inherited = rows[above[start]]
        else:
            joined = b"".join([rows[parent] for parent in above[start:end]])
            inherited = _distinct(np.frombuffer(joined, np.int32)).tobytes()
        rows.append(inherited + itself[4 * concept : 4 * concept + 4])
        if (room := room - len(rows[-1])) < 0:
            raise SemwumError(
                f"The hierarchy is too deep: its concepts have more than {MAX_ANCESTOR_LINKS:,} "
                "ancestors between them. Leave out its deepest levels."
            )
    offsets = offsets_of(np.array(list(map(len, rows))) // 4).astype(np.int32)
    columns = np.frombuffer(bytearray().join(rows), np.int32)
    return csr_array((np.ones(len(columns), bool), columns, offsets), shape=(size, size))


def _distinct(values: Ints) -> Ints:
    """As `np.unique`, which takes several times as long since it hashes before it sorts."""
    values = np.sort(values)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def with_ancestors(parents: csr_array, concepts: Mask) -> Mask:
    """Some concepts and all above them, found without the closure."""
    found = concepts.copy()
    while (further := found @ parents & ~found).any():
        found |= further
    return found


def joined_rows(links: csr_array, closure: csr_array) -> csr_array:
    """`links @ closure` as ones, with sorted indices. A row with one link is only copied."""
    rows = closure[links.indices]
    shape = links.shape[0], closure.shape[1]
    joined = csr_array((rows.data, rows.indices, rows.indptr[links.indptr]), shape)
    joined.sum_duplicates()
    return csr_array((np.ones(joined.nnz), joined.indices, joined.indptr), shape)
