"""What clustering gives."""

from dataclasses import dataclass

import polars as pl

from semwum.arrays import Floats, Ints
from semwum.clicks.graph import SINGULAR, Side
from semwum.clicks.metrics import ClusterEvaluation, ClusterScores
from semwum.files import PathLike
from semwum.tables import write_table


@dataclass(frozen=True)
class ClickCluster:
    id: int
    name: str
    size: int
    clicks: int
    terms: list[str]  # most telling first
    members: list[str]  # most clicked first


@dataclass(frozen=True)
class SweepPoint:
    weight: float
    agreement: float  # between two halves of the evidence; needs no labels
    scores: ClusterScores | None  # of one seed, where there are labels


@dataclass(frozen=True, eq=False)
class ClickClustering:
    """Clusters of pages or of queries. `items` and the three arrays have one entry for each."""

    of: Side
    features: str
    weight: float  # of the clicks; the text has the rest
    clusters: list[ClickCluster]  # largest first; a cluster's id is its place
    items: list[str]
    assignment: Ints
    clicks: Ints
    coordinates: Floats  # items by 2
    sweep: list[SweepPoint]  # empty where there is only one source
    evaluation: ClusterEvaluation | None

    def frame(self) -> pl.DataFrame:
        """The columns `page` or `query`, and `cluster`."""
        return pl.DataFrame({SINGULAR[self.of]: self.items, "cluster": self.assignment})

    def save(self, path: PathLike) -> None:
        write_table(self.frame(), path)
