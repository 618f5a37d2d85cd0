"""Concept hierarchies, from URLs or from RDF and OWL, with counts, PAC and SPI."""

from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.drafting import DraftRow, draft_table
from semwum.hierarchy.loading import build_hierarchy, load_hierarchy
from semwum.hierarchy.outline import make_hierarchy
from semwum.hierarchy.placing import place, url_tree, with_pages
from semwum.hierarchy.view import Concept, Coverage, coverage, list_concepts
from semwum.hierarchy.writing import write_hierarchy

__all__ = [
    "Concept",
    "Coverage",
    "DraftRow",
    "Hierarchy",
    "build_hierarchy",
    "coverage",
    "draft_table",
    "list_concepts",
    "load_hierarchy",
    "make_hierarchy",
    "place",
    "url_tree",
    "with_pages",
    "write_hierarchy",
]
