"""Profiles as a person reads them."""

from dataclasses import dataclass

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy
from semwum.profiles.assigning import Assignment
from semwum.profiles.contrast import Contrast
from semwum.profiles.labels import labels_of

PAGES_SHOWN, CONCEPTS_SHOWN = 20, 10


@dataclass(frozen=True)
class ProfilePage:
    page: str
    weight: float  # P(page | profile)
    lift: float  # that, over the page's share of the whole site
    popularity: float  # equation 15, in the RFSC cluster of the profile's prototype


@dataclass(frozen=True)
class ProfileConcept:
    iri: str
    label: str
    weight: float  # the share of the profile's pages that lie under the concept
    lift: float


@dataclass(frozen=True)
class Profile:
    id: int
    label: str
    share: float  # of all sessions
    pages: list[ProfilePage]  # most telling first
    concepts: list[ProfileConcept]  # likewise
    prototype: list[str]  # the public pages of a typical session, in order


def describe(
    found: Assignment, prototypes: list[Ints], popularity: Floats, hierarchy: Hierarchy
) -> list[Profile]:
    """A profile for each group, given its prototype's pages and its row of `popularity`."""
    pages, shares = found.pages, found.shares
    nameable = hierarchy.needed_by(pages.shown) & (np.arange(len(hierarchy)) > 0)
    ancestry, urls = hierarchy.ancestry, hierarchy.pages.urls
    concepts = Contrast(pages.weights @ ancestry, pages.site @ ancestry, nameable)
    return [
        Profile(
            id=group + 1,
            label=label,
            share=float(shares[group]),
            pages=[
                ProfilePage(urls[page], weight, lift, float(popularity[group, page]))
                for page, weight, lift in _leading(pages, group, PAGES_SHOWN)
            ],
            concepts=[
                ProfileConcept(hierarchy.iris[concept], hierarchy.labels[concept], weight, lift)
                for concept, weight, lift in _leading(concepts, group, CONCEPTS_SHOWN)
            ],
            prototype=[
                urls[p] for p in dict.fromkeys(prototypes[group].tolist()) if pages.shown[p]
            ],
        )
        for group, label in enumerate(labels_of(found, concepts, hierarchy))
    ]


def _leading(contrast: Contrast, group: int, count: int) -> list[tuple[int, float, float]]:
    things = contrast.ranked(group)[:count]
    weights, lifts = contrast.weights[group, things], contrast.lift(group, things)
    return list(zip(things.tolist(), weights.tolist(), lifts.tolist(), strict=True))
