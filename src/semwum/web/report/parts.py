"""What both reports are made of."""

from dataclasses import dataclass, field
from typing import Any

from plotly.offline import get_plotlyjs

from semwum.files import PathLike, replacing
from semwum.web.rendering import asset, render


@dataclass(frozen=True)
class Finding:
    lead: str
    rest: str
    section: str  # the id of the section that gives the evidence


@dataclass(frozen=True)
class Row:
    name: str
    detail: str
    figure: str


@dataclass(frozen=True)
class Card:
    """A profile or a cluster."""

    number: int
    name: str
    share: float
    size: str
    rows: list[Row]
    tags: list[str]


@dataclass(frozen=True)
class Tree:
    """A zoomable map. A parent comes before its children, and its area includes theirs."""

    labels: list[str] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)  # -1 for the root
    areas: list[float] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    shades: list[float] = field(default_factory=list)

    def add(self, label: str, parent: int, area: float, note: str, shade: float) -> int:
        for column, value in zip(
            vars(self).values(), (label, parent, area, note, shade), strict=True
        ):
            column.append(value)
        return len(self.labels) - 1


def charted(template: str, **values: Any) -> str:
    return render(template, [get_plotlyjs(), asset("charts.js")], **values)


def save(html: str, path: PathLike) -> None:
    with replacing(path) as file:
        file.write(html.encode(errors="replace"))
