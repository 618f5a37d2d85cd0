"""The `semwum` command. Its modules import the library only once a command runs."""

import gc
import io
import logging
import os
import re
import sys
from typing import Annotated, Any

import typer

from semwum import SemwumError, __version__
from semwum.runtime.progress import notes
from semwum_cli import (
    analyze,
    clicks,
    demo,
    diff,
    evaluate,
    hierarchy,
    induce,
    matrix,
    mine,
    profiles,
    rdf,
    recommend,
    sessions,
    web,
)
from semwum_cli.output import printable

_ARGUMENT = re.compile(r"`(\w+)=([^`]*)`")

app = typer.Typer(
    help="Audience profiles and page recommendations from a site's access logs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    *(demo, sessions, hierarchy, mine, profiles, diff, analyze, recommend, evaluate),
    *(matrix, rdf, web, clicks, induce),
):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print("semwum", __version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _with_flags(message: str) -> str:
    """The library's message, with a Python argument such as `keep_days=` as its flag."""
    if not _ARGUMENT.search(message):
        return message
    flags = _flags(typer.main.get_command(app))

    def as_flag(argument: re.Match[str]) -> str:
        name, value = argument.groups()
        if name not in flags:
            return argument[0]
        return flags[name] if value in ("", "True") else f"{flags[name]} {value}"

    return _ARGUMENT.sub(as_flag, message)


def _flags(command: Any) -> dict[str, str]:
    """The flag of each option of a command and its subcommands, by its Python name."""
    flags = {p.name: p.opts[0] for p in command.params if p.opts[0].startswith("-")}
    for subcommand in getattr(command, "commands", {}).values():
        flags |= _flags(subcommand)
    return flags


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(printable(_with_flags(record.getMessage())), file=sys.stderr)


def run(arguments: list[str] | None = None) -> None:
    gc.set_threshold(200_000)  # imports make many objects and hardly any garbage
    notes.handlers, notes.propagate = [_StandardError()], False
    notes.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
        if not (sys.stdout.isatty() or os.environ.get("PYTHONIOENCODING")):
            # Windows would write a file or pipe in its code page, and add a return to each newline.
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        # On Windows, Typer would take `--never /users/**` for files. Inputs expand their own globs.
        app(arguments, prog_name="semwum", windows_expand_args=False)
    except SemwumError as error:
        notes.error("Error: %s", error)
        sys.exit(1)
