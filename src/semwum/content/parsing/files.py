"""A site's pages from a folder of HTML and Markdown, or from a table."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import polars as pl

from semwum.content.site import SitePage
from semwum.core.errors import SemwumError
from semwum.io.inputs import Input, decoded
from semwum.runtime.progress import stage
from semwum.tables import read_table

PAGE_HEADERS = (  # of Search Console in several languages, its connectors, analytics tools and AOL
    *("pages", "top pages", "landing page", "url", "click url", "page url", "page path"),
    *("document", "seite", "landingpage", "page de destination", "página", "pagina", "strona"),
    *("página de destino", "pagina di destinazione", "sida", "sayfa", "страница", "ページ"),
    *("网页", "網頁", "페이지"),
)
_COLUMNS = {
    "page": PAGE_HEADERS,
    "text": ("content", "body", "description"),
    "title": ("page title",),
}
_LONGEST_FIRST_LINE = 120
HTML, MARKDOWN, PLAIN = (".html", ".htm", ".xhtml"), (".md", ".markdown", ".mdx"), (".txt",)
# What generators and package managers keep beside the pages.
_NO_PAGES = re.compile(
    r"/(?:\.|node_modules/|_(?:drafts|includes|layouts|sources|static|templates|partials)/)"
)
# By its configuration file, what a generator's project holds besides: themes, and the built site.
_NO_SOURCES = {
    "hugo.[ty][oa]ml": r"/(?!content/)",
    "config.toml": r"/(?:archetypes|layouts|public|static|templates|themes)/",
    "mkdocs.y*ml": r"/(?!docs/)",
    "_config.y*ml": r"/(?:_site|public|scaffolds|themes|vendor)/",
    "docusaurus.config.*": r"/(?:build|static)/",
}


def table_pages(source: Input, needs_text: bool = True) -> list[SitePage]:
    """The pages of a table. Several rows of one page are joined."""
    table = read_table(source, _COLUMNS, optional=["title"] if needs_text else ["title", "text"])
    if table.width == 1:
        raise SemwumError("The table of pages has no `text` or `title` column. Name one so.")
    table = table.drop_nulls("page").cast(pl.String)
    table = table.with_columns(pl.lit(None, pl.String).alias(c) for c in _COLUMNS if c not in table)
    pages = table.group_by("page", maintain_order=True).agg(
        pl.col("title").drop_nulls().first().str.replace_all(r"\s+", " "),
        pl.col("text").str.join("\n"),
    )
    return [
        SitePage(url, text=text, full_title=title or "")
        for url, title, text in pages.rows()
        if title or text or "/" in url
    ]


def with_first_line_as_title(page: SitePage) -> SitePage:
    """A table's page whose text may begin with its title, as that of `crawl` does."""
    first, _, rest = page.text.strip().partition("\n")
    if page.full_title or not rest or len(first) > _LONGEST_FIRST_LINE:
        return page
    return replace(page, full_title=first.lstrip("# ").strip(), text=rest.strip())


def folder_pages(root: Path, endings: Collection[str]) -> Iterator[tuple[str, SitePage]]:
    """Each file's place in a folder, as a URL's path, and its page. Drafts are left out."""
    from semwum.content.parsing.html import MAX_BYTES, read_html

    files = _files(root, endings)
    with stage("Reading pages", len(files)) as advance:
        for place, file in files.items():
            try:
                with file.open("rb") as opened:
                    data = opened.read(MAX_BYTES)
            except OSError as error:
                raise SemwumError(
                    f"Cannot read {file}: {error.strerror}. Move or fix it."
                ) from error
            page: SitePage | None
            if (ending := file.suffix.lower()) in PLAIN:
                page = SitePage(place, text=decoded(data))
            elif ending in MARKDOWN or data.startswith((b"---\n", b"---\r\n")):
                from semwum.content.parsing.markdown import read_markdown

                page = read_markdown(decoded(data), place)
            else:
                page = read_html(data, place)
            advance(1)
            if page and data:
                is_error_page = re.search(r"(?<![^/])(?:404|50[0x])(?:/index)?\.\w+$", place)
                at_top = is_error_page and place.count("/") <= 1 + place.count("/index.")
                yield place, replace(page, noindex=True) if at_top else page


def _files(root: Path, endings: Collection[str]) -> dict[str, Path]:
    """Hidden files and links to outside are skipped."""
    inside = root.resolve()
    places = {
        "/" + quote(os.fsencode(file.relative_to(root).as_posix()), safe="/%()',:@!+"): file
        for file in sorted(root.rglob("*"))
        if file.suffix.lower() in endings
    }
    skipped = [pattern for config, pattern in _NO_SOURCES.items() if any(root.glob(config))]
    return {
        place: file
        for place, file in places.items()
        if not any(re.match(pattern, place) for pattern in skipped)
        if not (file.stem == "README" and any(file.parent.glob("*index.*")))
        if not _NO_PAGES.search(place) and file.is_file() and file.resolve().is_relative_to(inside)
    }
