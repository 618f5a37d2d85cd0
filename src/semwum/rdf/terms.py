"""Namespaces, and turning URLs and text into valid RDF terms."""

import re
from functools import lru_cache
from urllib.parse import quote, unquote

from pyoxigraph import Literal, NamedNode

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOSXL = "http://www.w3.org/2008/05/skos-xl#"
DC = "http://purl.org/dc/elements/1.1/"
DCTERMS = "http://purl.org/dc/terms/"
FOAF = "http://xmlns.com/foaf/0.1/"
PROV = "http://www.w3.org/ns/prov#"
SCHEMA = "https://schema.org/"
SEMWUM = "urn:semwum:vocab#"

PREFIXES = {
    "rdf": RDF,
    "rdfs": RDFS,
    "owl": OWL,
    "xsd": XSD,
    "skos": SKOS,
    "dc": DC,
    "dcterms": DCTERMS,
    "foaf": FOAF,
    "prov": PROV,
    "schema": SCHEMA,
    "semwum": SEMWUM,
}

NO_ORIGIN = "http://site.invalid"  # stands before the paths of a site whose host is unknown
NAMED_PAGE = "urn:semwum:page:"  # stands before a page's name that is no URL, such as `Checkout`

_ORIGIN = re.compile(r"https?://[^/?#]*", re.IGNORECASE)
_STRAY_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def origin_of(url: str) -> str:
    """The scheme and host of a web address, or nothing for a bare path or a name."""
    found = _ORIGIN.match(url)
    return found[0] if found else ""


def valid_iri(text: str) -> str:
    """The text itself if it is an absolute IRI, else with what an IRI may not hold escaped."""
    if _is_iri(text):
        return text
    origin = origin_of(text)
    parts = _STRAY_PERCENT.sub("%25", text.removeprefix(origin)).split("#", 1)
    escaped = origin + "#".join(_escaped(part, "%/?:@!$&'()*+,;=") for part in parts)
    return escaped if _is_iri(escaped) else f"urn:semwum:name:{_escaped(text)}"


def page_iri(url: str, origin: str = "") -> str:
    """A page's IRI. `page_url` gives back a spelling of the same page."""
    if own := origin_of(url := url.strip()):
        url, origin = url.removeprefix(own), own
    elif not url.startswith("/"):
        return NAMED_PAGE + _escaped(url)
    return valid_iri(_valid_origin(origin) + url)


def page_url(iri: str) -> str | None:
    """The page that an IRI names, if it names one."""
    if iri.startswith(NAMED_PAGE):
        return unquote(iri.removeprefix(NAMED_PAGE))
    if iri.startswith(NO_ORIGIN + "/"):
        return iri.removeprefix(NO_ORIGIN)
    return iri if origin_of(iri) else None


def xml_safe(text: str) -> str:
    """Text that every RDF syntax can hold: control characters, which XML lacks, are replaced."""
    return _NOT_XML.sub("\ufffd", text)


def literal(text: str) -> str:
    """Text as a quoted string of Turtle or SPARQL."""
    return str(Literal(xml_safe(text)))


@lru_cache(64)
def _valid_origin(origin: str) -> str:
    return origin if _is_iri(origin) else NO_ORIGIN


def _escaped(text: str, safe: str = "") -> str:
    return quote(text, safe=safe, errors="surrogateescape")


def _is_iri(text: str) -> bool:
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True
