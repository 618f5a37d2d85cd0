"""From what the user names to blocks of log lines and event tables, none of them twice."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from semwum.errors import SemwumError
from semwum.inputs import BLOCK_BYTES, chunks, files_in, joined
from semwum.logs.audit import Fingerprint
from semwum.logs.blocks import Block, w3c_sections, whole_lines
from semwum.logs.events import Events, has_event_header, read_events
from semwum.logs.fingerprints import Diverged, Seen
from semwum.logs.formats import Format, W3cFormat
from semwum.logs.recognition import NotALog, first_bad_line, recognise, refusal
from semwum.logs.settings import LogSettings
from semwum.progress import notes
from semwum.tables.reading import PARQUET, ZIP

_HEAD_BYTES = 1 << 20


class Sources:
    """Iterating opens each input once, in turn. Afterwards `seen.added` tells what was read."""

    def __init__(self, inputs: Any, settings: LogSettings, skip: Iterable[Fingerprint]) -> None:
        self.inputs = (
            list(inputs) if isinstance(inputs, list | tuple | set | Iterator) else [inputs]
        )
        self.settings, self.seen = settings, Seen(skip)
        self._likely: Format | None = None  # files that come together are mostly alike
        self._usable = 0

    def __iter__(self) -> Iterator[Block | Events]:
        """Small files of one format are joined, since each block has a fixed cost."""
        held: list[Block] = []
        size = 0
        for part in self._parts():
            is_small = isinstance(part, Block) and len(part.data) < _HEAD_BYTES // 4
            if held and not (is_small and part.format == held[0].format and size < BLOCK_BYTES):  # type: ignore[union-attr]
                yield _merged(held)
                held, size = [], 0
            if isinstance(part, Block) and is_small:
                held.append(part)
                size += len(part.data)
            else:
                yield part
        if held:
            yield _merged(held)

    def _parts(self) -> Iterator[Block | Events]:
        files: dict[str, bool] = {}  # each name, and whether the user gave it
        for source in self.inputs:
            if not isinstance(source, str | os.PathLike):
                yield self._events(source, "The data frame")
            elif (inside := files_in(source)) is None:
                files[str(source)] = True
            else:
                files = dict.fromkeys(inside, False) | files
        for name in sorted(files, key=_oldest_first):
            try:
                yield from self._file(name)
            except NotALog as error:
                if files[name]:
                    raise
                notes.warning("Skipped: %s.", str(error).partition(". ")[0])
        if not self._usable:
            named = ", ".join(map(str, self.inputs))[:300] or "the input"
            raise SemwumError(
                f"There is nothing to read in {named}: it is empty, or holds no log. Give an access log or an event table."
            )

    def _file(self, name: str, unlike: tuple[Fingerprint, ...] = ()) -> Iterator[Block | Events]:
        head, content = _peek(chunks(name))
        is_binary = head.startswith((PARQUET, ZIP))
        text = b"" if is_binary else next(whole_lines(iter([head]), name), b"")
        format = recognise(text, self.settings, self._likely)
        if format:
            self._likely = format
            try:
                yield from self._log(name, format, content, unlike)
            except Diverged as diverged:
                if name == "-" or (Path(name).exists() and not Path(name).is_file()):
                    raise SemwumError(
                        f"{name} starts like a log read before but goes on differently. "
                        "Save it to a file and give that."
                    ) from None
                notes.warning("%s starts like a log read before but differs; all is read.", name)
                yield from self._file(name, (*unlike, diverged.lookalike))
        elif is_binary or has_event_header(text, self.settings):
            yield self._events(joined(content, name), name)
        elif bad_line := first_bad_line(text, self.settings):
            raise refusal(name, bad_line, self.settings)
        else:
            notes.info("%s is empty.", name)

    def _log(
        self, name: str, format: Format, content: Iterator[bytes], unlike: tuple[Fingerprint, ...]
    ) -> Iterator[Block]:
        old = new = 0
        for piece, start in self.seen.new_bytes(whole_lines(content, name), unlike):
            old, new = old + start, new + len(piece) - start
            sections: Iterable[tuple[Format, int, int]] = [(format, 0, len(piece))]
            if isinstance(format, W3cFormat):
                sections = w3c_sections(piece, format)
            for format, begin, end in sections:
                if data := piece[max(begin, start) : end]:
                    yield Block(name, format, data)
        self._note(name, old, new)

    def _events(self, source: Any, name: str) -> Events:
        table = read_events(source, name, self.settings)
        rows = self.seen.new_rows(table)
        self._note(name, len(table) - len(rows), len(rows))
        return Events(name, rows)

    def _note(self, name: str, old: int, new: int) -> None:
        self._usable += bool(old or new)
        if old:
            notes.info(
                "%s was read before%s.",
                name,
                ": only its new lines count" if new else ", and is skipped",
            )


def is_log(source: Any, settings: LogSettings) -> bool:
    """Whether a file or folder holds an access log. Standard input is not looked at."""
    if not isinstance(source, str | os.PathLike) or source == "-":
        return False
    heads = (_peek(chunks(name))[0] for name in files_in(source) or [source])
    return any(recognise(next(whole_lines(iter([head]), ""), b""), settings) for head in heads)


def _peek(content: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The start of some content, and all of it."""
    first: list[bytes] = []
    try:
        while sum(map(len, first)) < _HEAD_BYTES and (chunk := next(content, b"")):
            first.append(chunk)
    except SemwumError as error:
        if not first:
            raise NotALog(str(error)) if "cut off" in str(error) else error from None
        content = _failing(error)
    return b"".join(first)[:_HEAD_BYTES], chain(first, content)


def _failing(error: Exception) -> Iterator[bytes]:
    yield from ()
    raise error


def _merged(blocks: list[Block]) -> Block:
    lines = (block.data.removesuffix(b"\n") + b"\n" for block in blocks)
    return replace(blocks[0], data=b"".join(lines))


def _oldest_first(name: str) -> tuple[str, float, str]:
    """`access.log.2.gz`, `access.log.1`, `access.log`. The order matters only for ties in time."""
    found = re.fullmatch(
        r"(.*?)(?:\.(\d{1,3})|([.-]\d[\d-]+))?(?:\.(?:gz|bz2|xz|zst))?", name, re.S
    )
    assert found
    return found[1], -float("inf") if found[3] else -int(found[2] or 0), name
