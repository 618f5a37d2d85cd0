"""A polite crawl of one site, which fetches only what is new or changed since an earlier one."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import IntEnum
from heapq import heappop, heappush
from urllib.parse import unquote, urljoin, urlsplit

import numpy as np

from semwum.content.crawling.calendars import Calendars
from semwum.content.crawling.host import MAX_DELAY, REDIRECTS, Host, Response
from semwum.content.crawling.sitemaps import is_sitemap, sitemap_pages
from semwum.content.parsing.html import read_html
from semwum.content.site import Site, SitePage
from semwum.content.texts import titled_text
from semwum.core.errors import SemwumError
from semwum.core.wording import counted
from semwum.runtime.progress import notes, stage
from semwum.traffic import judge_by_name
from semwum.urls import page_key, parameter_names, shown_url

_NOT_A_PAGE = re.compile(
    r"\.(css|m?js|json|xml|rss|atom|txt|csv|png|jpe?g|gif|svg|webp|avif|ico|pdf|epub|docx?|xlsx?"
    r"|pptx?|zip|gz|tgz|bz2|xz|deb|rpm|exe|msi|dmg|iso|mp[34]|webm|mov|woff2?)$|/feed/?$",
    re.IGNORECASE,
)
_QUERIES_OF_A_KIND = 200  # links followed to one path with the same parameters, as of filters
_FAILURES = 10  # in a row, after which the site is left alone


def crawl(start: str, *, max_pages: int = 500, delay: float = 0.5) -> dict[str, str]:
    """Fetch the text of a site's pages, breadth first.

    No link or redirect is followed to another host or port, to a path that robots.txt disallows, or
    to a URL that is named like an action or has an e-mail address or a token in it.

    Parameters
    ----------
    start
        The first URL.
    max_pages
        The most pages to request.
    delay
        The least seconds between requests. robots.txt may ask for more.

    Returns
    -------
    dict
        Each page's text by its URL, with the title as the first line.

    Examples
    --------
    >>> from semwum.content import crawl
    >>> texts = crawl("https://www.example.org/", max_pages=100)  # doctest: +SKIP
    """
    pages = Crawl(start, max_pages, delay).pages(sitemaps=False)
    texts = {shown_url(urljoin(start, p.url)): text for p in pages if (text := titled_text(p))}
    if not texts:
        raise SemwumError(f"No text was found at {start} that may be indexed. Check the address.")
    return texts


class _Lead(IntEnum):
    """What led to a URL, in the order in which they are fetched."""

    START = 0
    LOG = 1
    SITEMAP = 2
    LINK = 3
    LINK_WITH_QUERY = 4
    LINK_ON_HIDDEN_PAGE = 5  # one that a model does not keep


@dataclass(frozen=True)
class LogEvidence:
    """What a log and the user's options tell a crawl."""

    public: Sequence[str] = ()  # the log's public pages to read, most viewed first
    is_forbidden: Callable[[str], bool] = lambda url: False  # an action, or under `never`
    is_excluded: Callable[[str], bool] = lambda url: False  # fetched only for its links


