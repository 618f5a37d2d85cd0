"""Arguments that may be one value or several."""

from collections.abc import Iterable, Iterator
from typing import Any


def several(given: object) -> list[Any]:
    """The items of a collection, or else the value alone. A path or a data frame is one value."""
    return list(given) if isinstance(given, list | tuple | set | range | Iterator) else [given]


def strings(given: str | Iterable[str]) -> tuple[str, ...]:
    """One string alone, or those of anything that holds strings, such as a frame's column."""
    return (given,) if isinstance(given, str) else tuple(given)
