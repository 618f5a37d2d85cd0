"""What a worker is told about a block of lines or a table, and what it gives back."""

from dataclasses import dataclass, field

import polars as pl

from semwum.core.columns import digests
from semwum.logs import LogSettings, site_of
from semwum.traffic.requests.channels import LONGEST_TAG
from semwum.traffic.requests.schema import REQUESTS
from semwum.traffic.tally import Tally

REQUEST_KEY = ("address", "agent", "time")  # which tell a stored request from any other visitor's
_SPELLINGS = pl.Schema({"hash": pl.UInt64(), "logged": pl.String(), "is_recorded": pl.Boolean()})


@dataclass(frozen=True)
class Job:
    """What every task of one reading is told."""

    settings: LogSettings
    samples: int = 0  # dropped lines to show for each reason
    referrers: bool = False  # carry each request's referrer along, as it was logged

    @property
    def extra_columns(self) -> list[str]:
        return ["line"] * bool(self.samples) + ["logged_referrer"] * self.referrers


@dataclass
class Batch:
    """The requests of one block or table. Their `url` and `referrer` are values of `urls.hash`."""

    name: str
    tally: Tally  # of the lines that were dropped with no more evidence than their own
    requests: pl.DataFrame = field(default_factory=pl.DataFrame)
    urls: pl.DataFrame = field(default_factory=_SPELLINGS.to_frame)
    names: dict[int, str] = field(default_factory=dict)  # of hosts and tags, by their digests
    excluded: pl.DataFrame = field(  # the lines of the addresses that were left out
        default_factory=pl.Schema({name: REQUESTS[name] for name in REQUEST_KEY}).to_frame
    )
    lines: int = 0
    first_unparsed: str | None = None
    is_table: bool = False

    def url_hashes(self, urls: pl.Series, is_recorded: bool = False) -> pl.Series:
        """The hash of each URL, or null. Their spellings are noted in `urls`.

        A URL that the widget recorded has another hash than the same one in a request.
        """
        hashes = urls.hash(is_recorded).set(urls.is_null(), None)
        noted = pl.DataFrame({"hash": hashes, "logged": urls}).with_columns(is_recorded=is_recorded)
        self.urls = pl.concat([self.urls, noted.drop_nulls()])
        return hashes

    def host_digests(self, hosts: pl.Series) -> pl.Series:
        """The digest of each host in any spelling, or null. The hosts are noted in `names`."""
        return self._noted(hosts, site_of(pl.first()).cast(pl.String))

    def tag_digests(self, tags: pl.Series) -> pl.Series:
        """The same for campaign tags, events' names and facets' values."""
        return self._noted(tags, pl.first().str.head(LONGEST_TAG))

    def _noted(self, names: pl.Series, spelling: pl.Expr) -> pl.Series:
        if (distinct := names.drop_nulls().unique()).is_empty():
            return pl.Series(names.name, dtype=pl.UInt32).clear(len(names))
        spelled = distinct.to_frame().select(spelling).to_series()
        found = name_digests(spelled).set(spelled.is_null(), None)
        self.names.update(zip(found.drop_nulls(), spelled.drop_nulls(), strict=True))
        return names.replace_strict(distinct, found, default=None, return_dtype=pl.UInt32)


def name_digests(names: pl.Series) -> pl.Series:
    """32 bits for each host or campaign tag."""
    return (digests(names) % 2**32).cast(pl.UInt32)
