"""Holding plug-in similarities to their contract, so that a faulty one cannot skew a model.

Every result is checked for its shape and range. Symmetry and self-similarity are checked once,
on a sample.
"""

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints
from semwum.core.errors import SemwumError
from semwum.similarity.pages import similarity_to
from semwum.similarity.vectors import SessionVectors

SAMPLE = 64  # pages or sessions
TOLERANCE = 1e-4  # for rounding in single precision


@dataclass(frozen=True)
class _Contract:
    item: str  # page or session
    name: str  # of the measure
    method: str

    def method_of(self, measure: object) -> Any:
        if not callable(method := getattr(measure, self.method, None)):
            self._refuse(f"is missing from the {type(measure).__name__} that its factory made")
        return method

    def check_values(self, result: Any, shape: tuple[int, int], low: Any, high: Any) -> Floats:
        """The result as floats, if it is a dense array of this shape within these bounds."""
        if not isinstance(result, np.ndarray) or result.dtype.kind not in "biuf":
            self._refuse(f"must return a NumPy array of numbers, not a {type(result).__name__}")
        if result.shape != shape:
            self._refuse(f"must return an array of shape {shape}, not {result.shape}")
        result = np.asarray(result, result.dtype if result.dtype.kind == "f" else float)
        if not np.isfinite(result).all():
            self._refuse("returned NaN or infinity. Use 0 where a similarity is undefined")
        slack = TOLERANCE * np.maximum(high - low, 1)
        if (outside := (result < low - slack) | (result > high + slack)).any():
            self._refuse(f"returned {result[outside][0]:.4g}, but similarities lie between 0 and 1")
        return result

    def check_square(self, values: Floats) -> None:
        """Check the similarities of some items to one another."""
        if (differs := abs(values - values.T) > TOLERANCE).any():
            one, other = values[differs][0], values.T[differs][0]
            self._refuse(f"is not symmetric: two {self.item}s score {one:.4g} and {other:.4g}")
        to_itself = values.diagonal()[values.any(axis=0)]
        if (wrong := abs(to_itself - 1) > TOLERANCE).any():
            self._refuse(
                f"gives a {self.item} a similarity of {to_itself[wrong][0]:.4g} to itself, not 1"
            )

    def _refuse(self, fault: str) -> NoReturn:
        raise SemwumError(
            f"The {self.item} similarity {self.name!r} breaks its contract: `{self.method}` "
            f"{fault}. Correct it, or choose another with `{self.item}_sim=`."
        )


class CheckedPageSimilarity:
    def __init__(self, name: str, measure: object, page_count: int) -> None:
        self._contract = _Contract("page", name, "multiply")
        self._multiply = self._contract.method_of(measure)
        sample = _sample(page_count)
        self._contract.check_square(similarity_to(self, sample, page_count)[sample])

    def multiply(self, block: csr_array) -> Floats:
        low, high = block.minimum(0).sum(axis=0), block.maximum(0).sum(axis=0)
        return self._contract.check_values(self._multiply(block), block.shape, low, high)


class CheckedSessionSimilarity:
    def __init__(self, name: str, measure: object) -> None:
        self._contract = _Contract("session", name, "between")
        self._between = self._contract.method_of(measure)
        self._sampled = False

    def between(self, many: SessionVectors, few: SessionVectors) -> Floats:
        values = self._checked(many, few)
        if not self._sampled:
            sample = many.take(_sample(len(many)))
            self._contract.check_square(self._checked(sample, sample))
            self._sampled = True
        return values

    def _checked(self, many: SessionVectors, few: SessionVectors) -> Floats:
        return self._contract.check_values(self._between(many, few), (len(many), len(few)), 0, 1)


def _sample(count: int) -> Ints:
    """Up to SAMPLE indices, spread over the range in pairs: neighbours are the most alike."""
    starts = np.linspace(0, count - 1, SAMPLE // 2).astype(int)
    return np.intersect1d(np.r_[starts, starts + 1], np.arange(count))
