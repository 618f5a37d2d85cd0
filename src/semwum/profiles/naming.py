"""Short display names for concepts and pages, from labels, titles or URLs."""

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
    """Names of at most `width` characters for a hierarchy's concepts and pages."""

    def __init__(self, hierarchy: Hierarchy, width: int = WIDTH) -> None:
        self.hierarchy, self.width = hierarchy, width
        paths = zip(hierarchy.labels, hierarchy.from_urls.tolist(), strict=True)
        self.segment_counts = Counter(
            path.rstrip("/").rpartition("/")[2] for path, is_url in paths if is_url
        )

    def of_concept(self, concept: int) -> str:
        label = self.hierarchy.labels[concept]
        return self.of_url(label) if self.hierarchy.from_urls[concept] else self._shortened(label)

    def of_page(self, page: int) -> str:
        return self._shortened(self.hierarchy.titles[page]) or self.of_url(
            self.hierarchy.pages.urls[page]
        )

    def of_url(self, url: str) -> str:
        """A URL's last segment in words. A very short or common one gets its directory too."""
        path, _, query = url.partition("?")
        parts = [part for part in [*_ENDING.sub("", path).split("/"), query] if part]
        if not parts:
            return HOME_PAGE
        if not has_words(parts[-1]):
            return self._shortened("/" + unquote("/".join(parts[-3:])))
        last = _slug_in_words(parts[-1])
        is_vague = (
            query or len(last) <= 3 or self.segment_counts[url.rstrip("/").rpartition("/")[2]] > 1
        )
        context = [part for part in parts[:-1] if has_words(part) and part not in parts[-1]]
        if is_vague and context and " " not in last:
            last = _slug_in_words(f"{context[-1]} {parts[-1]}")
        return self._shortened(last)

    def _shortened(self, name: str) -> str:
        cut = shorten(name, self.width, placeholder="...")
        return cut if cut != "..." else name[: self.width - len(cut)] + cut


def has_words(name: str) -> bool:
    """False for a date or a number."""
    return any(character.isalpha() for character in name)


def _slug_in_words(slug: str) -> str:
    text = " ".join(code.upper() or word for code, word in _WORD.findall(unquote(slug)))
    return text[:1].upper() + text[1:]
