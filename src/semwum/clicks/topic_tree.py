"""Divisive hierarchical clustering, in which an item may belong to several leaves."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from semwum.clicks.clusters.consensus import centroids, consensus, nearest_centroid
from semwum.core.arrays import Floats, Ints, offsets_of, unit_vectors

MAX_CHILDREN = 16
MIN_TOPIC_SIZE = 3  # a smaller group joins its nearest sibling
MERGE_COSINE = 0.3  # the cosine above which two groups share a parent
SECOND_LEAF_RATIO = 0.8  # an item also joins a leaf that is this close, relative to its own


@dataclass(frozen=True, eq=False)
class TopicTree:
    """Topic 0 is the root, and parents come before their children."""

    parents: list[int]  # the root is its own
    members: csr_array  # topics by items: those that the division put in or below each topic
    assignments: list[tuple[int, int]]  # item, leaf


def build_topic_tree(
    vectors: Floats, levels: int, leaf_size: int | None = None, max_leaves: int = 1
) -> TopicTree:
    """Divide the items again and again, until a group has `leaf_size` or lies `levels` deep."""
    leaf_size = leaf_size or max(round(1.5 * len(vectors) ** (1 / 3)), 8)
    groups, parents, leaves = [np.arange(len(vectors))], [0], []
    queue = deque([(0, 0)])
    while queue:
        topic, level = queue.popleft()
        items = groups[topic]
        divisible = level < levels and (len(items) > leaf_size or not level)
        parts = _split(vectors[items], leaf_size) if divisible else []
        if len(parts) < 2:
            leaves.append(topic)
            continue
        for part in sorted(parts, key=len, reverse=True):
            queue.append((len(groups), level + 1))
            groups.append(items[part])
            parents.append(topic)
    listed = np.concatenate(groups)
    offsets = offsets_of(np.array([len(group) for group in groups]))
    members = csr_array((np.ones(len(listed), np.float32), listed, offsets))
    return TopicTree(parents, members, _assign_leaves(vectors, members, leaves, max_leaves))


def _split(vectors: Floats, leaf_size: int) -> list[Ints]:
    """The indices of each subgroup of some centred rows. Similar subgroups stay merged."""
    from scipy.cluster.hierarchy import fcluster, linkage

    differences = vectors - vectors.mean(axis=0)
    if len(vectors) < 2 * MIN_TOPIC_SIZE or np.abs(differences).max() < 1e-4:
        return []
    vectors = unit_vectors(differences)
    count = min(MAX_CHILDREN, max(2 * len(vectors) // leaf_size, 2), len(vectors) // MIN_TOPIC_SIZE)
    clusters = consensus(vectors, count)
    means = centroids(vectors, clusters)[np.bincount(clusters) >= MIN_TOPIC_SIZE]
    if len(means) < 2:
        return []
    merged = fcluster(linkage(means, "average"), (2 - 2 * MERGE_COSINE) ** 0.5, "distance")
    groups = merged[nearest_centroid(vectors, means)]
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]


def _assign_leaves(
    vectors: Floats, members: csr_array, leaves: list[int], most: int
) -> list[tuple[int, int]]:
    """Pairs of item and leaf: its own, and up to `most - 1` others that are nearly as close."""
    vectors, leaf_members = unit_vectors(vectors - vectors.mean(axis=0)), members[leaves]
    own, means = leaf_members.T.tocsr().indices, unit_vectors(leaf_members @ vectors)
    assignments = [(item, leaves[leaf]) for item, leaf in enumerate(own.tolist())]
    for items in np.array_split(np.arange(len(vectors)), 1 + len(vectors) // 2000):
        cosines, rows = vectors[items] @ means.T, np.arange(len(items))
        enough = np.maximum(SECOND_LEAF_RATIO * cosines[rows, own[items]], 0)
        leaf = own[items]
        for _ in range(most - 1):
            cosines[rows, leaf] = 0
            leaf = cosines.argmax(axis=1)
            close = cosines[rows, leaf] > enough
            assignments += zip(
                items[close].tolist(), np.take(leaves, leaf[close]).tolist(), strict=True
            )
    return assignments
