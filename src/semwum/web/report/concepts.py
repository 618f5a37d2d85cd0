"""The hierarchy as a map of views, and profiles against concepts."""

from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from semwum.hierarchy import ROOT, Hierarchy, rows_of
from semwum.model import Model
from semwum.web.report.parts import Tree
from semwum.wording import counted

MAPPED_CONCEPTS = 1_000
COMPARED_CONCEPTS = 20
LEAST_WEIGHT = 0.05  # of a concept in a profile, for it to be shown


@dataclass(frozen=True)
class Interest:
    """The share of pages viewed that lie under a concept."""

    concept: str
    site: float
    profiles: list[float]


def concept_map(hierarchy: Hierarchy) -> Tree:
    """The largest concepts, each under its deepest parent and shaded by SPI.

    Areas must add up, so a page's views are divided among the concepts that hold it.
    """
    own_areas = (hierarchy.views / hierarchy.claims.sum(axis=1)) @ hierarchy.claims
    areas = own_areas.tolist()
    parents = [above[-1] if above else ROOT for above in rows_of(hierarchy.parents)]
    for concept in range(len(areas) - 1, ROOT, -1):
        areas[parents[concept]] += areas[concept]
    shown = np.flatnonzero(hierarchy.named & (hierarchy.counts > 0)).tolist()
    largest = sorted(shown, key=lambda concept: -areas[concept])[:MAPPED_CONCEPTS]

    tree, places = Tree(), dict[int, int]()
    for concept in sorted(c for c in largest if areas[c]):
        label, spi = hierarchy.labels[concept], float(hierarchy.spi[concept])
        if concept == ROOT and hierarchy.from_urls[ROOT]:
            label = "Whole site"
        elif hierarchy.from_urls[concept]:
            label = label[label.rstrip("/").rfind("/") + 1 :]
        note = f"{counted(int(hierarchy.counts[concept]), 'view')}, SPI {spi:.3f}"
        parent = places.get(parents[concept], -1)
        places[concept] = tree.add(label, parent, areas[concept], note, round(spi, 4))

    own_views, branches = hierarchy.views @ hierarchy.claims, set(tree.parents)
    for concept, place in places.items():
        if place in branches and own_views[concept]:
            label = "(index page)" if hierarchy.from_urls[concept] else "(its own pages)"
            note = counted(int(own_views[concept]), "view")
            tree.add(label, place, float(own_areas[concept]), note, tree.shades[place])
    return tree


def telling_concepts(model: Model) -> list[list[int]]:
    """Each profile's concepts, less the URLs that are only a page."""
    hierarchy = model.hierarchy
    is_section = ~hierarchy.from_urls | (hierarchy.ancestry.sum(axis=0) > 1)
    concepts = (
        [hierarchy.index[c.iri] for c in profile.concepts if c.weight >= LEAST_WEIGHT]
        for profile in model.profiles
    )
    return [[concept for concept in own if is_section[concept]] for own in concepts]


def interests(model: Model, profiles: int) -> list[Interest]:
    """For the largest profiles, the concepts that tell most about each."""
    hierarchy = model.hierarchy
    ranks = zip_longest(*telling_concepts(model)[:profiles])
    telling = dict.fromkeys(c for c in chain.from_iterable(ranks) if c is not None)
    concepts = list(telling)[:COMPARED_CONCEPTS]
    under, visits = hierarchy.ancestry[:, concepts], model.sessions.session_counts
    shares = np.minimum((model.audiences.weights[:profiles] @ under).toarray().T, 1)
    site = visits @ under / visits.sum()
    return [
        Interest(hierarchy.labels[concepts[at]], float(site[at]), shares[at].tolist())
        for at in np.argsort(shares.argmax(axis=1), kind="stable").tolist()
    ]
