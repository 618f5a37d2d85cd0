"""A picture of a comparison."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from semwum.core.errors import SemwumError
from semwum.evaluate.metrics import Result
from semwum.evaluate.tables import caption, tabulate
from semwum.io.files import PathLike
from semwum.io.pictures import save_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(results: Sequence[Result], path: PathLike | None = None) -> "Figure":
    """Draw the recall and MRHR of each method, with their intervals.

    Parameters
    ----------
    results : sequence of Result
        As `compare` gives them.
    path : path, optional
        Where to save the picture, ending in .png, .svg or .pdf.

    Returns
    -------
    matplotlib.figure.Figure
        With a row of two panels for each set of cases.

    Examples
    --------
    >>> from semwum.evaluate import compare
    >>> len(plot(compare("site.semwum", methods="popular", cases=50)).axes)
    2
    """
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    if not (tables := tabulate(results)):
        raise SemwumError("There are no results to draw. Give those of `compare`.")
    heights = [1.2 + 0.28 * len(table) for table in tables]
    figure = Figure(figsize=(11, sum(heights)), layout="constrained")
    rows = figure.subplots(len(tables), 2, sharey="row", squeeze=False, height_ratios=heights)
    for (left, right), table in zip(rows, tables, strict=True):
        longest, places = [row[-1] for row in table.values()], range(len(table))
        columns = list(zip(*table.values(), strict=True))
        for at, column in reversed(list(enumerate(columns))):
            shade = colormaps["Blues"](0.9 - 0.6 * at / len(columns))
            left.barh(places, [r.recall for r in column], color=shade, label=f"top {column[0].top}")
        right.barh(places, [r.mrhr for r in longest], color="#e8a85c")
        for panel, intervals in (
            (left, [r.interval for r in longest]),
            (right, [r.mrhr_interval for r in longest]),
        ):
            panel.hlines(places, *zip(*intervals, strict=True), color="black")
            panel.spines[["top", "right"]].set_visible(False)
        left.set_yticks(places, list(table), parse_math=False)
        left.set(xlabel="recall, with 95% interval", ylim=(len(table) - 0.5, -0.5))
        left.set_title(caption(longest[0]), loc="left", fontsize="medium")
        right.set_xlabel(f"MRHR of the top {longest[0].top}")
    figure.legend(*rows[0, 0].get_legend_handles_labels(), loc="outside right upper", reverse=True)
    if path is not None:
        save_picture(figure, path)
    return figure
