"""Telling whether writing to a path would destroy an input."""

from collections.abc import Iterable
from pathlib import Path

from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.inputs import read_bytes
from semwum.logs.events import read_events, table_columns
from semwum.logs.own_outputs import is_own_table, own_output
from semwum.logs.settings import LogSettings
from semwum.logs.sources import is_log
from semwum.tables import load_table

_HEAD_BYTES = 1 << 20


def would_replace_input(output: PathLike, inputs: Iterable[PathLike]) -> bool:
    """Whether a file is one of the inputs, or lies in an input folder and is no earlier output."""
    target = Path(output)
    for source in map(Path, inputs):
        if not (target.is_file() and source.exists()):
            continue
        if source.samefile(target):
            return True
        is_inside = source.is_dir() and any(
            file.exists() and target.samefile(file) for file in source.rglob("*")
        )
        if is_inside and target.stat().st_size and not _is_earlier_output(target, source):
            return True
    return False


def _is_earlier_output(file: Path, folder: Path) -> bool:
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
