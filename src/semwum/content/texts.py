"""The text of pages, from a table or from a folder of HTML and text files."""

import os
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import polars as pl

from semwum.content.html import MAX_BYTES, HtmlPage
from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.inputs import Input, Texts, decoded, is_path
from semwum.logs import LogSettings
from semwum.tables import read_table, write_table

PAGE_HEADERS = (  # of Search Console in several languages, its connectors, analytics tools and AOL
    *("pages", "top pages", "landing page", "url", "click url", "page url", "page path"),
    *("document", "seite", "landingpage", "page de destination", "página", "pagina", "strona"),
    *("página de destino", "pagina di destinazione", "sida", "sayfa", "страница", "ページ"),
    *("网页", "網頁", "페이지"),
)
_COLUMNS = {"page": PAGE_HEADERS, "text": ("content", "body", "description"), "title": ()}
_HTML, _PLAIN = (".html", ".htm", ".xhtml"), (".txt", ".md")


def read_texts(source: Texts | None, reading: LogSettings | None = None) -> dict[str, str]:
    """Read the text of a site's pages.

    Parameters
    ----------
    source
        A table or data frame of `page`, `text` and optionally `title`; a folder of HTML, Markdown
        or text files; a mapping from URL to text; or None for no pages.
    reading
        Its `include` and `exclude` globs choose pages.

    Returns
    -------
    dict
        Each page's text by its URL. A title is the first line.

    Examples
    --------
    >>> from semwum.content import read_texts
    >>> len(read_texts("pages.jsonl"))
    76
    """
    if source is None or isinstance(source, Mapping):
        texts = dict(source or {})
    else:
        folder = Path(source) if is_path(source) and Path(source).is_dir() else None
        if not (texts := _folder(folder) if folder else _table(source)):
            raise SemwumError(
                "No page text was found. Give a table with `page` and `text`, "
                f"or a folder with {', '.join(_HTML + _PLAIN)} files."
            )
    left_out = (reading or LogSettings()).unwanted(texts)
    return {page: text for page, text in texts.items() if page not in left_out}


def write_texts(texts: Mapping[str, str], path: PathLike) -> None:
    """Write texts by URL as a table that `read_texts` reads."""
    write_table(pl.DataFrame({"page": list(texts), "text": list(texts.values())}), path)


def _table(source: Input) -> dict[str, str]:
    table = read_table(source, _COLUMNS, optional=["title"]).drop_nulls("page")
    parts = [column for column in ("title", "text") if column in table.columns]
    table = table.select("page", text=pl.concat_str(parts, separator="\n", ignore_nulls=True))
    pages = table.filter(pl.col("text") != "").group_by("page", maintain_order=True)
    return dict(pages.agg(pl.col("text").str.join("\n")).iter_rows())


def _folder(root: Path) -> dict[str, str]:
    """A file's place in the folder is its URL. Hidden files and links to outside are skipped."""
    texts = {}
    inside = root.resolve()
    for file in sorted(root.rglob("*")):
        place, suffix = file.relative_to(root), file.suffix.lower()
        hidden = any(part.startswith(".") for part in place.parts)
        if suffix not in _HTML + _PLAIN or hidden or not file.is_file():
            continue
        if not file.resolve().is_relative_to(inside):
            continue
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_BYTES)
        except OSError as error:
            raise SemwumError(f"Cannot read {file}: {error.strerror}. Move or fix it.") from error
        text = HtmlPage.of(data).text if suffix in _HTML else decoded(data)
        if text.strip():
            texts["/" + quote(os.fsencode(place.as_posix()), safe="/%()',:@!+")] = text
    return texts
