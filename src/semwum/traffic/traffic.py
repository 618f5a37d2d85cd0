"""What tasks are told and what they give back. A sifted page view is a few dozen bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Self

import polars as pl

from semwum.logs.settings import LogSettings
from semwum.traffic.tally import Tally

# A `target` is the hash of a URL, and holds only within one run.
VIEWS = pl.Schema(
    {
        "address": pl.UInt64(),
        "visitor": pl.UInt64(),
        "session": pl.UInt64(),  # null unless a table gives it
        "from_table": pl.Boolean(),
        "private": pl.Boolean(),
        "cdn": pl.Boolean(),
        "browser": pl.Boolean(),  # null where agents are not logged
        "searched": pl.Boolean(),  # null where referrers are not logged
        "came_from": pl.UInt64(),
        "host": pl.Categorical(),  # as logged
        "site": pl.Categorical(),  # as referrers tell it
        "target": pl.UInt64(),
        "time": pl.Float64(),
        "order": pl.Int64(),
        "bytes": pl.Float32(),
    }
)
_SIGNS = dict.fromkeys(["loads", "robots_txt", "probes", "errors"], pl.UInt32)
_CONDUCT = pl.Schema({"address": pl.UInt64(), "visitor": pl.UInt64()} | _SIGNS)
_SPELLINGS = pl.Schema({"target": pl.UInt64(), "url": pl.String()})
_ANSWERS = pl.Schema({"target": pl.UInt64(), "host": pl.Categorical(), "time": pl.Float64()})
_PIECES_BEFORE_COMPACTING = 32


@dataclass(frozen=True)
class _Frames:
    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """All their rows, under all the columns."""
        frames = zip(*(part.frames() for part in [cls(), *parts]), strict=True)
        return cls(*(pl.concat(same, how="diagonal") for same in frames))

    def frames(self) -> list[pl.DataFrame]:
        return [getattr(self, frame.name) for frame in fields(self)]


@dataclass(frozen=True)
class Traffic(_Frames):
    """What visitors did. It stays with the workers."""

    views: pl.DataFrame = field(default_factory=VIEWS.to_frame)
    conduct: pl.DataFrame = field(default_factory=_CONDUCT.to_frame)  # their other requests

    def share(self, part: int, parts: int) -> "Traffic":
        """One of several parts, none of which has an address of another."""
        mine = pl.col("address") % parts == part
        return Traffic(self.views.filter(mine), self.conduct.filter(mine))


@dataclass(frozen=True)
class Responses(_Frames):
    """How URLs are spelled and how they were answered. It is gathered as the blocks are read."""

    spellings: pl.DataFrame = field(default_factory=_SPELLINGS.to_frame)
    served: pl.DataFrame = field(default_factory=_ANSWERS.to_frame)
    failed: pl.DataFrame = field(default_factory=_ANSWERS.to_frame)

    def compacted(self) -> "Responses":
        """With each spelling once, and only the last time that each was served."""
        by = ["target", "host"] if self.served["host"].count() else ["target"]
        latest = self.served.group_by(by).agg(pl.max("time"))
        spellings = self.spellings[self.spellings["target"].arg_unique()]
        return Responses(
            spellings.with_columns(pl.concat_str("url", pl.lit(""))).rechunk(),  # lets its block go
            pl.concat([self.served.clear(), latest], how="diagonal").rechunk(),
            self.failed.rechunk(),
        )


@dataclass(frozen=True)
class Job:
    """What every task of one reading is told."""

    settings: LogSettings
    samples: int = 0  # dropped lines to show for each reason
    referrers: bool = False  # carry each view's referrer along

    @property
    def carried(self) -> list[str]:
        return ["line"] * bool(self.samples) + ["referrer"] * self.referrers


@dataclass
class Report:
    """The small part of a sifted block, which goes back to the reader."""

    name: str
    tally: Tally
    views: int = 0
    first_unparsed: str | None = None
    is_table: bool = False
    responses: Responses = field(default_factory=Responses)

    def add(self, other: "Report") -> None:
        """Take another report in. Its responses move here, so that its future lets them go."""
        self.tally.add(other.tally)
        self.views += other.views
        self.first_unparsed = self.first_unparsed or other.first_unparsed
        self.is_table |= other.is_table
        self.responses, other.responses = (
            Responses.concat([self.responses, other.responses]),
            Responses(),
        )
        if max(frame.n_chunks() for frame in self.responses.frames()) > _PIECES_BEFORE_COMPACTING:
            self.responses = self.responses.compacted()
