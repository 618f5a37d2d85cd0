"""Scoring a clustering against known labels."""

from dataclasses import astuple, dataclass

import numpy as np

from semwum.core.arrays import Ints


@dataclass(frozen=True)
class ClusterScores:
    """Each from 0 to 1. All but `purity` and `nmi` are the paper's plain means over clusters."""

    purity: float  # the share of items that have their cluster's commonest label
    mean_purity: float  # many tiny clusters flatter this one
    precision: float  # this and the next two are against the label of a cluster's best F-measure
    recall: float
    f_measure: float
    nmi: float


@dataclass(frozen=True)
class ClusterEvaluation:
    """The scores of several seeds' clusterings against known labels."""

    labelled: int
    seeds: int
    mean: ClusterScores
    deviation: ClusterScores  # the standard deviation over seeds
    baseline: ClusterScores  # one cluster for all


def score(clusters: Ints, labels: Ints) -> ClusterScores:
    """The scores of a clustering, from a cluster and a label for each item. Negative is unknown."""
    from sklearn.metrics.cluster import contingency_matrix, normalized_mutual_info_score

    clusters, labels = clusters[labels >= 0], labels[labels >= 0]
    table = contingency_matrix(clusters, labels)
    sizes, classes = table.sum(axis=1), table.sum(axis=0)
    precision, recall = table / sizes[:, None], table / classes
    f_measure = 2 * table / np.add.outer(sizes, classes)
    match = (np.arange(len(table)), f_measure.argmax(axis=1))
    return ClusterScores(
        purity=float(table.max(axis=1).sum() / table.sum()),
        mean_purity=float(precision.max(axis=1).mean()),
        precision=float(precision[match].mean()),
        recall=float(recall[match].mean()),
        f_measure=float(f_measure[match].mean()),
        nmi=float(normalized_mutual_info_score(labels, clusters)),
    )


def evaluate(runs: list[Ints], labels: Ints) -> ClusterEvaluation:
    """The scores of one clustering for each seed."""
    table = np.array([astuple(score(clusters, labels)) for clusters in runs])
    return ClusterEvaluation(
        labelled=int((labels >= 0).sum()),
        seeds=len(runs),
        mean=ClusterScores(*table.mean(axis=0).tolist()),
        deviation=ClusterScores(*table.std(axis=0).tolist()),
        baseline=score(np.zeros_like(labels), labels),
    )
