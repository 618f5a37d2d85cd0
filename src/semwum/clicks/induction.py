"""Drafting a concept hierarchy from whichever of text, clicks and sessions a site has."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, hstack

from semwum.clicks.corpus import ClickCorpus, check_matches
from semwum.clicks.graph import ClickGraph
from semwum.clicks.labelling import unique_name
from semwum.clicks.matrices import one_blas_thread
from semwum.clicks.page_keys import host_of
from semwum.clicks.reading import read_clicks
from semwum.clicks.topic_tree import MIN_TOPIC_SIZE, build_topic_tree
from semwum.clicks.weighting import check_weight, choose_weight
from semwum.content import read_texts
from semwum.errors import SemwumError
from semwum.files import PathLike
from semwum.hierarchy import Hierarchy, make_hierarchy, write_hierarchy
from semwum.inputs import Inputs, Texts
from semwum.logs import LogSettings
from semwum.progress import notes, stage
from semwum.sessions import Sessions, as_sessions

NAMESPACE = "urn:semwum:topic:"
DIMENSIONS = 200  # more than in flat clustering, for the finer levels
MAX_SESSIONS = 200_000


@dataclass(frozen=True, eq=False)
class InducedHierarchy:
    """An induced hierarchy, and what a person needs in order to edit it."""

    hierarchy: Hierarchy
    terms: dict[str, list[str]]  # the telling words of each concept, by IRI
    weight: float  # of clicks and sessions; the text has the rest

    def save(self, path: PathLike) -> None:
        write_hierarchy(
            self.hierarchy,
            path,
            scope_notes={iri: ", ".join(words) for iri, words in self.terms.items()},
            comment="A draft by `semwum induce`. Rename, move and merge its concepts as you like.",
        )


def induce(
    text: Texts | None = None,
    clicks: ClickGraph | Inputs | None = None,
    log: Sessions | Inputs | None = None,
    *,
    weight: float | None = None,
    leaf_size: int | None = None,
    levels: int = 5,
    concepts_per_page: int = 3,
    language: str = "english",
    reading: LogSettings | None = None,
) -> InducedHierarchy:
    """A labelled hierarchy of at most `levels` below its root.

    `log` is access logs, event tables or `Sessions`. A hierarchy makes its pages public, so a log
    adds only those that enough visitors viewed. A concept with more than `leaf_size` pages is
    divided further; by default that size grows slowly with the site.
    """
    if text is None and clicks is None and log is None:
        raise SemwumError("There is nothing to induce from. Give --text, --clicks or --log.")
    if min(levels, concepts_per_page, 1 if leaf_size is None else leaf_size) < 1:
        raise SemwumError("--levels, --leaf-size and --concepts-per-page must be at least 1.")
    check_weight(weight)
    reading = reading or LogSettings()
    texts = read_texts(text, reading)
    graph = ClickGraph.empty() if clicks is None else read_clicks(clicks, reading=reading)
    check_matches(graph, texts)
    sessions = None if log is None else as_sessions(log, reading)
    if sessions is not None:
        graph = graph.with_pages([url for url in sessions.pages.redacted().urls if url])
    graph = _on_one_site(graph.with_pages(list(texts)))
    if len(graph.pages) < 2 * MIN_TOPIC_SIZE:
        raise SemwumError(
            f"A hierarchy needs {2 * MIN_TOPIC_SIZE} pages, and there are {len(graph.pages)}. "
            "Give more: a log counts only the pages that three or more visitors viewed."
        )

    with stage("Finding concepts"), one_blas_thread():
        corpus = ClickCorpus.of(graph, texts, language)
        features = corpus.features("pages", DIMENSIONS)
        if sessions is not None:
            usage = hstack([features.clicks, _page_session_matrix(sessions, graph)], format="csr")
            features = replace(features, clicks=usage)
        weight = choose_weight(features, weight)[0]
        size = leaf_size or max(round(1.5 * len(graph.pages) ** (1 / 3)), 8)
        topics = build_topic_tree(features.vectors(weight), size, levels, concepts_per_page)
    if len(topics.parents) == 1:
        raise SemwumError("Nothing tells these pages apart. Give more text, clicks or sessions.")

    terms = corpus.labeller("pages").terms(topics.members, topics.parents)
    labels = _labels(terms, topics.parents)
    iris = [NAMESPACE + re.sub("[ ,()]+", "-", label).strip("-") for label in labels]
    hierarchy = make_hierarchy(
        dict(zip(iris, labels, strict=True)),
        [(iris[topic], iris[parent]) for topic, parent in enumerate(topics.parents) if topic],
        [(graph.pages[page], iris[topic]) for page, topic in topics.claims],
    )
    return InducedHierarchy(hierarchy, dict(zip(iris[1:], terms[1:], strict=True)), weight)


def _labels(terms: list[list[str]], parents: list[int]) -> list[str]:
    """Distinct names. A concept avoids the words of those above it, if it has others."""
    labels, said, taken = ["All pages"], [set[str]()], set[str]()
    for words, parent in zip(terms[1:], parents[1:], strict=True):
        fresh = [word for word in words if word not in said[parent]]
        labels.append(unique_name(fresh or words, taken))
        said.append(said[parent].union(labels[-1].split(", ")))
    return labels


def _on_one_site(graph: ClickGraph) -> ClickGraph:
    """A hierarchy knows a page by its path, so it can hold only one host's."""
    own = np.flatnonzero([host_of(url) in ("", graph.site) for url in graph.pages])
    if others := len(graph.pages) - len(own):
        notes.info("Left out %s pages that are not on %s.", f"{others:,}", graph.site)
    return replace(graph, pages=[graph.pages[at] for at in own], counts=graph.counts[:, own])


def _page_session_matrix(sessions: Sessions, graph: ClickGraph) -> csr_array:
    """The graph's pages by the latest sessions that link two or more of them."""
    pages = graph.find("pages", sessions.pages.urls)[sessions.views]
    known = pages >= 0
    views = (np.ones(known.sum(), bool), (pages[known], sessions.rows[known]))
    viewed = csr_array(views, shape=(len(graph.pages), len(sessions))).astype(np.float32)
    return viewed[:, np.flatnonzero(viewed.sum(axis=0) > 1)[-MAX_SESSIONS:]]
