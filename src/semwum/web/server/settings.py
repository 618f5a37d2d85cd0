"""Where the server listens, and what it offers to whom."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address

from semwum.arguments import strings
from semwum.errors import SemwumError
from semwum.inputs import Texts

_ORIGIN = re.compile(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?", re.ASCII)
_USUAL_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 8000  # 0 takes any free one
    explorer: bool | None = None  # with profiles, SPARQL and OpenAPI; None: only for this machine
    metrics: bool = False  # offer them even without the explorer
    allow_origins: Sequence[str] = ()  # the sites whose pages may read the answers
    allow_hosts: Sequence[str] = ()  # the names by which a proxy or a client reaches the server
    method: str = "blend"  # for requests that name none
    never: Sequence[str] = ()
    text: Texts | None = None  # page text, for titles
    query_seconds: float = 10
    quality: bool = True  # measure recommendations for the explorer's report

    def __post_init__(self) -> None:
        object.__setattr__(self, "allow_origins", tuple(map(_origin, strings(self.allow_origins))))
        object.__setattr__(self, "allow_hosts", tuple(map(_host, strings(self.allow_hosts))))
        if not 0 <= self.port <= 65535:
            raise SemwumError(f"There is no port {self.port}. Give one from 0 to 65535.")
        if not 0 < self.query_seconds <= 3600:
            raise SemwumError("The time limit of a query is above 0 and at most 3600 seconds.")

    @property
    def on_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def explores(self) -> bool:
        if self.explorer is None:
            return self.on_loopback and not self.allow_hosts
        return self.explorer


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def host_name(authority: str) -> str:
    """`Example.org:80` gives `example.org`, and `[::1]:80` gives `::1`."""
    return re.sub(r":\d*$", "", authority.lower()).strip("[]").removesuffix(".")


def _origin(given: str) -> str:
    """As a browser spells it."""
    origin = _USUAL_PORT.sub(r"\1\2", given.strip().lower().removesuffix("/"))
    if not _ORIGIN.fullmatch(origin):
        raise SemwumError(f"{given!r} is not an origin. Name each, like https://www.example.org.")
    return origin


def _host(given: str) -> str:
    if not _ORIGIN.fullmatch(f"http://{given.lower()}"):
        raise SemwumError(f"{given!r} is not a host name. Name each, like www.example.org.")
    return host_name(given)
