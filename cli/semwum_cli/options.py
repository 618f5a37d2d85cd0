"""Options that several commands take."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from typer.models import OptionInfo

Command = Callable[..., None]

Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT...", help="Access logs, event tables, folders, or - for stdin."),
]
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A file written by `semwum mine`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB_OR_CONCEPT", help="Recommend only these, such as '/products/**'."),
]
Never = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Leave these pages out.")]
Goal = Annotated[str, typer.Option(help="next, or related in any order.")]


def file_option(help: str) -> OptionInfo:
    return typer.Option(metavar="FILE", help=help)


def output_option(help: str, metavar: str = "FILE") -> OptionInfo:
    return typer.Option("--output", "-o", metavar=metavar, help=help)


def with_options(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of each group function, and its result under the group's name."""
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def expanded(**given: Any) -> None:
            built = {
                name: group(**{option: given.pop(option) for option in members[name]})
                for name, group in groups.items()
            }
            command(**given, **built)

        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        added = [p for group in members.values() for p in group.values()]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own + added]
        expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        expanded.__annotations__ = {p.name: p.annotation for p in parameters}
        return expanded

    return decorate
