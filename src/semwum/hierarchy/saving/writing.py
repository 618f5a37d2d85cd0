"""A hierarchy as RDF, which loads back the same: its own documents edited, or else new SKOS."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from pyoxigraph import NamedNode, RdfFormat

from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.saving.editing import edited
from semwum.hierarchy.saving.skos import PREFIXED_NAME, Details, SkosDescriber
from semwum.hierarchy.sources.documents import serialised
from semwum.io.files import PathLike, replacing
from semwum.rdf import (
    PREFIXES,
    Description,
    ParsedRdf,
    Properties,
    literal,
    rdf_format,
    save_rdf,
    to_quads,
)

_GUIDE = """\
# A concept names its parents with skos:broader, and may claim pages by glob with
# semwum:urlPattern "/people/**". A page names its concepts with dcterms:subject.

"""
_PLAIN_PATH = re.compile(r"/|(?:/[^/.][^/]*)+/?")  # resolving it against @base changes nothing


def write_hierarchy(
    hierarchy: Hierarchy,
    path: PathLike,
    *,
    scope_notes: Mapping[str, str] | None = None,
    comment: str = "",
) -> None:
    """Save a hierarchy as RDF. Private pages are saved only as sums of views.

    One that was read from RDF keeps all of its statements. Any other is written as SKOS.

    Parameters
    ----------
    hierarchy : Hierarchy
    path : path
        Ends in `.ttl`, `.nt`, `.rdf`, `.owl`, `.jsonld`.
    scope_notes : mapping, optional
        A description of each concept, by IRI, for a hierarchy that was not read from RDF.
    comment : str
        Text for the top of a Turtle file.

    Examples
    --------
    >>> from semwum.hierarchy import load_hierarchy
    >>> site = load_hierarchy("site.ttl")
    >>> write_hierarchy(site, "copy.ttl")
    >>> load_hierarchy("copy.ttl").labels == site.labels
    True
    """

    def scope_note(concept: int) -> Properties:
        text = (scope_notes or {}).get(hierarchy.iris[concept])
        return [("skos:scopeNote", text)] if text else []

    syntax = rdf_format(path)
    if syntax != RdfFormat.TURTLE and not hierarchy.documents:
        rdf = statements_of(hierarchy, scope_note)
        save_rdf(rdf.quads, path, rdf.prefixes)
        return
    parts = [f"# {line}\n" for line in comment.splitlines() if syntax == RdfFormat.TURTLE]
    if hierarchy.documents:
        rdf = statements_of(hierarchy)
        prefixes = rdf.prefixes if syntax == RdfFormat.TURTLE else PREFIXES
        parts.append(serialised(ParsedRdf(rdf.quads, prefixes), syntax))
    else:
        layout = _TurtleLayout(skos := SkosDescriber(hierarchy))
        parts += [
            *(_GUIDE, layout.header()),
            *("\n# Concepts\n\n", *map(layout.concept, skos.concepts(scope_note))),
            *("\n# Pages\n\n", *map(layout.page, skos.pages())),
        ]
    with replacing(path) as file:
        file.write("".join(parts).encode())


def statements_of(hierarchy: Hierarchy, details: Details = lambda concept: []) -> ParsedRdf:
    skos = SkosDescriber(hierarchy)
    if hierarchy.documents:
        return edited(hierarchy, skos)
    return ParsedRdf(list(to_quads([*skos.concepts(details), *skos.pages()])), skos.prefixes)


class _TurtleLayout:
    """A few lines for a concept, named as `:Faculty`, and one for a page, named as `</people/>`."""

    def __init__(self, skos: SkosDescriber) -> None:
        used = ("", "dcterms", "schema", "semwum", "skos")
        self._prefixes = {skos.prefixes[name]: name for name in used if name in skos.prefixes}
        self._origin = skos.page_node("/").value.removesuffix("/")
        self._name = cache(self._short_name)

    def header(self) -> str:
        lines = [f"@prefix {name}: <{iri}> .\n" for iri, name in self._prefixes.items()]
        return f"@base <{self._origin}/> .\n" + "".join(lines)

    def concept(self, description: Description) -> str:
        subject, properties = description
        kind, *others = self._predicates(properties)
        return f"{self._term(subject)} {kind} ; " + " ;\n    ".join(others) + " .\n"

    def page(self, description: Description) -> str:
        subject, properties = description
        name = "[]"
        if subject:
            path = subject.value.removeprefix(self._origin)
            name = f"<{path if _PLAIN_PATH.fullmatch(path) else subject.value}>"
        return f"{name} {' ; '.join(self._predicates(properties))} .\n"

    def _predicates(self, properties: Properties) -> list[str]:
        return [
            f"{'a' if name == 'rdf:type' else name} {', '.join(self._term(o) for _, o in pairs)}"
            for name, pairs in groupby(properties, itemgetter(0))
        ]

    def _term(self, value: Any) -> str:
        if not isinstance(value, NamedNode):
            return literal(value) if isinstance(value, str) else str(value)
        return self._name(value.value)

    def _short_name(self, iri: str) -> str:
        parts = PREFIXED_NAME.fullmatch(iri)
        if parts and parts[1] in self._prefixes:
            return f"{self._prefixes[parts[1]]}:{parts[2]}"
        return f"<{iri}>"
