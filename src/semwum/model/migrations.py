"""Opening older model files: one step for each format, from its manifest to the next one's.

A step works on stored names, never on classes. To change an array it reads it with `array(name)`,
and puts the new one in the manifest in place of that name.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from semwum.model.withholding import Mined, with_pages
from semwum.similarity import default_page_similarity
from semwum.traffic import Access, judge_by_name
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


def with_current_rules(model: Mined, version: int) -> Mined:
    """A migrated model, less what it names that a model of today would not."""
    if version > 1:
        return model
    pages, settings = model.sessions.pages, model.settings
    verdicts = judge_by_name(pages.urls, model.sessions.address_counts)
    access = np.where(verdicts["private"], Access.RESTRICTED, pages.access).astype(np.uint8)
    pages = replace(pages, access=access, actions=verdicts["action"].to_numpy())
    is_default = settings.page_sim == default_page_similarity(not model.hierarchy.from_urls.all())
    model = replace(model, settings=replace(settings, default_page_sim=is_default))
    return with_pages(model, pages.withholding(settings.never))


STEPS = {1: _from_format_1, 2: _from_format_2}


def migrate(manifest: Manifest, array: ArrayReader) -> Manifest:
    """The manifest in the current format."""
    while step := STEPS.get(manifest["format"]):
        manifest = step(manifest, array)
    return manifest
