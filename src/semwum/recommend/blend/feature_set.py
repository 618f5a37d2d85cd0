"""What a feature is, and how a table of them is computed."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np

from semwum.core.arrays import Floats
from semwum.recommend.blend.candidates import Candidates
from semwum.recommend.blend.constants import LOG_OFFSET
from semwum.recommend.blend.reasons import Reason

Compute = Callable[[Any], np.ndarray]  # from a task's lookup to a value >= 0 for each candidate


class Estimate(NamedTuple):
    """A feature that is a term of the score: `prior` x its value x the network's gate for it."""

    name: str
    prior: float  # its weight before training
    reason: Reason  # estimates with the same reason are added up in choosing which to give
    compute: Compute


class Context(NamedTuple):
    """A feature that only helps the network to set the gates."""

    name: str
    compute: Compute


def contexts(name: str, table: str, *rows: IntEnum) -> list[Context]:
    """The features `name.row`, for some rows of the lookup's attribute `table`."""

    def reading(row: int) -> Compute:
        return lambda c: getattr(c, table)[row]

    return [Context(f"{name}.{row.name.lower()}", reading(row.value)) for row in rows]


class FeatureSet:
    """The features of a table, estimates first, less those whose names match a glob `without`."""

    def __init__(self, table: Sequence[Estimate | Context], without: Sequence[str] = ()) -> None:
        kept = [one for one in table if not any(fnmatchcase(one.name, glob) for glob in without)]
        estimates = [one for one in kept if isinstance(one, Estimate)]
        self._features = sorted(kept, key=lambda one: isinstance(one, Context))
        self.names = [feature.name for feature in self._features]
        self.priors = np.array([estimate.prior for estimate in estimates], np.float32)[:, None]
        self.reasons = list(dict.fromkeys(estimate.reason for estimate in estimates))
        self.by_reason = np.array(  # reasons by estimates
            [[estimate.reason is reason for estimate in estimates] for reason in self.reasons],
            np.float32,
        )

    def arrays(self, candidates: Candidates) -> tuple[Floats, Floats]:
        """The estimates times their priors, and the network's inputs. Both are by candidates."""
        table = np.empty((len(self.names), len(candidates.pages)), np.float32)
        for row, feature in enumerate(self._features):
            table[row] = feature.compute(candidates)
        estimates = table[: len(self.priors)] * self.priors
        table += np.float32(LOG_OFFSET)
        return estimates, np.log(table, out=table)
