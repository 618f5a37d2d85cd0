"""OWL/XML as RDF, through owlready2.

Loading an ontology in owlready2 fetches its imports, imports the Python modules that it names, and
rewrites some IRIs. So it is given a copy in which a placeholder stands for every IRI.
"""

import io
import re
from contextlib import redirect_stderr
from typing import Any
from urllib.parse import urljoin
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from semwum.core.errors import SemwumError
from semwum.rdf.terms import NO_ORIGIN, OWL, XSD, valid_iri

_PLACEHOLDER = "http://entity.invalid/"
_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_SCHEME = re.compile(r"[A-Za-z][-+.A-Za-z0-9]*:")
_IRI_ATTRIBUTES = {"IRI", "ontologyIRI", "versionIRI", "datatypeIRI", "facet"}
_PAIRWISE = ("EquivalentClasses", "SameIndividual")


def owl_xml_quads(xml: str, name: str) -> list[Quad]:
    """The statements of an OWL/XML document that has been through `plain_xml`."""
    from owlready2 import World

    def invalid(line: int | None) -> SemwumError:
        return SemwumError(
            f"{name}{f', line {line}' if line else ''}: not valid OWL/XML. "
            "Correct it there, or save the ontology as Turtle from Protégé."
        )

    try:
        root = ElementTree.fromstring(xml)
        imports = [(element.text or "").strip() for element in root.findall(_tag("Import"))]
        originals = _use_placeholders(root)
    except ElementTree.ParseError as error:
        raise invalid(error.position[0]) from error
    except KeyError as error:  # an undeclared prefix
        raise invalid(xml.count("\n", 0, xml.find(f"{error.args[0]}:")) + 1) from error
    _split_into_pairs(root)

    world, ontology, saved = World(), root.attrib["ontologyIRI"], io.BytesIO()
    try:
        with redirect_stderr(io.StringIO()):  # it prints a traceback before it raises
            document = io.BytesIO(ElementTree.tostring(root))
            loaded = world.get_ontology(ontology).load(fileobj=document, format="owlxml")
        loaded.save(saved, format="ntriples")
        found = list(parse(saved.getvalue(), RdfFormat.N_TRIPLES, rename_blank_nodes=True))
    except SyntaxError as error:  # such as a bad language tag; its line is not the file's
        raise invalid(None) from error
    except Exception as error:  # owlready2 has no one class of error
        line = re.search(r"line (\d+)", str(error))
        above = xml.count("\n", 0, xml.index(">"))  # the lines before the root are dropped
        raise invalid(int(line[1]) + above if line else None) from error
    finally:
        world.close()

    def restored(term: Any) -> Any:
        if type(term) is Literal and term.datatype.value in originals:
            return Literal(term.value, datatype=originals[term.datatype.value])
        return originals.get(term.value, term) if type(term) is NamedNode else term

    return [Quad(*map(restored, quad.triple)) for quad in found] + [
        Quad(originals[ontology], NamedNode(OWL + "imports"), NamedNode(valid_iri(iri)))
        for iri in imports
    ]


def _use_placeholders(root: Element) -> dict[str, NamedNode]:
    """Replace the IRIs in a document, and disable its imports. Returns each placeholder's IRI."""
    base = root.get(_BASE) or root.get("ontologyIRI") or NO_ORIGIN + "/"
    prefixes = {each.get("name"): each.get("IRI", "") for each in root.findall(_tag("Prefix"))}
    placeholders: dict[str, str] = {}

    def placeholder(iri: str, abbreviated: bool = False) -> str:
        if abbreviated:
            prefix, _, local = iri.partition(":")
            iri = prefixes[prefix] + local
        if iri.startswith("#"):
            iri = base.partition("#")[0] + iri
        iri = valid_iri(iri if _SCHEME.match(iri) else urljoin(base, iri))
        space = XSD if iri.startswith(XSD) else _PLACEHOLDER  # so it tells datatypes from classes
        return placeholders.setdefault(iri, f"{space}e{len(placeholders)}")

    root.attrib.setdefault("ontologyIRI", base)
    for element in root.iter():
        if not element.tag.startswith(_tag("")) or element.tag in (_tag("Import"), _tag("Prefix")):
            element.tag, element.attrib = "ignored", {}
        elif element.tag in (_tag("IRI"), _tag("AbbreviatedIRI")):
            element.text = placeholder((element.text or "").strip(), element.tag != _tag("IRI"))
            element.tag = _tag("IRI")
        for key in _IRI_ATTRIBUTES.intersection(element.attrib):
            element.set(key, placeholder(element.attrib[key]))
        if "abbreviatedIRI" in element.attrib:
            element.set("IRI", placeholder(element.attrib.pop("abbreviatedIRI"), abbreviated=True))
    return {stand_in: NamedNode(iri) for iri, stand_in in placeholders.items()}


def _split_into_pairs(root: Element) -> None:
    """Restate equivalences of three or more in pairs, since owlready2 reads only the last two."""
    for axiom in [axiom for kind in _PAIRWISE for axiom in root.findall(_tag(kind))]:
        operands = [part for part in axiom if part.tag != _tag("Annotation")]
        for further in operands[:-2]:
            ElementTree.SubElement(root, axiom.tag).extend([further, operands[-1]])


def _tag(name: str) -> str:
    return f"{{{OWL}}}{name}"
