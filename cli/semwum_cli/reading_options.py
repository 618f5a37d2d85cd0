"""The options of every command that reads logs or event tables: the fields of `LogSettings`."""

from dataclasses import Field, fields
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from semwum.logs import LogSettings


def reading_options(**given: Any) -> LogSettings:
    return LogSettings(**given)


def _parameter(field: Field[Any]) -> Parameter:
    flag = field.metadata["flag"] or "--" + field.name.replace("_", "-")
    option = typer.Option(flag, metavar=field.metadata["metavar"], help=field.metadata["help"])
    kind, default = (list[str] | None, None) if field.default == () else (field.type, field.default)
    return Parameter(
        field.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


reading_options.__signature__ = Signature(list(map(_parameter, fields(LogSettings))))  # type: ignore[attr-defined]
