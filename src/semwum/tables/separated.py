"""Text with separators: CSV, TSV and the like."""

import re
from dataclasses import replace

import polars as pl

from semwum.core.errors import SemwumError
from semwum.tables.cells import FORMULA
from semwum.tables.header import Columns, Header, find_columns, find_header


def parse_separated(text: str, name: str, columns: Columns, headerless: bool) -> pl.DataFrame:
    """All columns as text, under the header that names most of the wanted `columns`."""
    header = find_header(text, columns)
    names = header.names
    if not find_columns(names, columns):
        if not headerless:
            return pl.DataFrame(schema=list(dict.fromkeys(names)))
        if len(columns) == 1 and header.separator not in text.lstrip().partition("\n")[0]:
            header = replace(header, names=list(columns))
        names = list(columns)[: len(header.names)]
        rows = _rows(text, replace(header, line=-1), name)
    else:
        rows = _rows("".join(text.split("\n", header.line + 1)[header.line + 1 :]), header, name)
        same = (pl.nth(at).eq_missing(names[at]) for at in range(len(names)) if names[at])
        rows = rows.filter(~pl.all_horizontal(True, *same))  # joined files repeat the header
    first_places = {column: names.index(column) for column in names}
    cells = [pl.nth(at).alias(column) for column, at in first_places.items()]
    if "'" in text:  # undo what keeps a cell from being a formula
        cells = [cell.str.replace(f"^'{FORMULA}", "$1") for cell in cells]
    return rows.select(cells)


def _rows(body: str, header: Header, name: str) -> pl.DataFrame:
    """All cells as text. Quotes that do not enclose whole cells are read as ordinary letters."""
    width, separator = len(header.names), header.separator
    schema = dict.fromkeys(map(str, range(width + 1)), pl.String)
    quoting = '"' in body
    if quoting:
        body = _quoted_strictly(body, separator)
    rows = pl.read_csv(
        (separator * width + "\n" + body).encode(),  # the first row sets the width
        separator=separator,
        has_header=False,
        schema=schema,
        quote_char='"' if quoting else None,
        truncate_ragged_lines=True,
    )[1:]
    surplus = rows.to_series(width).str.strip_chars().fill_null("") != ""
    if not surplus.any():
        return rows
    if width == 1 and not quoting:  # a plain list, in which a comma parts nothing
        return pl.DataFrame({"0": body.split("\n")})
    row = surplus.arg_true()[0]
    raise SemwumError(
        f"Line {header.line + row + 2} of {name} has more cells than its header: "
        f"{separator.join(cell or '' for cell in rows.row(row))[:200]!r}. "
        f"Put quotes around cells that hold {separator!r}."
    )


def _quoted_strictly(body: str, separator: str) -> str:
    """The same rows, with padding taken off quoted cells and stray quotes escaped."""
    ends = re.escape(separator) + "\n"
    padding = "" if separator == " " else " *+"
    tab = "\t" if separator == "\t" else ""  # a lone quote in TSV must not swallow rows
    quoted = f'"(?:[^"{tab}]++|"")*+"' + ('|"(?:[^"\n]++|"")*+"' if tab else "")
    bare = f'[^"{ends}]*+'
    if re.fullmatch(f"(?:(?:{quoted}|{bare})(?:[{ends}]|\\Z))*+", body):
        return body
    cell = f'(?<![^{ends}])(?:{padding}({quoted}){padding}(?![^{ends}])|{bare}"[^{ends}]*+)'
    return re.sub(cell, lambda found: found[1] or '"' + found[0].replace('"', '""') + '"', body)
