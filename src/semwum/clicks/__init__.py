"""Clustering pages and queries by search clicks and text, and drafting a hierarchy from them."""

from semwum.clicks.clustering import cluster
from semwum.clicks.finding import ClickIndex, Match
from semwum.clicks.graph import ClickGraph
from semwum.clicks.inducing import Draft, induce
from semwum.clicks.reading import read_clicks
from semwum.clicks.results import Cluster, Clustering
from semwum.clicks.texts import read_texts

__all__ = [
    "ClickGraph",
    "ClickIndex",
    "Cluster",
    "Clustering",
    "Draft",
    "Match",
    "cluster",
    "induce",
    "read_clicks",
    "read_texts",
]
