"""Reading a site's own pages, wherever they are."""

import re
from collections.abc import Sequence
from pathlib import Path

from semwum.content.crawling.placeholders import without_placeholders
from semwum.content.parsing.addresses import served_pages
from semwum.content.parsing.files import (
    HTML,
    MARKDOWN,
    folder_pages,
    table_pages,
    with_first_line_as_title,
)
from semwum.content.parsing.finishing import finished
from semwum.content.site import Site, SitePage
from semwum.core.arguments import strings
from semwum.core.arrays import descending
from semwum.core.errors import SemwumError
from semwum.io.inputs import Input, is_path, is_stream
from semwum.logs import LogSettings
from semwum.sessions import UNKNOWN, Sessions
from semwum.urls import covered, page_digest

MAX_PAGES = 5000
_TABLE = re.compile(r"\.(?:csv|tsv|jsonl?|ndjson|parquet)(?:\.\w+)?(?:\?.*)?$", re.IGNORECASE)


def read_site(
    site: Site | Input,
    sessions: Sessions | None = None,
    *,
    reading: LogSettings | None = None,
    never: str | Sequence[str] = (),
    earlier: Site | None = None,
    max_pages: int = MAX_PAGES,
    delay: float | None = None,
) -> Site:
    """Read a site's pages, with their titles, text, links, languages and topics.

    Parameters
    ----------
    site
        A URL to crawl; a folder of HTML, or of Markdown with front matter; or a table or data frame
        of `page`, `text` and optionally `title`. A `Site` is not read again.
    sessions
        The site's traffic. A crawl fetches its public pages and none of its actions, and it shows
        at which URLs a folder's files are served.
    reading
        Its `include` and `exclude` globs choose pages.
    never
        Globs of pages that are neither fetched nor kept.
    earlier
        An earlier crawl of the same URL. Its pages are fetched only if they have changed.
    max_pages
        The most pages that a crawl requests.
    delay
        The least seconds between requests. By default, as long as the last answer took.

    Returns
    -------
    Site

    Examples
    --------
    >>> from semwum.content import read_site
    >>> read_site("pages.jsonl").get("/admissions/").title
    'Study with us'
    """
    sessions, reading = sessions or Sessions.of([]), reading or LogSettings()
    if not isinstance(site, Site):
        source = str(site) if is_path(site) else ""
        if re.match(r"https?://", source, re.IGNORECASE) and not _TABLE.search(source):
            earlier = earlier if earlier and earlier.source == source else None
            pages = _crawled(source, sessions, reading, strings(never), earlier, max_pages, delay)
        else:
            pages = _from_files(site, sessions)
            if source and "://" not in source:  # an update may run in another folder
                source = "" if is_stream(source) else str(Path(source).absolute())
        site = Site.of(finished(pages), source)
    urls = [page.url for page in site.pages]
    return site.only(set(urls) - reading.unwanted(urls) - set(covered(urls, strings(never))))


def check_site(site: Site | Input | None) -> None:
    """Refuse a path that is not there, before any log is read."""
    if is_path(site) and "://" not in str(site) and site != "-" and not Path(site).exists():
        raise SemwumError(
            f"There is no file or folder {site}. Give `site=` a folder of HTML or Markdown, "
            "a table, or a URL that begins with https://."
        )


def _from_files(site: Input, sessions: Sessions) -> list[SitePage]:
    check_site(site)
    if is_path(site) and Path(site).is_dir():
        pages = served_pages(list(folder_pages(Path(site), HTML + MARKDOWN)), sessions.pages)
    else:
        pages = list(map(with_first_line_as_title, table_pages(site, needs_text=False)))
    if not pages:
        raise SemwumError(
            "`site=` holds no page. Give a table with `page` and `text`, "
            f"or a folder with {', '.join(HTML + MARKDOWN)} files."
        )
    return pages


def _crawled(
    start: str,
    sessions: Sessions,
    reading: LogSettings,
    never: Sequence[str],
    earlier: Site | None,
    max_pages: int,
    delay: float | None,
) -> list[SitePage]:
    from semwum.content.crawling.crawler import Crawl, LogEvidence

    pages, order = sessions.pages, descending(sessions.view_counts)
    private = set(pages.private.tolist())

    def is_forbidden(url: str) -> bool:
        (page,) = pages.find([url])
        is_action = page != UNKNOWN and pages.actions[page]
        return bool(is_action or page_digest(url) in private or covered([url], never))

    public = [pages.urls[page] for page in order[pages.recommendable[order]].tolist()]
    log = LogEvidence(
        public=[url for url in public if url.startswith(("/", "http://", "https://"))],
        is_forbidden=is_forbidden,
        is_excluded=lambda url: bool(reading.unwanted([url])),
    )
    return without_placeholders(Crawl(start, max_pages, delay, log, earlier).pages(), earlier)
