"""A few readable words for a concept or a page."""

import re
from collections import Counter
from textwrap import shorten
from urllib.parse import unquote

from semwum.hierarchy import Hierarchy

WIDTH = 40
HOME_PAGE = "Home page"
_ENDING = re.compile(r"(/index|/default)?\.[a-z]{2,5}$")
_CODE = r"[b-df-hj-np-tv-xz]{2,5}(?:-?\d+)?|\d+-[a-z]"  # ksc, cs101, sts-71, 51-l
_WORD = re.compile(rf"({_CODE})(?![^\s_+-])|([^\s_+-]+)")


class DisplayNames:
    def __init__(self, hierarchy: Hierarchy, width: int = WIDTH) -> None:
        self.hierarchy, self.width = hierarchy, width
        paths = zip(hierarchy.labels, hierarchy.from_urls.tolist(), strict=True)
        self.uses = Counter(path.rstrip("/").rpartition("/")[2] for path, is_url in paths if is_url)

    def of_concept(self, concept: int) -> str:
        label = self.hierarchy.labels[concept]
        return self.of_url(label) if self.hierarchy.from_urls[concept] else self._short(label)

    def of_page(self, page: int) -> str:
        return self._short(self.hierarchy.titles[page]) or self.of_url(
            self.hierarchy.pages.urls[page]
        )

    def of_url(self, url: str) -> str:
        """Its last part, after its directory if it is one word that is very short or not unique."""
        path, _, query = url.partition("?")
        parts = [part for part in [*_ENDING.sub("", path).split("/"), query] if part]
        if not parts:
            return HOME_PAGE
        if not has_words(parts[-1]):
            return self._short("/" + unquote("/".join(parts[-3:])))
        last = _spoken(parts[-1])
        is_vague = query or len(last) <= 3 or self.uses[url.rstrip("/").rpartition("/")[2]] > 1
        context = [part for part in parts[:-1] if has_words(part) and part not in parts[-1]]
        if is_vague and context and " " not in last:
            last = _spoken(f"{context[-1]} {parts[-1]}")
        return self._short(last)

    def _short(self, name: str) -> str:
        cut = shorten(name, self.width, placeholder="...")
        return cut if cut != "..." else name[: self.width - len(cut)] + cut


def has_words(name: str) -> bool:
    """False for a date or a number."""
    return any(character.isalpha() for character in name)


def _spoken(slug: str) -> str:
    text = " ".join(code.upper() or word for code, word in _WORD.findall(unquote(slug)))
    return text[:1].upper() + text[1:]
