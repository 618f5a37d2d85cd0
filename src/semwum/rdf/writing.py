"""Writing Turtle that people can read, and saving it in the syntax that a file's name asks for."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pyoxigraph import RdfFormat, parse, serialize

from semwum.errors import SemwumError
from semwum.files import PathLike, replacing
from semwum.rdf.terms import NO_ORIGIN, PREFIXES, page_iri, valid_iri

_OTHER_FORMATS = {
    ".nt": RdfFormat.N_TRIPLES,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
    ".json": RdfFormat.JSON_LD,
}
_NOT_WRITTEN = (".owx", ".csv", ".tsv", ".gz", ".semwum")
_SPLIT = re.compile(r"(.*[#/:])([A-Za-z0-9_](?:[\w.-]*[\w-])?)", re.ASCII)
_PLAIN_PATH = re.compile(r"(?:/[^/.][^/]*)*/?")  # nothing in it is lost by resolving it


class TurtleNames:
    """Short Turtle for a site's IRIs: `:Faculty` for a concept and `</people/>` for a page."""

    def __init__(self, concepts: Iterable[str], origin: str) -> None:
        spaces = Counter(found[1] for iri in concepts if (found := _SPLIT.fullmatch(iri)))
        self._namespace = valid_iri(spaces.most_common(1)[0][0]) if spaces else ""
        self._base = page_iri("/", origin or NO_ORIGIN)

    def header(self, *prefixes: str) -> str:
        own = {"": self._namespace} if self._namespace else {}
        declared = own | {prefix: PREFIXES[prefix] for prefix in prefixes}
        lines = [f"@prefix {prefix}: <{iri}> .\n" for prefix, iri in declared.items()]
        return f"@base <{self._base}> .\n" + "".join(lines)

    def concept(self, iri: str) -> str:
        found = _SPLIT.fullmatch(iri)
        return f":{found[2]}" if found and found[1] == self._namespace else f"<{valid_iri(iri)}>"

    def page(self, url: str) -> str:
        origin = self._base[:-1]
        iri = page_iri(url, origin)
        path = iri.removeprefix(origin)
        return f"<{path if path and _PLAIN_PATH.fullmatch(path) else iri}>"


def statement(subject: str, *predicates: str, gap: str = " ") -> str:
    """One subject with its predicates and their objects. Empty ones are left out."""
    return f"{subject} " + f" ;{gap}".join(filter(None, predicates)) + " .\n"


def objects(predicate: str, terms: Iterable[str]) -> str:
    """A predicate with its objects, or nothing if there are none."""
    joined = ", ".join(terms)
    return joined and f"{predicate} {joined}"


def save_turtle(turtle: str, path: PathLike) -> None:
    """Save as N-Triples, RDF/XML or JSON-LD if the name says so, and else as it is."""
    suffix = Path(path).suffix.lower()
    if suffix in _NOT_WRITTEN:
        raise SemwumError(
            f"Cannot write RDF as {suffix}. End the name in .ttl, {', '.join(_OTHER_FORMATS)}."
        )
    data = turtle.encode()
    with replacing(path) as file:
        if suffix in _OTHER_FORMATS:
            quads = parse(data, RdfFormat.TURTLE)
            data = serialize(quads, format=_OTHER_FORMATS[suffix], prefixes=PREFIXES) or b""
        file.write(data)
