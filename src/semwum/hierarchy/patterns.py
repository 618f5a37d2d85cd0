"""Concepts that claim pages by glob."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from semwum.urls import Glob, page_key

_ANY_PAGE = "*"


class PatternIndex:
    """An inverted index from a literal path segment to globs, so that a page tries only a few."""

    def __init__(self, globs: Sequence[str], concepts: Sequence[int]) -> None:
        self._globs, self._concepts = globs, concepts
        self._matchers = [Glob(glob) for glob in globs]
        self._by_segment: dict[str, list[int]] = defaultdict(list)
        for at, matcher in enumerate(self._matchers):
            literal = [part for part in matcher.pattern.split("/") if not {"*", "?"} & set(part)]
            rarest = min(filter(None, reversed(literal)), key=self._glob_count, default=_ANY_PAGE)
            self._by_segment[rarest].append(at)

    def concepts(self, key: str) -> list[int]:
        """The concepts whose globs cover a page key."""
        return [
            self._concepts[at] for at in self._candidates(key) if self._matchers[at].fullmatch(key)
        ]

    def unused(self, urls: Iterable[str]) -> list[str]:
        """The globs that cover none of these pages."""
        unused = set(range(len(self._globs)))
        for key in (page_key(url) for url in urls if url and unused):
            candidates = unused.intersection(self._candidates(key))
            unused -= {at for at in candidates if self._matchers[at].fullmatch(key)}
        return sorted({self._globs[at] for at in unused})

    def _candidates(self, key: str) -> Iterator[int]:
        for segment in {_ANY_PAGE, *key.replace("?", "/").split("/")}:
            yield from self._by_segment.get(segment, ())

    def _glob_count(self, segment: str) -> int:
        return len(self._by_segment.get(segment, ()))
