"""Reading the wanted columns of a table, however it was saved."""

import io
import re
from collections.abc import Collection
from zipfile import BadZipFile, ZipFile

import polars as pl

from semwum.errors import SemwumError
from semwum.inputs import BLOCK_BYTES, Input, decoded, is_path, joined, read_bytes
from semwum.tables.cells import tidy
from semwum.tables.header import Columns, find_columns, find_header
from semwum.tables.separated import parse_separated

JSON_LINES = re.compile(r'\s*(?:(?:#|//|```).*\n\s*)*+\[?\s*\{\s*"')
_WRAPPING = re.compile(r"\A(?:\s*(?:#|//|```).*)+|\n```\s*\Z")
PARQUET, ZIP = b"PAR1", b"PK\x03\x04"


def read_table(
    source: Input | bytes,
    columns: Columns,
    *,
    optional: Collection[str] = (),
    headerless: bool = False,
    name: str | None = None,
) -> pl.DataFrame:
    """The wanted columns of a file, an fsspec URL, a file's bytes, or a Polars or pandas frame.

    `columns` maps each name to its other spellings, best first; case, spaces and punctuation do
    not matter. An `optional` one that is absent is left out. With `headerless`, a file that has no
    header is taken to hold the columns in the order given. Cells come as trimmed text, or null
    where empty; only dates and times that the source itself types stay so. Empty rows are skipped.
    """
    if is_path(source):
        name, source = name or str(source), read_bytes(source)
    name = name or "The table"
    try:
        frame = (
            _parse(source, name, columns, headerless)
            if isinstance(source, bytes)
            else _from_frame(source, columns)
        )
    except (pl.exceptions.PolarsError, BadZipFile, RuntimeError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise SemwumError(f"{name} is a damaged table: {cause}. Save it again as CSV.") from error
    found = find_columns(frame.columns, columns)
    if missing := [column for column in columns if column not in found and column not in optional]:
        raise SemwumError(
            f"{name} has no `{missing[0]}` column; it has {', '.join(frame.columns)[:200]!r}. "
            f"Name a column `{missing[0]}` in its header."
        )
    frame = pl.DataFrame({column: tidy(frame.to_series(at)) for column, at in found.items()})
    return frame.filter(pl.any_horizontal(pl.all().is_not_null())) if found else frame


def _from_frame(source: object, columns: Columns) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if not hasattr(source, "to_csv"):
        raise SemwumError(f"Cannot read a {type(source).__name__}. Give a path or a data frame.")
    # Through text, since Polars takes pandas' own types only with Arrow installed.
    return _parse(source.to_csv(index=False).encode(), "The data frame", columns, False)


def _parse(data: bytes, name: str, columns: Columns, headerless: bool) -> pl.DataFrame:
    if data.startswith(PARQUET):
        return pl.read_parquet(data)
    if data.startswith(ZIP):
        return _parse(_best_member(data, name, columns), name, columns, headerless)
    text = decoded(data)
    if not text or text.isspace() or text.count("\0", 0, 1000) > 3:
        state = "not a text table" if data.strip(b"\xef\xbb\xbf\xff\xfe\r\n\t ") else "empty"
        raise SemwumError(f"{name} is {state}. Give CSV, TSV, Parquet or JSON Lines.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r'\s*\[\s*\{\s*"', text):
        return pl.read_json(text.encode(), infer_schema_length=None)
    if JSON_LINES.match(text):
        return _parse_json_lines(text, name)
    return parse_separated(text, name, columns, headerless)


def _parse_json_lines(text: str, name: str) -> pl.DataFrame:
    text = _WRAPPING.sub(lambda cut: "\n" * cut[0].count("\n"), text)  # lines keep their numbers
    try:
        return pl.read_ndjson(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        lines = pl.Series(text.split("\n")).str.strip_chars()
        bad = ((lines != "") & lines.str.json_path_match("$").is_null()).arg_true()
        if bad.is_empty():
            raise
        raise SemwumError(
            f"Line {bad[0] + 1} of {name} is not JSON: {lines[bad[0]][:200]!r}. "
            "Give one JSON object on each line."
        ) from None


def _best_member(data: bytes, name: str, columns: Columns) -> bytes:
    """The table in a zip archive that has the most of the wanted columns."""
    with ZipFile(io.BytesIO(data)) as archive:

        def content(member: str, limit: int = -1) -> bytes:
            with archive.open(member) as file:
                return joined(iter(lambda: file.read(BLOCK_BYTES), b""), name, limit)

        def merit(member: str) -> int:
            header = find_header(content(member, 1 << 16).decode(errors="replace"), columns)
            return len(find_columns(header.names, columns))

        members = [m for m in archive.namelist() if re.search(r"\.(csv|tsv|txt|jsonl)$", m, re.I)]
        if not members:
            raise SemwumError(f"{name} is a workbook or an archive with no CSV. Save it as CSV.")
        return content(max(members, key=merit))
