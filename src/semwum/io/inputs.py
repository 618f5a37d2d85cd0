"""Opening users' files: paths, fsspec URLs and standard input, compressed or not."""

import codecs
import glob
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeGuard

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike

BLOCK_BYTES = 24 << 20
MAX_WHOLE_BYTES = 2 << 30  # of a file that is held in memory at once
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_ENCODINGS += ["utf-32-le", "utf-32-be"]


class Frame(Protocol):
    """A Polars or pandas data frame."""

    @property
    def columns(self) -> object: ...


Input = PathLike | Frame  # a path may also be a folder, an fsspec URL or "-"
Inputs = Input | Iterable[Input]
Texts = Input | Mapping[str, str]  # each page's text


class CutOff(SemwumError):
    """A compressed file that ends before it should."""


def is_path(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike)


def files_in(source: PathLike) -> list[str] | None:
    """The visible files of a folder, at any depth, or those a glob matches. None for one file."""
    name = str(source)
    if is_url(name):
        import fsspec

        try:
            system, path = fsspec.url_to_fs(name)
            if name.startswith("http") or "::" in name or system.isfile(path):
                return None
            found = system.glob(path) if "*" in path else system.find(path)
            return [system.unstrip_protocol(file) for file in found] or None
        except Exception as error:  # each file system has errors of its own
            raise _unreadable(name, error) from error
    path = Path(name)
    if "*" in name and not os.path.lexists(name):  # quoted, or from a shell that expands none
        matches = glob.glob(name, recursive=True)  # noqa: PTH207 (Path takes no absolute glob)
        return [match for match in matches if Path(match).is_file()] or None
    if name == "-" or not os.path.isdir(name):  # noqa: PTH112 (Path fails on an overlong name)
        return None
    depth = len(path.parts)
    visible = (f for f in path.rglob("*") if not any(p.startswith(".") for p in f.parts[depth:]))
    return [str(file) for file in visible if file.is_file()]


def is_stream(source: PathLike) -> bool:
    """Whether it can be read only once, as standard input and pipes can."""
    return source == "-" or Path(source).is_fifo() or Path(source).is_char_device()


def chunks(source: PathLike) -> Iterator[bytes]:
    """A file's bytes, decompressed. One that is cut off gives what it has, then raises CutOff."""
    from xopen import xopen

    name = str(source)
    try:
        with ExitStack() as stack:
            raw: Any = sys.stdin.buffer if name == "-" else stack.enter_context(_open(name))
            file = xopen(raw if hasattr(raw, "peek") else io.BufferedReader(raw), "rb", threads=0)
            # Little is unpacked at a time, since a read that fails loses what it had unpacked.
            while chunk := file.read1(_to_line_end(raw) if file is raw else 1 << 16):  # type: ignore[attr-defined]
                yield chunk
    except EOFError as error:
        raise CutOff(f"{name} is cut off before its end. Copy it again.") from error
    except Exception as error:  # each file system and compression has errors of its own
        raise _unreadable(name, error) from error


def read_bytes(source: PathLike, limit: int = -1) -> bytes:
    """A file's bytes, decompressed: all of them, or the first `limit`."""
    return joined(chunks(source), str(source), limit)


def joined(pieces: Iterator[bytes], name: str, limit: int = -1) -> bytes:
    """The pieces as one, or their first `limit` bytes. More than MAX_WHOLE_BYTES is refused."""
    whole = io.BytesIO()
    for piece in pieces:
        whole.write(piece)
        if 0 <= limit <= whole.tell():
            return whole.getvalue()[:limit]
        if whole.tell() > MAX_WHOLE_BYTES:
            raise SemwumError(
                f"{name} holds more than {MAX_WHOLE_BYTES >> 30} GB. Split it into smaller files."
            )
    return whole.getvalue()


def decoded(data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252."""
    return data.decode(_encoding(data), "replace").lstrip("\ufeff")


def as_utf8(data: bytes) -> bytes:
    """The same text in UTF-8, with no copy if it is in that already."""
    return data if _encoding(data) == "utf-8" else decoded(data).encode()


def ascii_compatible(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """A stream of text with UTF-16 and UTF-32 as UTF-8, and with a newline for a lone return.

    Other bytes stay as they are, since in a log they are those of a requested URL.
    """
    first = next(pieces, b"")
    pieces = chain([first.removeprefix(codecs.BOM_UTF8)], pieces)
    if (encoding := _encoding(first[:4096])).lower().startswith(("utf-16", "utf-32")):
        pieces = map(str.encode, codecs.iterdecode(pieces, encoding, "replace"))
    if b"\n" not in first and b"\r" in first.rstrip():
        pieces = (piece.replace(b"\r", b"\n") for piece in pieces)
    yield from pieces


def _encoding(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # saves loading the detector
        return "utf-8"
    from chardet import detect

    found = detect(data, max_bytes=MAX_WHOLE_BYTES, include_encodings=_ENCODINGS)
    return found["encoding"] or "utf-8"


def _to_line_end(file: BinaryIO) -> int:
    """The size of a block that ends with a line, so that it need not be copied to be cut."""
    if not file.seekable():
        return BLOCK_BYTES
    start = file.tell()
    file.seek(start + BLOCK_BYTES)
    extra = len(file.readline(1 << 16))
    file.seek(start)
    return BLOCK_BYTES + extra


def is_url(source: PathLike) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+(://|::)", str(source)))


def _open(name: str) -> Any:
    if not is_url(name):
        return Path(name).open("rb")
    import fsspec

    streamed: dict[str, Any] = {"block_size": 0} if name.startswith("http") else {}
    return fsspec.open(name, "rb", **streamed)


def _unreadable(name: str, error: Exception) -> SemwumError:
    cause = "no such file" if isinstance(error, FileNotFoundError) else None
    cause = cause or getattr(error, "strerror", None) or str(error).rstrip(".")
    return SemwumError(f"Cannot read {name}: {cause}. Check its path, and that it is whole.")
