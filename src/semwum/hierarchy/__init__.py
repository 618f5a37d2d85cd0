"""Concept hierarchies, from URLs or from RDF and OWL, with counts, PAC and SPI."""

from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.loading import load_hierarchy
from semwum.hierarchy.outline import make_hierarchy
from semwum.hierarchy.placing import place, url_tree, with_pages

__all__ = ["Hierarchy", "load_hierarchy", "make_hierarchy", "place", "url_tree", "with_pages"]
