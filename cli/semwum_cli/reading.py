"""The options of every command that reads logs or event tables."""

from typing import Annotated

import typer

from semwum.logs import LogSettings


def reading_options(
    gap_minutes: Annotated[float, typer.Option(help="A longer pause ends a session.")] = 10,
) -> LogSettings:
    return LogSettings(gap_minutes=gap_minutes)
