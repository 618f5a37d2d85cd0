"""What a feature is, and how a table of them is computed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from semwum.core.arrays import Floats
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.constants import LOG_OFFSET
from semwum.recommend.blend.reasons import Reason

Compute = Callable[[Any], np.ndarray]  # from a task's lookup to a value >= 0 for each candidate


@dataclass(frozen=True)
class Estimate:
    """A feature that is a term of the score: `prior` x its value x the network's gate for it."""

    name: str
    prior: float  # its weight before training
    reason: Reason  # estimates with the same reason are added up in choosing which to give
    compute: Compute

    @property
    def names(self) -> list[str]:
        return [self.name]


@dataclass(frozen=True)
class Context:
    """A feature that only helps the network to set the gates.

    With `columns`, `compute` gives a row for each, and they are the features `name.column`.
    """

    name: str
    compute: Compute
    columns: Iterable[IntEnum] = ()

    @property
    def names(self) -> list[str]:
        return [f"{self.name}.{column.name.lower()}" for column in self.columns] or [self.name]


class FeatureSet:
    """The features of a table, estimates first, less those whose names match a glob `without`."""

    def __init__(self, table: Sequence[Estimate | Context], without: Sequence[str] = ()) -> None:
        self._steps: list[tuple[int | slice, Compute]] = []  # the rows that each entry fills
        names: list[str] = []
        for entry in sorted(table, key=lambda entry: isinstance(entry, Context)):
            start = len(names)
            names += entry.names
            rows = slice(start, len(names)) if len(entry.names) > 1 else start
            self._steps.append((rows, entry.compute))
        kept = [not any(fnmatchcase(name, glob) for glob in without) for name in names]
        self._height, self._kept = len(names), slice(None) if all(kept) else np.array(kept)
        self.names = [name for name, keep in zip(names, kept, strict=True) if keep]
        estimates = [e for e in table if isinstance(e, Estimate) and e.name in self.names]
        self.priors = np.array([estimate.prior for estimate in estimates], np.float32)[:, None]
        self._prior_of_step = {names.index(estimate.name): estimate.prior for estimate in estimates}
        self.reasons = list(dict.fromkeys(estimate.reason for estimate in estimates))
        self.by_reason = np.array(  # reasons by estimates
            [[estimate.reason is reason for estimate in estimates] for reason in self.reasons],
            np.float32,
        )

    def values(self, candidates: Candidates) -> list[np.ndarray]:
        """What each entry of the table gives."""
        return [compute(candidates) for _, compute in self._steps]

    def untrained_scores(self, values: list[np.ndarray]) -> Floats:
        """For each candidate, the sum of its estimates times their priors."""
        return reduce(add, (prior * values[at] for at, prior in self._prior_of_step.items()))

    def arrays(self, values: list[np.ndarray]) -> tuple[Floats, Floats]:
        """The estimates times their priors, and the network's inputs. Both are by candidates."""
        table = np.empty((self._height, len(values[0])), np.float32)
        for (rows, _), value in zip(self._steps, values, strict=True):
            table[rows] = value
        table = table[self._kept]
        estimates = table[: len(self.priors)] * self.priors
        table += np.float32(LOG_OFFSET)
        return estimates, np.log(table, out=table)
