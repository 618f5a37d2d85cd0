"""Cutting a log into blocks of whole lines, each in one known format."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from semwum.core.errors import SemwumError
from semwum.io.inputs import BLOCK_BYTES, CutOff
from semwum.logs.formats import LogFormat
from semwum.logs.requests import parse_requests, split_lines
from semwum.logs.text_parsers import FIELDS_LINE, TemplateParser, W3cParser
from semwum.runtime.progress import notes

MAX_LINE_BYTES = 16 << 20
SMALL_BYTES = 1 << 18  # of a file or block that is handled together with others
_CONTEXT_BYTES = 1 << 13


@dataclass(frozen=True)
class Block:
    """Whole lines of the log `name`, in UTF-8."""

    name: str
    format: LogFormat
    data: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        """A block travels compressed, since a scheduler holds it until the reading ends."""
        return _unpacked, (self.name, self.format, zlib.compress(self.data, 1))


def _unpacked(name: str, format: LogFormat, packed: bytes) -> Block:
    return Block(name, format, zlib.decompress(packed))


def whole_lines(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """A file's bytes in large pieces that end where a line does."""
    held: list[bytes] = []
    size = 0
    try:
        for chunk in chunks:
            size += len(chunk)
            if size >= BLOCK_BYTES and (end := chunk.rfind(b"\n") + 1):
                yield _refuse_long_lines(b"".join(filter(None, [*held, chunk[:end]])), name)
                held, size = [chunk[end:]], len(chunk) - end
            elif size > BLOCK_BYTES + MAX_LINE_BYTES:
                raise _overlong(name)
            else:
                held.append(chunk)
    except CutOff:
        rest = b"".join(held)
        held = [rest[: rest.rfind(b"\n") + 1]]
        notes.warning("%s is cut off before its end; the whole lines that it has are read.", name)
    if last := b"".join(held):
        yield _refuse_long_lines(last, name)


def _refuse_long_lines(lines: bytes, name: str) -> bytes:
    """The lines, if none is too long. Each step leaps to the last line end within the limit."""
    start = 0
    while len(lines) - start > MAX_LINE_BYTES:
        if not (start := lines.rfind(b"\n", start, start + MAX_LINE_BYTES + 1) + 1):
            raise _overlong(name)
    return lines


def _overlong(name: str) -> SemwumError:
    return SemwumError(f"{name} has a line of over {MAX_LINE_BYTES >> 20} MB. Give an access log.")


def half_written(piece: bytes, format: LogFormat, date_order: str | None) -> bytes:
    """A last line that has no newline and is not whole, or nothing.

    Half a line may parse, as Combined cut before its agent does. It then has fewer quotes than the
    requests before it.
    """
    if not (last := piece[piece.rfind(b"\n") + 1 :]).strip() or last.startswith(b"#"):
        return b""
    before = piece[-len(last) - _CONTEXT_BYTES : -len(last) - 1].rpartition(b"\n")[2]
    if not before.startswith(b"#") and _ending(last) == _ending(before):  # this saves parsing it
        return b""
    *_, (format, start, _) = sections(piece, format)
    lines = split_lines(piece[max(start, len(piece) - len(last) - _CONTEXT_BYTES) :])
    rows = parse_requests(lines, format, date_order)["row"]
    if rows.last() != len(lines) - 1:
        return last
    quotes = lines[rows].str.count_matches(r'(?:^|[^\\])"').to_list()
    is_short = quotes[-1] < min(quotes[:-1], default=0)
    return last if is_short and isinstance(format.parser, TemplateParser) else b""


def _ending(line: bytes) -> tuple[int, int, bytes]:
    """A line's quotes, its fields after the last of them, and its closing marks."""
    rest = line.rpartition(b'"')[2].removesuffix(b"\r")
    return line.count(b'"'), len(rest.split()), rest[len(rest.rstrip(b"]} \t")) :]


def sections(data: bytes, format: LogFormat) -> Iterator[tuple[LogFormat, int, int]]:
    """The format, start and end of each run of lines in one format. Only W3C changes midway."""
    start = 0
    for found in FIELDS_LINE.finditer(data) if isinstance(format.parser, W3cParser) else ():
        following = replace(format, parser=W3cParser.of(found))
        if following != format and data[found.start() - 1 : found.start()] in (b"", b"\n"):
            yield format, start, found.start()
            format, start = following, found.start()
    yield format, start, len(data)


def merged(blocks: Iterator[Block]) -> Iterator[Block]:
    """The same lines, with small blocks of one format joined, since each has a fixed cost."""
    held: dict[LogFormat, list[Block]] = {}
    size = 0
    for block in blocks:
        is_small = len(block.data) < SMALL_BYTES
        if not is_small or size >= BLOCK_BYTES:
            yield from map(_joined, held.values())
            held, size = {}, 0
        if is_small:
            held.setdefault(block.format, []).append(block)
            size += len(block.data)
        else:
            yield block
    yield from map(_joined, held.values())


def _joined(blocks: list[Block]) -> Block:
    name = blocks[0].name + " and the files after it" * (blocks[-1].name != blocks[0].name)
    lines = (block.data.removesuffix(b"\n") + b"\n" for block in blocks)
    return Block(name, blocks[0].format, b"".join(lines))
