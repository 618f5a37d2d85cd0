"""A hierarchy as SKOS, which loads back the same. Its Turtle is laid out for editing by hand."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from pyoxigraph import NamedNode, RdfFormat

from semwum.files import PathLike, replacing
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.skos import PREFIXED_NAME, SkosDescriber
from semwum.rdf import Description, Properties, literal, rdf_format, save_rdf, to_quads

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
    """Save a hierarchy as SKOS. Private pages are saved only as sums of views.

    Parameters
    ----------
    hierarchy : Hierarchy
    path : path
        Ends in `.ttl` for Turtle that is laid out for editing; or `.nt`, `.rdf`, `.owl`, `.jsonld`.
    scope_notes : mapping, optional
        A description of each concept, by IRI.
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

    skos = SkosDescriber(hierarchy)
    concepts, pages = skos.concepts(scope_note), skos.pages()
    if rdf_format(path) != RdfFormat.TURTLE:
        save_rdf(to_quads([*concepts, *pages]), path, skos.prefixes)
        return
    layout = _TurtleLayout(skos)
    parts = [
        *(f"# {line}\n" for line in comment.splitlines()),
        *(_GUIDE, layout.header()),
        *("\n# Concepts\n\n", *map(layout.concept, concepts)),
        *("\n# Pages\n\n", *map(layout.page, pages)),
    ]
    with replacing(path) as file:
        file.write("".join(parts).encode())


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
