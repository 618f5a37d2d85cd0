"""A zoomable treemap. Each level is laid out ahead of time, so that zooming is following a link."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

Rectangle = tuple[float, float, float, float]  # left, top, width and height


@dataclass(eq=False)
class Node:
    """A box of the map. Its area is the sum of its children's, if it has any."""

    label: str
    area: float
    count: int  # its views or clicks, which exceed its area if it shares them with another
    colour: int | None  # its number in the palette, or None for grey
    key: str = ""  # names its level in links
    children: list["Node"] = field(default_factory=list)
    short_label: str = ""  # for its box, if the label is long
    has_box: bool = True  # else it is only listed, and its siblings' boxes fill the space

    def levels(self) -> Iterator[list["Node"]]:
        """For this node and each one below it that has children, the nodes that lead to it."""
        waiting = [[self]]
        while waiting:
            yield (path := waiting.pop())
            waiting += [[*path, child] for child in path[-1].children if child.children]

    def tiles(self, aspect: float) -> list[tuple["Node", Rectangle]]:
        """The children, largest first, each with its place in percent of a box of this shape."""
        children = sorted(
            (one for one in self.children if one.has_box), key=lambda child: -child.area
        )
        places = squarify([child.area for child in children], aspect, 1)
        return [
            (child, (100 * x / aspect, 100 * y, 100 * width / aspect, 100 * height))
            for child, (x, y, width, height) in zip(children, places, strict=True)
        ]


def squarify(areas: Sequence[float], width: float, height: float) -> Iterator[Rectangle]:
    """Tile a rectangle in proportion to positive `areas`, largest first, keeping tiles near square.

    This is the squarified layout of Bruls, Huizing and van Wijk (2000): a row along the shorter
    side takes tiles for as long as that improves its worst aspect ratio.
    """
    left, top, start = 0.0, 0.0, 0
    remaining = list(accumulate(reversed(areas)))[::-1]
    while start < len(areas):
        short, long = sorted((width, height))
        end, total, worst = start, 0.0, float("inf")
        while end < len(areas):
            grown = total + areas[end]
            thickness = long * grown / remaining[start]
            longest, shortest = (short * areas[at] / grown for at in (start, end))
            if (ratio := max(longest / thickness, thickness / shortest)) > worst:
                break
            end, total, worst = end + 1, grown, ratio
        thickness, offset = long * total / remaining[start], 0.0
        for area in areas[start:end]:
            length = short * area / total
            if width >= height:
                yield left, top + offset, thickness, length
            else:
                yield left + offset, top, length, thickness
            offset += length
        if width >= height:
            left, width = left + thickness, width - thickness
        else:
            top, height = top + thickness, height - thickness
        start = end
