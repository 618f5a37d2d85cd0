"""The text of pages, from a table or from a folder of HTML and text files."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from semwum.content.parsing.files import HTML, MARKDOWN, PLAIN, folder_pages, table_pages
from semwum.content.site import SitePage
from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.io.inputs import Texts, is_path
from semwum.logs import LogSettings
from semwum.tables import write_table

_ENDINGS = HTML + MARKDOWN + PLAIN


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
        pages = [p for _, p in folder_pages(folder, _ENDINGS)] if folder else table_pages(source)
        if not (texts := {page.url: text for page in pages if (text := titled_text(page))}):
            raise SemwumError(
                "No page text was found. Give a table with `page` and `text`, "
                f"or a folder with {', '.join(_ENDINGS)} files."
            )
    left_out = (reading or LogSettings()).unwanted(texts)
    return {page: text for page, text in texts.items() if page not in left_out}


def write_texts(texts: Mapping[str, str], path: PathLike) -> None:
    """Write texts by URL as a table that `read_texts` reads."""
    write_table(pl.DataFrame({"page": list(texts), "text": list(texts.values())}), path)


def titled_text(page: SitePage) -> str:
    """A page's title as it states it, and then its text. Nothing if it is marked `noindex`."""
    title = page.full_title or page.title or page.heading
    return "" if page.noindex else f"{title}\n{page.text}".strip()
