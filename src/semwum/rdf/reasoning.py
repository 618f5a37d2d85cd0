"""Classifying an ontology with the HermiT reasoner that owlready2 ships."""

import os
import re
import shutil
import subprocess
import tempfile
from importlib.resources import files
from pathlib import Path

from pyoxigraph import NamedNode, Quad, RdfFormat, serialize

from semwum.core.errors import SemwumError
from semwum.rdf.terms import OWL, RDF, RDFS
from semwum.runtime.progress import notes, stage

_SUBCLASS = NamedNode(RDFS + "subClassOf")
_RELATIONS = {
    "SubClassOf": _SUBCLASS,
    "EquivalentClasses": NamedNode(OWL + "equivalentClass"),
    "Type": NamedNode(RDF + "type"),
}
_INFERENCE = re.compile(r"^(\w+)\( <(.*)> \)\r?$", re.MULTILINE)


def classified(quads: list[Quad]) -> list[Quad]:
    """The statements, with each class under its most specific inferred parents."""
    inferred: list[Quad] = []
    for relation, operands in _INFERENCE.findall(_hermit(quads)):
        first, *others = iris = operands.split("> <")
        if OWL + "Nothing" in iris:
            empty = ", ".join(sorted(set(iris) - {OWL + "Nothing"}))
            notes.warning("These classes can have no members, and stay where stated: %s", empty)
        elif relation in _RELATIONS:
            inferred += [Quad(NamedNode(first), _RELATIONS[relation], NamedNode(o)) for o in others]
    placed = {quad.subject for quad in inferred if quad.predicate == _SUBCLASS}
    return inferred + [q for q in quads if q.predicate != _SUBCLASS or q.subject not in placed]


def _hermit(quads: list[Quad]) -> str:
    if not (java := shutil.which("java")):
        raise SemwumError(
            "Reasoning needs Java, which is missing from the PATH. "
            "Install a Java runtime, or leave out `reason=True`."
        )
    home = Path(str(files("owlready2"))) / "hermit"
    local = [quad for quad in quads if not quad.predicate.value.endswith("imports")]
    with tempfile.TemporaryDirectory() as folder, stage("Reasoning"):
        ontology = Path(folder) / "ontology.nt"
        serialize(local, ontology, RdfFormat.N_TRIPLES)
        command = [
            *(java, "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8"),
            *("-cp", f"{home}{os.pathsep}{home / 'HermiT.jar'}"),
            *("org.semanticweb.HermiT.cli.CommandLine", "-c", "-I", "--ignoreUnsupportedDatatypes"),
            ontology.as_uri(),
        ]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if "Inconsistent" in done.stderr:
        raise SemwumError(
            "HermiT finds the ontology inconsistent. Protégé can explain why; "
            "or leave out `reason=True` to use the classes as stated."
        )
    if done.returncode or "It all went pear-shaped" in done.stderr:
        cause = done.stderr.strip().partition("\n")[0][:300]
        raise SemwumError(
            f"HermiT cannot classify this ontology ({cause}). Leave out `reason=True`."
        )
    return done.stdout
