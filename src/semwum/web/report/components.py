"""What both reports are made of, and saving one."""

from dataclasses import dataclass
from pathlib import Path

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike, replacing


@dataclass(frozen=True)
class Finding:
    """A result in plain words."""

    lead: str
    rest: str
    section: str  # the id of the section that gives the evidence
    action: str = ""  # what to do about it
    helps: float = 0  # about how many visits doing that would help


@dataclass(frozen=True)
class CardRow:
    """A page or a query on a card."""

    name: str
    detail: str
    figures: list[str]


@dataclass(frozen=True)
class Card:
    """A profile or a cluster."""

    number: int
    name: str
    share: float
    size: str
    rows: list[CardRow]
    tags: list[str]
    description: str = ""


def check_report_name(path: PathLike) -> None:
    """Refuse a name whose ending promises something other than HTML."""
    if Path(path).suffix.lower() not in (".html", ".htm", ""):
        raise SemwumError(
            f"Cannot write {path}: a report is HTML. End its name in .html. "
            "For a PDF, print it from a browser."
        )


def save_report(html: str, path: PathLike) -> None:
    with replacing(path) as file:
        file.write(html.encode(errors="replace"))
