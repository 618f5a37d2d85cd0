"""Taking pages out of a mined model, wherever it names them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from semwum.content import public_part
from semwum.hierarchy import Hierarchy
from semwum.model.contents import Contents
from semwum.model.topics import automatic_hierarchy
from semwum.profiles import DisplayNames, relabelled
from semwum.sessions import Pages, Sessions
from semwum.traffic import MIN_VISITORS, Access, BrokenLink
from semwum.urls import covered

Mined = TypeVar("Mined", bound=Contents)


def with_never(model: Mined, globs: Sequence[str]) -> Mined:
    """The model with more `never` globs, which cover pages, copies, broken links and concepts."""
    if not (added := tuple(glob for glob in globs if glob not in model.settings.never)):
        return model
    stricter = with_pages(model, model.sessions.pages.withholding(added), added)
    return replace(
        stricter,
        site=stricter.site and public_part(stricter.site, stricter.sessions.pages, added),
        settings=replace(model.settings, never=model.settings.never + added),
        broken_links=links_without(model.broken_links, added),
    )


def with_pages(model: Mined, pages: Pages, never: Sequence[str] = ()) -> Mined:
    """The model under stricter flags for the same pages. Sessions and profiles' ids stay.

    What was learned from the pages' names is dropped, and topics and labels are made afresh.
    Concepts whose IRIs are under `never` are withheld too.
    """
    before, base = model.sessions.pages, model.base_hierarchy.withholding(never)
    is_same = (pages.public == before.public).all() and (pages.actions == before.actions).all()
    if is_same and base.iris == model.base_hierarchy.iris:
        return model
    pages = pages.redacted()
    base = _redacted(base, pages)
    sessions = without_hidden_sources(model.sessions.over(base.pages))
    site = model.site and public_part(model.site, pages)
    hierarchy = base if model.base is None else automatic_hierarchy(base, sessions, site)
    tree = _redacted(model.url_tree, pages) if model.url_tree else None
    readable = {pages.urls[page] for page in np.flatnonzero(pages.public & ~pages.actions)}
    profiles = [
        replace(
            profile,
            pages=[one for one in profile.pages if one.page in readable],
            concepts=[
                replace(one, label=hierarchy.labels[hierarchy.index[one.iri]])
                for one in profile.concepts
                if one.iri in hierarchy.index
            ],
            prototype=[url for url in profile.prototype if url in readable],
        )
        for profile in model.profiles
    ]
    # A label of format 1 has no description, and was made by other rules than today's.
    earlier = {at: one.label for at, one in enumerate(profiles) if not one.description}
    hidden = _hidden_names(model.hierarchy, pages.public) if earlier else set()
    audiences = relabelled(
        replace(model.audiences, profiles=profiles),
        sessions,
        hierarchy,
        preferred={at: profile.label for at, profile in enumerate(profiles)},
        fixed=[at for at, label in earlier.items() if not _mentions_any(label, hidden)],
    )
    return replace(
        model,
        sessions=sessions,
        hierarchy=hierarchy,
        base=None if model.base is None else base,
        url_tree=tree,
        audiences=audiences,
        blend=None,
        site=site,
    )


def links_without(links: list[BrokenLink] | None, never: Sequence[str]) -> list[BrokenLink] | None:
    """The broken links, naming no URL that the globs cover, nor one that only those link to."""
    if not (links and never):
        return links
    named = [url for one in links for url in (one.url, one.linked_from, *one.also_linked_from)]
    hidden = set(covered(list(filter(None, named)), never))
    kept = []
    for link in links:
        linking = [url for url in (link.linked_from, *link.also_linked_from) if url not in hidden]
        if linking and link.url not in hidden:
            others = list(filter(None, linking[1:]))
            kept.append(replace(link, linked_from=linking[0], also_linked_from=others))
    return kept


def without_hidden_sources(sessions: Sessions) -> Sessions:
    """The sessions, naming no referring site that belongs only with pages under `never`.

    A site that led to such a page keeps its name if enough people came from it to other pages.
    """
    is_never = sessions.pages.access == Access.NEVER
    if not (sessions.arrivals and is_never.any()):
        return sessions
    is_hidden = is_never[sessions.views[sessions.offsets[:-1]]]
    rows = sessions.arrivals.to_frame().with_columns(hidden=is_hidden, visitor=sessions.visitors)
    if sessions.visit_numbers is not None:  # a session that continues a visit has its source
        rows = rows.filter(pl.Series(sessions.visit_numbers).is_first_distinct())
    sites = (
        rows.filter(channel="other site")
        .group_by("source")
        .agg(pl.any("hidden"), others=pl.col("visitor").filter(~pl.col("hidden")).n_unique())
    )
    unnamed = sites.filter("hidden", pl.col("others") < MIN_VISITORS)["source"].drop_nulls()
    return replace(sessions, arrivals=sessions.arrivals.pooling("source", unnamed.to_list()))


def _hidden_names(hierarchy: Hierarchy, public: np.ndarray) -> set[str]:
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


def _mentions_any(label: str, names: set[str]) -> bool:
    """Whether a label, such as `Quick visits: A + B (2)`, is made from one of the names.

    One that spells out a query string may be, since no name is made so any more.
    """
    if names and "=" in label:
        return True
    label, names = label.casefold(), {name.casefold() for name in names}
    parts = {*re.split(r": | \+ ", re.sub(r" \(\d+\)$", "", label)), label}
    return not parts.isdisjoint(names) or any(": " in name and name in label for name in names)


def _redacted(hierarchy: Hierarchy, pages: Pages) -> Hierarchy:
    return replace(hierarchy, pages=pages).redacted()
