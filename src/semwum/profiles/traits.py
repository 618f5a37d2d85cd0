"""What a session is judged by: its pages, with each rare page standing for its section."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy

MOST_VOTES = 30  # a longer session counts as this many pages, so that it cannot outvote the others


def page_traits(weights: csr_array, hierarchy: Hierarchy) -> Ints:
    """A number for each page: its own, or that of its smallest concept with enough sessions."""
    viewers = np.bincount(weights.indices, minlength=weights.shape[1])
    enough = max(1, weights.nnz**0.5 / 15)
    ancestry, size = hierarchy.ancestry, len(hierarchy)
    support = (viewers @ ancestry).astype(np.int64)
    support[support < enough] = support[0] + 1
    smallest_deepest_first = support * size + np.arange(size)[::-1]
    sections = np.minimum.reduceat(smallest_deepest_first[ancestry.indices], ancestry.indptr[:-1])
    names = np.where(viewers >= enough, -1 - np.arange(len(viewers)), sections)
    return np.unique(names, return_inverse=True)[1].astype(np.int32)


def session_traits(weights: csr_array, traits: Ints) -> csr_array:
    """Sessions by traits: an entry for each page that a session has."""
    lengths = np.diff(weights.indptr)
    votes = vote(lengths).astype(np.float32).repeat(lengths)
    entries = (votes, traits[weights.indices], weights.indptr.copy())
    return csr_array(entries, (len(lengths), traits.max() + 1))


def vote(length: Ints | int) -> Floats:
    """What each page counts for in a session that has so many."""
    return MOST_VOTES / np.maximum(length, MOST_VOTES)
