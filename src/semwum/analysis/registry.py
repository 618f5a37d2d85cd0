"""The analyses, by name."""

from collections.abc import Callable
from typing import TypeVar

import polars as pl

Analysis = Callable[..., pl.DataFrame]
Function = TypeVar("Function", bound=Analysis)

ANALYSES: dict[str, Analysis] = {}


def analysis(function: Function) -> Function:
    """Register a function whose first argument is a model, and which returns a frame."""
    ANALYSES[function.__name__] = function
    return function
