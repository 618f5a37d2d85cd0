"""The options that choose the methods of a comparison."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

import typer

import semwum

if TYPE_CHECKING:
    from semwum.evaluate import Contender

TAKEN_BY = {
    "model": ("nearest_profiles", "overlap"),
    "hybrid": ("nearest_profiles", "neighbours", "band", "overlap"),
}
SWITCH = {"on": True, "off": False}


def comma_values(text: str | None, option: str, parse: Callable[[str], Any] = str) -> list[Any]:
    """The values between an option's commas."""
    try:
        return [parse(part.strip()) for part in text.split(",")] if text is not None else []
    except (ValueError, KeyError):
        raise semwum.SemwumError(
            f"{option} cannot take {text!r}. `semwum evaluate --help` shows what it takes."
        ) from None


def _method(name: str) -> Any:
    if ":" not in name:
        return name
    try:
        method = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise semwum.SemwumError(
            f"Cannot load the method {name}: {error}. Install its module or set PYTHONPATH."
        ) from error
    if not hasattr(method, "score"):
        raise semwum.SemwumError(f"{name} is no recommender. Name a class with a `score` method.")
    return method


def method_options(
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="blend, profiles, item, model, hybrid, popular, markov, ease, knn, or your own "
            "module:Class. Repeat it for several. [default: all]",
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
) -> "list[Contender] | None":
    """Each method with each combination of the options that it takes; None if nothing is given."""
    from semwum.evaluate.contenders import NAMES, variants

    options = {
        "nearest_profiles": comma_values(nearest_profiles, "--np", int),
        "neighbours": comma_values(neighbours, "--k", int),
        "band": comma_values(band, "--dsr", float),
        "overlap": comma_values(overlap, "--overlap", SWITCH.__getitem__),
    }
    given = {key: values for key, values in options.items() if values}
    if not method and not given:
        return None
    names = [name for text in method or NAMES for name in comma_values(text, "--method")]
    if set(given) - {key for name in names for key in TAKEN_BY.get(name, ())}:
        raise semwum.SemwumError(
            "--np and --overlap need --method model or hybrid, and --k and --dsr need hybrid."
        )
    return [
        contender
        for name in names
        for contender in variants(
            _method(name), **{key: given[key] for key in TAKEN_BY.get(name, ()) if key in given}
        )
    ]
