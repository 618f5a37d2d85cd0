"""Polite requests to one host: within its robots.txt, paced, and bounded in time and size."""

import math
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from urllib.parse import quote, urlsplit
from urllib.request import HTTPErrorProcessor, Request, build_opener

from protego import Protego

from semwum.content.parsing.html import AGENT, MAX_BYTES, resolved
from semwum.core.errors import SemwumError

TIMEOUT = 20  # seconds for one response
MAX_DELAY = 60
BACKOFF = (1, 4, 16)  # seconds before each retry of a throttled request, if the host names none
_THROTTLED_DELAY = 0.1  # the least seconds between requests, once a retry has worked
REDIRECTS = 5
GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Response:
    status: int  # 0 if there was no answer
    headers: Message
    body: bytes = b""
    error: str = ""

    @property
    def location(self) -> str:
        """Where a redirect leads. Bytes that are not ASCII are escaped, as a browser does."""
        target = self.headers.get("Location", "") if 300 <= self.status < 400 else ""
        return quote(target.strip(), safe="%/:=&?~+!$,;'@()*[]#", encoding="latin-1")

    @property
    def is_passing_failure(self) -> bool:
        return self.status in (0, 408, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        """The seconds that `Retry-After` asks for, as a number or as a date."""
        value = self.headers.get("Retry-After", "").strip()
        if value.isdecimal():
            return float(value)
        with suppress(ValueError, OverflowError):
            if when := parsedate_tz(value):
                return max(mktime_tz(when) - time.time(), 0)
        return None

    @property
    def problem(self) -> str:
        if self.location:
            return f"it redirects to {self.location}"
        return self.error or ("" if self.status == 200 else f"it answers with status {self.status}")


class _NoRedirects(HTTPErrorProcessor):
    """Leaves errors and redirects to the caller."""

    http_response = https_response = lambda self, request, response: response


class Host:
    """One host. With no `delay`, each pause is as long as the last answer took.

    It `is_closed` once it has asked for a longer wait than `MAX_DELAY`, or kept on answering 429.
    """

    def __init__(self, start: str, delay: float | None) -> None:
        if not (place := _origin(start)):
            raise SemwumError(f"Cannot crawl `{start}`. Give an address such as https://host/.")
        self.place, self.delay, self.is_adaptive = place, delay or 0, delay is None
        self.last = self.took = -math.inf
        self.has_answered = self.is_closed = False
        self.opener = build_opener(_NoRedirects)
        self.rules = Protego.parse(self._robots(resolved(start, "/robots.txt")))
        self.delay = max(self.delay, self.rules.crawl_delay(AGENT) or 0)
        if self.delay > MAX_DELAY:
            raise SemwumError(
                f"robots.txt asks for {self.delay:g} s between requests. Give the files instead."
            )

    def address(self, url: str, link: str) -> str | None:
        """Where a link on the page at `url` leads, if that is on this host."""
        target = resolved(url, link)
        return target if _origin(target) == self.place else None

    def allows(self, url: str) -> bool:
        return self.rules.can_fetch(url, AGENT)

    def get(
        self, url: str, headers: Mapping[str, str] | None = None, limit: int | None = None
    ) -> Response:
        """About the first `limit` bytes of the reply, decompressed.

        A throttled request is made again after a wait. If that works, later ones are paced slower.
        """
        response = self._request(url, headers, limit)
        for backoff in BACKOFF:
            wait = response.retry_after
            if not self._is_throttled(response) or (wait or 0) > MAX_DELAY:
                break
            response = self._request(url, headers, limit, backoff if wait is None else wait)
            if not response.is_passing_failure:
                self.delay = min(max(2 * self.delay, _THROTTLED_DELAY), MAX_DELAY)
        if self._is_throttled(response):
            self.is_closed = response.status == 429 or response.retry_after is not None
        self.has_answered |= not response.is_passing_failure
        return response

    def _is_throttled(self, response: Response) -> bool:
        """nginx and Apache limit rates with 503, so that counts unless it is all that is said."""
        return response.status == 429 or (response.status == 503 and self.has_answered)

    def _request(
        self, url: str, headers: Mapping[str, str] | None, limit: int | None, wait: float = 0
    ) -> Response:
        pause = max(self.delay, wait, self.took if self.is_adaptive else 0)
        time.sleep(max(self.last + pause - time.monotonic(), 0))
        start, body, limit = time.monotonic(), bytearray(), limit or MAX_BYTES
        headers = {"User-Agent": AGENT, "Accept-Encoding": "gzip", **(headers or {})}
        try:
            with self.opener.open(Request(url, headers=headers), timeout=TIMEOUT) as answer:
                while len(body) < limit and (block := answer.read1(65536)):
                    body += block
                    if time.monotonic() > start + TIMEOUT:
                        raise TimeoutError("the answer is too slow")
            coding = answer.headers.get("Content-Encoding", "") if answer.status == 200 else ""
            return Response(answer.status, answer.headers, unpacked(bytes(body), coding, limit))
        except (OSError, HTTPException, ValueError, zlib.error) as error:
            return Response(0, Message(), error=str(getattr(error, "reason", error)))
        finally:
            self.last = time.monotonic()
            self.took = self.last - start

    def follow(self, url: str, limit: int | None = None) -> Response:
        """The reply after up to `REDIRECTS` redirects on this host."""
        response = self.get(url, limit=limit)
        for _ in range(REDIRECTS):
            target = self.address(url, response.location) if response.location else None
            if not target or (hasattr(self, "rules") and not self.allows(target)):
                break
            url, response = target, self.get(target, limit=limit)
        return response

    def _robots(self, url: str) -> str:
        """As in RFC 9309, a missing file allows everything and an unreachable one nothing."""
        response = self.follow(url)
        if response.status == 200:
            return response.body.decode("utf-8-sig", "replace")
        if response.status >= 400 and not response.is_passing_failure:
            return ""
        raise SemwumError(
            f"Cannot read {url}: {response.problem}. Without it nothing is crawled. "
            "Check the address, and give the host that the site really uses."
        )


def unpacked(body: bytes, coding: str, limit: int) -> bytes:
    """The first `limit` bytes of a body that has this `Content-Encoding`."""
    if (coding := coding.strip().lower()) in ("gzip", "x-gzip", "deflate"):
        has_header = body.startswith(GZIP) or int.from_bytes(body[:2]) % 31 == 0
        return zlib.decompressobj(47 if has_header else -15).decompress(body, limit)
    if coding in ("br", "zstd", "compress"):
        raise ValueError(f"its reply is compressed as {coding}, which was not asked for")
    return body


def _origin(url: str) -> tuple[str, int | None] | None:
    """The host, and the port unless it is the usual one, of a web address."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not parts.username:
            usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
            return parts.hostname, None if usual else parts.port
    return None
