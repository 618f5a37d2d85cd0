"""Reading a hierarchy from a networkx graph, such as `Hierarchy.to_networkx` gives."""

from typing import Any
from urllib.parse import quote

from semwum.core.errors import SemwumError
from semwum.hierarchy.builder import HierarchyBuilder
from semwum.hierarchy.sources.page_lists import TABLE_CONCEPT
from semwum.rdf import origin_of


def add_digraph(builder: HierarchyBuilder, graph: Any) -> None:
    """Add a graph whose edges lead from a concept to its children and its pages.

    A node may have a `label`, and a `kind` of "concept" or "page". With no kind, a leaf is a page
    if it is a path, or a web address where no other concept is one.
    """
    if not graph.is_directed():
        raise SemwumError(
            "The graph is undirected. Give a DiGraph, with edges from parent to child."
        )
    has_web_concepts = any(origin_of(str(node)) for node in graph if graph.out_degree(node))
    pages, iris = set(), {}
    for node, given in graph.nodes(data=True):
        name, is_leaf = str(node), not graph.out_degree(node)
        is_url = name.startswith("/") or (origin_of(name) and not has_web_concepts)
        if is_leaf and given.get("kind", "page" if is_url else "concept") == "page":
            pages.add(node)
            builder.pages.add(name)
            if (title := given.get("label", name)) != name:
                builder.labels[name] = str(title)
        else:
            is_iri = origin_of(name) or name.startswith("urn:")
            iris[node] = iri = name if is_iri else TABLE_CONCEPT + quote(name, safe="")
            builder.concepts.add(iri)
            if "label" in given or not is_iri:
                builder.labels[iri] = str(given.get("label", name))
    for parent, child in graph.edges():
        if child in pages:
            builder.claims.append((str(child), iris[parent]))
        else:
            builder.parents.append((iris[child], iris[parent]))
