"""A small, polite crawl of one site, for the text of its pages."""

import math
import re
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException
from urllib.parse import quote, urldefrag, urljoin, urlsplit
from urllib.request import HTTPErrorProcessor, Request, build_opener

from protego import Protego

from semwum.content.html import AGENT, MAX_BYTES, read_html
from semwum.content.site import SitePage
from semwum.content.texts import titled_text
from semwum.errors import SemwumError
from semwum.inputs import decoded
from semwum.progress import notes, stage
from semwum.urls import holds_secret, page_key, shown_url
from semwum.wording import counted

TIMEOUT = 20  # seconds for one response
MAX_DELAY = 60
_REDIRECTS = 5
_NOT_A_PAGE = re.compile(r"\.(css|js|json|xml|png|jpe?g|gif|svg|webp|ico|pdf|zip|gz|mp[34])$", re.I)


def crawl(start: str, *, max_pages: int = 500, delay: float = 0.5) -> dict[str, str]:
    """Fetch the text of a site's pages, breadth first.

    No link or redirect is followed to another host or port, to a path that robots.txt disallows, or
    to a URL with an e-mail address or a token in it.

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
    pages = crawl_pages(start, max_pages, delay)
    return {shown_url(urljoin(start, p.url)): text for p in pages if (text := titled_text(p))}


def crawl_pages(start: str, max_pages: int = 500, delay: float = 0.5) -> list[SitePage]:
    if max_pages < 1 or not 0 <= delay <= MAX_DELAY:
        raise SemwumError(f"`max_pages=` must be 1 or more, and `delay=` 0 to {MAX_DELAY}.")
    site = _Host(start, delay)
    start = site.address(start, "") or start
    if not site.allows(start):
        raise SemwumError(f"robots.txt does not allow crawling {start}. Give the files instead.")
    pages, queue, requests = [], deque([start]), 0
    queued, read, problem = {start}, set(), "it is not an HTML page with text"
    withheld = 0
    with stage("Crawling", max_pages) as advance:
        while queue and requests < max_pages:
            if page_key(url := queue.popleft()) in read:
                continue
            response, requests = site.get(url), requests + 1
            advance(1)
            page, problem = response.document(url), response.problem or problem
            if page.text:
                pages.append(page)
            if not response.location:
                read.add(page_key(url))
            for link in page.links:
                target = site.address(url, link)
                if target and target not in queued and site.allows(target):
                    queued.add(target)
                    if holds_secret(page_key(target)):
                        withheld += 1
                    else:
                        queue.append(target)
    if not pages:
        raise SemwumError(f"No text was found at {start}: {problem}. Check the address.")
    if withheld:
        notes.info("Did not follow %s with an address or a secret.", counted(withheld, "link"))
    if queue:
        notes.info("Stopped after %d requests. Raise `max_pages=` for more.", requests)
    return pages


@dataclass(frozen=True)
class _Response:
    status: int
    headers: Message
    body: bytes = b""
    problem: str = ""

    @property
    def location(self) -> str:
        return self.headers.get("Location", "") if 300 <= self.status < 400 else ""

    def document(self, url: str) -> SitePage:
        """A redirect is a page with one link."""
        if self.status != 200 or "html" not in self.headers.get_content_type():
            return SitePage(url, links=(self.location,) if self.location else ())
        return read_html(
            self.body,
            url,
            self.headers.get_content_charset(),
            self.headers.get_all("X-Robots-Tag", []),
        )


class _NoRedirects(HTTPErrorProcessor):
    """Leaves errors and redirects to the caller."""

    http_response = https_response = lambda self, request, response: response


class _Host:
    """One host: which addresses are on it, what its robots.txt allows, and paced requests."""

    def __init__(self, start: str, delay: float) -> None:
        if not (place := _origin(start)):
            raise SemwumError(f"Cannot crawl `{start}`. Give an address such as https://host/.")
        self.place, self.delay, self.last = place, delay, -math.inf
        self.opener = build_opener(_NoRedirects)
        self.rules = Protego.parse(self._robots(urljoin(start, "/robots.txt")))
        self.delay = max(delay, self.rules.crawl_delay(AGENT) or 0)
        if self.delay > MAX_DELAY:
            raise SemwumError(
                f"robots.txt asks for {self.delay:g} s between requests. Give the files instead."
            )

    def address(self, url: str, *links: str) -> str | None:
        """Where some links lead from `url`, each from the one before, if that is on this site."""
        try:
            for link in links:
                url = urldefrag(urljoin(url, link.strip())).url
            parts = urlsplit(url)
        except ValueError:
            return None
        if _origin(url) != self.place:
            return None
        path = urljoin("/", "/" + parts.path.lstrip("/"))  # without `..`, as robots.txt expects
        path, query = (quote(part, safe="%/:=&?~+!$,;'@()*[]") for part in (path, parts.query))
        return parts._replace(path=path, query=query).geturl()

    def allows(self, url: str) -> bool:
        return not _NOT_A_PAGE.search(urlsplit(url).path) and self.rules.can_fetch(url, AGENT)

    def get(self, url: str) -> _Response:
        time.sleep(max(self.last + self.delay - time.monotonic(), 0))
        deadline, body = time.monotonic() + TIMEOUT, bytearray()
        try:
            request = Request(url, headers={"User-Agent": AGENT})
            with self.opener.open(request, timeout=TIMEOUT) as answer:
                while len(body) < MAX_BYTES and (block := answer.read1(65536)):
                    body += block
                    if time.monotonic() > deadline:
                        raise TimeoutError("the answer is too slow")
        except (OSError, HTTPException, ValueError) as error:
            return _Response(0, Message(), problem=str(getattr(error, "reason", error)))
        finally:
            self.last = time.monotonic()
        problem = "" if answer.status == 200 else f"it answers with status {answer.status}"
        if target := answer.headers.get("Location"):
            problem = f"it redirects to {target}"
        return _Response(answer.status, answer.headers, bytes(body), problem)

    def _robots(self, url: str) -> str:
        """As in RFC 9309, a missing file allows everything and an unreachable one nothing."""
        for _ in range(_REDIRECTS):
            response = self.get(url)
            if response.status == 200:
                return decoded(response.body)
            if 400 <= response.status < 500 and response.status != 429:
                return ""
            if not (response.location and (target := self.address(url, response.location))):
                break
            url = target
        raise SemwumError(
            f"Cannot read {url}: {response.problem}. Without it nothing is crawled. "
            "Check the address, and give the host that the site really uses."
        )


def _origin(url: str) -> tuple[str, int | None] | None:
    """The host, and the port unless it is the usual one, of a web address."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
            return parts.hostname, None if usual else parts.port
    return None
