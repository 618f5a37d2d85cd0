"""Taking private pages, and those under `never`, out of everything that a model can show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from semwum.content import public_part, with_languages
from semwum.model.contents import Contents, Facts
from semwum.model.hierarchies import shown_hierarchy
from semwum.profiles import described, relabelled
from semwum.sessions import Arrivals, Pages, Sessions
from semwum.traffic import FACETS, MIN_VISITORS, BrokenLink, Crawls, known_source
from semwum.urls import covered

AnyFacts = TypeVar("AnyFacts", bound=Facts)
Mined = TypeVar("Mined", bound=Contents)


def withheld(facts: AnyFacts) -> AnyFacts:
    """The facts, naming nothing that is private, excluded or under `never`."""
    never, excluded = facts.settings.never, facts.reading.exclude if facts.reading else ()
    pages = facts.stated.pages.withholding(excluded)  # which a hierarchy may still list
    stated = replace(facts.stated, pages=pages).withholding(never)
    site = facts.site and public_part(facts.site, stated.pages, never)
    stated = replace(stated, pages=with_languages(stated.pages, site)).redacted()
    sessions = facts.sessions.over(stated.pages)
    return replace(
        facts,
        stated=stated,
        sessions=replace(sessions, arrivals=_public_arrivals(sessions)),
        site=site,
        broken_links=facts.broken_links and _links_without(facts.broken_links, never),
        crawls=facts.crawls and _crawls_without(facts.crawls, never),
    )


def stricter(model: Mined, pages: Pages, never: Sequence[str] = ()) -> Mined:
    """A model under stricter flags for the same pages, and with more globs under `never`.

    Its sessions and its profiles' ids stay. If it loses a page or a concept, then its topics and
    descriptions are made afresh, and its `blend` is dropped.
    """
    settings = replace(model.settings, never=tuple(dict.fromkeys([*model.settings.never, *never])))
    new = withheld(replace(model, settings=settings, stated=replace(model.stated, pages=pages)))
    before, after, sessions = model.sessions.pages, new.sessions.pages, new.sessions
    is_same = (after.public == before.public).all() and (after.actions == before.actions).all()
    if is_same and new.stated.from_urls.all():
        return replace(new, hierarchy=replace(model.hierarchy, pages=after))
    hierarchy = shown_hierarchy(new.stated, sessions, new.site, settings.never)
    if is_same and hierarchy.iris == model.hierarchy.iris:
        return replace(new, hierarchy=hierarchy)
    labels = {at: profile.label for at, profile in enumerate(new.profiles)}
    audiences = described(new.audiences, sessions, hierarchy)
    audiences = relabelled(audiences, sessions, hierarchy, preferred=labels)
    return replace(new, hierarchy=hierarchy, audiences=audiences, blend=None)


def _public_arrivals(sessions: Sessions) -> Arrivals | None:
    """The arrivals, with each source, tag or facet's value pooled that may tell of a hidden page.

    One that came with a hidden page is named only if enough people had it without. A source or a
    tag comes with a session's first page, and a facet's value may describe any page of its visit.
    """
    is_public, starts = sessions.pages.public[sessions.views], sessions.offsets[:-1]
    if not sessions.arrivals or is_public.all():
        return sessions.arrivals
    rows = pl.DataFrame(
        {
            "begins_public": is_public[starts],
            "all_public": np.logical_and.reduceat(is_public, starts),
            "visitor": sessions.visitors,
        }
    )
    if sessions.visit_numbers is not None:  # a session that continues a visit has its source
        visit = pl.Series(sessions.visit_numbers)
        rows = rows.with_columns(
            pl.col("begins_public") & pl.first("begins_public").over(visit),
            pl.all("all_public").over(visit),
        )
    hidden = {}
    for column in sessions.arrivals.to_frame().select(sessions.arrivals.spelled_columns):
        is_clear = pl.col("begins_public" if column.name in FACETS else "all_public")
        is_shown = is_clear.all() | (pl.col("visitor").filter(is_clear).n_unique() >= MIN_VISITORS)
        values = rows.group_by(value=column).agg(shown=is_shown).filter(~pl.col("shown"))["value"]
        hidden[column.name] = [one for one in values.drop_nulls() if not known_source(one)]
    return sessions.arrivals.pooling(hidden)


def _links_without(links: list[BrokenLink], never: Sequence[str]) -> list[BrokenLink]:
    """The broken links, naming no URL that the globs cover, nor one that only those link to."""
    named = [url for one in links for url in (one.url, one.linked_from, *one.also_linked_from)]
    hidden = set(covered(filter(None, named), never))
    kept = []
    for link in links:
        linking = [url for url in (link.linked_from, *link.also_linked_from) if url not in hidden]
        if linking and link.url not in hidden:
            others = list(filter(None, linking[1:]))
            kept.append(replace(link, linked_from=linking[0], also_linked_from=others))
    return kept


def _crawls_without(crawls: Crawls, never: Sequence[str]) -> Crawls:
    hidden = set(covered(filter(None, crawls.urls), never))
    return replace(crawls, urls=["" if url in hidden else url for url in crawls.urls])
