"""Drafting a concept hierarchy from whichever of text, clicks and sessions a site has."""

import re
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, hstack

from semwum.clicks.corpus import ClickCorpus, check_matches
from semwum.clicks.features import ItemFeatures
from semwum.clicks.graph import ClickGraph
from semwum.clicks.inputs.reading import read_clicks
from semwum.clicks.labelling import unique_name
from semwum.clicks.page_keys import host_of
from semwum.clicks.topic_tree import MIN_TOPIC_SIZE, TopicTree, build_topic_tree
from semwum.clicks.weighting import check_weight, choose_weight
from semwum.content import one_blas_thread, read_texts
from semwum.core.arrays import group_members
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy, make_hierarchy, write_hierarchy
from semwum.io.files import PathLike
from semwum.io.inputs import Inputs, Texts
from semwum.logs import LogSettings
from semwum.runtime.progress import notes, stage
from semwum.sessions import UNKNOWN, Sessions, as_sessions

NAMESPACE = "urn:semwum:topic:"
DIMENSIONS = 200  # more than in flat clustering, for the finer levels
MAX_SESSIONS = 200_000


@dataclass(frozen=True, eq=False)
class InducedHierarchy:
    """A drafted `hierarchy`, each concept's distinctive `terms`, and the click `weight` used."""

    hierarchy: Hierarchy
    terms: dict[str, list[str]]  # the distinctive terms of each concept, by IRI
    weight: float  # of clicks and sessions; the text has the rest

    def __repr__(self) -> str:
        return f"<InducedHierarchy: {len(self.hierarchy):,} concepts, weight {self.weight:g}>"

    def save(self, path: PathLike) -> None:
        """Write the hierarchy as SKOS, laid out for editing by hand.

        Parameters
        ----------
        path
            Its ending chooses the RDF syntax, such as `.ttl`.

        Examples
        --------
        >>> from semwum.clicks import induce
        >>> induce(text="pages.jsonl", levels=1).save("draft.ttl")
        """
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
    embedder: PathLike | None = None,
    reading: LogSettings | None = None,
) -> InducedHierarchy:
    """Draft a labelled concept hierarchy from any of text, clicks and sessions.

    Parameters
    ----------
    text
        The pages' text: a table, a folder, or a mapping from URL to text.
    clicks
        A `ClickGraph`, or anything that `read_clicks` takes.
    log
        Access logs, event tables or `Sessions`. Only their public pages are added.
    weight
        From 0 for text alone to 1 for clicks and sessions alone. By default it is from the data.
    leaf_size
        A concept with more pages is divided. By default it grows slowly with the site.
    levels
        The most levels below the root.
    concepts_per_page
        The most leaf concepts of one page.
    language
        For stemming and stop words: a name, a code or `"none"`.
    embedder
        A sentence model to compare the texts with: a folder, or a name on the Hugging Face hub.
    reading
        How to read logs. Its globs apply to the text and the clicks too.

    Returns
    -------
    InducedHierarchy
        The hierarchy, with each concept's distinctive terms.

    Examples
    --------
    >>> from semwum.clicks import induce
    >>> len(induce(text="pages.jsonl", levels=1).hierarchy.pages)
    76
    """
    if text is None and clicks is None and log is None:
        raise SemwumError("There is nothing to induce from. Give `text=`, `clicks=` or `log=`.")
    if min(levels, concepts_per_page, 1 if leaf_size is None else leaf_size) < 1:
        raise SemwumError("`levels=`, `leaf_size=` and `concepts_per_page=` must be at least 1.")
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
            "Give more: a log counts only the pages that it shows to be public."
        )

    with stage("Finding concepts"), one_blas_thread():
        corpus = ClickCorpus.of(graph, texts, language)
        features = corpus.features("pages", DIMENSIONS, embedder)
        if sessions is not None:
            at = graph.find("pages", sessions.pages.urls)
            known = np.flatnonzero(at != UNKNOWN)
            viewed = sessions.viewed[:, known] @ group_members(at[known], len(graph.pages)).T
            usage = hstack([features.clicks, _linking_sessions(viewed.sign())], format="csr")
            features = replace(features, clicks=usage)
        weight = choose_weight(features, weight)[0]
        topics = build_topic_tree(features.vectors(weight), levels, leaf_size, concepts_per_page)
    if len(topics.parents) == 1:
        raise SemwumError("Nothing tells these pages apart. Give more text, clicks or sessions.")

    terms = corpus.labeller("pages").terms(topics.members, topics.parents)
    labels = _labels(terms, topics.parents)
    iris = [NAMESPACE + re.sub("[ ,()]+", "-", label).strip("-") for label in labels]
    hierarchy = make_hierarchy(
        dict(zip(iris, labels, strict=True)),
        [(iris[topic], iris[parent]) for topic, parent in enumerate(topics.parents) if topic],
        [(graph.pages[page], iris[topic]) for page, topic in topics.assignments],
    )
    return InducedHierarchy(hierarchy, dict(zip(iris[1:], terms[1:], strict=True)), weight)


def co_visit_topics(viewed: csr_array, levels: int) -> TopicTree:
    """The topics that `induce` finds among some pages from `viewed` alone: sessions by pages."""
    features = ItemFeatures(
        _linking_sessions(viewed), csr_array((viewed.shape[1], 0)), None, DIMENSIONS
    )
    with stage("Finding topics"), one_blas_thread():
        return build_topic_tree(features.click_vectors, levels)


def _labels(terms: list[list[str]], parents: list[int]) -> list[str]:
    """Distinct names. A concept avoids the words of those above it, if it has others."""
    labels, ancestor_words, taken = ["All pages"], [set[str]()], set[str]()
    for words, parent in zip(terms[1:], parents[1:], strict=True):
        unused = [word for word in words if word not in ancestor_words[parent]]
        labels.append(unique_name(unused or words, taken))
        ancestor_words.append(ancestor_words[parent].union(labels[-1].split(", ")))
    return labels


def _on_one_site(graph: ClickGraph) -> ClickGraph:
    """The graph without other hosts' pages, since a hierarchy knows a page by its path."""
    own = np.flatnonzero([host_of(url) in ("", graph.site) for url in graph.pages])
    if others := len(graph.pages) - len(own):
        notes.info("Left out %s pages that are not on %s.", f"{others:,}", graph.site)
    return replace(graph, pages=[graph.pages[at] for at in own], counts=graph.counts[:, own])


def _linking_sessions(viewed: csr_array) -> csr_array:
    """From sessions by pages: those pages by the latest sessions that view two or more of them."""
    return viewed[np.flatnonzero(np.diff(viewed.indptr) > 1)[-MAX_SESSIONS:]].T.tocsr()
