"""What is left of some lines once they are sifted: numbers only, a few dozen bytes a page view."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

import polars as pl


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
        referred=pl.Boolean,  # null where referrers are not logged
        host=pl.Categorical,
        target=pl.UInt64,
        time=pl.Float64,
        order=pl.Int64,
        bytes=pl.Float32,
    )
    conduct: pl.DataFrame = _frame(  # a visitor's other requests
        address=pl.UInt64,
        visitor=pl.UInt64,
        assets=pl.UInt32,
        robots_txt=pl.UInt32,
        probes=pl.UInt32,
        errors=pl.UInt32,
    )
    embeds: pl.DataFrame = _frame(  # the pages that a visitor's assets were for
        address=pl.UInt64, visitor=pl.UInt64, target=pl.UInt64, site=pl.Categorical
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
        latest = self.served.group_by("target", "host").max()
        return Responses(self.spellings.unique("target"), latest, self.failed)
