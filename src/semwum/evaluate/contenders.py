"""The methods in a comparison, each with its options."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from semwum.errors import SemwumError
from semwum.evaluate.baselines import BASELINES
from semwum.recommend.methods import METHODS, Method

NAMES = ("blend", *METHODS, *BASELINES)
WITHOUT_MEASURES = ("popular", *BASELINES)


@dataclass(frozen=True)
class Contender:
    method: str | Method  # one of NAMES, or a class that is built from a `Usage`
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not callable(self.method) and self.method not in NAMES:
            raise SemwumError(
                f"There is no method {self.method!r}. Choose from {', '.join(NAMES)}, "
                "or give a recommender class of your own."
            )

    @property
    def name(self) -> str:
        return getattr(self.method, "__name__", str(self.method))

    @property
    def maker(self) -> str | Method:
        """What `Model.recommender` takes."""
        return (
            BASELINES.get(self.method, self.method) if isinstance(self.method, str) else self.method
        )


def variants(method: str | Method, **values: Sequence[Any]) -> list[Contender]:
    """A method with each combination of options: `variants("hybrid", neighbours=[50, 100])`."""
    combinations = product(*values.values())
    return [Contender(method, dict(zip(values, chosen, strict=True))) for chosen in combinations]
