"""Saving Matplotlib's figures."""

from pathlib import Path
from typing import TYPE_CHECKING

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")


def picture_format(path: PathLike) -> str:
    """The format that a name ends in. Any other ending is refused."""
    if (suffix := Path(path).suffix.lower().lstrip(".")) not in FORMATS:
        raise SemwumError(f"Cannot draw {path}. End its name in .png, .svg or .pdf.")
    return suffix


def save_picture(figure: "Figure", path: PathLike) -> None:
    """Save a figure in the format that the name ends in, at its own resolution."""
    kind = picture_format(path)
    with replacing(path) as file:
        figure.savefig(file, format=kind)
