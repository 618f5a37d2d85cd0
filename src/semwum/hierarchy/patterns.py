"""Concepts that claim pages by glob."""

from collections import defaultdict
from collections.abc import Iterable
from re import Pattern

from semwum.logs.urls import glob_regex, page_key

_ANY_PAGE = "*"


class PatternIndex:
    """Globs filed under a segment that they spell out, so that a page meets only a few of them."""

    def __init__(self, globs: Iterable[str], concepts: Iterable[int]) -> None:
        self._filed: dict[str, list[tuple[Pattern[str], int]]] = defaultdict(list)
        for glob, concept in zip(globs, concepts, strict=True):
            spelled = [part for part in _segments(page_key(glob)) if part and "*" not in part]
            self._filed[spelled[-1] if spelled else _ANY_PAGE].append((glob_regex(glob), concept))

    def concepts(self, key: str) -> list[int]:
        """The concepts whose globs cover a page key."""
        return [
            concept
            for segment in {_ANY_PAGE, *_segments(key)}
            for regex, concept in self._filed.get(segment, ())
            if regex.fullmatch(key)
        ]


def _segments(key: str) -> list[str]:
    return key.partition("?")[0].split("/")
