"""Noticing one page that a server gives for many URLs, as it does during maintenance."""

from collections import Counter

from semwum.content.parsing.finishing import MAX_TEXT
from semwum.content.site import Site, SitePage
from semwum.runtime.progress import notes

_COPIES = 3  # different paths with one title and text


def without_placeholders(pages: list[SitePage], earlier: Site | None) -> list[SitePage]:
    """A crawl's pages, with the `earlier` ones in place of a page that stands in for them.

    If that page is most of the crawl, no link could be followed, so the earlier site stays whole.
    With no earlier site, such URLs get no title or text.
    """
    by_path = {page.url.partition("?")[0]: page for page in pages if not page.canonical}
    alike = Counter((_content(page), page.links) for page in by_path.values())
    if not alike:
        return pages
    (content, _), copies = alike.most_common(1)[0]
    stored = earlier.pages if earlier else []
    has_lost_all = copies == len(pages) and len({_content(page) for page in stored}) >= _COPIES
    is_known = sum(_content(page) == content for page in stored) >= _COPIES
    if is_known or not (copies >= _COPIES or has_lost_all):
        return pages
    is_most = 2 * copies > len(pages)
    if not (stored or is_most):
        return pages
    notes.warning(
        "The site answered %d of %d URLs with one page, %r, as if it were under maintenance or "
        "drawn by scripts. %s",
        copies,
        len(pages),
        content[0][:80],
        "Their stored pages are kept." if stored else "They get no title or text.",
    )
    if stored and is_most:
        return stored

    def restored(page: SitePage) -> SitePage:
        blank = SitePage(page.url, links=page.links, language=page.language, listed=page.listed)
        return (earlier and earlier.get(page.url)) or blank

    return [restored(page) if _content(page) == content else page for page in pages]


def _content(page: SitePage) -> tuple[str, str]:
    return page.full_title, page.text[:MAX_TEXT]
