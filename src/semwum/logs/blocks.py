"""Cutting a log into blocks of whole lines, each in one known format."""

import codecs
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from semwum.errors import SemwumError
from semwum.inputs import BLOCK_BYTES, CutOff
from semwum.logs.fields import find_fields
from semwum.logs.formats import Format, W3cFormat
from semwum.progress import notes

MAX_LINE_BYTES = 16 << 20
_SMALL_BYTES = 1 << 18
FIELDS_LINE = re.compile(rb"#Fields:([^\n]*)")


@dataclass(frozen=True)
class Block:
    name: str
    format: Format
    data: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        """A block travels compressed, since a scheduler holds it until the reading ends."""
        return _unpacked, (self.name, self.format, zlib.compress(self.data, 1))


def _unpacked(name: str, format: Format, packed: bytes) -> Block:
    return Block(name, format, zlib.decompress(packed))


def whole_lines(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """A file's bytes in large pieces that end where a line does. UTF-16 becomes UTF-8."""
    held: list[bytes] = []
    size = 0
    try:
        for chunk in _in_utf8(chunks):
            size += len(chunk)
            if size >= BLOCK_BYTES and (end := chunk.rfind(b"\n") + 1):
                yield _checked(b"".join(filter(None, [*held, chunk[:end]])), name)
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
        yield _checked(last, name)


def _checked(lines: bytes, name: str) -> bytes:
    """The lines, if none is too long. Each step leaps to the last line end within the limit."""
    start = 0
    while len(lines) - start > MAX_LINE_BYTES:
        if not (start := lines.rfind(b"\n", start, start + MAX_LINE_BYTES + 1) + 1):
            raise _overlong(name)
    return lines


def _overlong(name: str) -> SemwumError:
    return SemwumError(f"{name} has a line of over {MAX_LINE_BYTES >> 20} MB. Give an access log.")


def as_text(head: bytes) -> bytes:
    """A file's first bytes as `whole_lines` gives them."""
    return b"".join(_in_utf8(iter([head])))


def sections(data: bytes, format: Format) -> Iterator[tuple[Format, int, int]]:
    """The stretches of some lines that are in one format. Only a W3C log changes it midway."""
    start = 0
    for found in FIELDS_LINE.finditer(data) if isinstance(format, W3cFormat) else ():
        following = w3c_format(found)
        if following != format and data[found.start() - 1 : found.start()] in (b"", b"\n"):
            yield format, start, found.start()
            format, start = following, found.start()
    yield format, start, len(data)


def merged(blocks: Iterator[Block]) -> Iterator[Block]:
    """The same lines, with small blocks of one format joined, since each has a fixed cost."""
    held: list[Block] = []
    size = 0
    for block in blocks:
        is_small = len(block.data) < _SMALL_BYTES
        if held and not (is_small and block.format == held[0].format and size < BLOCK_BYTES):
            yield _joined(held)
            held, size = [], 0
        if is_small:
            held.append(block)
            size += len(block.data)
        else:
            yield block
    if held:
        yield _joined(held)


def _joined(blocks: list[Block]) -> Block:
    name = blocks[0].name + " and the files after it" * (blocks[-1].name != blocks[0].name)
    lines = (block.data.removesuffix(b"\n") + b"\n" for block in blocks)
    return Block(name, blocks[0].format, b"".join(lines))


def w3c_format(fields_line: re.Match[bytes]) -> W3cFormat:
    names = tuple(fields_line[1].decode(errors="replace").split())
    above = fields_line.string[max(fields_line.start() - 1000, 0) : fields_line.start()]
    dates = [] if "date" in find_fields(names).values() else re.findall(rb"Date: *([\w-]+)", above)
    return W3cFormat(names, dates[-1].decode() if dates else None)


def _in_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from map(str.encode, codecs.iterdecode(chain([first], chunks), "utf-16", "replace"))
    elif b"\n" not in first and b"\r" in first.rstrip():
        yield from (chunk.replace(b"\r", b"\n") for chunk in chain([first], chunks))
    else:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
