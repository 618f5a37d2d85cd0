"""Readable names for groups of pages or queries, from the words that set each group apart."""

from itertools import chain, count, pairwise

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import scaled
from semwum.clicks.matrices import l1_normalised, top_positive
from semwum.content import TermVocabulary

TERMS = 10
NAME_TERMS = 3
UNNAMED = "other"
_URL_STOP_WORDS = frozenset(
    {"htm", "html", "txt", "php", "asp", "aspx", "jsp", "index", "www", "http"}
)


class ClusterLabeller:
    def __init__(self, descriptions: csr_array, vocabulary: TermVocabulary) -> None:
        """`descriptions` is items by terms: how much each term says of an item, from 0 to 1."""
        self.spellings = vocabulary.spellings
        usable = np.array([word not in _URL_STOP_WORDS for word in self.spellings], bool)
        usable &= vocabulary.is_word & ~vocabulary.is_stop_word
        self.descriptions = scaled(descriptions, columns=usable)

    def terms(self, groups: csr_array, parents: list[int] | None = None) -> list[list[str]]:
        """For each row of groups by items: the words that are common in it and rarer around it.

        Around a group are all items and, where groups nest, above all those of its parent.
        """
        inside = l1_normalised(groups) @ self.descriptions
        inside.sort_indices()
        rows, terms = inside.tocoo().coords
        around = self.descriptions.mean(axis=0)[terms]
        if parents is not None and inside.nnz:
            around = (around + inside[np.take(parents, rows), terms]) / 2
        telling = inside.data * np.log(1.01 * inside.data / around)
        return [
            [
                self.spellings[term]
                for term in terms[start + top_positive(telling[start:end], TERMS)]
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
