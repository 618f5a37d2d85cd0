"""A true, distinct label for each audience, and a sentence on what it comes for.

A label names a concept or a page, or two of them, only if MIN_COVERAGE of the sessions view it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, count, islice, permutations, product

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, columns_of
from semwum.hierarchy import Hierarchy
from semwum.profiles.contrast import Contrast
from semwum.profiles.naming import HOME_PAGE, DisplayNames
from semwum.profiles.rfsc import MIN_PAGES
from semwum.sessions import Sessions
from semwum.wording import counted, folded

EVERYONE, MIXED = "All visitors", "Mixed interests"
LANDING, OTHER_LANDING = "Quick visits", "Other quick visits"
MIN_COVERAGE = 0.7
MIN_PART = 0.25  # of the sessions, for a topic to be one of two in a label, or to follow "often"
CANDIDATES = 20  # concepts, and as many pages
WIDTH = 60  # of a topic's name, and of two together
PAGE_DISCOUNT = 0.6  # multiplies a page's score, so that a concept is preferred
PAIR_DISCOUNT = 0.5  # multiplies the sum of two scores, so that one topic is preferred
_ONLY_IDS = "whose URLs hold ids and no words"
NEARLY_ALL = 0.9  # a narrower topic with this share of a broader one's viewers is preferred to it


@dataclass(frozen=True)
class Name:
    label: str
    description: str


@dataclass(frozen=True, eq=False)
class LabelCandidate:
    """A concept or a page that might name an audience."""

    name: str
    phrase: str  # what a sentence calls it
    score: float
    pages: Mask
    viewers: Mask  # of the audience's sessions
    is_page: bool = False

    @cached_property
    def coverage(self) -> float:
        return float(self.viewers.mean())

    @property
    def is_part(self) -> bool:
        """Whether it may be named beside another topic."""
        return self.name != HOME_PAGE and self.coverage >= MIN_PART

    @property
    def with_share(self) -> str:
        percent = 100 * int(self.viewers.sum()) // len(self.viewers)
        return f"{self.phrase} ({percent}% of their sessions)"


class AudienceNamer:
    """Names groups of sessions. `groups` has each session's, and `pages` contrasts their pages."""

    def __init__(
        self,
        sessions: Sessions,
        groups: Ints,
        is_landing: Mask,
        pages: Contrast,
        hierarchy: Hierarchy,
    ) -> None:
        self._viewed, self._groups, self._is_landing = sessions.weights, groups, is_landing
        self._pages, self._concepts = pages, pages.over_concepts(hierarchy)
        self._names, self._ancestry = DisplayNames(hierarchy, WIDTH), hierarchy.ancestry

    def names(
        self, preferred: Mapping[int, str] | None = None, fixed: Mapping[int, Name] | None = None
    ) -> list[Name]:
        """Each group's `fixed` name, or its `preferred` one if true, or its best that is free."""
        chosen = dict(fixed or {})
        for group, label in (preferred or {}).items():
            options = () if group in chosen else islice(self._options(group), CANDIDATES**2)
            found = next((name for name in options if name.label == label), None)
            if found and folded(label) not in {folded(name.label) for name in chosen.values()}:
                chosen[group] = found
        for group in range(len(self._is_landing)):
            if group not in chosen:
                taken = {folded(name.label) for name in chosen.values()}
                chosen[group] = next(
                    n for n in self._options(group) if folded(n.label) not in taken
                )
        return [chosen[group] for group in sorted(chosen)]

    def _options(self, group: int) -> Iterator[Name]:
        """True names without end, the best first."""
        viewed = self._viewed[np.flatnonzero(self._groups == group)]
        lengths = np.diff(viewed.indptr)
        is_quick = bool(self._is_landing[group] and (lengths < MIN_PAGES).mean() >= MIN_COVERAGE)
        typical = counted(int(np.percentile(lengths, 50, method="higher")), "page")
        candidates = self._candidates(group, viewed)
        true = _true_candidates(candidates, prefer_pages=is_quick)
        common = [c for c in candidates if c.is_part and c.coverage < MIN_COVERAGE]

        def name(label: str, what: str) -> Name:
            return Name(label, f"These visitors {what}, and typically view {typical}.")

        what = "mostly view pages that are withheld or have no words in their URLs"
        if true:
            what = f"come for {true[0].with_share}"
        elif common or (candidates and self._pages.weights[group] @ self._pages.nameable >= 0.5):
            leading = max(common or candidates, key=lambda c: c.coverage)
            what = f"have mixed interests, such as {leading.with_share}"
        if len(self._is_landing) == 1:
            yield name(EVERYONE, what)
        prefix, general = (f"{LANDING}: ", OTHER_LANDING) if is_quick else ("", MIXED)
        yield from (name(prefix + main.name, f"come for {main.with_share}") for main in true)
        for main, other in sorted(product(true, common), key=_are_too_long):
            said = f"come for {main.with_share}, often for {other.with_share}"
            yield name(f"{prefix}{main.name}, often {other.name}", said)
        yield name(general, what)
        for other in common:
            said = f"have mixed interests, such as {other.with_share}"
            yield name(f"{general}, often {other.name}", said)
        yield from (name(f"{general}, group {number}", what) for number in count(2))

    @cached_property
    def _top_concepts(self) -> list[Ints]:
        return [self._concepts.ranked(group)[:CANDIDATES] for group in range(len(self._is_landing))]

    @cached_property
    def _pages_below(self) -> dict[int, Ints]:
        """Of the top concepts only, since transposing all of a large DAG's ancestry is slow."""
        concepts = np.unique(np.concatenate(self._top_concepts))
        below = self._ancestry[:, concepts].T.tocsr()
        return {concept: columns_of(below, at) for at, concept in enumerate(concepts.tolist())}

    def _candidates(self, group: int, viewed: csr_array) -> list[LabelCandidate]:
        """A group's top concepts and pages that have names. Pages of one name count as one."""
        names, found = self._names, dict[str, LabelCandidate]()
        nameable = self._pages.nameable
        rows = np.arange(viewed.shape[0]).repeat(np.diff(viewed.indptr))

        def viewers(pages: Mask) -> Mask:
            return np.bincount(rows[pages[viewed.indices]], minlength=viewed.shape[0]) > 0

        top = self._top_concepts[group]
        for concept, score in zip(top.tolist(), _scores(self._concepts, group, top), strict=True):
            if (name := names.topic_of_concept(concept)) and folded(name) not in found:
                pages = np.zeros(viewed.shape[1], bool)
                pages[self._pages_below[concept]] = True
                if names.hierarchy.from_urls[concept] and pages.sum() == 1:
                    continue  # a page is not its own concept
                viewed_most = int((self._pages.weights[group] * pages * nameable).argmax())
                phrase = name if names.topic_of_page(viewed_most) else f"{name}, {_ONLY_IDS}"
                found[folded(name)] = LabelCandidate(name, phrase, score, pages, viewers(pages))
        concepts = set(found)
        top = self._pages.ranked(group)[:CANDIDATES]
        for page, score in zip(top.tolist(), _scores(self._pages, group, top), strict=True):
            if (name := names.topic_of_page(page)) and folded(name) not in concepts:
                pages = np.arange(viewed.shape[1]) == page
                if same := found.get(folded(name)):
                    pages, score = pages | same.pages, score + same.score / PAGE_DISCOUNT
                phrase = "the home page" if name == HOME_PAGE else f'the page "{name}"'
                found[folded(name)] = LabelCandidate(
                    name, phrase, PAGE_DISCOUNT * score, pages, viewers(pages), is_page=True
                )
        return sorted(found.values(), key=lambda candidate: -candidate.score)


