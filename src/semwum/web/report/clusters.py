"""The report on clusters of pages or queries."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np

from semwum.core.arrays import TINY, largest
from semwum.core.wording import counted
from semwum.hierarchy import slug_in_words
from semwum.io.files import PathLike
from semwum.web.rendering import percent, readable, render
from semwum.web.report.charts import Chart
from semwum.web.report.components import Card, CardRow, Finding, check_report_name, save_report
from semwum.web.report.treemap import Node

if TYPE_CHECKING:
    from semwum.clicks import ClickCluster, ClickClustering

CARD_MEMBERS, CARD_TERMS = 5, 6
MAPPED_ITEMS, PLOTTED_ITEMS, NUMBERED_CLUSTERS = 1_500, 3_000, 20
MIN_BOX_SHARE = 0.02  # of the map, for a box to have room for a name


def write_cluster_report(
    result: "ClickClustering", path: PathLike, *, title: str | None = None
) -> None:
    """Save the report on clusters, as one HTML file that needs no network and no scripts.

    Parameters
    ----------
    result
        What `semwum.clicks.cluster` returned.
    path
        Where to save it. The name ends in `.html`.
    title
        The heading. By default it says what was clustered.

    Returns
    -------
    None

    Examples
    --------
    >>> from semwum.clicks import cluster
    >>> from semwum.web.report import write_cluster_report
    >>> write_cluster_report(cluster("clicks.csv", clusters=5), "clusters.html")
    """
    check_report_name(path)
    clicks = dict(zip(result.items, result.clicks.tolist(), strict=True))
    members = {
        cluster.id: [(_readable(member, result), clicks[member]) for member in cluster.members]
        for cluster in result.clusters
    }
    page = render(
        "clusters.html",
        title=title or f"Clusters of {result.of}",
        result=result,
        clicks=sum(clicks.values()),
        findings=list(_findings(result)),
        cards=[_card(cluster, result, members[cluster.id]) for cluster in result.clusters],
        members=members,
        root=_treemap(result, members),
        projection=_projection(result),
        sweep=_sweep_chart(result),
    )
    save_report(page, path)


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
    if result.sweep and 0 < result.weight < 1:
        yield Finding(
            f"Clicks count for {percent(result.weight)} of the evidence,",
            "and words for the rest.",
            "weight",
        )
    if scores := result.evaluation:
        yield Finding(
            f"{percent(scores.mean.purity)} of the labelled {result.of} "
            "have their cluster's commonest label,",
            f"against {percent(scores.baseline.purity)} with no clustering.",
            "scores",
        )


def _card(
    cluster: "ClickCluster", result: "ClickClustering", members: list[tuple[str, int]]
) -> Card:
    return Card(
        number=cluster.id,
        name=cluster.name,
        share=cluster.size / len(result.items),
        size=f"{cluster.size:,} of the {result.of}, with {counted(cluster.clicks, 'click')}",
        rows=[CardRow(name, "", [f"{clicks:,}"]) for name, clicks in members[:CARD_MEMBERS]],
        tags=cluster.terms[:CARD_TERMS],
    )


def _treemap(result: "ClickClustering", members: dict[int, list[tuple[str, int]]]) -> Node:
    """The clusters by clicks. Members beyond a cluster's part of `MAPPED_ITEMS` share one row."""

    def box(label: str, clicks: int, colour: int | None, key: str = "") -> Node:
        return Node(label, max(clicks, 0.5), clicks, colour, key)

    root = box(f"All {result.of}", int(result.clicks.sum()), None, "all")
    for cluster in result.clusters:
        own, room = members[cluster.id], -(-MAPPED_ITEMS * cluster.size // len(result.items))
        node = box(cluster.name, sum(n for _, n in own), cluster.id, str(cluster.id))
        node.children += [box(name, clicks, cluster.id) for name, clicks in own[:room]]
        drawn = 0.0
        for member in node.children:  # the most clicked is first
            member.short_label = _page_name(member.label) if result.of == "pages" else ""
            member.has_box = member.area >= MIN_BOX_SHARE * (drawn := drawn + member.area)
        if rest := own[room:]:
            node.children.append(box(f"({len(rest):,} more)", sum(n for _, n in rest), None))
            node.children[-1].has_box = False
        root.children.append(node)
    return root


def _page_name(url: str) -> str:
    """A URL's last segment in words, without its ending. A name that is no URL gives nothing."""
    segment = url.rstrip("/").rpartition("/")[2] if "/" in url and "?" not in url else ""
    return slug_in_words(unquote(re.sub(r"\.(?:html?|php|aspx?)$", "", segment)))


def _projection(result: "ClickClustering") -> dict[str, list[tuple[Any, ...]]]:
    """The most clicked items as `points`, and the largest clusters' `centres`, from 0 to 100."""
    drawn = largest(result.clicks, PLOTTED_ITEMS)
    places, clusters = result.coordinates[drawn].astype(float), result.assignment[drawn]
    places = (4 + 92 * (places - places.min(axis=0)) / np.ptp(places, axis=0).clip(TINY)).round(1)
    names = [_readable(result.items[item], result) for item in drawn.tolist()]
    return {
        "points": list(zip(names, clusters.tolist(), *places.T.tolist(), strict=True)),
        "centres": [
            (cluster, *np.median(places[clusters == cluster], axis=0).round(1).tolist())
            for cluster in np.unique(clusters)[:NUMBERED_CLUSTERS].tolist()
        ],
    }


def _sweep_chart(result: "ClickClustering") -> Chart | None:
    if not result.sweep:
        return None
    series = {"Agreement": [point.agreement for point in result.sweep]}
    if scores := [point.scores for point in result.sweep if point.scores]:
        series |= {"NMI": [s.nmi for s in scores], "Purity": [s.purity for s in scores]}
    return Chart(
        [f"{point.weight:g}" for point in result.sweep], series, "{:.3g}".format, intervals=5
    )


def _readable(item: str, result: "ClickClustering") -> str:
    return readable(item) if result.of == "pages" else item
