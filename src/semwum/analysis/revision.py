"""The advice of `taxonomy` and `misfiled`, applied to the hierarchy for someone to review."""

from dataclasses import replace

import numpy as np
import polars as pl

from semwum.analysis.filing import misfiled
from semwum.analysis.naming import titles_of
from semwum.analysis.structure import taxonomy
from semwum.hierarchy import (
    Hierarchy,
    HierarchyBuilder,
    rows_of,
    with_replacements,
    write_hierarchy,
)
from semwum.io.files import PathLike
from semwum.model import Model
from semwum.urls import covered


def write_revision(
    model: Model,
    path: PathLike,
    concepts: pl.DataFrame | None = None,
    pages: pl.DataFrame | None = None,
) -> list[str]:
    """Save the model's hierarchy with advice applied, as a file that `mine` takes.

    An ontology keeps all its other statements. A merged concept stays in it, marked as replaced.

    Parameters
    ----------
    model
        A mined model.
    path
        Ends in `.ttl`, which lists the changes at its top; or `.nt`, `.rdf`, `.owl`, `.jsonld`.
    concepts, pages
        The rows of `taxonomy` and of `misfiled` to apply. With neither, all rows of both.

    Returns
    -------
    list of str
        The changes, in words. With none, the file is the one to compare a revision with.

    Examples
    --------
    >>> import semwum
    >>> from semwum.analysis import misfiled, write_revision
    >>> model = semwum.load("site.semwum")
    >>> write_revision(model, "revised.ttl", pages=misfiled(model, top=0))
    []
    """
    if concepts is None and pages is None:
        concepts, pages = taxonomy(model), misfiled(model)
    revision = _Revision(model)
    for row in [] if pages is None else pages.to_dicts():
        revision.refile(row["page"], row["suggested_iri"])
    for row in [] if concepts is None else concepts.sort(pl.col("action") == "merge").to_dicts():
        if row["action"] == "move":
            revision.move(row["concept_iri"], row["target_iri"])
        elif row["action"] == "split":
            revision.split(row["concept_iri"], row["pages"])
        elif row["action"] == "merge":
            revision.merge(row["concept_iri"], row["target_iri"])
    heading = "Changed to follow how people browse. Review each line:" if revision.changes else ""
    write_hierarchy(revision.hierarchy(), path, comment="\n".join([heading, *revision.changes]))
    return revision.changes


class _Revision:
    """A hierarchy's public part as plain values, and the changes made to them."""

    def __init__(self, model: Model) -> None:
        self.model, site = model, model.hierarchy
        iris, named = site.iris, np.flatnonzero(site.named).tolist()
        parents, claims = rows_of(site.parents), rows_of(site.claims)
        public = {
            site.pages.urls[page]: page for page in np.flatnonzero(site.pages.public).tolist()
        }
        self.origin, self.synonyms = site.origin, dict(site.synonyms)
        self.site, self.replacements = site, dict[str, str]()
        self.labels = {iris[at]: site.labels[at] for at in named}
        self.parents = {iris[at]: [iris[parent] for parent in parents[at]] for at in named}
        self.claims = {url: [iris[at] for at in claims[page]] for url, page in public.items()}
        self.filed = {url for url, page in public.items() if site.claimed[page]}
        self.listed = {url for url, page in public.items() if site.pages.listed[page]}
        self.titles = {url: site.titles[page] for url, page in public.items() if site.titles[page]}
        self.patterns = [
            (glob, iris[at]) for glob, at in zip(site.patterns, site.pattern_concepts, strict=True)
        ]
        self.changes: list[str] = []

    def refile(self, url: str, target: str) -> None:
        self.changes.append(f"Filed {url} under “{self.labels[target]}”.")
        self.claims[url] = [target]
        self.filed.add(url)
        for glob, concept in [one for one in self.patterns if covered([url], one[:1])]:
            self.patterns.remove((glob, concept))
            self.changes.append(
                f"Listed the pages of {glob} one by one, as that pattern would claim {url}."
            )

    def move(self, concept: str, target: str) -> None:
        if concept not in self._above(target):
            self.changes.append(f"Moved “{self.labels[concept]}” under “{self.labels[target]}”.")
            self.parents[concept] = [target]

    def split(self, concept: str, part: list[str]) -> None:
        """Give the part a concept of its own, under the one that it leaves."""
        title = titles_of(self.model, pl.Series(self.model.sessions.pages.find(part[:1])))[0]
        new = f"{concept}-part".replace("urn:semwum:url:", "urn:semwum:part:")
        while new in self.labels:
            new += "+"
        self.labels[new], self.parents[new] = f"{self.labels[concept]}: {title}", [concept]
        for url in part:
            others = (iri for iri in self.claims[url] if concept not in self._above(iri))
            self.claims[url] = [*others, new]
        self.filed.update(part)
        self.changes.append(
            f"Made “{self.labels[new]}” of {len(part)} pages. Give it a better name."
        )

    def merge(self, concept: str, target: str) -> None:
        """The target takes its pages, children and patterns, and its label as a synonym."""
        if concept in self._above(target):
            return
        self.changes.append(f"Merged “{self.labels[concept]}” into “{self.labels[target]}”.")
        names = [self.labels.pop(concept), *self.synonyms.pop(concept, ())]
        self.synonyms[target] = [*self.synonyms.get(target, ()), *names]
        del self.parents[concept]
        self.replacements[concept] = target
        for above in (*self.parents.values(), *self.claims.values()):
            above[:] = [target if iri == concept else iri for iri in above]
        self.patterns = [(glob, target if iri == concept else iri) for glob, iri in self.patterns]

    def hierarchy(self) -> Hierarchy:
        """The pages that were or are now filed. The others are left to hang by their URLs."""
        built = HierarchyBuilder(
            concepts=set(self.labels),
            labels=self.titles | self.labels,
            parents=[(child, parent) for child, above in self.parents.items() for parent in above],
            patterns=self.patterns,
            claims=[(url, concept) for url in self.filed for concept in self.claims[url]],
            pages=self.listed,
        ).build()
        kept = {
            name: getattr(self.site, name) for name in ("definitions", "documents", "is_classified")
        }
        built = replace(built, origin=self.origin, synonyms=self.synonyms, **kept)
        return with_replacements(built, self.replacements)

    def _above(self, concept: str) -> set[str]:
        return {concept}.union(*map(self._above, self.parents[concept]))
