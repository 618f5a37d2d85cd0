"""The ways in which RDF states a concept's parent, and a note of those that are not followed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, partial

from semwum.core.wording import counted
from semwum.hierarchy.adjacency import digraph
from semwum.hierarchy.builder import HierarchyBuilder, local_name
from semwum.hierarchy.sources.statements import BLANK, Edge, StatementIndex
from semwum.rdf import OWL, RDF, RDFS, SKOS, origin_of
from semwum.runtime.progress import notes

_ISO_25964 = "http://purl.org/iso25964/skos-thes#"
_ISO_KINDS = ("Generic", "Partitive", "Instantial")
_BROADER = [SKOS + "broader", *(f"{_ISO_25964}broader{kind}" for kind in _ISO_KINDS)]
_NARROWER = [SKOS + "narrower", *(f"{_ISO_25964}narrower{kind}" for kind in _ISO_KINDS)]

# Matched against a predicate's name or label, in lower case with only letters and digits. The
# codes are "part of", "has part", "subclass of" and "instance of" in OBO and Wikidata.
_PARENT_LIKE = re.compile(
    r"broad|narrow|parent|child|ancestor|descendant|super(?!sed|vis)|(?:^|has|is)sub(?!ject|prop|m)"
    r"|partof|haspart|kindof|typeof|instanceof|belongs|contain|hypernym|hyponym|under$|^isa$"
    r"|^(?:bfo000005[01]|p361|p527|p279|p31)$"
)
_SHOWN = 10


class ParentLinks:
    """Pairs of child and parent, by how far they can be trusted as a concept's direct parents."""

    def __init__(self, graph: StatementIndex) -> None:
        self._graph = graph
        self.followed: set[str] = set()  # predicates
        # SKOS puts broadMatch under broader, and broader under broaderTransitive. So the most
        # specific predicates go first, in case the files say so too.
        self.mappings = self._take([SKOS + "broadMatch"], [SKOS + "narrowMatch"])
        self.direct = self._take([RDFS + "subClassOf", *_BROADER], _NARROWER)
        self.ancestors = self._take([SKOS + "broaderTransitive"], [SKOS + "narrowerTransitive"])
        self._definitions = self._class_expressions()
        self.ancestors += self._operands(OWL + "intersectionOf")

    def _take(self, upward: list[str], downward: list[str]) -> list[Edge]:
        """The links of these predicates, and of their sub-properties, equivalents and inverses."""
        graph, up, down = self._graph, set(upward), set(downward)
        same, inverse = (
            graph.links(OWL + kind) + graph.inverse_links(OWL + kind)
            for kind in ("equivalentProperty", "inverseOf")
        )
        size = 0
        while size < (size := len(up) + len(down)):
            for own, opposite in ((up, down), (down, up)):
                own |= graph.subproperties(*own) | {b for a, b in same if a in own}
                opposite |= {b for a, b in inverse if a in own}
        up, down = up - self.followed, down - self.followed
        self.followed |= up | down
        return graph.links(*sorted(up)) + graph.inverse_links(*sorted(down))

    def _class_expressions(self) -> list[Edge]:
        """Each named class with every anonymous class that it is stated to lie within."""
        graph = self._graph
        within: dict[str, list[str]] = defaultdict(list)
        for subject, head in graph.links(OWL + "intersectionOf"):
            within[subject] += [item for item in graph.list_items(head) if item.startswith(BLANK)]
        same = graph.links(OWL + "equivalentClass") + graph.inverse_links(OWL + "equivalentClass")
        for subject, expression in graph.links(RDFS + "subClassOf") + same:
            if expression.startswith(BLANK):
                within[subject].append(expression)
        pairs = []
        for named in (node for node in within if not node.startswith(BLANK)):
            found = [named]
            for node in found:
                found += [inner for inner in within.get(node, ()) if inner not in found]
            pairs += [(named, node) for node in found]
        return pairs

    def _operands(self, operator: str) -> list[Edge]:
        """Each named class with the classes that its intersections, or its unions, list."""
        heads = dict(self._graph.links(operator))
        return [
            (named, item)
            for named, expression in [*self._definitions, *((node, node) for node in heads)]
            for item in self._graph.list_items(heads.get(expression, ""))
        ]

    def report_unfollowed(self, builder: HierarchyBuilder, schemes: set[str]) -> None:
        """Note each kind of link that looks like a parent and is not among the builder's."""
        concepts, known = builder.all_concepts(), set(builder.parents)
        missed = []
        for kind, links, remedy in self._parent_like(builder.labels, concepts):
            if left := sorted(
                (a, b)
                for a, b in set(links) - known
                if (b, a) not in known
                and (a in concepts or b in concepts or not concepts)
                and schemes.isdisjoint((a, b))
                and origin_of(b) != b.rstrip("/")  # a whole site or vocabulary
            ):
                missed.append((kind, counted(len(left), "link"), *left[0], remedy))
        for details in missed[:_SHOWN]:
            notes.warning("Not followed as parents: %s (%s, such as %s to %.200s). %s", *details)
        if len(missed) > _SHOWN:
            notes.warning("%d kinds of link in all are not followed.", len(missed))

    def _parent_like(
        self, labels: Mapping[str, str], concepts: set[str]
    ) -> Iterator[tuple[str, list[Edge], str]]:
        """A kind of link, its links, and how to have them followed."""
        graph, state = self._graph, "State those that you mean with skos:broader."

        @cache
        def looks_like_parent(predicate: str) -> bool:
            names = (local_name(predicate), labels.get(predicate, ""))
            return any(_PARENT_LIKE.search(re.sub(r"[\W_]", "", name).lower()) for name in names)

        outside = [link for link in self.mappings if not concepts.issuperset(link)]
        yield "skos:broadMatch to another scheme", outside, "Give that scheme as a further file."
        for predicate in sorted(graph.predicates - {RDF + "type"}):
            if predicate in self.followed or looks_like_parent(predicate):
                texts = [(node, str(text)) for node, text in graph.values(predicate)]
                yield f"<{predicate}> with text", texts, "Give the parent as an IRI."
            if predicate not in self.followed and looks_like_parent(predicate):
                remedy = (
                    "To follow it, make it an rdfs:subPropertyOf skos:broader or skos:narrower."
                )
                yield f"<{predicate}>", graph.links(predicate), remedy
        on = dict(graph.links(OWL + "onProperty"))
        fillers = dict(graph.links(OWL + "someValuesFrom", OWL + "hasValue"))
        restricted = defaultdict(list)
        for named, node in self._definitions:
            if fillers.get(node) in concepts and looks_like_parent(on.get(node, "")):
                restricted[on[node]].append((named, fillers[node]))
        for predicate, links in sorted(restricted.items()):
            yield f"restrictions on <{predicate}>", links, state
        unions = self._operands(OWL + "unionOf") + self._operands(OWL + "disjointUnionOf")
        yield "owl:unionOf", [link for link in unions if concepts.issuperset(link)], state


def without_implied(links: list[Edge], others: list[Edge]) -> list[Edge]:
    """Those of `links` that no longer path gives, through them and the `others`."""
    if not links:
        return []
    from networkx import condensation, descendants

    dag = condensation(digraph(links + others))  # equivalent concepts are one node
    node, above = dag.graph["mapping"], cache(partial(descendants, dag))
    return [
        (child, parent)
        for child, parent in links
        if not any(node[parent] in above(step) for step in dag[node[child]])
    ]
