"""The account of a reading: what became of every line. It holds no address and no line."""

from collections import Counter
from dataclasses import dataclass, field

UNPARSED = "unparsed"


@dataclass(frozen=True)
class Fingerprint:
    """How much of a file was read, in terms that survive its growing, renaming and compression."""

    head: str  # a checksum of each of its first lines
    size: int  # the bytes of a log, or the rows of a table
    tail: int  # a checksum of what came just before that point


@dataclass(frozen=True)
class Audit:
    lines: int = 0  # `kept` and all of `dropped`; what was read before is not counted
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    host: str | None = None  # the site that was kept, where that is known
    fingerprints: tuple[Fingerprint, ...] = ()  # of the files that had something new
    restored: int = 0  # views that left no line, and are known from referrers or the widget
    unsure: int = 0  # sessions, kept or dropped, that could be either people's or robots'

    def __repr__(self) -> str:
        return f"<Audit of {self.lines:,} lines: {self.kept:,} kept, dropped {self.dropped}>"

    def dropped_kinds(self) -> list[tuple[str, int]]:
        """The dropped lines, commonest first, with all the signs of a robot as one reason."""
        kinds: Counter[str] = Counter()
        for reason, lines in self.dropped.items():
            kinds[reason.partition(":")[0]] += lines
        return kinds.most_common()
