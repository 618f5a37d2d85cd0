"""The hierarchy as a treemap of views, and the table of profiles against concepts."""

import math
from dataclasses import dataclass

import polars as pl

from semwum.web.report.treemap import Node
from semwum.wording import counted

MAPPED_CONCEPTS = 1_000
COMPARED_CONCEPTS = 20
_ROUNDING = 1e-4  # a remainder of fewer views is an error of arithmetic


@dataclass(frozen=True)
class ConceptRow:
    """The share of pages viewed that lie under a concept: everyone's, and each profile's."""

    label: str
    site: float
    profiles: list[float]


def concept_nodes(concepts: pl.DataFrame) -> dict[str, Node]:
    """By IRI, the boxes of the largest rows of `concept_views`. The root is first."""
    weight = pl.col("weight")
    drawn = concepts.filter(weight > 0, weight.rank("ordinal", descending=True) <= MAPPED_CONCEPTS)
    nodes: dict[str, Node] = {}
    for row in drawn.iter_rows(named=True):
        label, parent = row["label"], nodes.get(row["parent"])
        if row["is_url"]:
            label = label[label.rstrip("/").rfind("/") + 1 :] if parent else "Whole site"
        note = f"{counted(row['views'], 'view')}, SPI {row['spi']:.2f}"
        nodes[row["iri"]] = node = Node(
            label, row["weight"], note, _shade(row["spi"]), str(len(nodes))
        )
        if parent:
            parent.children.append(node)

    for row in drawn.iter_rows(named=True):
        if not (node := nodes[row["iri"]]).children and row["parent"]:
            continue
        if row["own_views"]:
            label = "(index page)" if row["is_url"] else "(its own pages)"
            note = counted(row["own_views"], "view")
            spi = math.exp(-row["own_views"] / concepts["views"][0])
            node.children.append(Node(label, row["own_weight"], note, _shade(spi)))
        if (rest := node.area - sum(child.area for child in node.children)) > _ROUNDING:
            note = counted(max(round(rest), 1), "view")
            node.children.append(Node("(other pages)", rest, note, "var(--wash)"))
    return nodes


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


def _shade(spi: float) -> str:
    """SPI runs from 1/e to 1, and most concepts lie near 1, so the scale is stretched there."""
    return f"color-mix(in srgb,var(--specific) {100 * spi**6:.0f}%,var(--broad))"
