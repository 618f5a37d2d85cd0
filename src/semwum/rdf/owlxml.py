"""OWL/XML as RDF, through owlready2's parser alone, which follows no imports."""

import io
import re
from urllib.parse import urljoin
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from semwum.errors import SemwumError
from semwum.rdf.terms import NO_ORIGIN, OWL, valid_iri

_ABSOLUTE = "semwum-absolute"  # an empty prefix, by which IRIs pass through owlready2 unchanged
_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_SCHEME = re.compile(r"[A-Za-z][-+.A-Za-z0-9]*:")
_PAIRWISE = ("EquivalentClasses", "SameIndividual")


def owl_xml_quads(xml: str, name: str) -> list[Quad]:
    """`xml` has been through `plain_xml`."""
    from owlready2.base import OwlReadyOntologyParsingError
    from owlready2.owlxml_2_ntriples import parse

    quads: list[Quad] = []

    def link(subject: str, predicate: str, target: str) -> None:
        quads.append(Quad(_node(subject), NamedNode(valid_iri(predicate)), _node(target)))

    def value(subject: str, predicate: str, text: object, kind: str) -> None:
        if kind.startswith("@"):
            term = Literal(str(text), language=kind[1:])
        else:
            term = Literal(str(text), datatype=NamedNode(kind) if kind else None)
        quads.append(Quad(_node(subject), NamedNode(valid_iri(predicate)), term))

    try:
        parse(io.BytesIO(_simplified(xml)), link, value, lambda: str(BlankNode()))
    except (OwlReadyOntologyParsingError, ElementTree.ParseError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        above = xml.count("\n", 0, xml.index(">"))  # the lines before the root are dropped
        raise SemwumError(
            f"{name}{f', line {int(line[1]) + above}' if line else ''}: not valid OWL/XML. "
            "Correct it there, or save the ontology as Turtle from Protégé."
        ) from error
    return quads


def _simplified(xml: str) -> bytes:
    """The ontology with absolute IRIs, and equivalences in pairs: owlready2 misreads the rest."""
    root = ElementTree.fromstring(xml)
    base = root.get(_BASE) or root.get("ontologyIRI") or NO_ORIGIN + "/"
    root.attrib.setdefault("ontologyIRI", base)

    def absolute(iri: str) -> str:
        if iri.startswith("#"):
            iri = base.partition("#")[0] + iri
        return f"{_ABSOLUTE}:{iri if _SCHEME.match(iri) else urljoin(base, iri)}"

    for element in root.iter():
        if element.tag == _tag("IRI"):
            element.tag, element.text = (
                _tag("AbbreviatedIRI"),
                absolute((element.text or "").strip()),
            )
        elif "IRI" in element.attrib and element.tag != _tag("Prefix"):
            element.set("abbreviatedIRI", absolute(element.attrib.pop("IRI")))
    for axiom in [axiom for kind in _PAIRWISE for axiom in root.findall(_tag(kind))]:
        operands = [part for part in axiom if part.tag != _tag("Annotation")]
        for further in operands[:-2]:
            ElementTree.SubElement(root, axiom.tag).extend([further, operands[-1]])
    root.insert(0, Element(_tag("Prefix"), name=_ABSOLUTE, IRI=""))
    return ElementTree.tostring(root)


def _tag(name: str) -> str:
    return f"{{{OWL}}}{name}"


def _node(name: str) -> NamedNode | BlankNode:
    return BlankNode(name[2:]) if name.startswith("_:") else NamedNode(valid_iri(name))
