"""Finding things by the words of their names, as someone types them."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from heapq import nsmallest
from urllib.parse import unquote

from semwum.core.wording import plain, words_of

MAX_MATCHES = 8
_SPELLING_CHECKED = 20_000  # words, from the first items on


class NameSearch:
    """Items, each with some names, searched without regard to case, accents and punctuation.

    Items that match equally well stay in the order given.
    """

    def __init__(self, names: Iterable[Sequence[str]]) -> None:
        self._names = ["|" + "|".join(map(_words, own)) + "|" for own in names]

    def find(self, text: str) -> list[int]:
        """The items that have all of the text's words, or else words spelled much like them."""
        words = _words(text).split()
        return self._having(words) or self._having([self._respelled(word) for word in words])

    def is_name(self, item: int, text: str) -> bool:
        """Whether the text is one of an item's names."""
        return f"|{_words(text)}|" in self._names[item]

    def _having(self, words: list[str]) -> list[int]:
        found: Sequence[int] = range(len(names := self._names))
        for word in words:
            found = [item for item in found if word in names[item]]
        phrase = " ".join(words)
        marks = (f"| {phrase} |", f"| {phrase}", f" {phrase}")  # a name, its start, a word's start
        return nsmallest(MAX_MATCHES, found, lambda item: [m not in names[item] for m in marks])

    def _respelled(self, word: str) -> str:
        known: set[str] = set()
        for names in self._names:
            known.update(names.replace("|", "").split())
            if len(known) > _SPELLING_CHECKED:
                break
        return next(iter(get_close_matches(word, known, 1, 0.75)), word)


def _words(text: str) -> str:
    """The text's words in lower case, with a space around each."""
    text = plain(unquote(text))
    return " " + " ".join(words_of(text) or text.replace("|", "").split()) + " "
