"""Safe reading, writing and querying of RDF, and the terms of the semwum vocabulary."""

from semwum.rdf.answers import Answer
from semwum.rdf.queries import BundledQuery, QueryGraph, bundled_queries

__all__ = ["Answer", "BundledQuery", "QueryGraph", "bundled_queries"]
