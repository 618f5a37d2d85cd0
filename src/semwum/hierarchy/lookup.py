"""The pages that a user means by a concept's name or a glob."""

from itertools import compress

import numpy as np

from semwum.core.arrays import Mask
from semwum.core.wording import folded
from semwum.hierarchy.dag import Hierarchy
from semwum.urls import covered


def pages_under(hierarchy: Hierarchy, name: str) -> Mask | None:
    """The pages under the concepts that have this label, synonym or IRI; None if none has."""
    wanted = folded(name).rstrip("/")
    concepts = [
        at
        for at in np.flatnonzero(hierarchy.named).tolist()
        for iri in [hierarchy.iris[at]]
        for label in (iri, hierarchy.labels[at], *hierarchy.synonyms.get(iri, ()))
        if folded(label).rstrip("/") == wanted
    ]
    return hierarchy.ancestry[:, concepts].sum(axis=1) > 0 if concepts else None


def pages_matching(hierarchy: Hierarchy, name: str) -> Mask:
    """The pages under a concept, or else the public pages that a glob covers."""
    if not name.startswith("/") and (under := pages_under(hierarchy, name)) is not None:
        return under
    pages = hierarchy.pages
    urls = covered(compress(pages.urls, pages.public), [name])
    return np.isin(np.arange(len(pages)), pages.find(urls))
