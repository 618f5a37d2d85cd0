"""From a method's scores to the list that a visitor is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, repeat

import numpy as np

from semwum.content import language_of_unknown
from semwum.core.arrays import Ints, Mask, descending, largest
from semwum.core.wording import counted
from semwum.recommend.base import Evidence, Scores
from semwum.sessions import UNKNOWN, Sessions, Visit
from semwum.traffic import MIN_VISITORS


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
    title : str
        No other page of the list has it.
    evidence : str
        The kind of its reason, as one word of `semwum.recommend.EVIDENCE`.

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
    title: str = ""
    evidence: Evidence = "other"


class Catalogue:
    """The pages that may be recommended: public, and still there.

    A list has one page for each of the `titles`, and keeps to the language of the visit. Reasons
    state `visit_counts`, if those are not the counts of the `sessions`. `only` marks the pages to
    choose among.
    """

    def __init__(
        self,
        sessions: Sessions,
        titles: Sequence[str] = (),
        visit_counts: Ints | None = None,
        only: Mask | None = None,
    ) -> None:
        self.urls = sessions.pages.urls
        self.allowed = sessions.pages.recommendable & (True if only is None else only)
        self._visit_counts = sessions.session_counts if visit_counts is None else visit_counts
        by_popularity = descending(sessions.session_counts)
        self.popular = by_popularity[self.allowed[by_popularity]]
        self._pages, self._titles = sessions.pages, titles
        self._languages = set(np.unique(sessions.pages.languages).tolist()) - {""}
        self._by_language = {"": (self.allowed, self.popular)}
        self._marks: dict[int, tuple[object, ...]] = {}

    def rank(
        self, scores: Scores, visit: Visit, top: int, *, explain: bool = True
    ) -> list[Recommendation]:
        """The best pages to offer. Popular ones, with score 0, fill a list that would be short."""
        viewed = set(visit.views.tolist())
        allowed, popular = self._in_language_of(visit)
        usable = (allowed[scores.pages] & (scores.values > 0)).nonzero()[0]
        excluded = set() if visit.revisits else viewed
        wanted = top + len(excluded)
        while True:  # more are looked at only if some were repeats
            is_new = self._sieve(visit, excluded)
            order = usable[largest(scores.values[usable], wanted)]
            best = order[[is_new(page) for page in scores.pages[order].tolist()]][:top]
            if len(best) == top or wanted >= len(usable):
                break
            wanted *= 4
        pages, values = scores.pages[best].tolist(), scores.values[best].tolist()
        evidence = scores.evidence(best) if pages else []
        reasons = scores.explain(best) if pages and explain else []
        for page in islice(filter(is_new, map(int, popular)), top - len(pages)):
            pages.append(page)
            values.append(0.0)
            reasons.append(popularity_reason(self._visit_counts[page]))
            evidence.append("popular")
        if caveat := _caveat(viewed):
            reasons = [reason + caveat for reason in reasons]
        urls = [self.urls[page] for page in pages]
        blank = repeat("")
        return list(
            map(Recommendation, urls, values, reasons if explain else blank, blank, evidence)
        )

    def _in_language_of(self, visit: Visit) -> tuple[Mask, Ints]:
        """`allowed` and `popular`, in the language of the latest page that has one."""
        if not self._languages:
            return self.allowed, self.popular
        languages = (
            language_of_unknown(url, self._languages)
            if page == UNKNOWN
            else str(self._pages.languages[page])
            for url, page in zip(visit.urls[::-1], visit.views[::-1], strict=True)
        )
        language = next(filter(None, languages), "")
        if language not in self._by_language:
            allowed = self.allowed & np.isin(self._pages.languages, [language, ""])
            self._by_language[language] = allowed, self.popular[allowed[self.popular]]
        return self._by_language[language]

    def _sieve(self, visit: Visit, excluded: set[int]) -> Callable[[int], bool]:
        """A test that passes each page, title and set of translations once, and none `excluded`.

        Nor does it pass a translation of the current page.
        """
        current = visit.views.item(-1) if len(visit.views) else UNKNOWN
        group = current != UNKNOWN and self._pages.translations.item(current)
        own_group, known = (group,), self._marks
        taken: set[object] = set(excluded)

        def is_new(page: int) -> bool:
            marks = known.get(page) or self._marks_of(page)
            if not taken.isdisjoint(marks) or (group and own_group in marks and page != current):
                return False
            taken.update(marks)
            return True

        return is_new

    def _marks_of(self, page: int) -> tuple[object, ...]:
        """What no two pages of a list may share: the page, its title and its translations."""
        group, title = self._pages.translations.item(page), self._titles and self._titles[page]
        return self._marks.setdefault(
            page, tuple({page, title or page, (group,) if group else page})
        )


def publishable_count(count: float) -> int:
    """A count as a reason may state it. It is 0 if it would tell what a few people did."""
    return whole if (whole := round(count)) >= MIN_VISITORS else 0


def popularity_reason(sessions: int) -> str:
    if not publishable_count(sessions):
        return "Listed among the site's pages"
    return f"Viewed in {visits(sessions)} across the site"


@lru_cache(4096)
def visits(count: int) -> str:
    return counted(count, "visit")


def _caveat(viewed: set[int]) -> str:
    if not viewed:
        return " (no page viewed yet)"
    return " (what was viewed is unknown to the model)" if viewed == {UNKNOWN} else ""
