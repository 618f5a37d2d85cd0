"""Printing results. Whatever came from a log or an ontology stays plain text."""

import dataclasses
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from semwum import SemwumError
from semwum.core.arguments import several

_WIDEST = 100  # a longer cell pushes its own row along, not all of them
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def refuse_to_replace(
    outputs: str | Iterable[str | None] | None, inputs: Iterable[str | None]
) -> None:
    """An output holds less than the input that it was made from, so it never takes its place."""
    named = list(filter(None, inputs))
    for output in filter(None, several(outputs)):
        if Path(output).is_file():
            from semwum.logs import would_replace_input

            if would_replace_input(output, named):
                raise SemwumError(
                    f"{output} is also an input, and would be lost. Write to another name."
                )


def printable(text: str) -> str:
    """The text with the characters that would steer a terminal spelled out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def print_text(text: str = "") -> None:
    print(printable(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=dataclasses.asdict, allow_nan=False))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Aligned columns, numbers to the right. Nothing is wrapped or cut, so URLs can be copied."""
    columns = []
    for column in zip(headers, *rows, strict=True):
        cells = [_cell(value) for value in column]
        width = min(max(map(len, cells)), _WIDEST)
        numeric = any(isinstance(value, int | float) for value in column)
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    print("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else printable(str(value)).replace("\n", "\\n")
