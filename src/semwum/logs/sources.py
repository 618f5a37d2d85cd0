"""From the user's inputs to blocks of log lines and event tables, none of them twice."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import PurePath

import polars as pl

from semwum.core.arguments import several
from semwum.core.errors import SemwumError
from semwum.io.inputs import (
    BLOCK_BYTES,
    CutOff,
    Input,
    Inputs,
    ascii_compatible,
    chunks,
    files_in,
    is_path,
    is_stream,
    joined,
)
from semwum.logs.audit import Fingerprint
from semwum.logs.blocks import SMALL_BYTES, Block, half_written, merged, sections, whole_lines
from semwum.logs.events import Events, is_event_table, looks_like_table, read_events, table_columns
from semwum.logs.fingerprints import DivergedLog, FingerprintIndex
from semwum.logs.formats import LogFormat
from semwum.logs.own_outputs import is_own_table, own_output
from semwum.logs.recognition import UnknownFormat, first_bad_line, layout, recognise, refusal
from semwum.logs.settings import LogSettings
from semwum.runtime.progress import notes
from semwum.tables import PARQUET, ZIP, load_table, without_half_row

_HEAD_BYTES = 1 << 20
_MANY_FILES = 20  # of one layout; fewer are recognised one by one
_MAX_NAMED = 5  # skipped files that get a note each
_SAMPLE_ROWS, _BATCH_ROWS = 200, 20_000
_ROTATED = re.compile(r"(?:\.(\d{1,3})|([.-]\d[\d-]+))?(?:\.(?:gz|bz2|xz|zst))?$")
_AGENT_WARNINGS = {
    "not found": "The user agents in %s were not found, so robots that name themselves are kept. "
    "Give the server's format string as `log_format=`.",
    "absent": "%s has no user agents, so robots that name themselves cannot be told apart. "
    "If you can, add that field to the server's log format.",
}


@dataclass
class _OpenFile:
    name: str
    head: bytes
    content: Iterator[bytes]  # all of it, from the start
    is_small: bool  # and whole, so that `head` is all of it
    format: LogFormat | None = None  # if it was recognised together with others

    @classmethod
    def of(cls, name: str) -> "_OpenFile":
        """If the file is cut off, that shows only when its content is read."""
        content, first = chunks(name), list[bytes]()
        try:
            while sum(map(len, first)) < _HEAD_BYTES and (chunk := next(content, b"")):
                first.append(chunk)
            is_small = sum(map(len, first)) < SMALL_BYTES
        except CutOff as error:
            content, is_small = _raising(error), False
        return cls(name, b"".join(first)[:_HEAD_BYTES], chain(first, content), is_small)

    @cached_property
    def text(self) -> bytes:
        """The head in UTF-8, or nothing if it is binary."""
        is_binary = self.head.startswith((PARQUET, ZIP))
        return b"" if is_binary else b"".join(ascii_compatible(iter([self.head])))


class Sources:
    """Iterating opens each input once, in turn. Afterwards `seen.added` tells what was read."""

    def __init__(
        self,
        inputs: Inputs,
        settings: LogSettings,
        skip: Iterable[Fingerprint],
        may_be_empty: bool = False,
    ) -> None:
        self.inputs, self.may_be_empty = several(inputs), may_be_empty
        self.settings, self.seen = settings, FingerprintIndex(skip)
        self._found_any = self._warned_of_agents = False
        self._folders: dict[str, str | None] = {}  # of each file; None if the user named it
        self._tables: list[tuple[Events, bool]] = []  # each with whether it lacks a last newline
        self._logs: Counter[str | None] = Counter()  # how many each folder has
        self._skipped: list[str] = []  # the files that held nothing new

    def __iter__(self) -> Iterator[Block | Events]:
        yield from merged(self._blocks())
        yield from self._events()
        if len(self._skipped) > _MAX_NAMED:
            notes.info("%s files were read before: they are skipped.", f"{len(self._skipped):,}")
        else:
            for name in self._skipped:
                notes.info("%s was read before: it is skipped.", name)
        if not self._found_any:
            named = [str(one) for one in self.inputs if is_path(one)]
            cause = f"{', '.join(named)[:300] or 'The input'} is empty, or holds nothing to read."
            if not self.may_be_empty:
                raise SemwumError(f"{cause} Give an access log or an event table.")
            notes.warning("%s", cause)

    def _blocks(self) -> Iterator[Block]:
        """The lines of all logs. Event tables are set aside."""
        for source in self.inputs:
            if not is_path(source):
                yield from self._input(source, "The data frame")
            elif (inside := files_in(source)) is None:
                self._folders[str(source)] = None
            else:
                self._folders = dict.fromkeys(inside, str(source)) | self._folders
        for file in self._opened(sorted(self._folders, key=_oldest_first)):
            try:
                yield from self._input(file, file.name)
            except (UnknownFormat, CutOff) as error:
                if self._folders[file.name] is None:
                    raise
                notes.warning("Skipped: %s.", str(error).partition(". ")[0])

    def _opened(self, names: list[str]) -> Iterator[_OpenFile]:
        """The files in turn, but for small logs that were read before.

        Small files wait for one another, so that their formats are recognised together.
        """
        held, size = [], 0
        for name in names:
            file = _OpenFile.of(name)
            if file.is_small and self.seen.has_all(file.text):
                self._logs[self._folders[name]] += 1
                self._note(name, len(file.text), 0)
                continue
            held.append(file)
            if not file.is_small or (size := size + len(file.head)) > BLOCK_BYTES:
                yield from self._with_formats(held)
                held, size = [], 0
        yield from self._with_formats(held)

    def _with_formats(self, files: list[_OpenFile]) -> list[_OpenFile]:
        """Recognising a small file takes far longer than parsing it, and it shows too little."""
        alike = defaultdict(list)
        for file in files:
            alike[layout(file.text) if file.is_small else None].append(file)
        for key, group in alike.items():
            if key and len(group) >= _MANY_FILES:
                format = recognise(b"\n".join(file.text for file in group), self.settings)
                for file in group:
                    file.format = format
        return files

    def _input(self, source: _OpenFile | Input, name: str) -> Iterator[Block]:
        """One file or frame. It is opened again if it only seemed to have been read before."""
        is_file = isinstance(source, _OpenFile)
        try:
            yield from (
                self._file(source) if isinstance(source, _OpenFile) else self._table(source, name)
            )
        except DivergedLog:
            if is_file and is_stream(name):
                raise SemwumError(
                    f"{name} starts like a log read before, but goes on differently. "
                    "Save it to a file and give that."
                ) from None
            yield from self._input(_OpenFile.of(name) if is_file else source, name)

    def _file(self, file: _OpenFile) -> Iterator[Block]:
        name, head, text, content = file.name, file.head, file.text, file.content
        if kind := own_output(head):
            raise UnknownFormat(
                f"{name} is {kind} that semwum wrote. Give an access log or an event table."
            )
        if format := file.format or recognise(text, self.settings):
            yield from self._log(name, format, ascii_compatible(content))
        elif head.startswith((PARQUET, ZIP)) or looks_like_table(text, self.settings):
            yield from self._table_file(joined(content, name), name, text)
        elif (bad := first_bad_line(text, self.settings)) and (
            b"\n" in text or not self._logs.total()
        ):
            raise refusal(name, bad, self.settings)
        else:  # empty, or with half a line, as a log is just after its rotation
            joined(content, name)  # an archive that is cut off at its start is not empty
            self._logs[self._folders[name]] += "log" in PurePath(name).name

    def _log(self, name: str, format: LogFormat, content: Iterator[bytes]) -> Iterator[Block]:
        """The lines of a log that were not read before. A half-written one is left for later."""
        self._logs[self._folders.get(name)] += 1
        if format.agents != "found" and not self._warned_of_agents:
            notes.warning(_AGENT_WARNINGS[format.agents], name)
            self._warned_of_agents = True
        old, new, half = 0, 0, b""

        def pieces() -> Iterator[bytes]:
            nonlocal half
            for piece in whole_lines(content, name):
                half = half_written(piece, format, self.settings.date_order)
                yield piece.removesuffix(half)

        for piece, start in self.seen.new_bytes(pieces()):
            old, new = old + start, new + len(piece) - start
            # It is counted as unparsed, unless that would be most of what is new and so an error.
            if half and piece.count(b"\n", start) > 1:
                piece += half[:20] + b" (half written)"
            stretches = list(sections(piece, format))
            for format, begin, end in stretches:
                if data := piece[max(begin, start) : end]:
                    yield Block(name, format, data)
        self._note(name, old, new)

    def _table_file(self, data: bytes, name: str, head: bytes) -> Iterator[Block]:
        try:
            yield from self._table(without_half_row(data, name), name)
        except SemwumError as error:
            if is_event_table(head, self.settings):  # so it is never skipped
                raise
            raise UnknownFormat(str(error)) from error

    def _table(self, source: Input | bytes, name: str) -> Iterator[Block]:
        """A table of requests as a log of JSON lines. A table of events is set aside."""
        table = load_table(source, table_columns(self.settings), name)
        if format := recognise(_json_lines(table.head(_SAMPLE_ROWS)), self.settings):
            content = map(_json_lines, table.iter_slices(_BATCH_ROWS))
            yield from self._log(name, format, content)
        else:
            unterminated = isinstance(source, bytes) and not source.endswith(b"\n")
            self._tables.append((read_events(table, name, self.settings), unterminated))

    def _events(self) -> Iterator[Events]:
        """The new rows of the event tables. Those of semwum's own count only alone in a folder."""
        own = {events.name for events, _ in self._tables if is_own_table(events.rows)}
        others = (self._folders.get(one.name) for one, _ in self._tables if one.name not in own)
        mixed = set(self._logs + Counter(others)) - {None}
        told: list[dict[str, str]] = []
        if self.settings.facets and not self._tables:
            notes.warning("No input is an event table, so `facets=` finds no column.")
        while self._tables:  # each is let go once it is read
            events, unterminated = self._tables.pop(0)
            if events.name in own and self._folders.get(events.name) in mixed:
                notes.warning("Skipped: %s is an event table that semwum wrote.", events.name)
                continue
            start = self.seen.new_rows(events.identifying, unterminated)
            self._note(events.name, start, len(events.rows) - start)
            if start < len(events.rows) and events.headers not in told:
                notes.info("%s: its columns are read as %s.", events.name, events.described_columns)
                told.append(events.headers)
            yield replace(events, rows=events.rows[start:])

    def _note(self, name: str, old: int, new: int) -> None:
        self._found_any |= bool(old or new)
        if old and new:
            notes.info("%s was read before: only its new lines count.", name)
        elif old:
            self._skipped.append(name)


def is_log(source: Input, settings: LogSettings | None = None) -> bool:
    """Whether a file or folder holds an access log in lines of text. A pipe is not looked at."""
    if not is_path(source) or is_stream(source):
        return False
    files = map(_OpenFile.of, files_in(source) or [str(source)])
    return any(recognise(file.text, settings or LogSettings()) for file in files)


def _json_lines(table: pl.DataFrame) -> bytes:
    """A JSON object for each row that is not empty, with text trimmed."""
    trimmed = pl.col(pl.String).str.strip_chars().replace("", None)
    table = table.select(pl.exclude(pl.Binary, pl.Object)).with_columns(trimmed)
    return table.filter(pl.any_horizontal(False, pl.all().is_not_null())).write_ndjson().encode()


def _raising(error: Exception) -> Iterator[bytes]:
    yield from ()
    raise error


def _oldest_first(name: str) -> tuple[str, int, str]:
    """`access.log.2.gz`, `access.log.1`, `access.log`. The order matters only for ties in time."""
    stem, number, date, _ = _ROTATED.split(name, maxsplit=1)
    return stem, -1000 if date else -int(number or 0), name
