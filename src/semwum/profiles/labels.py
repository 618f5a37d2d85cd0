"""Short, distinct labels for profiles, from the concepts and pages that most set them apart."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, columns_of
from semwum.hierarchy import Hierarchy
from semwum.profiles.assignment import Assignment
from semwum.profiles.contrast import Contrast
from semwum.profiles.naming import WIDTH, DisplayNames, has_words

EVERYONE, OTHER = "All visitors", "Other visitors"
LANDING, OTHER_LANDING = "Quick visits", "Other quick visits"
CANDIDATES = 20  # concepts, and as many pages
PAGE_DISCOUNT = 0.6  # multiplies a page's score, so that a concept is preferred
SECOND_INTEREST = 0.5  # a second, separate interest is named if it scores this much of the first


@dataclass(frozen=True)
class LabelCandidate:
    """A concept or a page that might name a profile."""

    name: str
    score: float
    concept: int | None  # None for a page
    ancestors: frozenset[int]
    pages: frozenset[int]  # those of the profile's top pages that it holds

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.name.casefold()))


def labels_of(assignment: Assignment, concepts: Contrast, hierarchy: Hierarchy) -> list[str]:
    """A label for each group: its best one that no larger group has taken."""
    if len(assignment.is_landing) == 1:
        return [EVERYONE]
    names = DisplayNames(hierarchy)
    labels: dict[str, str] = {}
    for group, is_landing in enumerate(assignment.is_landing):
        is_other = assignment.is_other_landing[group]
        candidates = [] if is_other else _candidates(group, assignment.pages, concepts, names)
        options = _options(candidates, OTHER_LANDING if is_landing else OTHER)
        if is_landing and candidates:
            options = (f"{LANDING}: {option}" for option in chain([candidates[0].name], options))
        label = next(option for option in options if option.casefold() not in labels)
        labels[label.casefold()] = label
    return list(labels.values())


def _candidates(
    group: int, pages: Contrast, concepts: Contrast, names: DisplayNames
) -> list[LabelCandidate]:
    """A group's top concepts and pages, best first. Dates and numbers come after all others."""
    top_pages, top = pages.ranked(group)[:CANDIDATES], concepts.ranked(group)[:CANDIDATES]
    above = {page: _row_set(names.hierarchy.ancestry, page) for page in top_pages.tolist()}
    candidates = [
        LabelCandidate(
            names.of_concept(concept),
            score,
            concept,
            _row_set(names.hierarchy.closure, concept),
            frozenset(page for page in above if concept in above[page]),
        )
        for concept, score in zip(top.tolist(), _scores(concepts, group, top), strict=True)
    ] + [
        LabelCandidate(names.of_page(p), PAGE_DISCOUNT * score, None, above[p], frozenset([p]))
        for p, score in zip(above, _scores(pages, group, top_pages), strict=True)
    ]
    named = (candidate for candidate in candidates if candidate.name)
    return sorted(named, key=lambda candidate: (not has_words(candidate.name), -candidate.score))


def _scores(contrast: Contrast, group: int, items: Ints) -> Floats:
    """High for an item that covers much of this group, and little of the others."""
    return contrast.kl_terms(group, items) * np.sqrt(contrast.lift(group, items))


def _options(candidates: list[LabelCandidate], default: str) -> Iterator[str]:
    """Labels without end: the best, then longer ones, then numbered ones."""
    main, *others = candidates or [LabelCandidate(default, 0, None, frozenset(), frozenset())]
    others = [c for c in others if c.concept not in main.ancestors and c.words - main.words]
    yield from (_joined(main, other) for other in others if _is_second_interest(main, other))
    yield main.name
    yield from (_joined(main, other) for other in others)
    yield from (f"{main.name} ({number})" for number in count(2))


def _is_second_interest(main: LabelCandidate, other: LabelCandidate) -> bool:
    """Whether `other` is about different pages than `main`, scores well and fits in the label."""
    return (
        main.concept not in other.ancestors
        and bool(other.pages)
        and main.pages.isdisjoint(other.pages)
        and other.score >= SECOND_INTEREST * main.score
        and has_words(other.name)
        and len(main.name) + len(other.name) <= WIDTH
    )


def _joined(main: LabelCandidate, other: LabelCandidate) -> str:
    """`A + B` for separate interests, and `A: B` where B lies under A."""
    if main.concept not in other.ancestors:
        return f"{main.name} + {other.name}"
    return other.name if main.words <= other.words else f"{main.name}: {other.name}"


def _row_set(matrix: csr_array, row: int) -> frozenset[int]:
    return frozenset(columns_of(matrix, row).tolist())
