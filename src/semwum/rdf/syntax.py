"""Telling a file's RDF syntax from how it begins, whatever its name."""

import re
from enum import Enum
from itertools import accumulate

from semwum.core.errors import SemwumError
from semwum.io.inputs import decoded


class Syntax(Enum):
    TURTLE = "Turtle"  # with N-Triples and TriG
    N_QUADS = "N-Quads"
    RDF_XML = "RDF/XML"
    OWL_XML = "OWL/XML"
    JSON_LD = "JSON-LD"


HEAD = 1 << 18  # enough of a file to tell its kind

_COMMENTS = re.compile(r"(?:\s|#.*)*+")
_XML = re.compile(r"<[?!]|<[\w.-]+(?::[\w.-]+)?\s+[\w:.-]+\s*=|<(?:urlset|sitemapindex|html)>")
_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)", re.DOTALL)
_JSON_LD = re.compile(r'(?:\{\s*"|\[\s*\{).*?(?<=")@(?:context|id|graph|type)"', re.DOTALL)
_NODE = r"(?:<[^<>\n]*>|_:\S+)"
_N_QUADS = re.compile(
    rf'(?:{_NODE}[ \t]*){{2}}(?:{_NODE}|"(?:[^"\\\n]|\\.)*"\S*)[ \t]*{_NODE}\s*\.'
)
_TURTLE = re.compile(
    r"@prefix|@base|(?i:prefix\s+\S*:|base\s*<)|<(?!\d+>)|_:|\[\s*(?:\]|a\s|<)"
    r"|[\w-]*:[\w-]+\s+(?:a\s|<|[a-z]+:[A-Za-z])"
)
_CONVERT = "Save it as Turtle from Protégé, or run `robot convert -i FILE -o site.ttl`."
_UNSUPPORTED = {
    r"(?:Prefix|Ontology)\s*\(": ("OWL functional syntax", _CONVERT),
    r"(?:Prefix|Ontology|Class):\s": ("OWL Manchester syntax", _CONVERT),
    r"format-version:|\[Term\]": ("the OBO format", _CONVERT),
    r"\$HDT": ("the HDT format", "Run `hdt2rdf FILE site.nt`."),
    r"(?i:<!doctype html|<html)": (
        "HTML",
        "Download the raw file, not the page that shows it; extract RDFa with `rapper -i rdfa`.",
    ),
    r"(?s:.{0,500}<TriX)": ("TriX", "Run `riot --output=turtle FILE`."),
}


def head_of(data: bytes) -> str:
    """The start of a file as text, which is enough to tell its kind."""
    return decoded(data[:HEAD]).replace("\r\n", "\n").replace("\r", "\n")


def rdf_syntax(head: str, name: str) -> Syntax | None:
    """None if this is not RDF. A syntax that is known but not read is an error that names it."""
    head = _COMMENTS.sub("", head, count=1)
    for start, (syntax, remedy) in _UNSUPPORTED.items():
        if re.match(start, head):
            raise SemwumError(f"{name} is in {syntax}, which semwum does not read. {remedy}")
    if root := xml_root(head):
        if root == "Ontology" and not re.search(r"rdf:(?:about|resource)\s*=", head):
            return Syntax.OWL_XML
        return Syntax.RDF_XML if root == "RDF" or "/22-rdf-syntax-ns#" in head else None
    for pattern, found in (
        (_JSON_LD, Syntax.JSON_LD),
        (_N_QUADS, Syntax.N_QUADS),
        (_TURTLE, Syntax.TURTLE),
    ):
        if pattern.match(head):
            return found
    return Syntax.TURTLE if re.search(r"^@prefix\s", head, re.MULTILINE) else None


def xml_root(head: str) -> str | None:
    """The name of the outermost element, less its prefix, if the text is XML."""
    if not _XML.match(head.lstrip()):
        return None
    return next((found[1] for found in _ROOT.finditer(head) if found[1]), "RDF")


def nesting(brackets: list[str], opening: str) -> int:
    """The greatest depth of a sequence of brackets, of which those in `opening` open."""
    return max(accumulate(1 if bracket in opening else -1 for bracket in brackets), default=0)
