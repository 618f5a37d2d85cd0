"""Labelling clusters of pages or queries by their distinctive terms."""

from itertools import chain, count, pairwise

import numpy as np
from scipy.sparse import csr_array

from semwum.content import TermVocabulary
from semwum.core.arrays import largest_positive, row_shares, scaled

TERMS = 10
NAME_TERMS = 3
UNNAMED = "other"
_URL_STOP_WORDS = frozenset(
    {"htm", "html", "txt", "php", "asp", "aspx", "jsp", "index", "www", "http"}
)


class ClusterLabeller:
    """Ranks terms for a cluster by their contribution to its KL divergence from the rest."""

    def __init__(self, descriptions: csr_array, vocabulary: TermVocabulary) -> None:
        """`descriptions` is items by terms, with weights from 0 to 1."""
        self.spellings = vocabulary.spellings
        usable = np.array([word not in _URL_STOP_WORDS for word in self.spellings], bool)
        usable &= vocabulary.is_word & ~vocabulary.is_stop_word
        self.descriptions = scaled(descriptions, columns=usable)

    def terms(self, groups: csr_array, parents: list[int] | None = None) -> list[list[str]]:
        """The most distinctive words of each group. `groups` has their members, by group.

        A group is compared with all items and, if `parents` are given, equally with its parent.
        """
        inside = row_shares(groups) @ self.descriptions
        inside.sort_indices()
        rows, terms = inside.tocoo().coords
        background = self.descriptions.mean(axis=0)[terms]
        if parents is not None and inside.nnz:
            background = (background + inside[np.take(parents, rows), terms]) / 2
        divergence = inside.data * np.log(1.01 * inside.data / background)
        return [
            [
                self.spellings[term]
                for term in terms[start + largest_positive(divergence[start:end], TERMS)]
            ]
            for start, end in pairwise(inside.indptr)
        ]


def unique_name(terms: list[str], taken: set[str]) -> str:
    """The first few terms, with more if that name is taken. The name is added to `taken`."""
    names = [", ".join(terms[:length]) or UNNAMED for length in range(NAME_TERMS, TERMS + 1)]
    numbered = (f"{names[0]} ({number})" for number in count(2))
    name = next(name for name in chain(names, numbered) if name not in taken)
    taken.add(name)
    return name
