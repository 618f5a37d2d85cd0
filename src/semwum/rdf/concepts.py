"""Suggesting concepts for the text that someone gave as `$concept`."""

from semwum.core.search import NameSearch
from semwum.rdf.queries import QueryGraph

_LABELS = """
SELECT ?label { ?c skos:prefLabel|skos:altLabel ?label OPTIONAL { ?c semwum:count ?views } }
GROUP BY ?label ORDER BY DESC(MAX(?views)) ?label
"""


def concepts_like(graph: QueryGraph, text: str) -> list[str]:
    """The labels and synonyms that are most like a text; the most viewed first, among equals."""
    labels = [str(label) for (label,) in graph.query(_LABELS).rows]
    return [labels[at] for at in NameSearch([label] for label in labels).find(text)]
