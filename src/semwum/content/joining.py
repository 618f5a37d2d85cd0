"""What a site's own pages change in the pages and sessions of its log."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semwum.content.languages import page_languages
from semwum.content.site import Site
from semwum.sessions import UNKNOWN, Pages, Sessions
from semwum.traffic import Access, judge_by_name
from semwum.urls import covered, text_digest


def public_part(site: Site, pages: Pages, never: Sequence[str] = ()) -> Site:
    """The pages that a site publishes or that are public anyway.

    Those under `never` are left out, and so are those that the log shows to be private.
    """
    urls = [page.url for page in site.pages]
    at, hidden = pages.find(urls), set(covered(urls, never) if never else ())
    is_public = np.append(pages.public, False)[at]
    is_private = np.append(pages.access == Access.NEVER, False)[at]
    is_private |= np.isin(Pages.of(urls).digests, pages.private)
    kept = (is_public | np.array([page.is_published for page in site.pages], bool)) & ~is_private
    return site.only(
        url for url, keep in zip(urls, kept, strict=True) if keep and url not in hidden
    )


def with_site(sessions: Sessions, site: Site) -> Sessions:
    """The sessions over the pages that they view, and then the other pages of a `public_part`.

    A view of a page that has a canonical URL becomes a view of the page there.
    """
    urls = [page.url for page in site.pages]
    own = Pages.of(urls)
    own = replace(
        own,
        access=np.full(len(own), Access.ALLOWED, np.uint8),
        actions=judge_by_name(urls, np.zeros(len(urls), int))["action"].to_numpy(),
    )
    pages, at = replace(sessions.pages, aliases=own.aliases).union(own)
    spelled, access = list(pages.urls), pages.access.copy()
    for page, url in zip(at.tolist(), urls, strict=True):
        spelled[page] = spelled[page] or url
    access[at[[page.is_published for page in site.pages]]] = Access.ALLOWED

    is_copy = np.array([bool(page.canonical) for page in site.pages], bool)
    copies = at[is_copy]
    originals = pages.find(page.canonical for page in site.pages if page.canonical)
    access[originals] = Access.ALLOWED  # a public page names it
    merged = np.arange(len(pages))
    merged[copies] = originals
    aliases = np.column_stack([pages.digests[copies], pages.digests[originals]])
    aliases = np.unique(np.vstack([sessions.pages.aliases, aliases]), axis=0)
    pages = replace(pages, urls=spelled, access=access)
    sessions = replace(sessions, pages=pages, views=merged[sessions.views]).recounted()
    others = pages.take(at[~is_copy])
    return sessions.over(replace(sessions.pages.union(others)[0], aliases=aliases))


def with_languages(pages: Pages, site: Site | None) -> Pages:
    """The pages with their languages and translations, and the site's `noindex`.

    Only public pages count as evidence, so that no answer depends on a private one.
    """
    urls = pages.redacted().urls
    languages, groups = page_languages(urls, site)
    noindex = np.zeros(len(pages), bool)
    if site:
        found = pages.find(page.url for page in site.pages if page.noindex and not page.canonical)
        noindex[found[found != UNKNOWN]] = True
    return replace(
        pages,
        noindex=noindex,
        languages=np.array(languages, str),
        translations=np.array([text_digest(name) if name else 0 for name in groups], np.uint64),
    )
