"""From positions to the names in a frame, and from the names that a user gives to positions."""

from difflib import get_close_matches

import numpy as np
import polars as pl

from semwum.core.arrays import Mask
from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.hierarchy import Hierarchy, pages_matching, pages_under
from semwum.model import Model
from semwum.profiles import DisplayNames

LONGEST_TITLE = 120
TOP_LEVEL = "(top level)"


def url_of(model: Model, column: str) -> pl.Expr:
    """The URLs of a column of pages, with null for any that is not public."""
    pages = model.sessions.pages
    urls = pl.Series(pages.urls, dtype=pl.String).set(pl.Series(~pages.public), None)
    return pl.lit(urls).gather(pl.col(column)).alias(column)


def titles_of(model: Model, pages: pl.Series) -> pl.Series:
    """The titles of public pages, given by position."""
    names = DisplayNames(model.hierarchy, LONGEST_TITLE)
    urls = model.sessions.pages.urls
    titles = {page: names.of_page(page) or urls[page] for page in pages.unique().to_list()}
    return pl.Series("title", [titles[page] for page in pages.to_list()], pl.String)


def section_labels(hierarchy: Hierarchy) -> list[str]:
    """The concepts' labels. As a section, the root holds only the pages that are in no other."""
    return [TOP_LEVEL, *hierarchy.labels[1:]]


def label_of(hierarchy: Hierarchy, column: str) -> pl.Expr:
    """The labels of a column of sections."""
    return pl.lit(pl.Series(section_labels(hierarchy))).gather(pl.col(column)).alias(column)


def iri_of(hierarchy: Hierarchy, column: str) -> pl.Expr:
    """The IRIs of a column of concepts, under the column's name with `_iri`."""
    return pl.lit(pl.Series(hierarchy.iris)).gather(pl.col(column)).alias(f"{column}_iri")


def pages_named(model: Model, name: str, remedy: str = "") -> Mask:
    """The pages under a concept, or else the public pages that a glob covers.

    It is an error if there are none, whose message ends with the `remedy`.
    """
    hierarchy, pages = model.hierarchy, model.sessions.pages
    matching = pages_matching(hierarchy, name)
    if not matching.any() and pages_under(hierarchy, name) is None:
        public = [pages.urls[page] for page in np.flatnonzero(pages.public).tolist()]
        labels = np.array(hierarchy.labels)[hierarchy.named & ~hierarchy.from_urls].tolist()
        hidden = int((~pages.public).sum())
        raise SemwumError(
            f"No public page or concept matches {name!r}.{nearest(name, public + labels)} "
            f"A model has no URL for a page that the log does not show to be public, and this one "
            f"has {counted(hidden, 'such page')}. To name one, mine again with `public=` "
            f"and its glob. `semwum sessions --explain URL` tells what became of a URL.{remedy}"
        )
    return matching


def nearest(name: str, known: list[str]) -> str:
    """A sentence that offers the known name most like this one, or nothing."""
    return "".join(
        f" Did you mean {one!r}?" for one in get_close_matches(name, known[:5000], 1, 0.8)
    )
