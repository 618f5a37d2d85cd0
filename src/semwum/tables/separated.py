"""Text with separators: CSV, TSV and the like."""

import re
from dataclasses import replace

import polars as pl

from semwum.core.errors import SemwumError
from semwum.tables.cells import FORMULA
from semwum.tables.header import HEAD_BYTES, Columns, Header, find_columns, find_header


def parse_separated(data: bytes, name: str, columns: Columns, headerless: bool) -> pl.DataFrame:
    """All columns of UTF-8 text, under the header that names most of the wanted `columns`."""
    head = data[:HEAD_BYTES].decode(errors="replace")
    header = find_header(head, columns)
    names = header.names
    if not find_columns(names, columns):
        if not headerless:
            return pl.DataFrame(schema=list(dict.fromkeys(names)))
        if len(columns) == 1 and header.separator not in head.lstrip().partition("\n")[0]:
            header = replace(header, names=list(columns))
        names = list(columns)[: len(header.names)]
        rows = _rows(data, replace(header, line=-1), name)
    else:
        rows = _rows(data, header, name)
        same = (pl.nth(at).eq_missing(names[at]) for at in range(len(names)) if names[at])
        rows = rows.filter(~pl.all_horizontal(True, *same))  # joined files repeat the header
    first_places = {column: names.index(column) for column in names}
    cells = [pl.nth(at).alias(column) for column, at in first_places.items()]
    if b"'" in data:  # undo what keeps a cell from being a formula
        cells = [cell.str.replace(f"^'{FORMULA}", "$1") for cell in cells]
    return rows.select(cells)


def _rows(data: bytes, header: Header, name: str) -> pl.DataFrame:
    """The cells below the header. Quotes that do not enclose whole cells are ordinary letters."""
    width, separator, above = len(header.names), header.separator, header.line + 1
    if quoting := b'"' in data:
        body = b"".join(data.split(b"\n", above)[above:])
        data, above = _quoted_strictly(body, separator), 0
    rows = pl.read_csv(
        data,
        separator=separator,
        has_header=False,
        skip_lines=above,
        schema=dict.fromkeys(map(str, range(width + 1)), pl.String),
        quote_char='"' if quoting else None,
        encoding="utf8-lossy",
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
    )
    surplus = rows.to_series(width).str.contains(r"\S")
    if not surplus.any():
        return rows
    if width == 1 and b'"' not in data:  # a plain list, in which a comma parts nothing
        return pl.DataFrame({"0": data.decode(errors="replace").split("\n")[above:]})
    row = surplus.arg_true()[0]
    raise SemwumError(
        f"Line {header.line + row + 2} of {name} has more cells than its header: "
        f"{separator.join(cell or '' for cell in rows.row(row))[:200]!r}. "
        f"Put quotes around cells that hold {separator!r}."
    )


def _quoted_strictly(body: bytes, separator: str) -> bytes:
    """The same rows, with padding taken off quoted cells and stray quotes escaped."""
    ends = re.escape(separator) + "\n"
    padding = "" if separator == " " else " *+"
    tab = "\t" if separator == "\t" else ""  # a lone quote in TSV must not swallow rows
    quoted = f'"(?:[^"{tab}]++|"")*+"' + ('|"(?:[^"\n]++|"")*+"' if tab else "")
    bare = f'[^"{ends}]*+'
    if re.fullmatch(f"(?:(?:{quoted}|{bare})(?:[{ends}]|\\Z))*+".encode(), body):
        return body
    cell = f'(?<![^{ends}])(?:{padding}({quoted}){padding}(?![^{ends}])|{bare}"[^{ends}]*+)'
    return re.sub(
        cell.encode(), lambda found: found[1] or b'"%b"' % found[0].replace(b'"', b'""'), body
    )
