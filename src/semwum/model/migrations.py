"""Opening older model files: one step for each format, from its manifest to the next one's.

A step works on stored names, never on classes. To change an array it reads it with `array(name)`,
and puts the new one in the manifest in place of that name.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from semwum.content import Site
from semwum.logs import LogSettings
from semwum.model.withholding import Mined, stricter
from semwum.profiles import Profile, relabelled
from semwum.runtime.progress import without_notes
from semwum.sessions import Pages, Reading
from semwum.similarity import default_page_similarity
from semwum.traffic import Access, StoredHistory, judge_by_name
from semwum.urls import page_digest

Manifest = dict[str, Any]
ArrayReader = Callable[[str], np.ndarray]


def _from_format_1(manifest: Manifest, array: ArrayReader) -> Manifest:
    """Format 1 kept `blend` among the facts, without the names of its features. It is dropped.

    Pages gain `access` and `actions`, and a URL with a query has another digest.
    """
    facts = {name: value for name, value in manifest["model"].items() if name != "blend"}
    for owner in filter(None, (facts[name] for name in ("sessions", "hierarchy", "url_tree"))):
        if isinstance(pages := owner["pages"], dict):  # else it names one that is written once
            digests = array(pages["digests"]).copy()
            for page, url in enumerate(pages["urls"]):
                digests[page] = page_digest(url) if "?" in url else digests[page]
            blank = np.zeros(len(digests), np.uint8)
            pages.update(digests=digests, access=blank, actions=blank.astype(bool))
    return {"format": 2, "model": facts, "derived": {}}


def _from_format_2(manifest: Manifest, array: ArrayReader) -> Manifest:
    """Format 2 has the same facts. Its arrays are not compressed, as their names show."""
    return manifest | {"format": 3}


def _from_format_3(manifest: Manifest, array: ArrayReader) -> Manifest:
    """Format 3 named pages without proof: see `with_current_rules`.

    Its rare pages shared rows of the mixture, and `traits` has the row of each page.
    """
    audiences = manifest["model"]["audiences"]
    mixture = audiences["mixture"]
    mixture["log_chances"] = array(mixture["log_chances"])[array(audiences["traits"])]
    return manifest | {"format": 4}


def _from_format_4(manifest: Manifest, array: ArrayReader) -> Manifest:
    """Format 4 had a `base` only beside automatic topics, where it was often the `url_tree`."""
    facts = manifest["model"]
    base = facts.get("base") or "model/hierarchy"
    facts["stated"] = facts["url_tree"] if base == "model/url_tree" else base
    facts["changed"] = facts["audiences"].get("changed", 0)
    if history := facts.get("history"):  # its requests were in one part
        history["requests"] = [history["requests"]]
    return manifest | {"format": 5}


def with_current_rules(model: Mined, version: int) -> Mined:
    """A migrated model, less what it names that a model of today would not."""
    if version == 1:
        return _judged_by_name(model)
    if version < 4 and model.history:
        return _judged_by_history(model, model.history)
    return stricter(model, model.sessions.pages) if version < 5 else model


def _judged_by_name(model: Mined) -> Mined:
    pages, settings = model.sessions.pages, model.settings
    verdicts = judge_by_name(pages.urls, model.sessions.address_counts)
    access = np.where(verdicts["private"], Access.RESTRICTED, pages.access).astype(np.uint8)
    pages = replace(pages, access=access, actions=verdicts["action"].to_numpy())
    is_default = settings.page_sim == default_page_similarity(not model.hierarchy.from_urls.all())
    model = replace(model, settings=replace(settings, default_page_sim=is_default))
    return _with_safe_labels(stricter(model, pages), model.profiles)


def _with_safe_labels(model: Mined, earlier: list[Profile]) -> Mined:
    """The model with each label of format 1 whose profile lists nothing that is now withheld."""
    shown, profiles, kept = {*model.sessions.pages.urls, *model.stated.iris}, [], []
    for at, (was, now) in enumerate(zip(earlier, model.profiles, strict=True)):
        if shown.issuperset([*(one.page for one in was.pages), *(one.iri for one in was.concepts)]):
            kept.append(at)
        profiles.append(replace(now, label=was.label, description="") if at in kept else now)
    audiences = replace(model.audiences, profiles=profiles)
    return replace(
        model, audiences=relabelled(audiences, model.sessions, model.hierarchy, fixed=kept)
    )


def _judged_by_history(model: Mined, history: StoredHistory) -> Mined:
    """The model without the pages that its stored requests do not prove public."""
    options = replace(model.reading or LogSettings(), allow_proxy=True)
    with without_notes():  # they were given when it was mined
        reading = Reading.of(history.unpacked(), options)
    pages, site = model.sessions.pages, model.site and _with_sources_marked(model.site)
    published = [page.url for page in site.pages if page.is_published] if site else []
    is_public = np.isin(pages.digests, reading.traffic.public_digests().to_numpy())
    is_public |= np.isin(pages.digests, Pages.of(published).digests)
    is_kept = is_public | (pages.access == Access.NEVER)
    access = np.where(is_kept, pages.access, Access.RESTRICTED).astype(np.uint8)
    pages = replace(pages, access=access, private=reading.traffic.private.to_numpy())
    declared = [url for url, listed in zip(pages.urls, pages.declared, strict=True) if listed]
    sessions = model.sessions
    if sessions.arrivals:
        arrivals = sessions.arrivals.naming_only(reading.sessions.arrivals)
        sessions = replace(sessions, arrivals=arrivals)
    model = replace(model, sessions=sessions, site=site, broken_links=reading.broken_links())
    model = stricter(model, pages.without_secrets(declared, options.public))
    return replace(model, history=reading.stored(model.sessions.arrivals))


def _with_sources_marked(site: Site) -> Site:
    """A folder's pages that have no `<title>` are from Markdown files."""
    if not site.source or "://" in site.source or Path(site.source).suffix:
        return site
    return Site.of(
        (replace(page, is_source=not page.full_title) for page in site.pages), site.source
    )


STEPS = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3, 4: _from_format_4}


def migrate(manifest: Manifest, array: ArrayReader) -> Manifest:
    """The manifest in the current format."""
    while step := STEPS.get(manifest["format"]):
        manifest = step(manifest, array)
    return manifest
