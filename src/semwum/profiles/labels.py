"""Short, distinct labels for profiles, from their most telling concepts and pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, columns_of
from semwum.hierarchy import Hierarchy
from semwum.profiles.assigning import Assignment
from semwum.profiles.contrast import Contrast
from semwum.profiles.naming import WIDTH, DisplayNames, has_words

EVERYONE, OTHER = "All visitors", "Other visitors"
BRIEF, OTHER_BRIEF = "Quick visits", "Other quick visits"
CANDIDATES = 20  # concepts, and as many pages
PAGE_HANDICAP = 0.6  # a concept names a profile unless a page does so much better
RIVAL = 0.5  # a second, separate interest is named if it scores this much of the first


@dataclass(frozen=True)
class Subject:
    """A concept or a page that might name a profile."""

    name: str
    score: float
    concept: int | None
    ancestors: frozenset[int]
    pages: frozenset[int]  # those of the profile's leading pages that it holds

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.name.casefold()))


def labels_of(found: Assignment, concepts: Contrast, hierarchy: Hierarchy) -> list[str]:
    """Earlier profiles choose first."""
    if len(found.brief) == 1:
        return [EVERYONE]
    names = DisplayNames(hierarchy)
    labels: dict[str, str] = {}
    for group, (brief, scattered) in enumerate(zip(found.brief, found.scattered, strict=True)):
        subjects = [] if scattered else _subjects(group, found.pages, concepts, names)
        options = _options(subjects, OTHER_BRIEF if brief else OTHER)
        if brief and subjects:
            options = (f"{BRIEF}: {option}" for option in chain([subjects[0].name], options))
        label = next(option for option in options if option.casefold() not in labels)
        labels[label.casefold()] = label
    return list(labels.values())


def _subjects(
    group: int, pages: Contrast, concepts: Contrast, names: DisplayNames
) -> list[Subject]:
    """Best first. Dates and numbers come after everything that has words."""
    leading, ideas = pages.ranked(group)[:CANDIDATES], concepts.ranked(group)[:CANDIDATES]
    above = {page: _linked(names.hierarchy.ancestry, page) for page in leading.tolist()}
    subjects = [
        Subject(
            names.of_concept(concept),
            score,
            concept,
            _linked(names.hierarchy.closure, concept),
            frozenset(page for page in above if concept in above[page]),
        )
        for concept, score in zip(ideas.tolist(), _scores(concepts, group, ideas), strict=True)
    ] + [
        Subject(names.of_page(page), PAGE_HANDICAP * score, None, above[page], frozenset([page]))
        for page, score in zip(above, _scores(pages, group, leading), strict=True)
    ]
    named = (subject for subject in subjects if subject.name)
    return sorted(named, key=lambda subject: (not has_words(subject.name), -subject.score))


def _scores(contrast: Contrast, group: int, things: Ints) -> Floats:
    """A good name covers much of the profile, and little of the others."""
    return contrast.telling(group, things) * np.sqrt(contrast.lift(group, things))


def _options(subjects: list[Subject], unnamed: str) -> Iterator[str]:
    """The best label, then longer ones, then numbered ones."""
    main, *others = subjects or [Subject(unnamed, 0, None, frozenset(), frozenset())]
    others = [s for s in others if s.concept not in main.ancestors and s.words - main.words]
    yield from (_joined(main, other) for other in others if _are_rivals(main, other))
    yield main.name
    yield from (_joined(main, other) for other in others)
    yield from (f"{main.name} ({number})" for number in count(2))


def _are_rivals(main: Subject, other: Subject) -> bool:
    """Whether a second subject is a separate interest that deserves, and has, room in the label."""
    return (
        main.concept not in other.ancestors
        and bool(other.pages)
        and main.pages.isdisjoint(other.pages)
        and other.score >= RIVAL * main.score
        and has_words(other.name)
        and len(main.name) + len(other.name) <= WIDTH
    )


def _joined(main: Subject, other: Subject) -> str:
    if main.concept not in other.ancestors:
        return f"{main.name} + {other.name}"
    return other.name if main.words <= other.words else f"{main.name}: {other.name}"


def _linked(links: csr_array, row: int) -> frozenset[int]:
    return frozenset(columns_of(links, row).tolist())
