"""Every choice in reading logs and event tables."""

import re
from collections.abc import Collection, Mapping
from dataclasses import InitVar, dataclass, field, fields
from ipaddress import ip_network
from typing import Any

from semwum.core.arguments import strings
from semwum.core.errors import SemwumError
from semwum.logs.conversion_globs import ConversionGlob
from semwum.urls import covered, text_digest

ALL_HOSTS = "all"
DATE_ORDERS = ("dmy", "mdy")
_DIGEST = re.compile(r"[0-9a-f]{16}/\d+")


def _option(default: Any, metavar: str | None, help: str, flag: str | None = None) -> Any:
    """A field that is also an option of the commands, whose `flag` is by default its name."""
    return field(default=default, metadata={"metavar": metavar, "help": help, "flag": flag})


@dataclass(frozen=True)
class LogSettings:
    """How to read access logs and event tables. Each field is also an option of the commands.

    A field that holds several strings also takes one alone. `conversions` also takes a mapping of
    names to globs.

    Examples
    --------
    >>> LogSettings(exclude="/news/**", gap_minutes=20)
    LogSettings(exclude=('/news/**',), gap_minutes=20)
    """

    log_format: str | None = _option(
        None, "FORMAT", "An Apache LogFormat or nginx log_format string, if it is not recognised."
    )
    host: str | None = _option(None, "NAME", "The site to keep, or `all`. By default, the busiest.")
    include: tuple[str, ...] = _option((), "GLOB", "Keep only these pages, such as '/docs/**'.")
    exclude: tuple[str, ...] = _option((), "GLOB", "Leave these pages out.")
    as_pages: tuple[str, ...] = _option(
        (), "GLOB", "Count these as pages to read, whatever they look like.", "--as-page"
    )
    since: str | None = _option(None, "DATE", "Start at this date or time, by the log's clock.")
    until: str | None = _option(None, "DATE", "End with this day, or at this time.")
    exclude_addresses: tuple[str, ...] = _option(
        (), "RANGE", "Leave out visitors such as 10.1.0.0/16.", "--exclude-address"
    )
    keep_params: tuple[str, ...] = _option(
        (), "NAME", "A query parameter that names a page. * stands for any text.", "--keep-param"
    )
    drop_params: tuple[str, ...] = _option(
        (), "NAME", "A query parameter that names no page, or * for all.", "--drop-param"
    )
    keep_robots: bool = _option(False, None, "Count robots as visitors.")
    allow_proxy: bool = _option(False, None, "Read on if a few addresses hide all visitors.")
    gap_minutes: float = _option(10, "N", "A longer pause ends a session.")
    session_minutes: float = _option(30, "N", "The longest that a session lasts.")
    page_column: str | None = _option(None, "NAME", "A table's column of pages.")
    session_column: str | None = _option(None, "NAME", "A table's column of sessions.")
    visitor_column: str | None = _option(None, "NAME", "A table's column of visitors.")
    time_column: str | None = _option(None, "NAME", "A table's column of times.")
    bytes_column: str | None = _option(None, "NAME", "A table's column of page sizes.")
    date_order: str | None = _option(None, "dmy|mdy", "How to read 01/02/2024.")
    public: tuple[str, ...] = _option(
        (), "GLOB", "Let outputs name these pages, whatever the log shows."
    )
    conversions: tuple[str, ...] = _option(
        (), "NAME=GLOB", "Count these pages or forms, private or not.", "--conversion"
    )
    facets: tuple[str, ...] = _option(
        (), "COLUMN", "Keep a table's column, to split and choose sessions by it.", "--facet"
    )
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
        for name in (one.name for one in fields(self) if one.default == ()):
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

    def excluded(self, addresses: Collection[str | None]) -> list[str | None]:
        """The addresses that lie in one of `exclude_addresses`. A host name does not."""
        networks = set(self.excluded_networks())
        prefixes = {network.partition("/")[2] for network in networks}

        def lies_in(address: str | None, prefix: str) -> bool:
            try:
                return _network_digest(f"{address}/{prefix}") in networks
            except ValueError:
                return False

        return [one for prefix in prefixes for one in addresses if lies_in(one, prefix)]

    def unwanted(self, urls: Collection[str]) -> set[str]:
        """The URLs that `include` and `exclude` leave out."""
        left_out = set(covered(urls, self.exclude))
        if self.include:
            left_out |= set(urls).difference(covered(urls, self.include))
        return left_out


def _network_digest(text: str) -> str:
    network = ip_network(text, strict=False)
    return f"{text_digest(str(network)):016x}/{network.prefixlen}"
