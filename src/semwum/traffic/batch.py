"""What a worker is told about a block of lines or a table, and what it gives back."""

from dataclasses import dataclass, field

import polars as pl

from semwum.columns import digests
from semwum.logs import LogSettings, site_of
from semwum.traffic.tally import Tally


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
    urls: pl.DataFrame = field(default_factory=pl.DataFrame)  # each as `logged`, and its `hash`
    hosts: dict[int, str] = field(default_factory=dict)  # the name of each digest
    excluded: list[int] = field(default_factory=list)  # the addresses that were left out
    lines: int = 0
    first_unparsed: str | None = None
    is_table: bool = False

    def host_digests(self, names: pl.Series) -> pl.Series:
        """The digest of each host name, or null. The names are noted in `hosts`."""
        if (distinct := names.drop_nulls().unique()).is_empty():
            return pl.Series(dtype=pl.UInt32).clear(len(names))
        sites = pl.select(site_of(pl.lit(distinct)).cast(pl.String)).to_series()
        found = host_digests(sites).set(sites.is_null(), None)
        self.hosts.update(zip(found.drop_nulls(), sites.drop_nulls(), strict=True))
        return names.replace_strict(distinct, found, default=None, return_dtype=pl.UInt32)


def host_digests(sites: pl.Series) -> pl.Series:
    """32 bits for each host name, as `site_of` spells it."""
    return (digests(sites) % 2**32).cast(pl.UInt32)
