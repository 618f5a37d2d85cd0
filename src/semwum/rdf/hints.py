"""Hints on a query that parses, but names terms that its graph does not have."""

import re
from difflib import get_close_matches

from pyoxigraph import NamedNode

from semwum.rdf.guard import NOT_CODE
from semwum.rdf.queries import QueryGraph, bundled_queries

# A prefixed name that is neither a function nor a datatype.
_TERM = re.compile(rf"{NOT_CODE}|(?<![\w?$^-])([\w-]*+):(\w[\w-]*+)(?![.%\\]\S|\s*\()")
_DECLARATION = re.compile(r"PREFIX\s+([\w-]*):\s*<([^\s<>]*)>", re.IGNORECASE)
_VOCABULARY = "SELECT DISTINCT ?term { { [] ?term [] } UNION { [] a ?term } }"
MAX_HINTS = 5


def term_hints(graph: QueryGraph, query: str) -> list[str]:
    """A sentence for each prefixed name that is in no triple, with the likeliest one that is."""
    if any(query == bundled.text for bundled in bundled_queries().values()):
        return []
    prefixes = graph.prefixes | dict(_DECLARATION.findall(query))
    absent = [
        (prefix, name)
        for prefix, name in dict.fromkeys(_TERM.findall(query))
        if name and prefix in prefixes.keys() - {"xsd"}
        if not _is_used(graph, prefixes[prefix] + name)
    ]
    if not absent:
        return []
    known = {
        f"{prefix}:{str(iri).removeprefix(namespace)}"
        for (iri,) in graph.query(_VOCABULARY).rows
        for prefix, namespace in prefixes.items()
        if str(iri).startswith(namespace)
    }
    return [_hint(prefix, name, known) for prefix, name in absent[:MAX_HINTS]]


def _is_used(graph: QueryGraph, iri: str) -> bool:
    try:
        term = NamedNode(iri)
    except ValueError:
        return False
    places = ((term, None, None), (None, term, None), (None, None, term))
    return any(next(graph.store.quads_for_pattern(*place), None) is not None for place in places)


def _hint(prefix: str, name: str, known: set[str]) -> str:
    """Names are compared without their prefixes, as the mistake may be in either."""
    by_name = {
        term.partition(":")[2]: term
        for term in sorted(known, key=lambda term: (term.startswith(f"{prefix}:"), term))
    }
    close = get_close_matches(name, by_name, 1, 0.7)
    choice = f" Did you mean {by_name[close[0]]}?" if close else ""
    return f"Nothing in the graph has {prefix}:{name}.{choice}"
