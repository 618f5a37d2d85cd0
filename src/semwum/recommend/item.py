"""Item-based collaborative filtering with page similarity (Mobasher, Jin and Zhou 2004)."""

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, largest, offsets_of, spans
from semwum.recommend.base import NOTHING, Goal, Scores, Usage
from semwum.recommend.standins import StandIns
from semwum.recommend.tuning import fraction
from semwum.sessions import Visit

SESSIONS_A_PAGE = 2000  # the newest sessions of a page, from which its cosines are estimated
PAGES_A_VISIT = 20  # the most significant pages of a visit, which are the ones that vote
SHRINKAGE = 10.0  # added to each page's squared norm, so that one stray visit is no strong tie
NEARBY = "Near the pages of this visit in the site's hierarchy"


class ItemBased:
    """A page scores its likeness to each viewed page, weighted by that page's significance.

    Likeness is the cosine of two pages' significance over sessions, mixed with page similarity.
    """

    def __init__(self, usage: Usage, *, semantic: float = 0.01) -> None:
        self.semantic, self.page_similarity = fraction("semantic", semantic), usage.page_similarity
        self.stand_ins = StandIns(usage.hierarchy)
        self.by_session = usage.sessions.weights
        self.by_page = self.by_session.tocsc()
        squares = np.bincount(
            self.by_session.indices, self.by_session.data**2, len(usage.sessions.pages)
        )
        self.norms = np.sqrt(squares + SHRINKAGE)

    def score(self, visit: Visit, goal: Goal) -> Scores:
        weights = self.stand_ins.completed(visit).weights
        if not weights.nnz:
            return NOTHING
        voters = largest(weights.data, PAGES_A_VISIT)
        sources, votes = weights.indices[voters], weights.data[voters] / weights.data[voters].sum()
        together = self._cosines(sources)
        column = csr_array((votes, (sources, np.zeros_like(sources))), (len(self.norms), 1))
        by_use = (1 - self.semantic) * (votes @ together)
        by_place = self.semantic * self.page_similarity.multiply(column)[:, 0]
        pages = np.flatnonzero(by_use + by_place > 0)

        def explain(positions: Ints) -> list[str]:
            chosen = pages[positions]
            strongest = (together[:, chosen].toarray() * votes[:, None]).argmax(axis=0)
            return [
                _reason(page, source, visit) if by_use[page] > 0 else NEARBY
                for page, source in zip(chosen, sources[strongest], strict=True)
            ]

        return Scores(pages, (by_use + by_place)[pages], explain)

    def _cosines(self, sources: Ints) -> csr_array:
        """Some pages by all pages. Entries that share a place add up."""
        ends = self.by_page.indptr[sources + 1]
        counts = ends - self.by_page.indptr[sources]
        taken = np.minimum(counts, SESSIONS_A_PAGE)
        visits = spans(ends - taken, taken)
        scale: Floats = counts / np.maximum(taken, 1) / self.norms[sources]
        strengths = self.by_page.data[visits] * scale.repeat(taken)

        sessions = self.by_page.indices[visits]
        starts = self.by_session.indptr[sessions]
        lengths = self.by_session.indptr[sessions + 1] - starts
        at = spans(starts, lengths)
        pages = self.by_session.indices[at]
        values = strengths.repeat(lengths) * self.by_session.data[at] / self.norms[pages]
        offsets = offsets_of(lengths)[offsets_of(taken)]
        return csr_array((values, pages, offsets), (len(sources), len(self.norms)))


def _reason(page: int, source: int, visit: Visit) -> str:
    """The source is a page of the visit, or the stand-in for a new one."""
    pages = visit.pages
    name = pages.urls[source] if pages.public[source] else "a page of this visit"
    if source in visit.views:
        return f"Viewed together with {name}"
    if page == source:
        return "Shares a concept with a new page of this visit"
    return f"Viewed together with {name}, which shares a concept with a new page of this visit"
