"""A picture of a comparison."""

from collections.abc import Sequence

from semwum.evaluate.layout import caption, tabulate
from semwum.evaluate.metrics import Result
from semwum.files import PathLike
from semwum.pictures import save_picture


def plot(results: Sequence[Result], path: PathLike) -> None:
    """Recall and MRHR of each method, with intervals. Each set of cases has a row of panels."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    tables = tabulate(results)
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
    save_picture(figure, path)