def _scores(contrast: Contrast, group: int, items: Ints) -> Floats:
    """High for an item that covers much of this group, and little of the others."""
    return contrast.kl_terms(group, items) * np.sqrt(contrast.lift(group, items))


def _are_too_long(pair: tuple[LabelCandidate, LabelCandidate]) -> bool:
    return len(pair[0].name + pair[1].name) > WIDTH


def _true_candidates(candidates: list[LabelCandidate], prefer_pages: bool) -> list[LabelCandidate]:
    """The topics and pairs that enough sessions view, best first, and then the home page."""
    parts = [c for c in candidates if c.is_part]
    pairs = [
        LabelCandidate(
            f"{a.name} + {b.name}",
            f"{a.phrase} or {b.phrase}",
            PAIR_DISCOUNT * (a.score + b.score),
            a.pages | b.pages,
            a.viewers | b.viewers,
        )
        for a, b in combinations(parts, 2)
        if max(a.coverage, b.coverage) < MIN_COVERAGE
        and not _are_too_long((a, b))
        and not (a.pages & b.pages).any()
    ]
    true = [c for c in candidates + pairs if c.coverage >= MIN_COVERAGE]
    true.sort(key=lambda c: (c.name == HOME_PAGE, -c.score))
    singles = [c for c in true if c in parts]
    for narrow in singles:
        if (
            (prefer_pages or not narrow.is_page)
            and true[0] in singles
            and narrow.coverage >= NEARLY_ALL * true[0].coverage
            and (narrow.pages <= true[0].pages).all()
            and (narrow.pages < true[0].pages).any()
        ):
            true.insert(0, true.pop(true.index(narrow)))
    return true + [
        replace(b, name=f"{a.name}: {b.name}")
        for a, b in permutations(singles, 2)
        if (b.pages <= a.pages).all()
    ]
