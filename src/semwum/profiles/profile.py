"""A profile as users get it, and how it shows in a terminal and a notebook."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

from semwum.core.wording import counted

Kind = Literal["found", "defined", "home", "forms", "signed-in"]
EVERYONE, MIXED = "All visitors", "Mixed interests"
REMAINDERS: dict[Kind, str] = {
    "home": "Home page only",
    "forms": "Other: forms only",
    "signed-in": "Signed-in use",
}
# The labels of found profiles that name nothing. Models of formats 1 to 3 have further ones.
NAMELESS = re.compile(
    rf"{EVERYONE}|{MIXED}(?: \(profile \d+\)|, group \d+)?"
    "|Other quick visits|Quick visits: Home page"
)


@dataclass(frozen=True)
class ProfilePage:
    """A page that sets a profile apart."""

    page: str
    weight: float  # P(page | profile)
    lift: float  # that, over the page's share of the whole site
    popularity: float  # equation 15, in the RFSC cluster of the profile's prototype


@dataclass(frozen=True)
class ProfileConcept:
    """A concept that sets a profile apart."""

    iri: str
    label: str
    weight: float  # the share of the profile's pages that lie under the concept
    lift: float


@dataclass(frozen=True)
class Profile:
    """One audience of a site. `Model.profiles` lists them, largest first.

    Attributes
    ----------
    id : int
        A number that names the profile, also after an update. It is not a position in the list.
    label : str
        A concept or page, or two, that 70% of its sessions view; or else a general name.
    share : float
        The share of all sessions for which it is the likeliest profile.
    pages : list of ProfilePage
        Up to 20 pages, by `weight * log(lift)`. Each has `page`, its URL; `weight`, its share of
        the profile's pages; `lift`, that over its share of the site's; and RFSC's `popularity`.
    concepts : list of ProfileConcept
        Up to 10 concepts in the same order, each with `iri`, `label`, `weight` and `lift`.
    prototype : list of str
        The public pages of a typical session, in viewing order.
    description : str
        One sentence on what its sessions come for. A model of format 1 has none.
    stability : float or None
        From 0 to 1: how much of it comes back when the sessions are resampled and mined again.
        A model of format 1 to 3 has none until it is updated.
    kind : str
        "found" in the sessions, "defined" by you, or a remainder: "home", "forms" or "signed-in".
    is_renamed : bool
        Whether you gave it its label.

    Examples
    --------
    >>> import semwum
    >>> profile = semwum.load("site.semwum").profiles[0]
    >>> profile.label
    'Admissions'
    >>> profile.pages[0].lift > 1
    True
    """

    id: int
    label: str
    share: float
    pages: list[ProfilePage]
    concepts: list[ProfileConcept]
    prototype: list[str]
    description: str = ""
    stability: float | None = None
    kind: Kind = "found"
    is_renamed: bool = False

    @property
    def is_named(self) -> bool:
        """Whether its label says what it comes for."""
        if self.kind == "found":
            return self.is_renamed or not NAMELESS.match(self.label)
        return self.kind == "defined"

    def __repr__(self) -> str:
        return f"<Profile {self.id}: {self.label!r}, {self.share:.1%} of sessions>"

    def _repr_html_(self) -> str:
        caption = f"Profile {self.id}: {self.label} ({self.share:.1%} of sessions)"
        caption += f". {self.description}" * bool(self.description)
        rows = [(page.page, f"{page.weight:.1%}", f"{page.lift:.1f}x") for page in self.pages]
        return _html_table(caption, ["page", "weight", "lift"], rows)


class ProfileList(list[Profile]):
    """A list of profiles that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        rows = [
            (
                *(profile.id, profile.label, f"{profile.share:.1%}"),
                ", ".join(concept.label for concept in profile.concepts[:3]),
                ", ".join(page.page for page in profile.pages[:3]),
            )
            for profile in self
        ]
        headers = ["id", "label", "share", "concepts", "pages"]
        return _html_table(counted(len(self), "profile"), headers, rows)


def _html_table(caption: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    head, body = row("th", headers), "".join(row("td", cells) for cells in rows)
    return (
        f"<table><caption>{escape(caption)}</caption>"
        f"<thead>{head}</thead><tbody>{body}</tbody></table>"
    )
