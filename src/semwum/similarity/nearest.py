"""Each page's most similar pages, under any page similarity."""

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Ints, batches, largest, offsets_of, without_diagonal
from semwum.similarity.pages import PageSimilarity, similarity_to

MAX_COMPARISONS = 25_000_000  # so all pairs of 5,000 pages
_CELLS_AT_ONCE = 2_000_000
_TIE_BREAK = 1e-3  # the least viewed page's similarity counts this much less than the most viewed


def nearest_pages(similarity: PageSimilarity, views: Ints, count: int) -> csr_array:
    """Pages by pages: the similarity of each to the `count` others that are most like it.

    Only pages with `views` are searched, on a large site those with most, and ties go to those
    with more. A measure may have a search of its own, `nearest(count)`, which is used instead.
    """
    if search := getattr(similarity, "nearest", None):
        return search(count)
    size = len(views)
    searched = largest(views, min(MAX_COMPARISONS // size + 1, int(np.count_nonzero(views))))
    preference = np.zeros(size, np.float32)
    preference[searched] = 1 - np.linspace(0, _TIE_BREAK, len(searched))
    values, pages = np.zeros((size, 0), np.float32), np.zeros((size, 0), np.int32)
    for batch in batches(searched.astype(np.int32), max(_CELLS_AT_ONCE // size, 1)):
        found = similarity_to(similarity, batch, size) * preference[batch]
        values = np.hstack([values, found], dtype=np.float32)
        pages = np.hstack([pages, np.broadcast_to(batch, found.shape)])
        if values.shape[1] > count + 1:  # one of them may be the page itself
            best = values.argpartition(-count - 1)[:, -count - 1 :]
            values, pages = np.take_along_axis(values, best, 1), np.take_along_axis(pages, best, 1)
    offsets = offsets_of(np.full(size, values.shape[1]))
    return without_diagonal(csr_array((values.ravel(), pages.ravel(), offsets), (size, size)))
