"""Finding what was read before, in a file that may since be grown, renamed or compressed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from zlib import crc32

import polars as pl

from semwum.logs.audit import Fingerprint

_HEAD_LINES = 32
_TAIL_BYTES = 256
_CHECKSUM = 8  # hexadecimal digits


class DivergedLog(Exception):
    """A log that begins as one read before does, but goes on differently. Read it again."""


class FingerprintIndex:
    """The fingerprints of what has been read, indexed by their first line."""

    def __init__(self, earlier: Iterable[Fingerprint]) -> None:
        self.added: list[Fingerprint] = []
        self._ruled_out: list[Fingerprint] = []  # for the log that is being read
        self._by_first_line: dict[str, list[Fingerprint]] = defaultdict(list)
        for fingerprint in earlier:
            self._by_first_line[fingerprint.head[:_CHECKSUM]].append(fingerprint)

    def has_all(self, log: bytes) -> bool:
        """Whether just this whole log was read before."""
        ending = len(log), crc32(log[-_TAIL_BYTES:])
        known = self._matching(_head(_first_lines(log))) if self._by_first_line else []
        return any((one.size, one.tail) == ending for one in known)

    def new_bytes(self, pieces: Iterator[bytes]) -> Iterator[tuple[bytes, int]]:
        """Each piece of a log, and where in it the lines that were not read before begin."""
        head, known, size, tail = "", None, 0, b""
        for piece in pieces:
            if not size:
                head = _head(_first_lines(piece))
                others = (one for one in self._matching(head) if one not in self._ruled_out)
                known = next(others, None)
            start = min(max(known.size - size, 0), len(piece)) if known else 0
            if known and size + start == known.size and start:
                if crc32(_tail(tail, piece, start)) != known.tail:
                    self._ruled_out.append(known)
                    raise DivergedLog
                start = piece.find(b"\n", start - 1) + 1 or len(piece)  # that line had no newline
            yield piece, start
            size, tail = size + len(piece), _tail(tail, piece, len(piece))
        self._ruled_out.clear()
        if size > (known.size if known else 0):
            self._add(Fingerprint(head, size, crc32(tail)))

    def new_rows(self, table: pl.DataFrame, unterminated: bool = False) -> int:
        """The first row of a table that was not read before.

        The last row of an `unterminated` file may yet grow, so it is no part of the checksums.
        """

        def checksum(rows: int) -> int:
            found = crc32(table.clear().write_csv().encode())
            for some in table.head(rows).iter_slices():
                found = crc32(some.write_csv(include_header=False).encode(), found)
            return found

        fixed = len(table) - (unterminated and len(table) > 1)
        head = table.head(min(fixed, _HEAD_LINES)).write_csv(include_header=False)
        head = _head(head.encode().splitlines())
        known = (one for one in self._matching(head) if one.size <= len(table))
        sizes = (one.size for one in known if one.tail in map(checksum, [one.size, one.size - 1]))
        if (start := next(sizes, 0)) < len(table):
            self._add(Fingerprint(head, len(table), checksum(fixed)))
        return start

    def _matching(self, head: str) -> list[Fingerprint]:
        """Those whose first lines agree with these as far as both go, the longest first."""
        candidates = self._by_first_line.get(head[:_CHECKSUM], [])
        matching = [
            one for one in candidates if one.head.startswith(head) or head.startswith(one.head)
        ]
        return sorted(matching, key=lambda one: -one.size)

    def _add(self, fingerprint: Fingerprint) -> None:
        self.added.append(fingerprint)
        self._by_first_line[fingerprint.head[:_CHECKSUM]].append(fingerprint)


def _first_lines(piece: bytes) -> list[bytes]:
    """Whole lines that are no comments, since all the files of a server share those."""
    *whole, last = piece[: 1 << 18].split(b"\n")
    return [line for line in whole if line.strip() and not line.startswith(b"#")] or [last]


def _head(lines: list[bytes]) -> str:
    return "".join(f"{crc32(line):08x}" for line in lines[:_HEAD_LINES])


def _tail(earlier: bytes, piece: bytes, end: int) -> bytes:
    return (earlier + piece[max(end - _TAIL_BYTES, 0) : end])[-_TAIL_BYTES:]
