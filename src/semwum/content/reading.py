"""Reading a site's own pages, wherever they are."""

import re
from pathlib import Path

from semwum.content.files import HTML, MARKDOWN, folder_pages, table_pages
from semwum.content.finishing import finished
from semwum.content.site import Site
from semwum.errors import SemwumError
from semwum.inputs import Input, is_path


def read_site(site: Site | Input) -> Site:
    """Read a site's pages, with their titles, text, links, languages and topics."""
    if isinstance(site, Site):
        return site
    source = str(site) if is_path(site) else ""
    if re.match(r"https?://", source, re.IGNORECASE):
        from semwum.content.crawler import crawl_pages

        pages = crawl_pages(source)
    elif source and Path(source).is_dir():
        pages = [page for _, page in folder_pages(Path(source), HTML + MARKDOWN)]
    else:
        pages = table_pages(site, optional=("title", "text"))
    if not pages:
        raise SemwumError("No page was found in `site=`.")
    return Site.of(finished(pages), source)
