"""The mixture's features: a common page is one, and rare pages share their concept's."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask
from semwum.hierarchy import Hierarchy
from semwum.profiles.landing_groups import MIN_SHARE
from semwum.sessions import Sessions

MAX_LENGTH = 30  # a longer session counts as this many pages, so that it cannot dominate a group


def page_features(sample: csr_array, sessions: Sessions, hierarchy: Hierarchy) -> Ints:
    """The feature of each page: its own if it is frequent, else its smallest frequent concept's.

    A page or concept is frequent if it is viewed enough in `sample`, the sessions by pages that
    the mixture is fitted to, or enough in all sessions to have a landing group.
    """
    in_sample = np.bincount(sample.indices, minlength=sample.shape[1])
    in_all = np.bincount(sessions.weights.indices, minlength=sample.shape[1])
    ancestry = hierarchy.ancestry

    def is_frequent(in_sample: Ints, in_all: Ints) -> Mask:
        return (in_sample >= sample.nnz**0.5 / 15) | (in_all >= MIN_SHARE * len(sessions))

    sizes = in_all @ ancestry
    frequent = is_frequent(in_sample @ ancestry, sizes)
    ranks = np.lexsort((-np.arange(len(sizes)), sizes, ~frequent)).argsort()
    smallest = np.minimum.reduceat(ranks[ancestry.indices], ancestry.indptr[:-1])
    keys = np.where(is_frequent(in_sample, in_all), -1 - np.arange(len(in_all)), smallest)
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)


def session_features(viewed: csr_array, features: Ints) -> csr_array:
    """Sessions by features, from sessions by pages. Only which pages a session has matters."""
    lengths = np.diff(viewed.indptr)
    values = page_weight(lengths).astype(np.float32).repeat(lengths)
    entries = (values, features[viewed.indices], viewed.indptr.copy())
    return csr_array(entries, (len(lengths), features.max() + 1))


def page_weight(length: Ints | int) -> Floats:
    """What each page counts for in a session with this many distinct pages: 1, or less if long."""
    return MAX_LENGTH / np.maximum(length, MAX_LENGTH)
