"""Telling whether writing to a path would destroy an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.io.inputs import files_in, is_url, read_bytes
from semwum.logs.events import read_events, table_columns
from semwum.logs.own_outputs import is_own_table, own_output
from semwum.logs.settings import LogSettings
from semwum.logs.sources import is_log
from semwum.tables import load_table

_HEAD_BYTES = 1 << 20


def would_replace_input(output: PathLike, inputs: Iterable[PathLike]) -> bool:
    """Whether a file is an input, or is one of a folder's or glob's and is no earlier output."""
    target = Path(output)
    for source in inputs if target.is_file() else ():
        if os.path.isfile(source) and target.samefile(source):  # noqa: PTH113 (it may be any text)
            return True
        is_inside = not is_url(source) and any(map(target.samefile, files_in(source) or ()))
        if is_inside and target.stat().st_size and not _is_earlier_output(target, source):
            return True
    return False


def _is_earlier_output(file: Path, folder: PathLike) -> bool:
    """An event table that semwum wrote is an input where its folder has no log."""
    settings = LogSettings()
    try:
        if own_output(read_bytes(file, _HEAD_BYTES)):
            return True
        events = read_events(
            load_table(file, table_columns(settings), file.name), file.name, settings
        )
        return is_own_table(events.rows) and is_log(folder)
    except SemwumError:
        return False
