"""Clustering pages or queries, from the inputs to named and scored clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from semwum.arrays import Floats, Ints, descending
from semwum.clicks import published
from semwum.clicks.consensus import SAMPLE, choose_count, consensus
from semwum.clicks.corpus import Corpus, check_matches
from semwum.clicks.evidence import DIMENSIONS, Evidence, lsa_axes
from semwum.clicks.graph import ClickGraph, Side, side_named
from semwum.clicks.matrices import indicator, one_blas_thread
from semwum.clicks.naming import unique_name
from semwum.clicks.reading import read_clicks, read_labels
from semwum.clicks.results import Cluster, Clustering, SweepPoint
from semwum.clicks.scores import evaluate, score
from semwum.clicks.texts import read_texts
from semwum.clicks.weighting import choose_weight
from semwum.errors import SemwumError
from semwum.inputs import Input, Inputs, Texts
from semwum.progress import notes, stage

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
    labels: Input | dict[str, str] | None = None,
    seed: int = 0,
    seeds: int = 10,
) -> Clustering:
    """Cluster the clicked pages, or the queries.

    `clicks` and `text` are whatever `read_clicks` and `read_texts` take or give. `features` is
    `default` or one of the paper's. The number of `clusters` and the click `weight` are chosen from
    the data unless given. `labels` only score the result, over `seeds` seeds from `seed` on.
    """
    side, features = side_named(of), _features_named(features)
    if seeds < 1 or not 0 <= seed < 2**31:
        raise SemwumError("--seeds must be at least 1, and --seed between 0 and 2,147,483,647.")
    graph, texts = read_clicks(clicks), read_texts(text)
    check_matches(graph, texts)
    _check_count(clusters, graph.names(side), side)
    truth = None if labels is None else read_labels(labels, graph, side)

    with stage("Clustering"), one_blas_thread():
        corpus = Corpus.of(graph, texts, language)
        evidence = corpus.evidence(side, max(DIMENSIONS, min(2 * (clusters or 0), 256)))
        weight, agreements = _weight(evidence, features, weight)
        count = clusters or choose_count(evidence.vectors(weight))
        method = _method(corpus, evidence, features, count)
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
    assignment, described = _described(corpus, side, runs[0], listed)
    if clusters and len(described) < clusters:
        notes.info("The %s fall into only %d clusters.", side, len(described))
    return Clustering(
        of=side,
        features=features,
        weight=weight,
        clusters=described,
        items=[graph.names(side)[item] for item in listed.tolist()],
        assignment=assignment,
        clicks=evidence.clicks.sum(axis=1)[listed].astype(np.int64),
        coordinates=_projected(vectors)[listed],
        sweep=sweep,
        evaluation=None if truth is None else evaluate(runs, truth),
    )


def _features_named(name: str) -> str:
    known = {features.lower(): features for features in ("default", *published.FEATURES)}
    if name.lower() not in known:
        raise SemwumError(f"Unknown features `{name}`. Use one of: {', '.join(known.values())}.")
    return known[name.lower()]


def _check_count(count: int | None, names: list[str], side: Side) -> None:
    if len(names) < 2:
        raise SemwumError(f"Clustering needs at least 2 {side} with clicks. Give more clicks.")
    if not any(names):
        raise SemwumError(
            "No query was typed by enough visitors to be shown. "
            "Give a longer log, or lower --min-visitors."
        )
    most = min(len(names), MAX_CLUSTERS)
    if count is not None and not 1 <= count <= most:
        raise SemwumError(f"--clusters is {count}. For these {side}, give 1 to {most:,}.")


def _weight(evidence: Evidence, name: str, given: float | None) -> tuple[float, dict[float, float]]:
    if (name[0] in "LC" or given == 0) and not (evidence.words.nnz or evidence.has_text):
        raise SemwumError("These features need the pages' text. Give it with --text.")
    if name[0] not in "RL":
        return choose_weight(evidence, given)
    if given is not None:
        raise SemwumError(f"{name} has one source, so --weight does not apply. Use C0, C1 or C2.")
    return float(name != "L"), {}


def _method(corpus: Corpus, evidence: Evidence, name: str, count: int) -> _Method:
    if name == "default":
        return _Method(evidence.vectors, consensus)
    clicks = cache(lambda: published.click_features(evidence.clicks, int(name[1])))
    lexical = cache(lambda: published.lexical_features(evidence, corpus.vocabulary.stop))

    def vectors(weight: float) -> Floats:
        if name[0] == "C":
            return published.lsa(published.combined(clicks(), lexical(), weight), count)
        return published.lsa(lexical() if name == "L" else clicks(), count)

    return _Method(vectors, published.k_means)


def _described(corpus: Corpus, side: Side, found: Ints, listed: Ints) -> tuple[Ints, list[Cluster]]:
    """The listed items' clusters, numbered from the largest, and the account of each."""
    sizes = np.bincount(found[listed], minlength=found.max() + 1)
    ranked = descending(sizes).argsort()[found]
    terms = corpus.namer(side).terms(indicator(ranked))
    names, totals = corpus.graph.names(side), corpus.graph.counts.sum(axis=int(side == "queries"))
    by_clicks = listed[descending(totals[listed])]
    clusters: list[Cluster] = []
    taken: set[str] = set()
    for number in range(np.count_nonzero(sizes)):
        members = by_clicks[ranked[by_clicks] == number]
        clusters.append(
            Cluster(
                id=number,
                name=unique_name(terms[number], taken),
                size=len(members),
                clicks=int(totals[members].sum()),
                terms=terms[number],
                members=[names[member] for member in members.tolist()],
            )
        )
    return ranked[listed], clusters


def _projected(vectors: Floats) -> Floats:
    """The first two principal components."""
    centred = np.pad(vectors - vectors.mean(axis=0), ((0, 0), (0, 1)))  # so that there are two
    return centred @ lsa_axes(centred.T @ centred, 2)
