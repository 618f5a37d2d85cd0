"""Every choice in reading logs and event tables."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import InitVar, dataclass, fields
from ipaddress import ip_network
from typing import Any

from semwum.core.arguments import strings
from semwum.core.errors import SemwumError
from semwum.logs.conversion_globs import ConversionGlob
from semwum.urls import covered, text_digest

ALL_HOSTS = "all"
DATE_ORDERS = ("dmy", "mdy")
_DIGEST = re.compile(r"[0-9a-f]{16}/\d+")
_LISTS = (
    *("include", "exclude", "as_pages", "public", "conversions"),
    *("exclude_addresses", "keep_params", "drop_params", "facets"),
)


@dataclass(frozen=True)
class LogSettings:
    """How to read access logs and event tables. Each field is also an option of the commands.

    Parameters
    ----------
    log_format : str, optional
        An Apache `LogFormat` or nginx `log_format` string. By default the format is recognised.
    host : str, optional
        The site to keep, or "all". By default, the one that people viewed most.
    include, exclude : str or sequence of str
        Globs of the pages to keep, and of those to leave out.
    as_pages : str or sequence of str
        Globs of pages to read, whatever their names and the log's evidence suggest.
    since, until : str, optional
        A date or a time; with no zone, by the log's own clock. A bare `until` includes that day.
    exclude_addresses : str or sequence of str
        Addresses or CIDR ranges whose requests are left out. A model keeps only their digests.
    keep_params, drop_params : str or sequence of str
        Query parameters that name a page, and that do not, whatever the log suggests. In a
        name, `*` stands for any text, but it keeps no parameter that is for tracking or secrets.
    keep_robots : bool
        Count robots as visitors.
    allow_proxy : bool
        Read on even if proxies seem to hide the visitors.
    gap_minutes, session_minutes : float
        The longest pause within a session, and the longest session.
    page_column, session_column, visitor_column, time_column, bytes_column : str, optional
        What a table calls its columns, if they are not recognised.
    date_order : {"dmy", "mdy"}, optional
        How to read 01/02/2024, where no date in the table shows it.
    public : str or sequence of str
        Globs of pages that may be named in outputs, whatever the log shows.
    conversions : str, sequence of str, or mapping of names to globs
        Pages or forms to count as conversions, private or not, each written as `NAME=GLOB`.
    facets : str or sequence of str
        Other columns of a table, by which analyses can then split and choose sessions.

    Examples
    --------
    >>> LogSettings(exclude="/news/**", gap_minutes=20)
    LogSettings(exclude=('/news/**',), gap_minutes=20)
    """

    log_format: str | None = None
    host: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    as_pages: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    exclude_addresses: tuple[str, ...] = ()
    keep_params: tuple[str, ...] = ()
    drop_params: tuple[str, ...] = ()
    keep_robots: bool = False
    allow_proxy: bool = False
    gap_minutes: float = 10
    session_minutes: float = 30
    page_column: str | None = None
    session_column: str | None = None
    visitor_column: str | None = None
    time_column: str | None = None
    bytes_column: str | None = None
    date_order: str | None = None
    public: tuple[str, ...] = ()
    conversions: tuple[str, ...] = ()
    facets: tuple[str, ...] = ()
    # The names of the fields that were asked for. `dataclasses.replace` passes these on.
    _given: InitVar[tuple[str, ...] | None] = None

    def __new__(cls, *values: object, **named: Any) -> "LogSettings":
        """Note which fields are given, so that an update can tell a default that is asked for."""
        settings, defaults = super().__new__(cls), {one.name: one.default for one in fields(cls)}
        copied = named.pop("_given", None)
        passed = dict(zip(defaults, values, strict=False)) | named
        if copied is not None:
            passed = {n: v for n, v in passed.items() if n in copied or v != defaults[n]}
        object.__setattr__(settings, "_given", tuple(passed))
        return settings

    def given(self) -> dict[str, Any]:
        """The fields that were passed to the constructor, or changed since, by name."""
        return {name: getattr(self, name) for name in vars(self)["_given"]}

    def __repr__(self) -> str:
        changed = (
            f"{f.name}={value!r}"
            for f in fields(self)
            if (value := getattr(self, f.name)) != f.default
        )
        return f"LogSettings({', '.join(changed)})"

    def __post_init__(self, _given: object) -> None:
        if isinstance(named := self.conversions, Mapping):
            written = [f"{name}={glob}" for name, globs in named.items() for glob in strings(globs)]
            object.__setattr__(self, "conversions", written)
        for name in _LISTS:
            object.__setattr__(self, name, tuple(filter(None, strings(getattr(self, name) or ()))))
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
        self.conversion_globs()

    def conversion_globs(self) -> list[ConversionGlob]:
        """`conversions`, each in its parts."""
        return [ConversionGlob.of(text) for text in self.conversions]

    def excluded_networks(self) -> tuple[str, ...]:
        """`exclude_addresses` as a model stores them: a digest and a prefix length for each."""
        ranges = re.findall(r"[^,\s]+", ",".join(self.exclude_addresses))
        try:
            digests = {one if _DIGEST.fullmatch(one) else _network_digest(one) for one in ranges}
        except ValueError as error:
            raise SemwumError(f"{error}. Give an address, or a range like 10.1.0.0/16.") from error
        return tuple(sorted(digests))

    def are_excluded(self, addresses: Iterable[str | None]) -> list[bool]:
        """Whether each address lies in one of `exclude_addresses`. A host name does not."""
        networks = set(self.excluded_networks())
        prefixes = {network.partition("/")[2] for network in networks}

        def lies_in(address: str | None, prefix: str) -> bool:
            try:
                return _network_digest(f"{address}/{prefix}") in networks
            except ValueError:
                return False

        return [any(lies_in(address, prefix) for prefix in prefixes) for address in addresses]

    def unwanted(self, urls: Collection[str]) -> set[str]:
        """The URLs that `include` and `exclude` leave out."""
        left_out = set(covered(urls, self.exclude)) if self.exclude else set()
        if self.include:
            left_out |= set(urls).difference(covered(urls, self.include))
        return left_out


def _network_digest(text: str) -> str:
    network = ip_network(text, strict=False)
    return f"{text_digest(str(network)):016x}/{network.prefixlen}"
