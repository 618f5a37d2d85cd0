"""The automatic hierarchy: topics in place of the URL tree, from a site's pages and URLs.

A topic path names a topic and all above it, such as `("History", "Apollo")`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from urllib.parse import quote

import numpy as np

from semwum.content import Site, SitePage
from semwum.core.wording import folded
from semwum.hierarchy.adjacency import link_matrix, rows_of
from semwum.hierarchy.dag import ROOT, Hierarchy
from semwum.hierarchy.placing import topologically_sorted
from semwum.hierarchy.topics.phrases import key_phrases
from semwum.hierarchy.topics.url_words import UrlWords, is_kind_of_content

TopicPath = tuple[str, ...]
Topics = dict[TopicPath, list[int]]  # the pages of each topic
Divider = Callable[[Mapping[int, str]], Topics]  # from the names of a flat section's pages

NAMESPACE = "urn:semwum:section:"
AUTOMATIC_ROOT, ROOT_LABEL = f"{NAMESPACE}_all", "Whole site"
FLAT_PAGES, FLAT_SHARE = 8, 0.15  # a section is flat if it directly holds this many of the pages
MAX_DEPTH = 8
_SCRIPT = re.compile(r"(?:show|view|display|list|get)(.+?)s?")
_PLURALS = {"Article": "Articles", "Post": "Posts", "Product": "Products", "Event": "Events"}


def with_topics(
    hierarchy: Hierarchy, site: Site | None = None, divide: Divider = key_phrases
) -> Hierarchy:
    """The hierarchy with topics in place of its URL concepts. Other concepts stay as they are.

    A page goes under the topics that the `site` states for it, or else under those of its URL. Only
    recommendable pages give words to those, and any other page goes under the topic of its nearest
    public directory. `divide` finds topics within a flat section.
    """
    pages = hierarchy.pages
    unclaimed = np.flatnonzero(~hierarchy.claimed).tolist()
    words = {page: UrlWords.of(pages.urls[page]) for page in unclaimed if pages.recommendable[page]}
    shared = Counter(value for one in words.values() for value in set(one.query))
    spelled = _PLURALS | _script_subjects({name for one in words.values() for name in one.path})

    def path_of(one: UrlWords) -> TopicPath:
        values = sorted(one.query, key=lambda value: (-shared[value], value))
        return tuple(dict.fromkeys(spelled.get(p, p) for p in (*one.path, *values)))[:MAX_DEPTH]

    paths = {page: path_of(one) for page, one in words.items()}
    stated = stated_topics(hierarchy, site)
    sections = _sections(paths, words, stated)

    def section_of(path: TopicPath) -> TopicPath:
        return next(path[:end] for end in range(len(path), -1, -1) if path[:end] in sections)

    held: dict[TopicPath, dict[int, str]] = defaultdict(dict)
    for page in sorted(paths.keys() - stated.keys()):
        section = section_of(paths[page])
        held[section][page] = hierarchy.titles[page] or " / ".join(paths[page][len(section) :])
    filed: dict[int, list[TopicPath]] = defaultdict(list)
    for section, names in held.items():
        named = {page: name for page, name in names.items() if name}
        is_flat = len(named) >= max(FLAT_PAGES, FLAT_SHARE * len(paths))
        for topic, members in (divide(named) if is_flat else {}).items():
            for page in members:
                filed[page].append(sections[section] + topic)
        filed.update({page: [sections[section]] for page in names if page not in filed})

    others = [page for page in unclaimed if page not in paths]
    folders = _public_folders(hierarchy, others)
    of_folder = {url: sections[section_of(path_of(UrlWords.of(url)))] for url in set(folders)}
    filed.update({page: [of_folder[folder]] for page, folder in zip(others, folders, strict=True)})
    return _with_topic_paths(hierarchy, filed | stated)


def stated_topics(hierarchy: Hierarchy, site: Site | None) -> dict[int, list[TopicPath]]:
    """The topic paths that a site states for its public, unclaimed pages.

    A tag is one with the deeper topic of its name, and a page goes under a topic of its own title.
    """
    pages = np.flatnonzero(hierarchy.pages.public & ~hierarchy.claimed).tolist() if site else []
    found = {page: own for page in pages if site and (own := site.get(hierarchy.pages.urls[page]))}
    by_name: dict[str, set[TopicPath]] = defaultdict(set)
    for path in {path[:MAX_DEPTH] for own in found.values() for path in own.topics}:
        for end in range(1, len(path) + 1):
            by_name[folded(path[end - 1])].add(path[:end])

    def paths_of(own: SitePage) -> Iterator[TopicPath]:
        for path in own.topics:
            deeper = [other for other in by_name[folded(path[-1])] if len(other) > 1]
            is_tag = path != own.breadcrumb and len(path) == len(deeper) == 1
            yield deeper[0] if is_tag else path[:MAX_DEPTH]
        heads = [path for path in by_name.get(folded(own.title), ()) if path[:-1] == own.breadcrumb]
        yield from sorted(heads)

    return {page: paths for page, own in found.items() if (paths := list(paths_of(own)))}


def _with_topic_paths(hierarchy: Hierarchy, paths: Mapping[int, Iterable[TopicPath]]) -> Hierarchy:
    """The hierarchy without its URL concepts, and with these pages under these topics."""
    own = np.union1d([ROOT], np.flatnonzero(~hierarchy.from_urls))
    iris, labels = ([names[c] for c in own] for names in (hierarchy.iris, hierarchy.labels))
    if hierarchy.from_urls[ROOT]:
        iris[ROOT], labels[ROOT] = AUTOMATIC_ROOT, ROOT_LABEL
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


def _script_subjects(names: set[str]) -> dict[str, str]:
    """For a script's name such as `Showminute`, the site's word for what it shows: `Minutes`."""
    by_singular = {name.lower().removesuffix("s"): name for name in sorted(names)}
    shown = ((name, _SCRIPT.fullmatch(name.lower())) for name in names)
    return {name: by_singular[m[1]] for name, m in shown if m and m[1] in by_singular}


def _sections(
    paths: Mapping[int, TopicPath],
    words: Mapping[int, UrlWords],
    stated: Mapping[int, list[TopicPath]],
) -> dict[TopicPath, TopicPath]:
    """The topic of each start of the pages' paths that has two or more different pages below.

    If the site states topics for half of those, it is what they have in common. A section that
    holds every page is no topic.
    """
    below: dict[TopicPath, list[int]] = defaultdict(list)
    for page, path in paths.items():
        for end in range(1, len(path) + 1):
            below[path[:end]].append(page)
    total = sum(bool(one.identity) for one in words.values())  # all but the home page
    sections: dict[TopicPath, TopicPath] = {(): ()}
    for path, pages in below.items():  # parents come first
        if len({words[page].identity for page in pages}) < 2:
            continue
        above, label = sections[path[:-1]], path[-1]
        firsts = [stated[page][0] for page in pages if page in stated]
        if above and is_kind_of_content(label):
            label = f"{above[-1]} {label if label.isupper() else label.lower()}"
        elif above and label.isascii() and sum(map(str.isalpha, label)) < 2:
            label = f"{above[-1]} {label}"
        if 2 * len(firsts) >= len(pages):
            common = takewhile(lambda names: len(set(names)) == 1, zip(*firsts, strict=False))
            sections[path] = tuple(names[0] for names in common)
        else:
            sections[path] = above if len(pages) == total else (*above, label)
    return sections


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
    """Of added concepts called `Tea`, all but the highest or most viewed become `Tea (Blog)`."""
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
        if parent != ROOT and not is_first:
            labels[concept] = f"{label} ({hierarchy.labels[parent]})"
    return replace(hierarchy, labels=labels)
