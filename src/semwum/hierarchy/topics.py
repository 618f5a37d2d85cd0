"""The automatic hierarchy: topics in place of the URL tree, from the words of public URLs.

A topic path names a topic and all above it, such as `("History", "Apollo")`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from urllib.parse import quote

import numpy as np

from semwum.hierarchy.adjacency import link_matrix, rows_of
from semwum.hierarchy.dag import ROOT, Hierarchy
from semwum.hierarchy.phrases import key_phrases
from semwum.hierarchy.placing import topologically_sorted
from semwum.hierarchy.url_words import UrlWords, is_kind_of_content
from semwum.wording import folded

TopicPath = tuple[str, ...]
Topics = dict[TopicPath, list[int]]  # the pages of each topic
Divider = Callable[[Mapping[int, str]], Topics]  # from the names of a flat section's pages

NAMESPACE = "urn:semwum:section:"
ROOT_LABEL = "Whole site"
FLAT_PAGES, FLAT_SHARE = 8, 0.15  # a section is flat if it directly holds this many of the pages
MAX_DEPTH = 8
_PLURALS = {"Article": "Articles", "Post": "Posts", "Product": "Products", "Event": "Events"}


def with_topics(hierarchy: Hierarchy, divide: Divider = key_phrases) -> Hierarchy:
    """The hierarchy with topics in place of its URL concepts. Other concepts stay as they are.

    Only recommendable pages give words and make topics. Any other page goes under the topic of its
    nearest public directory. `divide` finds topics within a flat section.
    """
    pages = hierarchy.pages
    unclaimed = np.flatnonzero(~hierarchy.claimed).tolist()
    words = {page: UrlWords.of(pages.urls[page]) for page in unclaimed if pages.recommendable[page]}
    shared = Counter(value for one in words.values() for value in set(one.query))

    def path_of(one: UrlWords) -> TopicPath:
        values = sorted(one.query, key=lambda value: (-shared[value], value))
        return tuple(dict.fromkeys(_PLURALS.get(p, p) for p in (*one.path, *values)))[:MAX_DEPTH]

    paths = {page: path_of(one) for page, one in words.items()}
    sections = _sections(paths, words)

    def section_of(path: TopicPath) -> TopicPath:
        return next(path[:end] for end in range(len(path), -1, -1) if path[:end] in sections)

    held: dict[TopicPath, dict[int, str]] = defaultdict(dict)
    for page, path in paths.items():
        section = section_of(path)
        held[section][page] = hierarchy.titles[page] or " / ".join(path[len(section) :])
    filed: dict[int, list[TopicPath]] = defaultdict(list)
    for section, names in held.items():
        named = {page: name for page, name in names.items() if name}
        is_flat = len(named) >= max(FLAT_PAGES, FLAT_SHARE * len(paths))
        for topic, members in (divide(named) if is_flat else {}).items():
            for page in members:
                filed[page].append(section + topic)
        filed.update({page: [section] for page in names if page not in filed})

    others = [page for page in unclaimed if page not in paths]
    folders = _public_folders(hierarchy, others)
    of_folder = {folder: section_of(path_of(UrlWords.of(folder))) for folder in set(folders)}
    filed.update({page: [of_folder[folder]] for page, folder in zip(others, folders, strict=True)})
    shown = {page: [_shown(path, sections) for path in own] for page, own in filed.items()}
    return with_topic_paths(hierarchy, shown)


def with_topic_paths(hierarchy: Hierarchy, paths: Mapping[int, Iterable[TopicPath]]) -> Hierarchy:
    """The hierarchy without its URL concepts, and with these pages under these topics.

    A topic is one with a concept of the same IRI, so this may be applied again.
    """
    own = np.union1d([ROOT], np.flatnonzero(~hierarchy.from_urls))
    iris, labels = ([names[c] for c in own] for names in (hierarchy.iris, hierarchy.labels))
    if hierarchy.from_urls[ROOT]:
        iris[ROOT], labels[ROOT] = f"{NAMESPACE}_all", ROOT_LABEL
    index = {iri: concept for concept, iri in enumerate(iris)}
    links = list(zip(*hierarchy.parents[own][:, own].tocoo().coords, strict=True))
    earlier = hierarchy.claims[:, own].tocoo()
    claims = [(p, c) for p, c in zip(*earlier.coords, strict=True) if p not in paths]
    concepts: dict[TopicPath, int] = {(): ROOT}

    def concept_of(path: TopicPath) -> int:
        if path not in concepts:
            parent = concept_of(path[:-1])
            iri = NAMESPACE + ".".join(map(_slug, path))
            concepts[path] = index.setdefault(iri, len(iris))
            if concepts[path] == len(iris):
                links.append((len(iris), parent))
                iris.append(iri)
                labels.append(path[-1])
        return concepts[path]

    for page, topics in sorted(paths.items(), key=lambda item: hierarchy.pages.urls[item[0]]):
        listed = list(topics) or [()]
        above = {path[:end] for path in listed for end in range(len(path))}
        claims += [(page, concept_of(path)) for path in listed if path not in above]
    size, count = len(iris), len(hierarchy.pages)
    result = replace(
        hierarchy,
        iris=iris,
        labels=labels,
        parents=link_matrix([a for a, _ in links], [b for _, b in links], size, size),
        pattern_concepts=own.searchsorted(hierarchy.pattern_concepts).astype(np.int32),
        claims=link_matrix([p for p, _ in claims], [c for _, c in claims], count, size),
        claimed=np.ones(count, bool),
    )
    return _with_distinct_labels(topologically_sorted(result), set(iris[len(own) :]))


def _sections(
    paths: Mapping[int, TopicPath], words: Mapping[int, UrlWords]
) -> dict[TopicPath, bool]:
    """The paths with two or more different pages below. One with all of them is not shown."""
    below: dict[TopicPath, set[tuple[str, ...]]] = defaultdict(set)
    for page, path in paths.items():
        for end in range(1, len(path) + 1):
            below[path[:end]].add(words[page].identity)
    total = len({words[page].identity for page, path in paths.items() if path})
    return {(): False} | {path: len(own) < total for path, own in below.items() if len(own) > 1}


def _shown(path: TopicPath, sections: Mapping[TopicPath, bool]) -> TopicPath:
    return tuple(part for end, part in enumerate(path, 1) if sections.get(path[:end], True))


def _public_folders(hierarchy: Hierarchy, pages: list[int]) -> list[str]:
    """For each of these pages, its deepest URL concept that holds a public page."""
    is_folder = (hierarchy.named & hierarchy.from_urls).tolist()
    deepest = (
        next((concept for concept in reversed(above) if is_folder[concept]), None)
        for above in rows_of(hierarchy.ancestry[np.array(pages, int)])
    )
    return ["/" if concept is None else hierarchy.labels[concept] for concept in deepest]


def _slug(label: str) -> str:
    return quote(re.sub(r"[\s,]+", "-", folded(label)), safe="", errors="replace").replace(
        ".", "%2E"
    )


def _with_distinct_labels(hierarchy: Hierarchy, added: set[str]) -> Hierarchy:
    """`STS-71 images` for a kind of content, and `Tea (Blog)` for all but the most viewed `Tea`."""
    labels, parents = list(hierarchy.labels), rows_of(hierarchy.parents)
    is_added = [iri in added for iri in hierarchy.iris]
    views = (hierarchy.views * hierarchy.pages.recommendable) @ hierarchy.ancestry
    by_label: dict[str, list[int]] = defaultdict(list)
    for concept in np.lexsort((-views, is_added)).tolist():
        by_label[folded(labels[concept])].append(concept)
    for concept in np.flatnonzero(is_added).tolist():  # parents come first
        label, parent = labels[concept], parents[concept][-1]
        namesakes = by_label[folded(label)]
        is_first = concept == next((c for c in namesakes if parents[c] == [ROOT]), namesakes[0])
        if parent == ROOT:
            continue
        if is_kind_of_content(label):
            labels[concept] = f"{labels[parent]} {label if label.isupper() else label.lower()}"
        elif sum(map(str.isalpha, label)) < 2 and label.isascii():
            labels[concept] = f"{labels[parent]} {label}"
        elif not is_first:
            labels[concept] = f"{label} ({labels[parent]})"
    return replace(hierarchy, labels=labels)
