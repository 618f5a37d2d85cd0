"""A profile as a person reads it."""

from dataclasses import dataclass

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.hierarchy import Hierarchy

SHOWN = 20


@dataclass(frozen=True)
class ProfilePage:
    page: str
    weight: float  # P(page | profile)
    lift: float  # that, over the page's share of the whole site
    popularity: float  # equation 15, in the RFSC cluster that the profile grew from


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
    concepts: list[ProfileConcept]
    prototype: list[str]  # the public pages of its most typical session


def describe(
    number: int,
    share: float,
    weights: Floats,
    site: Floats,
    popularity: Floats,
    prototype: Ints,
    hierarchy: Hierarchy,
) -> Profile:
    pages = hierarchy.pages
    shown = pages.public & ~pages.gone
    lift = (weights + 1e-12) / (site + 1e-12)
    best = np.argsort(-weights * np.log(lift) * shown)[:SHOWN]
    under, site_under = weights @ hierarchy.ancestry, site @ hierarchy.ancestry
    lifts = (under + 1e-12) / (site_under + 1e-12)
    top = np.argsort(-under * np.log(lifts) * hierarchy.named)[:5]
    concepts = [
        ProfileConcept(hierarchy.iris[c], hierarchy.labels[c], float(under[c]), float(lifts[c]))
        for c in top
        if hierarchy.named[c]
    ]
    return Profile(
        number,
        concepts[0].label if concepts else "All visitors",
        share,
        [
            ProfilePage(pages.urls[p], float(weights[p]), float(lift[p]), float(popularity[p]))
            for p in best
            if shown[p] and weights[p]
        ],
        concepts,
        [pages.urls[p] for p in prototype if shown[p]],
    )
