"""RDF statements, indexed by predicate for reading a hierarchy out of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from pyoxigraph import Literal, NamedNode, Quad

from semwum.rdf import RDF, RDFS, SCHEMA

Edge = tuple[str, str]
BLANK = "_:"


def schema_org(*names: str) -> list[str]:
    """The IRIs of schema.org terms, which are written with either scheme."""
    return [space + name for name in names for space in (SCHEMA, "http://schema.org/")]


class StatementIndex:
    """A node is its IRI, or `_:` and its id if it is blank."""

    def __init__(self, quads: Iterable[Quad]) -> None:
        links: dict[str, list[Edge]] = defaultdict(list)
        values: dict[str, list[tuple[str, Literal]]] = defaultdict(list)
        for quad in quads:
            subject, target = quad.subject, quad.object
            node = subject.value if type(subject) is NamedNode else str(subject)
            if type(target) is Literal:
                values[quad.predicate.value].append((node, target))
            else:
                name = target.value if type(target) is NamedNode else str(target)
                links[quad.predicate.value].append((node, name))
        self._links, self._values = links, values
        self.predicates = links.keys() | values.keys()
        self.instances: dict[str, set[str]] = defaultdict(set)  # of each class
        for node, kind in self.links(RDF + "type"):
            self.instances[kind].add(node)

    def links(self, *predicates: str) -> list[Edge]:
        """Subject and object, where the object is a node."""
        return list(chain(*(self._links.get(predicate, ()) for predicate in predicates)))

    def inverse_links(self, *predicates: str) -> list[Edge]:
        return [(target, subject) for subject, target in self.links(*predicates)]

    def values(self, *predicates: str) -> list[tuple[str, Literal]]:
        """Subject and object, where the object is a literal."""
        return list(chain(*(self._values.get(predicate, ()) for predicate in predicates)))

    def instances_of(self, *classes: str) -> set[str]:
        return set().union(*(self.instances.get(kind, ()) for kind in classes))

    def list_items(self, head: str) -> Iterator[str]:
        """The nodes of an `rdf:List`."""
        (first, rest), seen = self._list_cells, set()
        while head in first and head not in seen:
            yield first[head]
            seen.add(head)
            head = rest.get(head, "")

    def subproperties(self, *predicates: str) -> set[str]:
        """The predicates, and all that are stated to lie under them at any depth."""
        found, links = set(predicates), self.links(RDFS + "subPropertyOf")
        while further := {sub for sub, of in links if of in found} - found:
            found |= further
        return found

    @cached_property
    def _list_cells(self) -> tuple[dict[str, str], dict[str, str]]:
        return dict(self.links(RDF + "first")), dict(self.links(RDF + "rest"))
