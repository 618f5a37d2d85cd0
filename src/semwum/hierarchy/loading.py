"""Loading a hierarchy from the user's files."""

from collections.abc import Sequence

import pyoxigraph as ox

from semwum.files import PathLike
from semwum.hierarchy.dag import Hierarchy
from semwum.hierarchy.outline import Outline


def load_hierarchy(
    sources: PathLike | Sequence[PathLike], *, language: str = "en", reason: bool = False
) -> Hierarchy:
    outline = Outline()
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        for s, p, o, _ in ox.parse(path=source, format=ox.RdfFormat.TURTLE):
            name = p.value.rpartition("#")[2].rpartition("/")[2]
            if name in ("broader", "subClassOf"):
                outline.parents.append((s.value, o.value))
            elif name == "subject":
                outline.claims.append((s.value, o.value))
            elif name == "urlPattern":
                outline.patterns.append((o.value, s.value))
            elif name in ("prefLabel", "label"):
                outline.labels[s.value] = o.value
    return outline.hierarchy()
