"""Finding a table's header, its separator and the wanted columns."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

Columns = Mapping[str, Sequence[str]]

SEPARATORS = "\t,;| "
TITLE_LINES = 40  # how far down a header is looked for
_LONGEST_HEADER = 100_000
HEAD_BYTES = TITLE_LINES * _LONGEST_HEADER


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]


@lru_cache(4096)
def normalised_name(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def find_columns(names: Sequence[str], columns: Columns) -> dict[str, int]:
    """Where among some names each of the wanted columns is. A unit in brackets may follow one."""
    spellings = [
        (normalised_name(name), normalised_name(re.sub(r"[(\[][^(\[]*$", "", name)))
        for name in names
    ]
    found: dict[str, int] = {}
    for own_name in (True, False):  # no alias takes a column that bears another's own name
        for column, aliases in columns.items():
            places = (
                at
                for wanted in map(normalised_name, [column] if own_name else aliases)
                for at, spelled in enumerate(spellings)
                if wanted in spelled and at not in found.values()
            )
            if column not in found and (at := next(places, None)) is not None:
                found[column] = at
    return {column: found[column] for column in columns if column in found}


def find_header(text: str, columns: Columns) -> Header:
    """The first line that names the most wanted columns, or else the first full row."""
    lines = text[:HEAD_BYTES].split("\n", TITLE_LINES)[:TITLE_LINES]
    cut = [
        [Header(at, separator, _cells(line, separator)) for at, line in enumerate(lines)]
        for separator in SEPARATORS
    ]

    def rank(header: Header, rows: list[Header]) -> tuple[int, bool, int, int]:
        width = len(header.names)
        alike = sum(len(row.names) == width for row in rows[header.line :]) if width > 1 else 0
        named = len(find_columns(header.names, columns))
        if header.separator == " " and (named < 2 or 2 * alike < len(rows) - header.line):
            return -1, False, 0, 0  # a sentence that happens to hold the names
        filled = sum(bool(name.strip()) for name in header.names)
        return named, filled > 1 or filled == width == 1 == named, alike, -header.line

    candidates = ((rank(header, rows), header) for rows in cut for header in rows if header.names)
    return max(candidates, key=lambda pair: pair[0], default=(0, Header(0, ",", [""])))[1]


def _cells(line: str, separator: str) -> list[str]:
    line = line[:_LONGEST_HEADER].replace("\r", "")
    if line.count('"') % 2:
        return line.split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "), [])
