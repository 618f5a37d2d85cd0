"""From what the user names to blocks of log lines and event tables, none of them twice."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from semwum.arguments import several
from semwum.errors import SemwumError
from semwum.inputs import CutOff, Input, Inputs, chunks, files_in, is_path, is_stream, joined
from semwum.logs.audit import Fingerprint
from semwum.logs.blocks import Block, as_text, merged, sections, whole_lines
from semwum.logs.events import Events, named_columns, read_events
from semwum.logs.fingerprints import Diverged, Seen
from semwum.logs.formats import Format
from semwum.logs.recognition import NotALog, first_bad_line, recognise, refusal
from semwum.logs.settings import LogSettings
from semwum.progress import notes
from semwum.tables.reading import PARQUET, ZIP

_HEAD_BYTES = 1 << 20
_ROTATED = re.compile(r"(?:\.(\d{1,3})|([.-]\d[\d-]+))?(?:\.(?:gz|bz2|xz|zst))?$")


class Sources:
    """Iterating opens each input once, in turn. Afterwards `seen.added` tells what was read."""

    def __init__(self, inputs: Inputs, settings: LogSettings, skip: Iterable[Fingerprint]) -> None:
        self.inputs = several(inputs)
        self.settings, self.seen = settings, Seen(skip)
        self._likely: Format | None = None  # files that come together are mostly alike
        self._found_any = False

    def __iter__(self) -> Iterator[Block | Events]:
        files: dict[str, bool] = {}  # each name, and whether the user gave it
        for source in self.inputs:
            if not is_path(source):
                yield self._events(source, "The data frame")
            elif (inside := files_in(source)) is None:
                files[str(source)] = True
            else:
                files.update({name: files.get(name, False) for name in inside})
        tables: list[Events] = []
        yield from merged(self._blocks(files, tables))
        yield from tables
        if not self._found_any:
            named = [str(one) for one in self.inputs if is_path(one)]
            raise SemwumError(
                f"{', '.join(named)[:300] or 'The input'} is empty, or "
                "holds nothing to read. Give an access log or an event table."
            )

    def _blocks(self, files: dict[str, bool], tables: list[Events]) -> Iterator[Block]:
        for name in sorted(files, key=_oldest_first):
            try:
                yield from self._file(name, tables)
            except (NotALog, CutOff) as error:
                if files[name]:
                    raise
                notes.warning("Skipped: %s.", str(error).partition(". ")[0])

    def _file(
        self, name: str, tables: list[Events], unlike: tuple[Fingerprint, ...] = ()
    ) -> Iterator[Block]:
        head, content = _peek(chunks(name))
        is_binary = head.startswith((PARQUET, ZIP))
        text = b"" if is_binary else as_text(head)
        if format := recognise(text, self.settings, self._likely):
            self._likely = format
            try:
                yield from self._log(name, format, content, unlike)
            except Diverged as diverged:
                cause = f"{name} starts like a log read before, but goes on differently"
                if is_stream(name):
                    raise SemwumError(f"{cause}. Save it to a file and give that.") from None
                notes.warning("%s: all of it is read.", cause)
                yield from self._file(name, tables, (*unlike, diverged.lookalike))
        elif (named := named_columns(text, self.settings)) or is_binary:
            try:
                tables.append(self._events(joined(content, name), name))
            except SemwumError as error:
                if named >= 2:  # surely meant as an event table, so never passed over
                    raise
                raise NotALog(str(error)) from error
        elif bad_line := first_bad_line(text, self.settings):
            raise refusal(name, bad_line, self.settings)
        else:
            joined(content, name)  # an archive that is cut off at its start is not empty

    def _log(
        self, name: str, format: Format, content: Iterator[bytes], unlike: tuple[Fingerprint, ...]
    ) -> Iterator[Block]:
        old = new = 0
        for piece, start in self.seen.new_bytes(whole_lines(content, name), unlike):
            old, new = old + start, new + len(piece) - start
            stretches = list(sections(piece, format))
            for format, begin, end in stretches:
                if data := piece[max(begin, start) : end]:
                    yield Block(name, format, data)
        self._note(name, old, new)

    def _events(self, source: Input | bytes, name: str) -> Events:
        table = read_events(source, name, self.settings)
        rows = self.seen.new_rows(table)
        self._note(name, len(table) - len(rows), len(rows))
        return Events(name, rows.with_columns(is_view=True))

    def _note(self, name: str, old: int, new: int) -> None:
        self._found_any |= bool(old or new)
        if old:
            outcome = "only its new lines count" if new else "it is skipped"
            notes.info("%s was read before: %s.", name, outcome)


def is_log(source: Input, settings: LogSettings | None = None) -> bool:
    """Whether a file or folder holds an access log. A pipe is not looked at."""
    if not is_path(source) or is_stream(source):
        return False
    heads = (_peek(chunks(name))[0] for name in files_in(source) or [str(source)])
    return any(recognise(as_text(head), settings or LogSettings()) for head in heads)


def _peek(content: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The start of some content, and all of it. If it is cut off, that shows only in the whole."""
    first: list[bytes] = []
    try:
        while sum(map(len, first)) < _HEAD_BYTES and (chunk := next(content, b"")):
            first.append(chunk)
    except CutOff as error:
        content = _failing(error)
    return b"".join(first)[:_HEAD_BYTES], chain(first, content)


def _failing(error: Exception) -> Iterator[bytes]:
    yield from ()
    raise error


def _oldest_first(name: str) -> tuple[str, int, str]:
    """`access.log.2.gz`, `access.log.1`, `access.log`. The order matters only for ties in time."""
    stem, number, date, _ = _ROTATED.split(name, maxsplit=1)
    return stem, -1000 if date else -int(number or 0), name
