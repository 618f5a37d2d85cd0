"""Loading a hierarchy from users' files, and counting it on their logs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from semwum.arguments import several
from semwum.errors import SemwumError
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.ontology import outline_of
from semwum.hierarchy.page_lists import COLUMNS, add_table, listed_urls, sitemap_urls
from semwum.hierarchy.placing import place
from semwum.hierarchy.sources import SourceKind, kind_of
from semwum.inputs import Input, Inputs, decoded, files_in, is_path, read_bytes
from semwum.logs import LogSettings
from semwum.progress import stage
from semwum.rdf import HEAD, Syntax, classified, head_of, parse_rdf
from semwum.sessions import read_sessions
from semwum.tables import read_table
from semwum.tables.reading import PARQUET

_KINDS = (
    "an ontology (Turtle, N-Triples, RDF/XML, JSON-LD or OWL/XML), a sitemap, a list of URLs, "
    "or a table with the columns `page` and `concept`"
)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Loading makes millions of objects and no cycles; looking for any costs a third of it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def load_hierarchy(sources: Inputs, *, language: str = "en", reason: bool = False) -> Hierarchy:
    """Merge ontologies, sitemaps, URL lists and tables of page and concept: one, or a list.

    Labels are taken in `language` where there is a choice. `reason` classifies with HermiT first.
    """
    sources, quads, urls, tables = several(sources), [], [], []
    with stage("Reading the hierarchy"):
        for source in sources:
            if hasattr(source, "triples"):  # an rdflib graph
                quads += parse_rdf(source.serialize(format="nt"), Syntax.TURTLE, "The graph").quads
                continue
            if not is_path(source):
                tables.append((read_table(source, COLUMNS), "the data frame"))
                continue
            name, data = str(source), read_bytes(source)
            if not head_of(data).strip():
                raise SemwumError(f"{name} is empty. Give {_KINDS}.")
            kind = kind_of(data, name)
            if isinstance(kind, Syntax):
                quads += parse_rdf(decoded(data), kind, name).quads
            elif kind is SourceKind.SITEMAP:
                urls += sitemap_urls(decoded(data), name)
            elif kind is SourceKind.URL_LIST:
                urls += listed_urls(decoded(data), name)
            elif kind is SourceKind.TABLE:
                tables.append((read_table(data, COLUMNS, headerless=True, name=name), name))
            else:
                raise SemwumError(f"{name} does not hold a hierarchy. Give {_KINDS}.")

    outline = outline_of(classified(quads) if reason and quads else quads, language)
    outline.pages.update(urls)
    for table, name in tables:
        add_table(outline, table, name)
    if not (outline.pages or outline.concepts or outline.all_concepts()):
        raise SemwumError(
            f"There are no concepts or pages in {', '.join(map(str, sources))}. In RDF, "
            "concepts are skos:Concept or owl:Class, joined by skos:broader or rdfs:subClassOf."
        )
    return outline.hierarchy()


def build_hierarchy(
    sources: Inputs = (),
    log: Inputs = (),
    *,
    reading: LogSettings | None = None,
    language: str = "en",
    reason: bool = False,
) -> Hierarchy:
    """As `load_hierarchy`, with the views of `log` as counts. A source may itself be a log.

    With only logs, this is their URL tree. It knows the logs' private pages until `redacted`.
    """
    files: list[Input] = []
    logs = several(log)
    given_as_logs = len(logs)
    for source in several(sources):
        (logs if _is_log(source) else files).append(source)
    if not files and not logs:
        raise SemwumError(f"There is nothing to build from. Give a log, {_KINDS}.")
    hierarchy = load_hierarchy(files, language=language, reason=reason) if files else None
    if hierarchy is not None and not logs:
        return hierarchy
    try:
        sessions, audit = read_sessions(logs, reading or LogSettings())
    except SemwumError as error:
        if len(logs) == given_as_logs:
            raise
        raise SemwumError(f"{error} A source is read as a log unless it is {_KINDS}.") from error
    if not len(sessions):
        raise SemwumError(
            f"None of the {audit.lines:,} lines read as a log is a person's page view. "
            f"See why with `semwum sessions`, or give {_KINDS}."
        )
    return place(hierarchy, sessions)


def _is_log(source: Input) -> bool:
    if not is_path(source):
        return False
    if source == "-" or files_in(source) is not None:
        return True
    if Path(source).is_fifo():  # it can be read only once
        return False
    head = read_bytes(source, HEAD)
    if head.startswith(PARQUET):
        head = read_bytes(source)
    return bool(head_of(head).strip()) and kind_of(head, str(source)) is None
