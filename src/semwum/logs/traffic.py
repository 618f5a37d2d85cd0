"""What tasks are told and what they give back. A sifted page view is a few dozen bytes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import polars as pl

from semwum.logs.settings import LogSettings
from semwum.logs.tally import Tally


def _frame(**schema: Any) -> Any:
    return field(default_factory=lambda: pl.DataFrame(schema=schema))


@dataclass(frozen=True)
class _Frames:
    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        frames = zip(*(part.frames() for part in [cls(), *parts]), strict=True)
        return cls(*(pl.concat(same, how="diagonal") for same in frames))

    def frames(self) -> list[pl.DataFrame]:
        return [getattr(self, frame.name) for frame in fields(self)]


@dataclass(frozen=True)
class Traffic(_Frames):
    """What visitors did. It stays with the workers. A `target` is a URL's hash within one run."""

    views: pl.DataFrame = _frame(
        address=pl.UInt64,
        visitor=pl.UInt64,
        session=pl.UInt64,  # null unless a table gives it
        from_table=pl.Boolean,
        private=pl.Boolean,
        cdn=pl.Boolean,
        browser=pl.Boolean,  # null where agents are not logged
        searched=pl.Boolean,
        came_from=pl.UInt64,
        host=pl.Categorical,  # as logged
        site=pl.Categorical,  # as referrers tell it
        target=pl.UInt64,
        time=pl.Float64,
        order=pl.Int64,
        bytes=pl.Float32,
    )
    conduct: pl.DataFrame = _frame(  # a visitor's other requests
        address=pl.UInt64,
        visitor=pl.UInt64,
        loads=pl.UInt32,
        robots_txt=pl.UInt32,
        probes=pl.UInt32,
        errors=pl.UInt32,
    )

    def share(self, part: int, parts: int) -> "Traffic":
        """One of several parts, none of which has an address of another."""
        return Traffic(
            *(frame.filter(pl.col("address") % parts == part) for frame in self.frames())
        )


@dataclass(frozen=True)
class Responses(_Frames):
    """How URLs are spelled and how they were answered. It is gathered as the blocks are read."""

    spellings: pl.DataFrame = _frame(target=pl.UInt64, url=pl.String)
    served: pl.DataFrame = _frame(target=pl.UInt64, host=pl.Categorical, time=pl.Float64)
    failed: pl.DataFrame = _frame(target=pl.UInt64, host=pl.Categorical, time=pl.Float64)

    def compacted(self) -> "Responses":
        by = ["target", "host"] if self.served["host"].count() else ["target"]
        latest = self.served.group_by(by).agg(pl.max("time"))
        spellings = self.spellings[self.spellings["target"].arg_unique()]
        return Responses(
            spellings, pl.concat([self.served.clear(), latest], how="diagonal"), self.failed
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

    tally: Tally
    views: int = 0
    first_unparsed: str | None = None
    responses: Responses = field(default_factory=Responses)
