"""The one reader of users' tables, and the one writer: CSV, TSV, Parquet and JSON Lines."""

import csv
import io
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from semwum.errors import SemwumError
from semwum.files import PathLike, replacing

Columns = Mapping[str, Sequence[str]]

SEPARATORS = ",\t;|"
TITLE_ROWS = 30
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_FORMULA = r"^('*[=+\-@\t\r])"


def read_table(
    source: Any, columns: Columns, *, optional: Collection[str] = (), headerless: bool = False
) -> pl.DataFrame:
    """The wanted columns of a file, an fsspec URL, or a Polars or pandas frame.

    `columns` maps each name to its other spellings, best first; case, spaces and punctuation do
    not matter. An `optional` one that is absent is left out. With `headerless`, a file that has no
    header is taken to hold the columns in the order given. Cells come as trimmed text, or null
    where empty; only dates and times that the source itself types stay so. Empty rows are skipped.
    """
    if isinstance(source, str | Path):
        from xopen import xopen

        name = str(source)
        try:
            with xopen(source, "rb", threads=0) as file:
                frame = _parse(file.read(), name, columns, optional, headerless)
        except (OSError, EOFError) as error:
            raise SemwumError(f"Cannot read {name}: {error}. Check the path.") from error
    else:
        name = "the data frame"
        frame = source if isinstance(source, pl.DataFrame) else pl.DataFrame(source.to_dict("list"))
    found = find_columns(frame.columns, columns)
    if missing := [column for column in columns if column not in found and column not in optional]:
        raise SemwumError(
            f"{name} has no `{missing[0]}` column: its columns are {', '.join(frame.columns)[:200]}. "
            f"Name one of them `{missing[0]}`."
        )
    frame = frame.select(_cells(frame.to_series(at)).alias(column) for column, at in found.items())
    return frame.filter(pl.any_horizontal(pl.all().is_not_null()))


def write_table(frame: pl.DataFrame, path: PathLike) -> None:
    """Write the format that the name ends in, else CSV. No cell becomes a spreadsheet's formula."""
    suffix = Path(path).suffix.lower()
    with replacing(path) as file:
        if suffix == ".parquet":
            frame.write_parquet(file)
        elif suffix in (".jsonl", ".ndjson"):
            frame.write_ndjson(file)
        else:
            inert = frame.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
            inert.write_csv(file, separator="\t" if suffix == ".tsv" else ",")


def find_columns(header: Sequence[str], columns: Columns) -> dict[str, int]:
    """Where in a header each of the wanted columns is."""
    plain = [_plain(cell) for cell in header]
    found: dict[str, int] = {}
    for column, aliases in columns.items():
        places = (plain.index(name) for name in map(_plain, [column, *aliases]) if name in plain)
        if (at := next((at for at in places if at not in found.values()), None)) is not None:
            found[column] = at
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _parse(
    data: bytes, name: str, columns: Columns, optional: Collection[str], headerless: bool
) -> pl.DataFrame:
    from charset_normalizer import from_bytes

    if data.startswith(b"PAR1"):
        return pl.read_parquet(data)
    text = str(from_bytes(data, threshold=9, cp_isolation=_ENCODINGS).best() or "").lstrip("\ufeff")
    if not text.strip():
        raise SemwumError(f"{name} is empty. Give a table with a header row.")
    if text.lstrip().startswith("{"):
        return pl.read_ndjson(text.encode(), infer_schema_length=None)
    lines = list(islice(io.StringIO(text[:100_000], newline=None), TITLE_ROWS))
    rows = [
        (at, s, next(csv.reader([line], delimiter=s), []))
        for at, line in enumerate(lines)
        for s in SEPARATORS
    ]
    at, separator, header = max(
        rows, key=lambda row: (len(find_columns(row[2], columns)), -row[0], len(row[2]))
    )
    if headerless and not find_columns(header, columns):
        at, header = -1, list(columns)[: len(header)]
    return pl.read_csv(
        text.encode(),
        separator=separator,
        has_header=False,
        skip_lines=at + 1,
        schema=dict.fromkeys(header, pl.String),
        truncate_ragged_lines=True,
    )


def _cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_temporal():
        return column
    text = column.cast(pl.String).str.strip_chars().str.replace(f"^'{_FORMULA[1:]}", "$1")
    return text.replace("", None)
