"""The result of clustering pages or queries."""

from dataclasses import dataclass, field

import polars as pl

from semwum.clicks.clusters.metrics import ClusterEvaluation, ClusterScores
from semwum.clicks.graph import SINGULAR, Side
from semwum.core.arrays import Floats, Ints
from semwum.io.files import PathLike
from semwum.tables import write_table


@dataclass(frozen=True)
class ClickCluster:
    """One cluster of pages or queries, named by its most distinctive terms."""

    id: int
    name: str
    size: int
    clicks: int
    terms: list[str] = field(repr=False)  # most distinctive first
    members: list[str] = field(repr=False)  # most clicked first


@dataclass(frozen=True)
class SweepPoint:
    """The quality of the clustering at one click weight."""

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

    def __repr__(self) -> str:
        return f"<ClickClustering: {len(self.items):,} {self.of} in {len(self.clusters)} clusters>"

    def frame(self) -> pl.DataFrame:
        """The cluster of each page or query.

        Returns
        -------
        polars.DataFrame
            The columns `page` or `query`, and `cluster`.

        Examples
        --------
        >>> from semwum.clicks import cluster
        >>> cluster("clicks.csv", clusters=6).frame().columns
        ['page', 'cluster']
        """
        return pl.DataFrame({SINGULAR[self.of]: self.items, "cluster": self.assignment})

    def save(self, path: PathLike) -> None:
        """Write the cluster of each page or query as a table.

        Parameters
        ----------
        path
            Its ending chooses CSV, TSV, Parquet or JSON.

        Examples
        --------
        >>> from semwum.clicks import cluster
        >>> cluster("clicks.csv", clusters=6).save("clusters.csv")
        """
        write_table(self.frame(), path)