class Crawl:
    """One crawl. A page is `listed` if the start, a sitemap or a link leads to it."""

    def __init__(
        self,
        start: str,
        max_pages: int,
        delay: float | None,
        log: LogEvidence | None = None,
        earlier: Site | None = None,
    ) -> None:
        if max_pages < 1 or not 0 <= (delay or 0) <= MAX_DELAY:
            raise SemwumError(f"Give `max_pages=` 1 or more, and `delay=` from 0 to {MAX_DELAY}.")
        self.host, self.max_pages = Host(start, delay), max_pages
        self.log, self.earlier = log or LogEvidence(), earlier or Site.of([])
        self.start = self.host.address(start, "") or start
        self.problem = "it is not an HTML page"
        self.requests = self.failures = 0
        self.queue: list[tuple[_Lead, int, str]] = []
        self.queued: dict[str, _Lead] = {}  # by URL
        self.hops: Counter[str] = Counter()  # the redirects that led to a URL
        self.kinds: Counter[tuple[str, ...]] = Counter()
        self.calendars = Calendars()
        self.refused: set[str] = set()
        # By page key:
        self.found: dict[str, SitePage] = {}
        self.leads: dict[str, _Lead] = {}  # the first but the log
        self.dates: dict[str, str] = {}  # in the sitemap
        self.moved: dict[str, str] = {}  # where a redirect leads
        self.missed: set[str] = set()  # for a passing failure, or the limit

    def pages(self, sitemaps: bool = True) -> list[SitePage]:
        """Crawl, and give the pages as they were read."""
        home = urljoin(self.start, "/") if is_sitemap(self.start) else self.start
        if not self.host.allows(home):
            raise SemwumError(f"robots.txt does not allow crawling {home}. Give the files instead.")
        listed = sitemap_pages(self.host, self.start) if sitemaps else {}
        self.dates = {page_key(url): changed for url, changed in listed.items()}
        self._add([home], _Lead.START)
        self._add(map(_as_path, self.log.public), _Lead.LOG)
        self._add(listed, _Lead.SITEMAP)
        self._add((p.url for p in self.earlier.pages if p.is_detached), _Lead.LINK_ON_HIDDEN_PAGE)
        with stage("Crawling", self.max_pages) as advance:
            while self.queue:
                lead, _, url = heappop(self.queue)
                if page_key(url) not in self.found and self.queued[url] == lead:
                    before = self.requests
                    self._visit(url, lead)
                    advance(self.requests - before)
        if not self.found:
            raise SemwumError(f"No page was found at {home}: {self.problem}. Check the address.")
        self._note_gaps()
        return [self._completed(key, page) for key, page in self.found.items()]

    def _add(self, links: Iterable[str], lead: _Lead, on: str = "", hops: int = 0) -> None:
        """Queue the links, of the page at `on`, that may be fetched."""
        on = on or self.start
        urls = dict.fromkeys(filter(None, (self.host.address(on, link) for link in links)))
        new = [url for url in urls if url not in self.queued and url not in self.refused]
        self.refused.update(self._unfit(new, lead))
        for url in urls:
            if url in self.refused:
                continue
            own = _Lead.LINK_WITH_QUERY if lead == _Lead.LINK and "?" in url else lead
            if lead != _Lead.LOG and (hops or lead < _Lead.LINK or page_key(url) != page_key(on)):
                self.leads[page_key(url)] = min(own, self.leads.get(page_key(url), own))
            if url not in self.queued or (own < self.queued[url] and not hops):
                self.queued[url], self.hops[url] = own, hops
                heappush(self.queue, (own, len(self.queued), url))

    def _unfit(self, urls: list[str], lead: _Lead) -> list[str]:
        """Those that robots.txt, the log or their own names rule out."""
        if not urls:
            return []
        named = judge_by_name([_as_path(url) for url in urls], np.zeros(len(urls), int))
        is_link = lead >= _Lead.LINK  # a sitemap's pages may have ids that look like tokens
        is_suspect = named["action"] | (named["private"] & is_link)
        is_vouched = lead <= _Lead.LOG and not self.requests  # and not by a redirect
        return [
            url
            for url, suspect in zip(urls, is_suspect, strict=True)
            if (suspect and not is_vouched)
            or self.log.is_forbidden(url)
            or _NOT_A_PAGE.search(urlsplit(url).path)
            or not self.host.allows(url)
            or (is_link and self._is_one_too_many(url))
        ]

    def _is_one_too_many(self, url: str) -> bool:
        kind = (urlsplit(url).path, *sorted(parameter_names(url)))
        self.kinds[kind] += 1
        return self.kinds[kind] > _QUERIES_OF_A_KIND

    def _visit(self, url: str, lead: _Lead) -> None:
        key, page, is_link = page_key(url), self.earlier.get(url), lead >= _Lead.LINK
        if is_link and self.calendars.is_exhausted(_as_path(url)):
            return
        if not (page and page.sitemap_date and page.sitemap_date == self.dates.get(key)):
            page = self._fetch(url, lead, page)
        if page:
            if is_link and self.calendars.add(page):
                page = replace(page, noindex=True)
            self.found[key] = page
            is_hidden = page.noindex or self.log.is_excluded(url)
            self._add(page.links, _Lead.LINK_ON_HIDDEN_PAGE if is_hidden else _Lead.LINK, url)

    def _fetch(self, url: str, lead: _Lead, known: SitePage | None) -> SitePage | None:
        key = page_key(url)
        if self.requests >= self.max_pages or self.failures >= _FAILURES or self.host.is_closed:
            self.missed.add(key)
            return known
        asked = {"If-None-Match": "etag", "If-Modified-Since": "last_modified"}
        headers = {name: value for name in asked if (value := getattr(known, asked[name], ""))}
        response = self.host.get(url, headers)
        self.requests += 1
        self.problem = response.problem or self.problem
        self.failures = self.failures + 1 if response.is_passing_failure else 0
        if response.is_passing_failure:
            self.missed.add(key)
            return known
        if response.location:
            self._follow(url, lead, response)
        changed = self.dates.get(key, "")
        if len(changed) <= 10 and changed >= (date.today() - timedelta(1)).isoformat():
            changed = ""  # a day that is not over everywhere, in which the page may change again
        if response.status == 304 and known:
            return replace(known, sitemap_date=changed)
        if response.status != 200 or "html" not in response.headers.get_content_type():
            return None
        said = response.headers
        robots, links = (said.get_all(name, []) for name in ("X-Robots-Tag", "Link"))
        return replace(
            read_html(response.body, url, said.get_content_charset(), robots, links),
            etag=said.get("ETag", ""),
            last_modified=said.get("Last-Modified", ""),
            sitemap_date=changed,
        )

    def _follow(self, url: str, lead: _Lead, response: Response) -> None:
        """Queue a redirect's target, unless it asks for a login and will then send us back."""
        target = self.host.address(url, response.location)
        if not target or self.hops[url] >= REDIRECTS:
            return
        path, query = urlsplit(url).path, unquote(urlsplit(target).query)
        if path == "/" or unquote(path) not in query:
            self.moved[page_key(url)] = _as_path(target)
            self._add([target], lead, url, self.hops[url] + 1)

    def _completed(self, key: str, page: SitePage) -> SitePage:
        lead = self.leads.get(key)
        page = replace(
            page.relinked(self._redirected) if self.moved else page,
            listed=lead is not None and not page.noindex,
            is_detached=lead == _Lead.LINK_ON_HIDDEN_PAGE,
        )
        # A model keeps no link to an unread page, so the next crawl has to read this one again.
        unread = self.missed - self.found.keys()
        if unread and not unread.isdisjoint(map(page_key, page.links)):
            self.missed -= set(map(page_key, page.links))
            return replace(page, etag="", last_modified="", sitemap_date="")
        return page

    def _redirected(self, url: str) -> str:
        for _ in range(REDIRECTS):
            if "://" not in url and page_key(url) not in self.found:
                url = self.moved.get(page_key(url), url)
        return url

    def _note_gaps(self) -> None:
        left = counted(len(self.missed), "page")
        if self.missed and self.requests >= self.max_pages:
            notes.info(
                "The crawl stopped after %s, with %s still to read.",
                counted(self.requests, "request"),
                left,
            )
        elif self.missed:
            notes.warning("The crawl could not read %s, for the last: %s.", left, self.problem)


def _as_path(url: str) -> str:
    return re.sub(r"^https?://[^/?]*/?", "/", url, flags=re.IGNORECASE)
