"""Reading the wanted columns of a table, however it was saved."""

import io
import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile, ZipFile

import polars as pl

from semwum.core.errors import SemwumError
from semwum.io.inputs import BLOCK_BYTES, Input, as_utf8, decoded, is_path, joined, read_bytes
from semwum.runtime.progress import notes
from semwum.tables.cells import tidy
from semwum.tables.header import HEAD_BYTES, Columns, find_columns, find_header
from semwum.tables.separated import parse_separated

_JSON = re.compile(r'\s*(?:(?:#|//|```).*\n\s*)*+\[?\s*\{\s*"')
_WRAPPING = re.compile(r"\A(?:\s*(?:#|//|```).*)+|\n```\s*\Z")
_ROW_LISTS = ("rows", "results", "records", "Records", "data", "events", "entries")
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
    name = name or (str(source) if is_path(source) else "The table")
    rows = select_columns(load_table(source, columns, name, headerless), columns, optional, name)
    return rows.filter(pl.any_horizontal(pl.all().is_not_null())) if rows.width else rows


def load_table(
    source: Input | bytes, columns: Columns, name: str, headerless: bool = False
) -> pl.DataFrame:
    """All of a table, under its own headers. The wanted `columns` only help to find those."""
    if is_path(source):
        source = read_bytes(source)
    try:
        if isinstance(source, bytes):
            return _parse(source, name, columns, headerless)
        return _from_frame(source, columns)
    except (pl.exceptions.PolarsError, BadZipFile, RuntimeError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise SemwumError(f"{name} is a damaged table: {cause}. Save it again as CSV.") from error


def select_columns(
    table: pl.DataFrame, columns: Columns, optional: Collection[str], name: str
) -> pl.DataFrame:
    """The wanted columns of a loaded table, renamed and trimmed, with every row."""
    found = find_columns(table.columns, columns)
    if missing := [column for column in columns if column not in found and column not in optional]:
        raise SemwumError(
            f"{name} has no `{missing[0]}` column; it has {', '.join(table.columns)[:200]!r}. "
            f"Name a column `{missing[0]}` in its header."
        )
    return pl.DataFrame({column: tidy(table.to_series(at)) for column, at in found.items()})


def column_names(head: bytes, columns: Columns) -> list[str]:
    """The header or the JSON keys at the start of a text file."""
    text = decoded(head).replace("\r", "\n")
    if _JSON.match(text):
        return re.findall(r'"([^"]*)"\s*:', text[:10_000])
    return find_header(text, columns).names


def without_half_row(data: bytes, name: str) -> bytes:
    """A text table's bytes, less a last line that has no newline and is cut short."""
    *above, last = data[-(1 << 16) :].split(b"\n")[-20:]
    if (
        data.startswith((PARQUET, ZIP))
        or not (above := above[1:])
        or not last.strip()
        or b"\0" in last
    ):
        return data
    if all(line.startswith(b"{") and line.rstrip().endswith(b"}") for line in above):
        is_short = last.startswith(b"{") and not last.rstrip().endswith(b"}")
    else:
        marks = [bytes([mark]) for mark in b",;\t"]
        mark = max(marks, key=lambda mark: min(line.count(mark) for line in above))
        is_short = last.count(mark) < min(line.count(mark) for line in above) and b'"' not in last
    if is_short:
        notes.warning("The last line of %s is half written, so it is left for a later run.", name)
    return data.removesuffix(last) if is_short else data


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
    data = as_utf8(data)
    if not data or data.isspace() or data.count(b"\0", 0, 1000) > 3:
        state = "not a text table" if data.strip() else "empty"
        raise SemwumError(f"{name} is {state}. Give CSV, TSV, Parquet or JSON Lines.")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if _JSON.match(data[:HEAD_BYTES].decode(errors="replace")):
        return _parse_json(data.decode(errors="replace"), name)
    return parse_separated(data, name, columns, headerless)


def _parse_json(text: str, name: str) -> pl.DataFrame:
    text = _WRAPPING.sub(lambda cut: "\n" * cut[0].count("\n"), text)  # lines keep their numbers
    if text.lstrip().startswith("["):
        return _read_json(text)
    with suppress(ValueError, RecursionError):  # one object around the rows, as APIs answer
        whole = json.loads(text, parse_constant=lambda _: None)
        for key in _ROW_LISTS:
            if isinstance(whole.get(key), list) and all(type(one) is dict for one in whole[key]):
                return _read_json(json.dumps(whole[key]))
    try:
        return pl.read_ndjson(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        lines = pl.Series(text.split("\n")).str.strip_chars()
        bad = ((lines != "") & lines.str.json_path_match("$").is_null()).arg_true()
        if bad.is_empty():
            return _read_json(f"[{','.join(lines.filter(lines != ''))}]")
        raise SemwumError(
            f"Line {bad[0] + 1} of {name} is not JSON: {lines[bad[0]][:200]!r}. "
            "Give one JSON object on each line."
        ) from None


def _read_json(text: str) -> pl.DataFrame:
    """A JSON list of objects, even if a key holds a list in one and an object in another."""
    try:
        return pl.read_json(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        with suppress(ValueError, RecursionError):
            alike = json.dumps(_of_one_type(json.loads(text)))
            return pl.read_json(alike.encode(), infer_schema_length=None)
        raise


def _of_one_type(values: list[Any]) -> list[Any]:
    """JSON values in which, at any depth, those that differ in shape have become JSON text."""
    values = [None if value in ([], {}) else value for value in values]
    types = {type(value) for value in values if value is not None}
    if types == {dict}:
        keys = dict.fromkeys(key for value in values if value for key in value)
        fields = [_of_one_type([value and value.get(key) for value in values]) for key in keys]
        return [dict(zip(keys, row, strict=True)) for row in zip(*fields, strict=True)]
    if types == {list}:
        items = iter(_of_one_type([item for value in values if value for item in value]))
        return [value and [next(items) for _ in value] for value in values]
    return [json.dumps(value) if isinstance(value, dict | list) else value for value in values]


def _best_member(data: bytes, name: str, columns: Columns) -> bytes:
    """The table in a zip archive that has the most of the wanted columns."""
    with ZipFile(io.BytesIO(data)) as archive:

        def content(member: str, limit: int = -1) -> bytes:
            with archive.open(member) as file:
                return joined(iter(lambda: file.read(BLOCK_BYTES), b""), name, limit)

        def rank(member: str) -> int:
            return len(find_columns(column_names(content(member, 1 << 16), columns), columns))

        members = [m for m in archive.namelist() if re.search(r"\.(csv|tsv|txt|jsonl)$", m, re.I)]
        if not members:
            raise SemwumError(f"{name} is a workbook or an archive with no CSV. Save it as CSV.")
        return content(max(members, key=rank))
