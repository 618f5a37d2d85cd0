"""The account of a reading: what became of every line."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Fingerprint:
    """How much of a file was read, in terms that survive its growing, renaming and compression."""

    head: str  # a digest of its first record
    size: int  # the bytes read, after decompression
    digest: str  # a digest of those bytes


@dataclass(frozen=True)
class Audit:
    lines: int = 0
    kept: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    host: str | None = None
    fingerprints: tuple[Fingerprint, ...] = ()
