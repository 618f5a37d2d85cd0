"""The bipartite graph of queries and the pages clicked from them."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from semwum.clicks.page_keys import main_host, site_key, without_secrets
from semwum.core.arrays import Ints, descending
from semwum.core.columns import commonest
from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.sessions import UNKNOWN

_FILE = re.compile(r"(/index)?\.(html?|txt|md)$")  # the file /a.html may be served as /a

Side = Literal["pages", "queries"]
SINGULAR: dict[Side, str] = {"pages": "page", "queries": "query"}


def side_named(name: str) -> Side:
    for side, singular in SINGULAR.items():
        if name.lower() in (side, singular):
            return side
    raise SemwumError(f"`of=` is `{name}`. Give `pages` or `queries`.")


@dataclass(frozen=True, eq=False)
class ClickGraph:
    """Queries and pages, each in its commonest spelling, and the clicks between them."""

    queries: list[str]  # empty for one that is withheld
    pages: list[str]
    counts: csr_array  # queries by pages: the paper's M

    @classmethod
    def of(cls, clicks: pl.DataFrame) -> "ClickGraph":
        """From the columns `query`, `page` and `clicks`. Nothing is withheld."""
        site = main_host(clicks["page"].unique())
        queries, rows = _merge_spellings(clicks, "query", folded)
        pages, columns = _merge_spellings(clicks, "page", lambda url: site_key(url, site))
        amounts = clicks["clicks"].to_numpy().astype(float)
        counts = csr_array((amounts, (rows, columns)))
        return cls(queries, [*map(without_secrets, pages)], counts)

    @classmethod
    def empty(cls) -> "ClickGraph":
        return cls([], [], csr_array((0, 0)))

    def __repr__(self) -> str:
        sizes = f"{len(self.queries):,} queries, {len(self.pages):,} pages"
        return f"<ClickGraph: {sizes}, {self.counts.sum():,.0f} clicks>"

    @cached_property
    def site(self) -> str:
        """The host that a bare path is taken to be on."""
        return main_host(self.pages)

    def names(self, side: Side) -> list[str]:
        return self.pages if side == "pages" else self.queries

    def find(self, side: Side, names: Collection[str]) -> Ints:
        """The index of each page or query, however it is spelled, or UNKNOWN."""
        if side == "queries":
            return np.array([self._queries.get(folded(name), UNKNOWN) for name in names], int)
        site = self.site or main_host(names)
        keys = [site_key(url, site) for url in names]
        index = self._pages
        return np.array([index.get(k, index.get(_FILE.sub("", k), UNKNOWN)) for k in keys], int)

    def trimmed(self, skip: int = 0, keep: int | None = None) -> "ClickGraph":
        """Drop the `skip` most clicked queries and pages, and keep the next `keep` of each."""
        if skip < 0 or (keep is not None and keep < 1):
            raise SemwumError("`skip_top=` cannot be negative, and `keep=` must be at least 1.")
        ranks = slice(skip, None if keep is None else skip + keep)
        rows, columns = (np.sort(descending(self.counts.sum(axis))[ranks]) for axis in (1, 0))
        counts = self.counts[rows][:, columns]
        if not counts.nnz:
            raise SemwumError(
                f"No clicks are left of the {len(self.queries):,} queries and "
                f"{len(self.pages):,} pages. Lower `skip_top=` or raise `keep=`."
            )
        rows, columns = rows[counts.sum(1) > 0], columns[counts.sum(0) > 0]
        return ClickGraph(
            queries=[self.queries[row] for row in rows.tolist()],
            pages=[self.pages[column] for column in columns.tolist()],
            counts=self.counts[rows][:, columns],
        )

    def with_pages(self, urls: Sequence[str]) -> "ClickGraph":
        """The same graph, followed by those of these pages that nobody clicked."""
        site, known = self.site or main_host(urls), self.find("pages", urls) != UNKNOWN
        new = {site_key(url, site): url for url, old in zip(urls, known, strict=True) if not old}
        counts = self.counts.copy()
        counts.resize((len(self.queries), len(self.pages) + len(new)))
        added = sorted(map(without_secrets, new.values()))
        return replace(self, pages=self.pages + added, counts=counts)

    @cached_property
    def _queries(self) -> dict[str, int]:
        return {folded(query): row for row, query in enumerate(self.queries) if query}

    @cached_property
    def _pages(self) -> dict[str, int]:
        return {site_key(url, self.site): column for column, url in enumerate(self.pages)}


def _merge_spellings(
    clicks: pl.DataFrame, column: str, key: Callable[[str], str]
) -> tuple[list[str], Ints]:
    """The commonest spelling of each distinct key, in the keys' order, and each row's index."""
    spellings = clicks.group_by(column).agg(pl.sum("clicks"))
    keys = pl.Series([key(spelling) for spelling in spellings[column].to_list()])
    spellings = spellings.with_columns(index=keys.rank("dense").cast(pl.Int32) - 1)
    names = commonest(spellings, "index", column, "clicks")[column].to_list()
    indexed = clicks.select(column).join(spellings, on=column, how="left", maintain_order="left")
    return names, indexed["index"].to_numpy()
