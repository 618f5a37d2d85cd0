"""Taking pages out of a mined model, wherever it names them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from semwum.content import public_part
from semwum.hierarchy import Hierarchy
from semwum.model.contents import Contents
from semwum.profiles import DisplayNames, Profile
from semwum.sessions import Pages
from semwum.traffic import BrokenLink
from semwum.urls import covered

Mined = TypeVar("Mined", bound=Contents)


def with_pages(model: Mined, pages: Pages) -> Mined:
    """The model under stricter flags for the same pages. Sessions and profiles' ids stay.

    What was learned from the pages' names is dropped, and so is a label that was one of them.
    """
    before = model.sessions.pages
    if (pages.public == before.public).all() and (pages.actions == before.actions).all():
        return model
    pages = pages.redacted()
    hierarchy = _redacted(model.hierarchy, pages)
    tree = _redacted(model.url_tree, pages) if model.url_tree else None
    names = DisplayNames(hierarchy)
    hidden = hidden_names(model.hierarchy, pages.public)
    readable = {pages.urls[page] for page in np.flatnonzero(pages.public & ~pages.actions)}
    profiles: list[Profile] = []
    for profile in model.profiles:
        profile = replace(
            profile,
            pages=[one for one in profile.pages if one.page in readable],
            concepts=[one for one in profile.concepts if one.iri in hierarchy.index],
            prototype=[url for url in profile.prototype if url in readable],
        )
        if mentions_any(profile.label, hidden):
            label = names.of_url(profile.pages[0].page) if profile.pages else "Other visitors"
            is_taken = label in {other.label for other in [*model.profiles, *profiles]}
            profile = replace(profile, label=f"{label} ({profile.id})" if is_taken else label)
        profiles.append(profile)
    return replace(
        model,
        sessions=model.sessions.over(hierarchy.pages),
        hierarchy=hierarchy,
        url_tree=tree,
        audiences=replace(model.audiences, profiles=profiles),
        blend=None,
        site=model.site and public_part(model.site, pages),
    )


def links_without(links: list[BrokenLink] | None, never: Sequence[str]) -> list[BrokenLink] | None:
    """The broken links, naming no URL that the globs cover."""
    if not (links and never):
        return links
    hidden = set(
        covered([url for one in links for url in (one.url, one.linked_from) if url], never)
    )
    return [
        replace(one, linked_from=None) if one.linked_from in hidden else one
        for one in links
        if one.url not in hidden
    ]


def hidden_names(hierarchy: Hierarchy, public: np.ndarray) -> set[str]:
    """The display names that only those of a hierarchy's pages that are no longer `public` give."""
    names, needed = DisplayNames(hierarchy), hierarchy.needed_by(public)
    lost = [
        names.of_page(page) for page in np.flatnonzero(hierarchy.pages.public & ~public).tolist()
    ]
    lost += [
        names.of_concept(concept) for concept in np.flatnonzero(hierarchy.named & ~needed).tolist()
    ]
    return (
        set(lost) - {names.of_concept(concept) for concept in np.flatnonzero(needed).tolist()}
        if lost
        else set()
    )


def mentions_any(label: str, names: set[str]) -> bool:
    """Whether a label, such as `Quick visits: A + B (2)`, is made from one of the names."""
    parts = {*re.split(r": | \+ ", re.sub(r" \(\d+\)$", "", label)), label}
    return not parts.isdisjoint(names) or any(": " in name and name in label for name in names)


def _redacted(hierarchy: Hierarchy, pages: Pages) -> Hierarchy:
    return replace(hierarchy, pages=pages).redacted()
