"""Clustering pages or queries, from the inputs to named and scored clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from semwum.clicks.clusters import paper_features
from semwum.clicks.clusters.consensus import SAMPLE, choose_n_clusters, consensus
from semwum.clicks.clusters.metrics import evaluate, score
from semwum.clicks.clusters.results import ClickCluster, ClickClustering, SweepPoint
from semwum.clicks.corpus import ClickCorpus, check_matches
from semwum.clicks.features import DIMENSIONS, ItemFeatures
from semwum.clicks.graph import ClickGraph, Side, side_named
from semwum.clicks.inputs.reading import read_clicks, read_labels
from semwum.clicks.labelling import unique_name
from semwum.clicks.weighting import choose_weight
from semwum.content import lsa_axes, one_blas_thread, read_texts
from semwum.core.arrays import Floats, Ints, descending, group_members
from semwum.core.errors import SemwumError
from semwum.io.files import PathLike
from semwum.io.inputs import Input, Inputs, Texts
from semwum.runtime.progress import notes, stage

MAX_CLUSTERS = SAMPLE // 4


@dataclass(frozen=True)
class _Method:
    vectors: Callable[[float], Floats]  # from the click weight
    divide: Callable[[Floats, int, int], Ints]  # from the vectors, a count and a seed


def cluster(
    clicks: ClickGraph | Inputs,
    text: Texts | None = None,
    *,
    of: str = "pages",
    clusters: int | None = None,
    features: str = "default",
    weight: float | None = None,
    language: str = "english",
    embedder: PathLike | None = None,
    labels: Input | dict[str, str] | None = None,
    seed: int = 0,
    seeds: int = 10,
) -> ClickClustering:
    """Cluster the clicked pages, or the queries, by clicks and text.

    Parameters
    ----------
    clicks
        A `ClickGraph`, or anything that `read_clicks` takes.
    text
        The pages' text: a table, a folder, or a mapping from URL to text.
    of
        `"pages"` or `"queries"`.
    clusters
        How many. By default, the number with the best silhouette.
    features
        `"default"`, or one of the paper's: R0, R1, R2, L, C0, C1 or C2.
    weight
        From 0 for text alone to 1 for clicks alone. By default it is chosen from the data.
    language
        For stemming and stop words: a name, a code or `"none"`.
    embedder
        A sentence model to compare the texts with: a folder, or a name on the Hugging Face hub.
    labels
        A table or mapping of known classes. They only score the result.
    seed, seeds
        The seed of the result, and how many seeds from that one on are scored.

    Returns
    -------
    ClickClustering
        The named clusters, and their scores if there are labels.

    Examples
    --------
    >>> from semwum.clicks import cluster
    >>> cluster("clicks.csv", clusters=6)
    <ClickClustering: 76 pages in 6 clusters>
    """
    side, features = side_named(of), _features_named(features)
    if seeds < 1 or not 0 <= seed < 2**31:
        raise SemwumError("`seeds=` must be at least 1, and `seed=` between 0 and 2,147,483,647.")
    if embedder and features != "default":
        raise SemwumError(f"{features} is as published, with no `embedder=`. Leave one out.")
    graph, texts = read_clicks(clicks), read_texts(text)
    check_matches(graph, texts)
    _check_count(clusters, graph.names(side), side)
    truth = None if labels is None else read_labels(labels, graph, side)

    with stage("Clustering"), one_blas_thread():
        corpus = ClickCorpus.of(graph, texts, language)
        items = corpus.features(side, max(DIMENSIONS, min(2 * (clusters or 0), 256)), embedder)
        weight, agreements = _weight(items, features, weight)
        count = clusters or choose_n_clusters(items.vectors(weight))
        method = _method(corpus, items, features, count)
        vectors = method.vectors(weight)
        repeats = 1 if truth is None else seeds
        runs = [method.divide(vectors, count, seed + more) for more in range(repeats)]

        def scored(trial: float) -> SweepPoint:
            if truth is None:
                return SweepPoint(trial, agreements[trial], None)
            found = method.divide(method.vectors(trial), count, seed)
            return SweepPoint(trial, agreements[trial], score(found, truth))

        sweep = [scored(trial) for trial in agreements]

    listed = np.flatnonzero([bool(name) for name in graph.names(side)])
    assignment, described = _summarise(corpus, side, runs[0], listed)
    if clusters and len(described) < clusters:
        notes.info("The %s fall into only %d clusters.", side, len(described))
    return ClickClustering(
        of=side,
        features=features,
        weight=weight,
        clusters=described,
        items=[graph.names(side)[item] for item in listed.tolist()],
        assignment=assignment,
        clicks=items.clicks.sum(axis=1)[listed].astype(np.int64),
        coordinates=_pca(vectors)[listed],
        sweep=sweep,
        evaluation=None if truth is None else evaluate(runs, truth),
    )


def _features_named(name: str) -> str:
    known = {features.lower(): features for features in ("default", *paper_features.FEATURES)}
    if name.lower() not in known:
        raise SemwumError(f"Unknown features `{name}`. Use one of: {', '.join(known.values())}.")
    return known[name.lower()]


def _check_count(count: int | None, names: list[str], side: Side) -> None:
    if len(names) < 2:
        raise SemwumError(f"Clustering needs at least 2 {side} with clicks. Give more clicks.")
    if not any(names):
        raise SemwumError("Every query is withheld. Give more clicks, or lower `min_visitors=`.")
    most = min(len(names), MAX_CLUSTERS)
    if count is not None and not 1 <= count <= most:
        raise SemwumError(f"`clusters=` is {count}. For these {side}, give 1 to {most:,}.")


def _weight(
    items: ItemFeatures, name: str, given: float | None
) -> tuple[float, dict[float, float]]:
    """The click weight for the features `name`, and the split-half agreement at each one tried."""
    if (name[0] in "LC" or given == 0) and not (items.words.nnz or items.has_text):
        raise SemwumError("These features need the pages' text. Give it with `text=`.")
    if name[0] not in "RL":
        return choose_weight(items, given)
    if given is not None:
        raise SemwumError(f"{name} has one source, so `weight=` does not apply. Use C0, C1 or C2.")
    return float(name != "L"), {}


def _method(corpus: ClickCorpus, items: ItemFeatures, name: str, count: int) -> _Method:
    """How the features `name` become vectors, and those vectors clusters."""
    if name == "default":
        return _Method(items.vectors, consensus)
    clicks = cache(lambda: paper_features.click_features(items.clicks, int(name[1])))
    lexical = cache(lambda: paper_features.lexical_features(items, corpus.vocabulary.is_stop_word))

    def vectors(weight: float) -> Floats:
        if name[0] == "C":
            return paper_features.lsa(paper_features.combined(clicks(), lexical(), weight), count)
        return paper_features.lsa(lexical() if name == "L" else clicks(), count)

    return _Method(vectors, paper_features.k_means)


def _summarise(
    corpus: ClickCorpus, side: Side, found: Ints, listed: Ints
) -> tuple[Ints, list[ClickCluster]]:
    """The cluster of each listed item, numbered from the largest, and each cluster's summary."""
    sizes = np.bincount(found[listed], minlength=found.max() + 1)
    ranked = descending(sizes).argsort()[found]
    terms = corpus.labeller(side).terms(group_members(ranked))
    names, totals = corpus.graph.names(side), corpus.graph.counts.sum(axis=int(side == "queries"))
    by_clicks = listed[descending(totals[listed])]
    clusters: list[ClickCluster] = []
    taken: set[str] = set()
    for number in range(np.count_nonzero(sizes)):
        members = by_clicks[ranked[by_clicks] == number]
        clusters.append(
            ClickCluster(
                id=number,
                name=unique_name(terms[number], taken),
                size=len(members),
                clicks=int(totals[members].sum()),
                terms=terms[number],
                members=[names[member] for member in members.tolist()],
            )
        )
    return ranked[listed], clusters


def _pca(vectors: Floats) -> Floats:
    """The first two principal components."""
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))  # so that there are two
    return centred @ lsa_axes(centred.T @ centred, 2)
