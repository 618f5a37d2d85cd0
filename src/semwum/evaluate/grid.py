"""A method under each combination of some options."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from semwum.core.arguments import several
from semwum.recommend import Method, MethodSpec


def variants(method: str | Method, **values: Sequence[Any]) -> list[MethodSpec]:
    """A method with each combination of values for its options.

    Parameters
    ----------
    method : str or class
        The name of a method, or a recommender class.
    **values : sequence
        For each option to vary, its values.

    Returns
    -------
    list of MethodSpec
        To give to `compare` as `methods`.

    Examples
    --------
    >>> [spec.options for spec in variants("hybrid", neighbours=[50, 100])]
    [{'neighbours': 50}, {'neighbours': 100}]
    """
    combinations = product(*map(several, values.values()))
    return [MethodSpec(method, dict(zip(values, chosen, strict=True))) for chosen in combinations]
