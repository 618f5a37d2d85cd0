"""What a session is judged by: its pages, with each rare page standing for its section."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask
from semwum.hierarchy import Hierarchy
from semwum.profiles.landings import MIN_SHARE
from semwum.sessions import Sessions

MOST_VOTES = 30  # a longer session counts as this many pages, so that it cannot outvote the others


def page_traits(sample: csr_array, sessions: Sessions, hierarchy: Hierarchy) -> Ints:
    """A number for each page: its own, or that of its smallest concept that is viewed enough.

    That is, enough in the sample that the mixture is fitted to, or enough to be a landing.
    """
    in_sample = np.bincount(sample.indices, minlength=sample.shape[1])
    in_all = np.bincount(sessions.weights.indices, minlength=sample.shape[1])
    ancestry = hierarchy.ancestry

    def is_enough(in_sample: Ints, in_all: Ints) -> Mask:
        return (in_sample >= sample.nnz**0.5 / 15) | (in_all >= MIN_SHARE * len(sessions))

    sizes = in_all @ ancestry
    usable = is_enough(in_sample @ ancestry, sizes)
    ranks = np.lexsort((-np.arange(len(sizes)), sizes, ~usable)).argsort()
    sections = np.minimum.reduceat(ranks[ancestry.indices], ancestry.indptr[:-1])
    names = np.where(is_enough(in_sample, in_all), -1 - np.arange(len(in_all)), sections)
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
