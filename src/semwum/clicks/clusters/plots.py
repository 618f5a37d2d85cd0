"""Pictures of a clustering, as PNG, SVG or PDF."""

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

from semwum.clicks.clusters.results import ClickClustering
from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.io.pictures import save_picture

_DPI = 130
_NAMED = 20  # the largest clusters get a colour and a name; the rest are grey
_POINTS = 20_000
_plain_text = rc_context({"text.parse_math": False, "svg.fonttype": "none"})


@_plain_text
def plot_projection(result: ClickClustering, path: PathLike | None = None) -> Figure:
    """Draw every item on the first two principal components of the clustered vectors.

    Parameters
    ----------
    result
        What `cluster` returned.
    path
        Where to save it too, as PNG, SVG or PDF.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from semwum.clicks import cluster, plot_projection
    >>> plot_projection(cluster("clicks.csv", clusters=6)).axes[0].get_title()
    '76 pages in 6 clusters'
    """
    figure = Figure(figsize=(11, 6.5), dpi=_DPI, layout="constrained")
    axes = figure.subplots()
    drawn = np.random.default_rng(0).permutation(len(result.items))[:_POINTS]
    (x, y), clusters = result.coordinates[drawn].T, result.assignment[drawn]
    axes.scatter(x[clusters >= _NAMED], y[clusters >= _NAMED], s=8, color="0.85", lw=0)
    for cluster in result.clusters[:_NAMED]:
        colour = colormaps["tab20"](2 * cluster.id % _NAMED + 2 * cluster.id // _NAMED)
        label = f"{cluster.name[:45]} ({cluster.size:,})"
        inside = clusters == cluster.id
        axes.scatter(x[inside], y[inside], s=16, color=colour, lw=0, label=label)
    title = f"{len(result.items):,} {result.of} in {len(result.clusters)} clusters"
    axes.set(title=title, xlabel="first component", ylabel="second component")
    figure.legend(loc="outside right upper", frameon=False, markerscale=1.8)
    if path is not None:
        save_picture(figure, path)
    return figure


@_plain_text
def plot_sweep(result: ClickClustering, path: PathLike | None = None) -> Figure:
    """Draw the split-half agreement at each click weight, and the scores if there are labels.

    Parameters
    ----------
    result
        What `cluster` returned for both clicks and text.
    path
        Where to save it too, as PNG, SVG or PDF.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from semwum.clicks import cluster, plot_sweep
    >>> figure = plot_sweep(cluster("clicks.csv", "pages.jsonl", clusters=6), "weights.svg")
    """
    if not result.sweep:
        raise SemwumError(
            "One source leaves no weight to sweep. Give `text=`, with default or C features."
        )
    figure = Figure(figsize=(7.5, 4.5), dpi=_DPI, layout="constrained")
    axes = figure.subplots()
    weights = [point.weight for point in result.sweep]
    agreements = [point.agreement for point in result.sweep]
    axes.plot(weights, agreements, "o--", color="0.4", label="agreement of two halves (no labels)")
    if scores := [point.scores for point in result.sweep if point.scores]:
        for name, field in (("NMI", "nmi"), ("purity", "purity"), ("F-measure", "f_measure")):
            axes.plot(weights, [getattr(one, field) for one in scores], "o-", label=name)
    axes.axvline(result.weight, color="0.7", zorder=0, label=f"weight used: {result.weight:g}")
    axes.set(xlabel="click weight (0: text alone, 1: clicks alone)", ylim=(0, 1.02))
    axes.legend(frameon=False)
    if path is not None:
        save_picture(figure, path)
    return figure
