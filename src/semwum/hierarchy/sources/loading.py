"""Loading a hierarchy from users' files, and counting it on their logs."""

import gc
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from pyoxigraph import Quad

from semwum.content import Site, SitePage, public_part, read_site, with_site
from semwum.core.arguments import several
from semwum.core.errors import SemwumError
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.placing import place, with_pages
from semwum.hierarchy.saving.writing import statements_of
from semwum.hierarchy.sources.deprecation import without_deprecated
from semwum.hierarchy.sources.digraphs import add_digraph
from semwum.hierarchy.sources.documents import RdfDocument
from semwum.hierarchy.sources.kinds import SourceKind, kind_of
from semwum.hierarchy.sources.ontology import read_ontology
from semwum.hierarchy.sources.page_lists import COLUMNS, add_table, listed_urls, sitemap_urls
from semwum.hierarchy.topics.automatic import with_topics
from semwum.io.inputs import Input, decoded, files_in, is_path, read_bytes
from semwum.logs import LogSettings
from semwum.rdf import HEAD, Syntax, classified, head_of, parse_rdf
from semwum.runtime.progress import stage
from semwum.sessions import Pages, Sessions, read_sessions
from semwum.tables import PARQUET, ZIP, read_table
from semwum.urls import covered

_KINDS = (
    "an ontology (Turtle, N-Triples, RDF/XML, JSON-LD or OWL/XML), a sitemap, a list of URLs, "
    "or a table with the columns `page` and `concept`"
)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Loading makes millions of objects and no cycles; looking for any costs a third of it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_garbage_collection()
def load_hierarchy(sources: Any, *, language: str = "en", reason: bool = False) -> Hierarchy:
    """Read a hierarchy from its sources, without a log. Each listed page counts 1.

    Parameters
    ----------
    sources : one source, or a list of them to merge
        The path of an ontology, a sitemap, a list of URLs or a table of `page` and `concept`; or
        such a table as a data frame; or an rdflib graph, an owlready2 ontology, a networkx DiGraph
        with edges from parent to child, a `Hierarchy` or a `Model`.
    language : str
        The language of labels, where there is a choice.
    reason : bool
        Classify with the HermiT reasoner first. This needs Java.

    Returns
    -------
    Hierarchy

    Examples
    --------
    >>> import polars as pl
    >>> load_hierarchy(pl.DataFrame({"page": ["/sencha", "/assam"], "concept": ["Tea", "Tea"]}))
    <Hierarchy of 1 concept and 2 pages>
    """
    sources = [one.hierarchy if _is_model(one) else one for one in several(sources)]
    if len(sources) == 1 and isinstance(sources[0], Hierarchy):
        return sources[0]
    quads: list[Quad] = []
    urls, tables, digraphs, documents = [], [], [], []

    def add_rdf(text: str, syntax: Syntax, name: str) -> None:
        quads.extend(parse_rdf(text, syntax, name).quads)
        documents.append(RdfDocument.of(text, syntax))

    with stage("Reading the hierarchy"):
        for source in sources:
            if isinstance(source, Hierarchy):
                quads += (own := statements_of(source)).quads
                documents += [RdfDocument.of_rdf(own)] if source.documents else []
                continue
            if _is_from("networkx", source):
                digraphs.append(source)
                continue
            if _is_from("owlready2", source) or hasattr(source, "triples"):  # or an rdflib graph
                add_rdf(_as_turtle(source), Syntax.TURTLE, "The graph")
                continue
            if not is_path(source):
                tables.append((read_table(source, COLUMNS), "the data frame"))
                continue
            name, data = str(source), read_bytes(source)
            if not head_of(data).strip():
                raise SemwumError(f"{name} is empty. Give {_KINDS}.")
            if name.endswith(".semwum") and data.startswith(ZIP):
                raise SemwumError(f"{name} is a model. Give it as `semwum.load({name!r})`.")
            kind = kind_of(data, name)
            if isinstance(kind, Syntax):
                add_rdf(decoded(data), kind, name)
            elif kind is SourceKind.SITEMAP:
                urls += sitemap_urls(decoded(data), name)
            elif kind is SourceKind.URL_LIST:
                urls += listed_urls(decoded(data), name)
            elif kind is SourceKind.TABLE:
                tables.append((read_table(data, COLUMNS, headerless=True, name=name), name))
            else:
                raise SemwumError(f"{name} does not hold a hierarchy. Give {_KINDS}.")

    builder = read_ontology(classified(quads) if reason and quads else quads, language)
    builder.pages.update(urls)
    for graph in digraphs:
        add_digraph(builder, graph)
    for table, name in tables:
        add_table(builder, table, name)
    if not (builder.pages or builder.concepts or builder.all_concepts()):
        raise SemwumError(
            f"There are no concepts or pages in {', '.join(map(str, sources))}. In RDF, "
            "concepts are skos:Concept or owl:Class, joined by skos:broader or rdfs:subClassOf."
        )
    return replace(without_deprecated(builder).build(), documents=documents, is_classified=reason)


