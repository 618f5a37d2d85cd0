"""Item-based collaborative filtering with page similarity (Mobasher, Jin and Zhou 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, largest, offsets_of, spans
from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.cold_start import ColdStartFallback
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import Visit

SESSIONS_PER_PAGE = 2000  # to bound the time, a page's cosines come from its newest sessions
PAGES_PER_VISIT = 20  # and only a visit's most significant pages vote
NEARBY = "Near the pages of this visit in the site's hierarchy"


@dataclass(frozen=True)
class ItemConfig(MethodConfig):
    semantic: float = option(0.01, least=0, most=1)
    """The weight of page similarity, which ranks pages that were never viewed together."""
    shrinkage: float = option(10.0, least=0.001)
    """Added to each page's squared norm, so that one stray visit makes no strong tie."""


class ItemBased:
    """A page scores its similarity to each viewed page, weighted by that page's significance.

    That is the cosine of two pages' significance over sessions, mixed with page similarity.
    """

    Config = ItemConfig
    summary = "Pages that are often viewed in the same sessions as these."

    def __init__(self, usage: Usage, config: ItemConfig) -> None:
        self.semantic, self.page_similarity = config.semantic, usage.page_similarity
        self.fallback = ColdStartFallback(usage.hierarchy)
        self.by_session = usage.sessions.weights
        self.by_page = self.by_session.tocsc()
        squares = np.bincount(
            self.by_session.indices, self.by_session.data**2, len(usage.sessions.pages)
        )
        self.norms = np.sqrt(squares + config.shrinkage)

    def score(self, visit: Visit, goal: Goal) -> Scores:
        weights = self.fallback.substitute(visit).weights
        if not weights.nnz:
            return NO_SCORES
        voters = largest(weights.data, PAGES_PER_VISIT)
        sources, votes = weights.indices[voters], weights.data[voters] / weights.data[voters].sum()
        together = self._cosines(sources)
        column = csr_array((votes, (sources, np.zeros_like(sources))), (len(self.norms), 1))
        by_usage = (1 - self.semantic) * (votes @ together)
        by_hierarchy = self.semantic * self.page_similarity.multiply(column)[:, 0]
        pages = np.flatnonzero(by_usage + by_hierarchy > 0)

        def explain(positions: Ints) -> list[str]:
            chosen = pages[positions]
            strongest = (together[:, chosen].toarray() * votes[:, None]).argmax(axis=0)
            return [
                _reason(page, source, visit) if by_usage[page] > 0 else NEARBY
                for page, source in zip(chosen, sources[strongest], strict=True)
            ]

        return Scores(pages, (by_usage + by_hierarchy)[pages], explain)

    def _cosines(self, sources: Ints) -> csr_array:
        """Some pages by all pages. Entries that share a place add up."""
        ends = self.by_page.indptr[sources + 1]
        counts = ends - self.by_page.indptr[sources]
        taken = np.minimum(counts, SESSIONS_PER_PAGE)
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
    """`source` is a page of the visit, or else a substitute. Only the visitor's own is named."""
    if source in visit.views:
        return f"Viewed together with {visit.pages.urls[source] or 'a page of this visit'}"
    if page == source:
        return "Shares a concept with a new page of this visit"
    return "Viewed together with a page that shares a concept with a new page of this visit"


METHOD = ItemBased
