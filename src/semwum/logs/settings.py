"""Every choice in reading logs and event tables."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network

from semwum.arguments import strings
from semwum.errors import SemwumError
from semwum.urls import covered, shown_url

ALL_HOSTS = "all"
DATE_ORDERS = ("dmy", "mdy")
_LISTS = ("include", "exclude", "as_pages", "exclude_addresses", "keep_params", "drop_params")


@dataclass(frozen=True)
class LogSettings:
    log_format: str | None = None  # an Apache LogFormat or nginx log_format string
    host: str | None = None  # the site to keep, or "all"; None is the one people viewed most
    include: tuple[str, ...] = ()  # globs; if there are any, only their pages are kept
    exclude: tuple[str, ...] = ()
    as_pages: tuple[str, ...] = ()  # globs of pages that look like assets, feeds or API calls
    since: str | None = None  # a date or time; with no zone, by the log's own clock
    until: str | None = None  # a bare date includes that day
    exclude_addresses: tuple[str, ...] = ()  # addresses or CIDR ranges
    keep_params: tuple[str, ...] = ()
    drop_params: tuple[str, ...] = ()
    keep_robots: bool = False
    allow_proxy: bool = False  # read on even if a few addresses seem to hide everyone
    gap_minutes: float = 10
    session_minutes: float = 30
    page_column: str | None = None
    session_column: str | None = None
    visitor_column: str | None = None
    time_column: str | None = None
    bytes_column: str | None = None
    date_order: str | None = None  # "dmy" or "mdy", for a table whose dates could be either

    def __post_init__(self) -> None:
        for name in _LISTS:
            object.__setattr__(self, name, strings(getattr(self, name) or ()))
        for name in ("since", "until"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        if not (self.gap_minutes > 0 and self.session_minutes > 0):
            raise SemwumError("A session's gap and length are minutes, more than zero.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise SemwumError(f"The date order {self.date_order!r} is unknown. Give dmy or mdy.")
        if stated := re.search(r"(%d\W%m)|%m\W%d\W%[yY]", self.log_format or ""):
            object.__setattr__(self, "date_order", "dmy" if stated[1] else "mdy")
        self.excluded_networks()

    def excluded_networks(self) -> list[IPv4Network | IPv6Network]:
        ranges = re.findall(r"[^,\s]+", ",".join(self.exclude_addresses))
        try:
            return [ip_network(text, strict=False) for text in ranges]
        except ValueError as error:
            raise SemwumError(f"{error}. Give an address, or a range like 10.1.0.0/16.") from error

    def unwanted(self, urls: Collection[str]) -> set[str]:
        """The URLs that `include` and `exclude` leave out."""
        left_out = set(covered(urls, self.exclude)) if self.exclude else set()
        if self.include:
            left_out |= set(urls).difference(covered(urls, self.include))
        return left_out

    def spelling(self, url: str) -> str:
        """A URL as a reading with these settings shows it."""
        keep = [name.lower() for name in self.keep_params]
        return shown_url(url, keep, [name.lower() for name in self.drop_params])