def build_hierarchy(
    sources: Any = (),
    log: Any = (),
    *,
    site: Site | Input | None = None,
    reading: LogSettings | None = None,
    language: str = "en",
    reason: bool = False,
) -> Hierarchy:
    """Read a hierarchy, put a log's pages under it, and count their views.

    Parameters
    ----------
    sources : one source, or a list of them
        As for `load_hierarchy`. A source may also be a log. With only logs, the result is their
        URL tree.
    log : path, folder or data frame, or a list of them; or a Model or Sessions
        The views to count.
    site : Site, URL, folder or table, optional
        The site's own pages, which are added with their titles. If the sources have no concepts,
        the site's topics become them. A Markdown file counts only if its page is public anyway.
    reading : LogSettings, optional
        How to read the logs.
    language, reason
        As for `load_hierarchy`.

    Returns
    -------
    Hierarchy
        No output names its private pages, but the object holds their URLs until `redacted`.

    Examples
    --------
    >>> site = build_hierarchy("site.ttl", log="access.log")
    >>> int(site.counts[0]) > 1000
    True
    """
    sources, logs = several(sources), several(log)
    never = [glob for one in sources + logs if _is_model(one) for glob in one.settings.never]
    logs = [one.sessions if _is_model(one) else one for one in logs]
    reading, given_as_logs = reading or LogSettings(), len(logs)
    files: list[Input] = []
    for source in sources:
        (logs if _is_log(source) else files).append(source)
    if not files and not logs and site is None:
        raise SemwumError(f"There is nothing to build from. Give a log, {_KINDS}.")
    hierarchy = load_hierarchy(files, language=language, reason=reason) if files else None
    sessions = _sessions(logs, reading, len(logs) > given_as_logs) if logs else None
    if site is not None:
        site = read_site(site, sessions, reading=reading, never=never)
        hierarchy = _with_site(hierarchy and hierarchy.withholding(never), sessions, site, reading)
    elif sessions is not None:
        hierarchy = place(hierarchy, sessions)
    return cast(Hierarchy, hierarchy).publishable(never)


def site_hierarchy(site: Site | Input) -> Hierarchy:
    """Make a hierarchy of a site's own topics: its breadcrumbs, sections, categories and tags.

    Parameters
    ----------
    site : Site, URL, folder or table
        As for `read_site`. A page that states no topic gets one from its URL or its title.

    Returns
    -------
    Hierarchy
        `write_hierarchy` saves it as SKOS, to be edited and given to `mine`.

    Examples
    --------
    >>> from semwum.content import Site, SitePage
    >>> site_hierarchy(Site.of([SitePage("/sencha", breadcrumb=("Tea", "Green"))])).labels
    ['Whole site', 'Tea', 'Green']
    """
    return build_hierarchy(site=site)


def _with_site(
    hierarchy: Hierarchy | None, sessions: Sessions | None, site: Site, reading: LogSettings
) -> Hierarchy:
    """The hierarchy with a site's public pages and their titles, and its topics if it has none.

    A Markdown file may be a draft, so its page needs the log, the hierarchy or `reading.public`.
    """
    urls = [page.url for page in site.pages if page.is_published and not page.canonical]
    sources = [page.url for page in site.pages if page.is_source and not page.canonical]
    pages = Pages.of(urls + covered(sources, reading.public), listed=True)
    hierarchy = with_pages(hierarchy, pages, np.ones(len(pages), np.int64))
    hierarchy = replace(hierarchy, views=np.ones(len(hierarchy.pages), np.int64))
    if sessions is not None:  # the views of a copy count for its canonical page
        hierarchy = place(hierarchy, with_site(sessions, public_part(site, sessions.pages)))
    site = public_part(site, hierarchy.pages)
    if sources and not site.pages:
        raise SemwumError(
            "Markdown files do not show which pages are published. Give a `log=` that does, or "
            "the built site as `site=`, or name the published pages with `public=`, as in '/**'."
        )
    stated = ((url and site.get(url)) or SitePage(url) for url in hierarchy.pages.urls)
    titles = [was or own.title for was, own in zip(hierarchy.titles, stated, strict=True)]
    hierarchy = replace(hierarchy, titles=titles)
    return with_topics(hierarchy, site) if hierarchy.from_urls.all() else hierarchy


def _sessions(logs: list[Any], reading: LogSettings, has_sources: bool) -> Sessions:
    """Those of some logs, which `has_sources` if some were given as a hierarchy's sources."""
    if any(isinstance(one, Sessions) for one in logs):
        if len(logs) > 1:
            raise SemwumError(
                "A model's views cannot be added to those of other logs. Give one or the other, "
                "or add the logs to the model with `semwum update`."
            )
        return logs[0]
    try:
        sessions, audit = read_sessions(logs, reading)
    except SemwumError as error:
        if not has_sources:
            raise
        raise SemwumError(f"{error} A source is read as a log unless it is {_KINDS}.") from error
    if not len(sessions):
        raise SemwumError(
            f"None of the {audit.lines:,} lines read as a log is a person's page view. "
            f"See why with `semwum sessions`, or give {_KINDS}."
        )
    return sessions


def _is_from(library: str, source: object) -> bool:
    """Whether an object's class is a library's, told without importing it."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(source).__mro__)


def _as_turtle(graph: Any) -> str:
    """An rdflib graph; or an owlready2 world, or ontology with the imports that it has loaded."""
    if not _is_from("owlready2", graph):
        return graph.serialize(format="nt")
    imported = getattr(graph, "indirectly_imported_ontologies", None)
    texts = []
    for ontology in imported() if imported else [graph]:
        ontology.save(file := io.BytesIO(), format="ntriples")
        texts.append(file.getvalue().decode())
    return "".join(texts)


def _is_model(source: object) -> bool:
    """Told by its attribute, since `Model` belongs to a later layer."""
    return isinstance(getattr(source, "hierarchy", None), Hierarchy)


def _is_log(source: Input) -> bool:
    if not is_path(source):
        return False
    if source == "-" or files_in(source) is not None:
        return True
    if Path(source).is_fifo() or Path(source).suffix == ".semwum":  # a pipe can be read only once
        return False
    head = read_bytes(source, HEAD)
    if head.startswith(PARQUET):
        head = read_bytes(source)
    return bool(head_of(head).strip()) and kind_of(head, str(source)) is None
