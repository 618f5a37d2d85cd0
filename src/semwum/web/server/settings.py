"""Where the server listens, and what it offers to whom."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address

from semwum.core.arguments import strings
from semwum.core.errors import SemwumError
from semwum.io.inputs import Texts
from semwum.recommend import DEFAULT_METHOD

MAX_WORKERS = 128

_ORIGIN = re.compile(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?", re.ASCII)
_USUAL_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


@dataclass(frozen=True)
class ServerSettings:
    """Where a server listens, and what it offers to whom.

    Parameters
    ----------
    host
        The address to listen on.
    port
        The port to listen on. 0 takes any free one.
    explorer
        Whether to offer the explorer, the report, profiles, SPARQL and OpenAPI. By default they
        are offered only to this machine.
    metrics
        Offer `/metrics` even without the explorer.
    allow_origins
        The sites whose pages may read the answers, such as `https://www.example.org`.
    allow_hosts
        The names by which a proxy or a client reaches the server.
    method
        The recommender for requests that name none.
    never
        Globs of pages to keep out of every answer, besides those that the model withholds.
    text
        The pages' text, whose first lines are titles for pages that the hierarchy gives none.
    query_seconds
        The time after which a SPARQL query is stopped.
    quality
        Whether the explorer's report tests the recommenders.
    workers
        How many processes answer requests. They share one model's memory. Over 1 needs Linux.

    Examples
    --------
    >>> from semwum.web.server import ServerSettings
    >>> ServerSettings(allow_hosts=["www.example.org"]).offers_explorer
    False
    """

    host: str = "127.0.0.1"
    port: int = 8000
    explorer: bool | None = None
    metrics: bool = False
    allow_origins: Sequence[str] = ()
    allow_hosts: Sequence[str] = ()
    method: str = DEFAULT_METHOD
    never: Sequence[str] = ()
    text: Texts | None = None
    query_seconds: float = 10
    quality: bool = True
    workers: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "allow_origins", tuple(map(_origin, strings(self.allow_origins))))
        object.__setattr__(self, "allow_hosts", tuple(map(_host, strings(self.allow_hosts))))
        if not 0 <= self.port <= 65535:
            raise SemwumError(f"There is no port {self.port}. Give one from 0 to 65535.")
        if not 0 < self.query_seconds <= 3600:
            raise SemwumError("Give `query_seconds=` a number above 0, and at most 3600.")
        if not 1 <= self.workers <= MAX_WORKERS:
            raise SemwumError(
                f"Give `workers=` from 1 to {MAX_WORKERS}: one for each core is best."
            )

    @property
    def on_loopback(self) -> bool:
        """Whether only this machine can connect."""
        return is_loopback(self.host)

    @property
    def offers_explorer(self) -> bool:
        """Whether the server has the owner's routes as well as the public ones."""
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
    """An origin as a browser spells it: in lower case, with no default port."""
    origin = _USUAL_PORT.sub(r"\1\2", given.strip().lower().removesuffix("/"))
    if not _ORIGIN.fullmatch(origin):
        raise SemwumError(f"{given!r} is not an origin. Name each, like https://www.example.org.")
    return origin


def _host(given: str) -> str:
    if not _ORIGIN.fullmatch(f"http://{given.lower()}"):
        raise SemwumError(f"{given!r} is not a host name. Name each, like www.example.org.")
    return host_name(given)
