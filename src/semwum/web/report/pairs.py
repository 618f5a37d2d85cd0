"""Pages that are used together, but that the hierarchy keeps far apart."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.sparse import triu

from semwum.arrays import descending, largest
from semwum.hierarchy import Hierarchy, rows_of
from semwum.sessions import Sessions
from semwum.sessions.pages import MIN_VISITORS

MOST_PAGES = 2_000  # only the most visited are paired,
LONGEST_SESSION = 30  # and only in sessions of up to so many pages
BROAD = 0.8  # a concept with this share of the views is no nearer than the root
LEAST_SESSIONS, LEAST_LIFT, LEAST_Z = 5, 2, 4
APPEARANCES = 2  # of one page in the list


@dataclass(frozen=True)
class Pair:
    pages: tuple[str, str]
    sections: tuple[str, str]  # the largest concept of each that is not broad
    sessions: int
    lift: float  # that, over what independent pages would have


def distant_pairs(sessions: Sessions, hierarchy: Hierarchy, top: int = 10) -> list[Pair]:
    """Pairs that share only broad concepts, by `sessions * ln(lift)`."""
    narrow = np.flatnonzero((hierarchy.pac < BROAD) & hierarchy.named)
    narrow = narrow[descending(hierarchy.counts[narrow])]
    sections = hierarchy.ancestry[:, narrow]
    eligible = np.flatnonzero(sessions.pages.recommendable & (sections.sum(axis=1) > 0))
    eligible = np.setdiff1d(eligible, sessions.pages.find(["/"]))  # home is near to everything
    pages = eligible[largest(sessions.session_counts[eligible], MOST_PAGES)]
    sections = sections[pages]
    usable = np.flatnonzero((sessions.distinct >= 2) & (sessions.distinct <= LONGEST_SESSION))
    viewed = sessions.weights[usable][:, pages]
    viewed.data = np.ones(viewed.nnz)

    together = triu(viewed.T @ viewed, 1, format="coo")
    alone, count = viewed.sum(axis=0), together.data
    expected = alone[together.row] * alone[together.col] / max(len(usable), 1)
    is_near = (sections @ sections.T).toarray()[together.row, together.col] > 0
    is_common = count >= np.maximum(LEAST_SESSIONS, LEAST_LIFT * expected)
    strong = np.flatnonzero(~is_near & is_common & (count - expected >= LEAST_Z * expected**0.5))
    strength = count[strong] * np.log(count[strong] / expected[strong])

    columns, concepts = viewed.tocsc(), rows_of(sections)
    pairs: list[Pair] = []
    uses: Counter[int] = Counter()
    for at in strong[descending(strength)].tolist():
        a, b = int(together.row[at]), int(together.col[at])
        if max(uses[a], uses[b]) >= APPEARANCES:
            continue
        both = np.intersect1d(columns[:, [a]].indices, columns[:, [b]].indices)
        if len(np.unique(sessions.visitors[usable[both]])) < MIN_VISITORS:
            continue
        uses.update([a, b])
        urls = [sessions.pages.urls[pages[one]] for one in (a, b)]
        labels = [hierarchy.labels[narrow[min(concepts[one])]] for one in (a, b)]
        lift = float(count[at] / expected[at])
        pairs.append(Pair((urls[0], urls[1]), (labels[0], labels[1]), len(both), lift))
        if len(pairs) == top:
            break
    return pairs
