"""From a method's scores to the list that a visitor is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from semwum.arrays import descending, largest
from semwum.recommend.base import Scores
from semwum.sessions import UNKNOWN, Sessions, Visit
from semwum.urls import covered
from semwum.wording import counted


@dataclass(slots=True)
class Recommendation:
    """A page to offer a visitor.

    Parameters
    ----------
    page : str
        Its URL, as the log spells it.
    score : float
        Higher is better, on the method's own scale. A popular page that fills a short list has 0.
    reason : str
        A sentence on why it is offered.

    Examples
    --------
    >>> import semwum
    >>> (best,) = semwum.load("site.semwum").recommend("/courses/cs480/", top=1)
    >>> best.page.startswith("/courses/") and best.score > 0
    True
    """

    page: str
    score: float
    reason: str


class Catalogue:
    """The pages that may be recommended: public, still there, and not on the never list."""

    def __init__(self, sessions: Sessions, never: Sequence[str] = ()) -> None:
        self.urls = sessions.pages.urls
        self.allowed = sessions.pages.recommendable.copy()
        if never:
            self.allowed[sessions.pages.find(covered(filter(None, self.urls), never))] = False
        self.sessions_with = sessions.session_counts
        by_popularity = descending(self.sessions_with)
        self.popular = by_popularity[self.allowed[by_popularity]]

    def rank(self, scores: Scores, visit: Visit, top: int) -> list[Recommendation]:
        """The best unseen pages. Popular ones, with score 0, fill a list that would be short."""
        viewed = set(visit.views.tolist())
        usable = (self.allowed[scores.pages] & (scores.values > 0)).nonzero()[0]
        order = usable[largest(scores.values[usable], top + len(viewed))]
        best = order[[page not in viewed for page in scores.pages[order].tolist()]][:top]
        pages, values = scores.pages[best].tolist(), scores.values[best].tolist()
        reasons = scores.explain(best) if pages else []
        if len(pages) < top:
            taken = viewed.union(pages)
            spare = [p for p in self.popular[: top + len(viewed)].tolist() if p not in taken]
            for page in spare[: top - len(pages)]:
                pages.append(page)
                values.append(0.0)
                reasons.append(popularity_reason(self.sessions_with[page]))
        if caveat := _caveat(viewed):
            reasons = [reason + caveat for reason in reasons]
        return list(map(Recommendation, [self.urls[page] for page in pages], values, reasons))


def popularity_reason(sessions: int) -> str:
    if not sessions:
        return "Listed in the site's hierarchy"
    return f"Viewed in {visits(sessions)} across the site"


@lru_cache(4096)
def visits(count: int) -> str:
    return counted(count, "visit")


def _caveat(viewed: set[int]) -> str:
    if not viewed:
        return " (no page viewed yet)"
    return " (what was viewed is unknown to the model)" if viewed == {UNKNOWN} else ""
