"""What a site says about its own pages, in the form that a model stores."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import polars as pl

from semwum.core.wording import counted
from semwum.urls import page_key

TopicPath = tuple[str, ...]


@dataclass(frozen=True)
class SitePage:
    """One page of a `Site`. A field that the site does not state is empty.

    Attributes
    ----------
    url : str
        Its path and query, or its name in a table. Other URLs here are spelled likewise.
    title : str
        Less the site's name.
    text : str
        The start of its main content, without the title, menus or footer.
    links, text_links : tuple of str
        The site's other pages that it links to: from anywhere, and from its main content.
    canonical : str
        The other page of the site that this one is a copy of.
    language : str
        A BCP 47 tag in lower case, such as `de` or `pt-br`.
    translations : tuple of str
        The pages that it names as its versions in other languages.
    noindex : bool
        Whether it asks search engines not to list it.
    listed : bool
        Whether the site shows that the page is at this URL, for anyone to find.
    is_source : bool
        Whether it is from a Markdown file, which does not show that the page is published.
    breadcrumb : tuple of str
        The sections that hold it, widest first, without the home page.
    categories : tuple of tuple of str
        Its categories, article sections and schema.org `about`, each as a path, widest first.
    tags : tuple of str

    Examples
    --------
    >>> SitePage("/a", breadcrumb=("Tea", "Green"), tags=("Japan",)).topics
    (('Tea', 'Green'), ('Japan',))
    """

    url: str
    title: str = ""
    text: str = ""
    links: tuple[str, ...] = ()
    text_links: tuple[str, ...] = ()
    canonical: str = ""
    language: str = ""
    translations: tuple[str, ...] = ()
    noindex: bool = False
    listed: bool = True
    breadcrumb: TopicPath = ()
    categories: tuple[TopicPath, ...] = ()
    tags: tuple[str, ...] = ()
    is_source: bool = False
    # What an update needs, so as not to fetch the page again.
    full_title: str = ""  # of its `<title>`
    heading: str = ""
    site_name: str = ""
    parent: str = ""  # where its "up" link leads, if it has no breadcrumb of its own
    etag: str = ""
    last_modified: str = ""
    sitemap_date: str = ""
    is_detached: bool = False  # only pages that a model does not keep link to it

    @property
    def is_published(self) -> bool:
        """Whether the site proves that it is public."""
        return self.listed and not self.is_source

    @property
    def topics(self) -> tuple[TopicPath, ...]:
        """Every topic path, each once: the breadcrumb, the categories, then the tags."""
        paths = (self.breadcrumb, *self.categories, *((tag,) for tag in self.tags))
        return tuple(dict.fromkeys(filter(None, paths)))

    def relinked(self, target: Callable[[str], str | None]) -> "SitePage":
        """The page with each URL that it refers to replaced by its `target`, or else dropped."""

        def targets(*urls: str) -> tuple[str, ...]:
            found = dict.fromkeys(map(target, filter(None, urls)))
            return tuple(url for url in found if url and url != self.url)

        return replace(
            self,
            links=targets(*self.links),
            text_links=targets(*self.text_links),
            translations=targets(*self.translations),
            canonical="".join(targets(self.canonical)),
            parent="".join(targets(self.parent)),
        )


_TYPES = {
    str: pl.String(),
    bool: pl.Boolean(),
    TopicPath: pl.List(pl.String),
    tuple[TopicPath, ...]: pl.List(pl.List(pl.String)),
}
_COLUMNS = {one.name: _TYPES[one.type] for one in fields(SitePage)}  # type: ignore[index]


@dataclass(frozen=True, repr=False)
class Site:
    """A site's own pages. Get one from `read_site` or `Model.site`.

    Attributes
    ----------
    pages : list of SitePage
        A model's site has only public ones.
    source : str
        The URL, folder or file that they came from.

    Examples
    --------
    >>> from semwum.content import read_site
    >>> read_site("pages.jsonl")
    <Site of 76 pages>
    """

    source: str
    table: bytes = field(repr=False)  # Parquet, with a column for each field of `SitePage`

    @classmethod
    def of(cls, pages: Iterable[SitePage], source: str = "") -> "Site":
        """A site of these pages."""
        pages, table = list(pages), io.BytesIO()
        columns = {name: [_lists(getattr(page, name)) for page in pages] for name in _COLUMNS}
        pl.DataFrame(columns, _COLUMNS).write_parquet(table, statistics=False)
        site = cls(source, table.getvalue())
        vars(site)["pages"] = pages
        return site

    def __repr__(self) -> str:
        return f"<Site of {counted(len(self.pages), 'page')}>"

    @cached_property
    def pages(self) -> list[SitePage]:
        rows = pl.read_parquet(self.table).iter_rows(named=True)
        return [
            SitePage(**{name: _tuples(value) for name, value in row.items() if name in _COLUMNS})
            for row in rows
        ]

    @cached_property
    def _by_key(self) -> dict[str, SitePage]:
        return {page_key(page.url): page for page in self.pages}

    def get(self, url: str) -> SitePage | None:
        """The page at a URL, however it is spelled, or None."""
        return self._by_key.get(page_key(url))

    def only(self, urls: Iterable[str]) -> "Site":
        """The site with only these pages, and no link to any other, nor its title."""
        keys = set(map(page_key, urls))
        kept = {page.url: page for key, page in self._by_key.items() if key in keys}
        if len(kept) == len(self.pages):
            return self
        lost = {page.title for page in self.pages} - {page.title for page in kept.values()}
        pages = (
            replace(page, breadcrumb=tuple(name for name in page.breadcrumb if name not in lost))
            if page.parent  # so its breadcrumb is made of other pages' titles
            else page
            for page in kept.values()
        )
        pages = (page.relinked(lambda url: url if url in kept else None) for page in pages)
        return Site.of(pages, self.source)


def _lists(value: object) -> object:
    return [_lists(item) for item in value] if isinstance(value, tuple) else value


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
