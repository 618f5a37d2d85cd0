"""Describing each group of sessions as a `Profile`: its label, top pages and top concepts."""

from semwum.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy
from semwum.profiles.assignment import Assignment
from semwum.profiles.contrast import Contrast
from semwum.profiles.labels import AudienceNamer
from semwum.profiles.profile import Profile, ProfileConcept, ProfilePage
from semwum.sessions import Sessions

TOP_PAGES, TOP_CONCEPTS = 20, 10


def describe(
    assignment: Assignment,
    prototypes: list[Ints],
    popularity: Floats,
    sessions: Sessions,
    hierarchy: Hierarchy,
) -> list[Profile]:
    """A profile for each group, given its prototype's pages and its row of `popularity`."""
    pages, shares = assignment.pages, assignment.shares
    concepts, urls = pages.over_concepts(hierarchy), hierarchy.pages.urls
    namer = AudienceNamer(sessions, assignment.groups, assignment.is_landing, pages, hierarchy)
    return [
        Profile(
            id=group + 1,
            label=name.label,
            share=float(shares[group]),
            pages=[
                ProfilePage(urls[page], weight, lift, float(popularity[group, page]))
                for page, weight, lift in _top_items(pages, group, TOP_PAGES)
            ],
            concepts=[
                ProfileConcept(hierarchy.iris[concept], hierarchy.labels[concept], weight, lift)
                for concept, weight, lift in _top_items(concepts, group, TOP_CONCEPTS)
            ],
            prototype=[
                urls[p] for p in dict.fromkeys(prototypes[group].tolist()) if pages.nameable[p]
            ],
            description=name.description,
        )
        for group, name in enumerate(namer.names())
    ]


def _top_items(contrast: Contrast, group: int, count: int) -> list[tuple[int, float, float]]:
    """A group's first pages or concepts, each with its weight and lift."""
    items = contrast.ranked(group)[:count]
    weights, lifts = contrast.weights[group, items], contrast.lift(group, items)
    return list(zip(items.tolist(), weights.tolist(), lifts.tolist(), strict=True))
