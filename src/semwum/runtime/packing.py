"""Data that waits for its next use: compressed, in memory or in a temporary file."""

import io
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock

import polars as pl
import polars.selectors as cs

from semwum.core.errors import SemwumError


class SpillFile:
    """A temporary file that has no name, so that it goes however the process ends."""

    def __init__(self) -> None:
        with _explained():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = Lock()
        weakref.finalize(self, self._file.raw.close)

    def append(self, data: bytes) -> "Spilled":
        with self._lock, _explained():
            start = self._file.seek(0, io.SEEK_END)
            self._file.write(data)
            self._file.flush()
        return Spilled(self, range(start, start + len(data)))

    def read(self, place: range) -> bytes:
        with self._lock:
            self._file.seek(place.start)
            return self._file.read(len(place))


@dataclass(frozen=True)
class Spilled:
    """Bytes in a `SpillFile`. `bytes()` reads them, and so does copying or pickling."""

    file: SpillFile
    place: range

    def __bytes__(self) -> bytes:
        return self.file.read(self.place)

    def __len__(self) -> int:
        return len(self.place)

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)


@dataclass(frozen=True)
class Packed:
    """A frame as compressed Arrow data, from which a query reads only the columns that it needs."""

    schema: pl.Schema
    data: bytes | Spilled

    @classmethod
    def of(cls, frame: pl.DataFrame, file: SpillFile | None = None) -> "Packed":
        """Pack a frame, into a file if one is given. Columns of nulls take no room."""
        filled = [column.name for column in frame if column.count()] or frame.columns
        plain = frame.select(filled).with_columns(cs.enum().to_physical())  # which is quicker
        plain.write_ipc(buffer := io.BytesIO(), compression="lz4", record_batch_size=len(frame) + 1)
        data = buffer.getvalue()
        return cls(frame.schema, file.append(data) if file else data)

    def lazy(self) -> pl.LazyFrame:
        rows = pl.scan_ipc(bytes(self.data))
        filled = rows.collect_schema()
        rows = rows.with_columns(
            pl.col(name).cat.to(kind) if name in filled else pl.lit(None, kind).alias(name)
            for name, kind in self.schema.items()
            if name not in filled or kind == pl.Enum
        )
        return rows.select(self.schema.names())

    def __sizeof__(self) -> int:
        """Dask asks this when it chooses what to move, or to put on a worker's disk."""
        return len(self.data)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SemwumError(
            f"A large input needs temporary files, which cannot be written: {error.strerror}. "
            "Set the environment variable TMPDIR to a folder with more room."
        ) from error
