"""The typed options of a method."""

from dataclasses import dataclass, field, fields
from math import inf
from numbers import Integral, Real
from typing import Any, get_type_hints

from semwum.core.errors import SemwumError


def option(default: float, least: float, most: float = inf) -> Any:
    """A numeric field of a `MethodConfig`, with its default and its range."""
    return field(default=default, metadata={"range": (least, most)})


@dataclass(frozen=True)
class MethodConfig:
    """The base of each method's options. It checks those of type `bool`, `int` and `float`.

    Examples
    --------
    >>> @dataclass(frozen=True)
    ... class Config(MethodConfig):
    ...     depth: int = option(2, least=1)
    >>> Config(depth=0)
    Traceback (most recent call last):
    semwum.core.errors.SemwumError: `depth=` is a whole number from 1 up, not 0.
    """

    def __post_init__(self) -> None:
        kinds = get_type_hints(type(self))
        for one in fields(self):
            value, kind = getattr(self, one.name), kinds[one.name]
            if kind is bool and value not in (True, False):
                raise SemwumError(f"`{one.name}=` is True or False, not {value!r}.")
            least, most = one.metadata.get("range", (-inf, inf))
            is_number = isinstance(value, Integral if kind is int else Real)
            if kind in (int, float) and not (is_number and least <= value <= most and value < inf):
                number = "whole number" if kind is int else "number"
                span = f" from {least} {f'to {most}' if most < inf else 'up'}" * (least > -inf)
                raise SemwumError(f"`{one.name}=` is a {number}{span}, not {value!r}.")
