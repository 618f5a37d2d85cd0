"""The options that choose a method, or the methods of a comparison."""

import json
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum
from semwum.recommend import METHOD_NAMES

if TYPE_CHECKING:
    from semwum.recommend import MethodSpec

METHOD_LIST = ", ".join(METHOD_NAMES)
SWITCH = {"on": True, "off": False}


def comma_values(text: str | None, option: str, parse: Callable[[str], Any] = str) -> list[Any]:
    """The values between an option's commas."""
    try:
        return [parse(part.strip()) for part in text.split(",")] if text is not None else []
    except (ValueError, KeyError):
        raise semwum.SemwumError(
            f"{option} cannot take {text!r}. The command's --help shows what it takes."
        ) from None


def named_values(texts: list[str] | None) -> dict[str, list[Any]]:
    """The values of each `--option NAME=VALUE,VALUE`."""
    values: dict[str, list[Any]] = {}
    for text in texts or ():
        name, equals, given = text.partition("=")
        if not equals:
            raise semwum.SemwumError(f"--option takes NAME=VALUE, such as k=50, and not {text!r}.")
        values.setdefault(name, []).extend(comma_values(given, "--option", _value))
    return values


def _value(text: str) -> Any:
    """A switch, a number or else the text."""
    try:
        return json.loads(text)
    except ValueError:
        return SWITCH.get(text, text)


def _method(name: str) -> Any:
    if ":" not in name:
        return name
    try:
        method = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise semwum.SemwumError(
            f"Cannot load the method {name}: {error}. Install its module, or put PYTHONPATH=. "
            "before the command if it is in this folder."
        ) from error
    if not hasattr(method, "score"):
        raise semwum.SemwumError(f"{name} is no recommender. Name a class with a `score` method.")
    return method


def method_options(
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"{METHOD_LIST}, or your own module:Class. Repeat it for several. [default: all]",
        ),
    ] = None,
    nearest_profiles: Annotated[
        str | None, typer.Option("--np", metavar="1,2", help="model, hybrid: nearest profiles.")
    ] = None,
    neighbours: Annotated[
        str | None, typer.Option("--k", metavar="100,200", help="hybrid: neighbour sessions.")
    ] = None,
    band: Annotated[
        str | None, typer.Option("--dsr", metavar="0.1,0.2", help="hybrid: the width of a band.")
    ] = None,
    overlap: Annotated[
        str | None, typer.Option(metavar="on,off", help="model, hybrid: count overlap.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=A,B", help="Any option, for the methods that take it."),
    ] = None,
) -> "list[MethodSpec] | None":
    """Each method with each combination of the options that it takes; None if nothing is given."""
    from semwum.evaluate import variants
    from semwum.recommend import option_names

    short = {
        "nearest_profiles": comma_values(nearest_profiles, "--np", int),
        "neighbours": comma_values(neighbours, "--k", int),
        "band": comma_values(band, "--dsr", float),
        "overlap": comma_values(overlap, "--overlap", SWITCH.__getitem__),
    }
    given = {name: values for name, values in short.items() if values} | named_values(option)
    if not method and not given:
        return None
    names = [name for text in method or METHOD_NAMES for name in comma_values(text, "--method")]
    taken = {one: option_names(one) for one in map(_method, names)}
    for name in given:
        if not any(name in own for own in taken.values()):
            takers = " or ".join(one for one in METHOD_NAMES if name in option_names(one))
            remedy = f"Add --method {takers}." if takers else "Check its spelling."
            shown = f"`{name}=`" if name in short else f"the option {name!r}"
            raise semwum.SemwumError(f"None of these methods takes {shown}. {remedy}")
    return [
        spec
        for one, own in taken.items()
        for spec in variants(one, **{name: given[name] for name in given if name in own})
    ]
