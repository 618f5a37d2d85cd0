"""Arguments that may be one value or several."""

from collections.abc import Iterable, Iterator
from io import IOBase
from typing import Any


def several(given: object) -> list[Any]:
    """The items of a collection, or else the value alone. A path or a data frame is one value."""
    if isinstance(given, list | tuple | set | range | Iterator) and not isinstance(given, IOBase):
        return list(given)
    return [given]


def strings(given: str | Iterable[str]) -> tuple[str, ...]:
    """One string alone, or the items of a collection, such as a frame's column, as strings."""
    return (given,) if isinstance(given, str) else tuple(map(str, given))
