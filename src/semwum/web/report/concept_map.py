"""The hierarchy as a treemap of views, and the table of profiles against concepts."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from semwum.core.arrays import columns_of
from semwum.hierarchy import Hierarchy
from semwum.model import Model
from semwum.web.report.treemap import Node

MAP_BYTES = 800_000  # of HTML, which holds about a thousand concepts and pages
BOX_BYTES, NAME_COPIES = 500, 4  # what one of them takes: its markup, and its name so often
BOXES_PER_CONCEPT = 50  # pages
COMPARED_CONCEPTS = 20
OTHER_PAGES = "(other pages)"
_ROUNDING = 1e-4  # a remainder of fewer views is an error of arithmetic


@dataclass(frozen=True)
class ConceptRow:
    """The share of pages viewed that lie under a concept: everyone's, and each profile's."""

    label: str
    site: float
    profiles: list[float]


def concept_nodes(concepts: pl.DataFrame, pages: pl.DataFrame, model: Model) -> dict[str, Node]:
    """By IRI, the boxes of the largest rows of `concept_views`. The root is first.

    Their children include the largest rows of `concept_pages`, and a box for what is left.
    """
    rank = pl.col("weight").rank("ordinal", descending=True)
    concepts, pages = _largest(concepts, pages.filter(rank.over("iri") <= BOXES_PER_CONCEPT))
    nodes: dict[str, Node] = {}
    for row in concepts.iter_rows(named=True):
        label, parent = row["label"], nodes.get(row["parent"])
        if row["is_url"]:
            label = label[label.rstrip("/").rfind("/") + 1 :] if parent else "Whole site"
        node = Node(label, row["weight"], row["views"], 1, str(len(nodes)))
        nodes[row["iri"]] = node
        if parent:
            parent.children.append(node)

    root, hierarchy = next(iter(nodes.values())), model.hierarchy
    pages_under = hierarchy.ancestry.T.tocsr()
    parts = {iri: rows["iri"].to_list() for (iri,), rows in concepts.group_by("parent")}
    urls = set(concepts.filter("is_url")["iri"])
    by_concept = pages.partition_by("iri", as_dict=True)
    for iri, node in nodes.items():
        own = by_concept.get((iri,), pages.clear())
        for number, child in enumerate(sorted(node.children, key=lambda one: -one.area), 1):
            child.colour = (node.colour or 0) + number
        if node is root or node.children or len(own) > (iri in urls):  # else it is its one page
            drawn = parts.get(iri, []), own["page"].to_list()
            _add_pages(node, own, model, _other_views(hierarchy, pages_under, iri, *drawn))
    return nodes


def _largest(concepts: pl.DataFrame, pages: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The heaviest of both that fit in `MAP_BYTES`. Of equals, a parent comes first."""
    both = pl.concat([concepts.select("weight", name="label"), pages.select("weight", name="page")])
    size = BOX_BYTES + NAME_COPIES * pl.col("name").str.len_bytes()
    fits = size.cum_sum().over(order_by=[-pl.col("weight"), pl.int_range(pl.len())]) <= MAP_BYTES
    is_drawn = both.select(fits & (pl.col("weight") > 0)).to_series()
    return concepts.filter(is_drawn[: len(concepts)]), pages.filter(is_drawn[len(concepts) :])


def _add_pages(node: Node, pages: pl.DataFrame, model: Model, other_views: int) -> None:
    titles = model.titles(pages["page"].to_list())
    for title, weight, views in zip(titles, pages["weight"], pages["views"], strict=True):
        node.children.append(Node(title, weight, views, node.colour))
    if (rest := node.area - sum(child.area for child in node.children)) > _ROUNDING:
        node.children.append(Node(OTHER_PAGES, rest, max(other_views, round(rest), 1), None))


def _other_views(
    hierarchy: Hierarchy, pages_under: csr_array, iri: str, parts: list[str], pages: list[str]
) -> int:
    """The views under a concept, without those under these parts of it and those of these pages."""
    own, *drawn = (columns_of(pages_under, hierarchy.index[one]) for one in (iri, *parts))
    others = np.setdiff1d(own, np.concatenate([*drawn, hierarchy.pages.find(pages)]))
    return int(hierarchy.views[others].sum())


def concept_rows(concepts: pl.DataFrame, profiles: list[int]) -> list[ConceptRow]:
    """From `profile_concepts`, those that tell most about these profiles, in their order."""
    concepts = concepts.filter(pl.col("profile").is_in(profiles))
    telling = concepts.drop_nulls("rank").sort("rank", maintain_order=True)["iri"]
    rows = [
        ConceptRow(own["label"][0], own["site_share"][0], own["share"].to_list())
        for iri in telling.unique(maintain_order=True)[:COMPARED_CONCEPTS]
        for own in [concepts.filter(iri=iri)]
    ]
    return sorted(rows, key=lambda row: row.profiles.index(max(row.profiles)))
