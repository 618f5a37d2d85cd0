"""The report on clusters of pages or queries."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from semwum.arrays import largest
from semwum.files import PathLike
from semwum.web.rendering import percent
from semwum.web.report.parts import Card, Finding, Row, Tree, charted, save
from semwum.wording import counted

if TYPE_CHECKING:
    from semwum.clicks import ClickCluster, ClickClustering

MEMBERS_SHOWN, TERMS_SHOWN = 5, 6
MAPPED_ITEMS, PLOTTED_ITEMS = 1_500, 3_000


def write_cluster_report(
    result: "ClickClustering", path: PathLike, *, title: str | None = None
) -> None:
    clicks = dict(zip(result.items, result.clicks.tolist(), strict=True))
    page = charted(
        "clusters.html",
        title=title or f"Clusters of {result.of}",
        result=result,
        clicks=sum(clicks.values()),
        findings=list(_findings(result)),
        cards=[_card(cluster, result, clicks) for cluster in result.clusters],
        tree=_tree(result, clicks),
        points=_points(result),
    )
    save(page, path)


def _findings(result: "ClickClustering") -> Iterator[Finding]:
    largest, busiest = result.clusters[0], max(result.clusters, key=lambda c: c.clicks)
    yield Finding(
        f"The {result.of} fall into {counted(len(result.clusters), 'cluster')}.",
        f"The largest, “{largest.name}”, has {percent(largest.size / len(result.items))} of them.",
        "clusters",
    )
    yield Finding(
        f"“{busiest.name}” draws the most clicks:",
        f"{percent(busiest.clicks / max(int(result.clicks.sum()), 1))} of all.",
        "map",
    )
    if result.sweep:
        yield Finding(
            f"Clicks count for {percent(result.weight)} of the evidence,",
            "and text for the rest.",
            "weight",
        )
    if scores := result.evaluation:
        yield Finding(
            f"{percent(scores.mean.purity)} of the labelled {result.of} "
            "have their cluster's commonest label,",
            f"against {percent(scores.baseline.purity)} with no clustering.",
            "scores",
        )


def _card(cluster: "ClickCluster", result: "ClickClustering", clicks: dict[str, int]) -> Card:
    members = cluster.members[:MEMBERS_SHOWN]
    return Card(
        number=cluster.id,
        name=cluster.name,
        share=cluster.size / len(result.items),
        size=f"{cluster.size:,} of the {result.of}, {counted(cluster.clicks, 'click')}",
        rows=[Row(_readable(member, result), "", f"{clicks[member]:,}") for member in members],
        tags=cluster.terms[:TERMS_SHOWN],
    )


def _tree(result: "ClickClustering", clicks: dict[str, int]) -> Tree:
    tree, total = Tree(), sum(cluster.clicks for cluster in result.clusters)
    root = tree.add(f"All {result.of}", -1, total, counted(total, "click"), -1)
    for cluster in result.clusters:
        note = counted(cluster.clicks, "click")
        parent = tree.add(cluster.name, root, cluster.clicks, note, cluster.id)
        for member in cluster.members[: MAPPED_ITEMS // len(result.clusters)]:
            note = counted(clicks[member], "click")
            tree.add(_readable(member, result), parent, clicks[member], note, cluster.id)
    return tree


def _points(result: "ClickClustering") -> dict[str, Any]:
    drawn = largest(result.clicks, PLOTTED_ITEMS)
    x, y = result.coordinates[drawn].astype(float).round(4).T.tolist()
    return {
        "x": x,
        "y": y,
        "labels": [_readable(result.items[item], result) for item in drawn.tolist()],
        "clusters": result.assignment[drawn].tolist(),
        "names": [cluster.name for cluster in result.clusters],
    }


def _readable(item: str, result: "ClickClustering") -> str:
    return unquote(item) if result.of == "pages" else item
