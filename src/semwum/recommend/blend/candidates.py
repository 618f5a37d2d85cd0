"""The pages that any evidence names for some cases, each in a numbered slot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from semwum.arrays import Floats, Ints
from semwum.recommend.blend.evidence import Background
from semwum.recommend.blend.table import Hits


class Slots:
    """Ordered by case. Each case has a slot for every page that it viewed, and last for NONE."""

    def __init__(self, background: Background, viewed: Ints, hits: Sequence[Hits]) -> None:
        count, width = viewed.shape[1], background.facts.shape[1]
        seen = np.arange(0, count * width, width) + viewed % width
        named = background.always[None].repeat(count, 0).ravel()
        named[seen] = True
        for found in hits:
            named[found.cases * width + found.targets] = True
        keys = named.nonzero()[0]
        self.width, self.numbers = width, np.empty(count * width, np.intp)
        self.numbers[keys] = np.arange(len(keys))
        self.cases, self.pages = np.divmod(keys, width)
        self.viewed = self.numbers[seen]
        self.open = self.pages < width - 1
        self.open[self.viewed] = False

    def of(self, hits: Hits) -> Ints:
        return self.numbers[hits.cases * self.width + hits.targets]

    def spread(self, hits: Hits, places: int) -> Floats:
        """The values of some hits, as places by slots by columns."""
        count, columns = len(self.pages), hits.values.shape[1]
        table = np.zeros((places, count, columns), np.float32)
        row = f"V{4 * columns}"  # whole rows are copied several times faster than their cells
        table.view(row).put(hits.places * count + self.of(hits), hits.values.view(row))
        return table

    def each(self, *of_cases: Floats) -> Floats:
        """Figures about the cases, repeated for their slots."""
        return np.array(of_cases).take(self.cases, axis=1)


class Source(IntEnum):
    """Where a part of a score comes from, and so what reason can be given for it."""

    LINKS = 0
    ROUTE = auto()
    NEIGHBOURS = auto()
    AUDIENCE = auto()
    KIN_NEXT = auto()
    KIN_MEMBER = auto()
    SERIES = auto()
    POPULARITY = auto()


class Part(NamedTuple):
    """One estimate of how likely each candidate is, with the weight that it has untrained."""

    source: Source
    weight: float
    values: np.ndarray


@dataclass(eq=False)
class Candidates:
    slots: Slots
    parts: list[Part]
    context: list[Floats]  # rows of further figures, none negative, that say which part to trust
    grounds: dict[str, np.ndarray] = field(default_factory=dict)  # what the reasons cite

    def arrays(self) -> tuple[Floats, Floats]:
        """The weighted parts by slots, and the ranker's features by slots."""
        parts = np.array([part.values for part in self.parts], np.float32)
        features = np.concatenate([parts, *self.context], dtype=np.float32)
        features += np.float32(1e-3)
        parts *= np.array([part.weight for part in self.parts], np.float32)[:, None]
        return parts, np.log(features, out=features)
