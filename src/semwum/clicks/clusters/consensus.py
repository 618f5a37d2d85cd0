"""Consensus clustering over many quick runs of spherical k-means.

One run cuts large topics at random places. Pairs that most runs keep together are joined by average
linkage (Fred and Jain 2005), so clusters may differ much in size and seeds matter little.
"""

import numpy as np

from semwum.core.arrays import Floats, Ints, group_members, unit_vectors

RUNS = 60
MAX_ITERATIONS = 10
SAMPLE = 4000  # items past this many join the nearest cluster
MAX_CLUSTERS_TRIED = 100  # that are tried when the number is not given
_TIE_BREAK = 0.01


def consensus(vectors: Floats, count: int, seed: int = 0) -> Ints:
    """The cluster of each row, numbered from 0."""
    random = np.random.default_rng(seed)
    rows = _sample(vectors, random)
    tree = _tree(vectors[rows], random.integers(count, count * 3 // 2 + 1, RUNS), random)
    found = _cut(tree, count)
    clusters = nearest_centroid(vectors, centroids(vectors[rows], found))
    clusters[rows] = found
    return clusters


def choose_n_clusters(vectors: Floats) -> int:
    """The number of clusters whose silhouette is best."""
    random = np.random.default_rng(0)
    vectors = vectors[_sample(vectors, random)]
    most = int(min(MAX_CLUSTERS_TRIED, 2 * len(vectors) ** 0.5, len(vectors) // 2))
    if most < 2:
        return 1
    tree = _tree(vectors, np.geomspace(2, most, RUNS).round().astype(int), random)
    return max(range(2, most + 1), key=lambda count: silhouette(vectors, _cut(tree, count)))


def silhouette(vectors: Floats, clusters: Ints) -> float:
    """The mean silhouette of unit rows by cosine distance, in linear time."""
    sizes, own = np.bincount(clusters), (np.arange(len(clusters)), clusters)
    distance = np.maximum(1 - vectors @ (group_members(clusters) @ vectors).T / sizes, 0)
    size = sizes[clusters]
    inside = distance[own] * size / np.maximum(size - 1, 1)
    distance[own] = np.inf
    outside = distance.min(axis=1, initial=2)
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-3)
    return float(np.mean(widths * (size > 1)))


def centroids(vectors: Floats, clusters: Ints) -> Floats:
    """The unit-length centroid of each cluster."""
    return unit_vectors(group_members(clusters) @ vectors)


def nearest_centroid(vectors: Floats, directions: Floats) -> Ints:
    """For each row, the index of the centroid with the highest cosine."""
    blocks = np.array_split(vectors, 1 + len(vectors) // 20_000)
    return np.concatenate([(block @ directions.T).argmax(axis=1) for block in blocks])


def _sample(vectors: Floats, random: np.random.Generator) -> Ints:
    return np.sort(random.permutation(len(vectors))[:SAMPLE])


def _k_means(vectors: Floats, count: int, random: np.random.Generator) -> Ints:
    clusters = nearest_centroid(vectors, vectors[random.permutation(len(vectors))[:count]])
    for _ in range(MAX_ITERATIONS):
        earlier, clusters = clusters, nearest_centroid(vectors, centroids(vectors, clusters))
        if (earlier == clusters).all():
            break
    return clusters


def _tree(vectors: Floats, counts: Ints, random: np.random.Generator) -> Floats:
    """The average-linkage tree on how often k-means runs, one for each count, part two rows."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    together = np.zeros((len(vectors),) * 2, np.uint8)
    for count in counts.tolist():
        clusters = _k_means(vectors, count, random).astype(np.int16)
        together += (clusters[:, None] == clusters).view(np.uint8)
    distance = np.maximum(1 - vectors @ vectors.T, 0) * _TIE_BREAK + (len(counts) - together)
    return linkage(squareform(distance, checks=False), "average")


def _cut(tree: Floats, count: int) -> Ints:
    """Exactly `count` clusters: the tree without its last merges."""
    size = len(tree) + 1
    parent = np.arange(2 * size - 1)
    merges = max(size - count, 0)
    parent[tree[:merges, :2].astype(int)] = size + np.arange(merges)[:, None]
    while (parent != (grandparent := parent[parent])).any():
        parent = grandparent
    return np.unique(parent[:size], return_inverse=True)[1]
