"""Deprecated concepts: their replacements take over their pages, patterns, children and names."""

from collections import defaultdict
from dataclasses import replace

from semwum.core.wording import counted
from semwum.hierarchy.adjacency import digraph
from semwum.hierarchy.builder import HierarchyBuilder, local_name
from semwum.runtime.progress import notes

_SHOWN = 5


def without_deprecated(builder: HierarchyBuilder) -> HierarchyBuilder:
    """Drop the concepts that are replaced, and the deprecated ones that hold nothing."""
    if not builder.deprecated:
        return builder
    from networkx import ancestors, descendants

    links = digraph(builder.parents, builder.all_concepts())
    current = {old: builder.current(old) for old in builder.deprecated}
    replaced = {old: new for old, new in current.items() if new != [old]}

    def parents_in_place_of(parent: str, child: str, seen: tuple[str, ...] = ()) -> list[str]:
        """A parent's replacements; or its own parents, where those would make a cycle."""
        if parent not in replaced:
            return [parent]
        usable = [new for new in replaced[parent] if child not in {new, *descendants(links, new)}]
        further = (above for above in links[parent] if above not in seen)
        return usable or [
            new for above in further for new in parents_in_place_of(above, child, (*seen, parent))
        ]

    def moved(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
        return [(first, new) for first, old in pairs for new in replaced.get(old, [old])]

    parents = [
        (child, new)
        for child, parent in builder.parents
        if child not in replaced
        for new in parents_in_place_of(parent, child)
    ]
    claims, patterns = moved(builder.claims), moved(builder.patterns)
    synonyms = defaultdict(list, builder.synonyms)
    for old, new in moved([(old, old) for old in sorted(replaced)]):
        names = [builder.labels.get(old) or local_name(old), *builder.synonyms.get(old, ())]
        synonyms[new] = synonyms[new] + names

    in_use = {iri for _, iri in claims + patterns} | set(links).difference(current)
    links = digraph(parents, links)
    kept = {old for old in current.keys() - replaced if in_use & {old, *ancestors(links, old)}}
    dropped = current.keys() - kept
    if dropped:
        notes.info(
            "Left out %s. Any replacement takes over the pages.",
            counted(len(dropped), "deprecated concept"),
        )
    if kept:
        notes.warning(
            "Kept %s in use with no replacement (dcterms:isReplacedBy): %s",
            counted(len(kept), "deprecated concept"),
            ", ".join(sorted(kept)[:_SHOWN]),
        )
    return replace(
        builder,
        concepts=set(links) - dropped,
        parents=[link for link in parents if dropped.isdisjoint(link)],
        equivalents=[pair for pair in builder.equivalents if dropped.isdisjoint(pair)],
        claims=claims,
        patterns=patterns,
        synonyms=synonyms,
    )
