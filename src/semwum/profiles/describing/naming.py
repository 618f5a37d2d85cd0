"""Short display names for concepts and pages, from labels, titles or URLs."""

import re
from collections import Counter
from functools import cached_property
from itertools import compress
from textwrap import shorten
from urllib.parse import unquote

from semwum.hierarchy import (
    Hierarchy,
    UrlWords,
    is_kind_of_content,
    is_structure,
    slug_in_words,
    without_ending,
)

WIDTH = 40
HOME_PAGE = "Home page"
_INDEX = re.compile(r"/(?:index|default)$")
_PLAIN, _NUMBER = re.compile(r"[\w=.-]+"), re.compile(r"\w+=\d+")  # in a query


class DisplayNames:
    """Names of at most `width` characters for a hierarchy's concepts and pages."""

    def __init__(self, hierarchy: Hierarchy, width: int = WIDTH) -> None:
        self.hierarchy, self.width = hierarchy, width

    @cached_property
    def segment_counts(self) -> Counter[str]:
        """How many public pages' URLs end in each segment."""
        urls = compress(self.hierarchy.pages.urls, self.hierarchy.pages.public)
        return Counter(url.rstrip("/").rpartition("/")[2] for url in urls)

    def of_page(self, page: int) -> str:
        return self._shortened(self.hierarchy.titles[page]) or self.of_url(
            self.hierarchy.pages.urls[page]
        )

    def of_url(self, url: str) -> str:
        """A URL's last segment in words. A very short or common one gets its directory too."""
        if url.partition("?")[2]:
            return self._of_query(url)
        return self._of_path(url.removesuffix("?")) or HOME_PAGE

    def _of_path(self, path: str) -> str:
        parts = [part for part in _INDEX.sub("", without_ending(path)).split("/") if part]
        if not parts:
            return ""
        if not has_words(parts[-1]):
            return self._shortened("/" + unquote("/".join(parts[-3:])))
        if " " in (last := slug_in_words(unquote(parts[-1]))):
            return self._shortened(last)
        is_vague = len(last) <= 3 or self.segment_counts[path.rstrip("/").rpartition("/")[2]] > 1
        context = [part for part in parts[:-1] if has_words(part) and part not in parts[-1]]
        context = [part for part in context if not is_structure(part)]
        if is_vague and context:
            last = slug_in_words(unquote(f"{context[-1]} {parts[-1]}"))
        return self._shortened(last)

    def _of_query(self, url: str) -> str:
        """The words of a URL's query, or else of its path, and its ids: `Article (id=49)`."""
        words, (path, _, query) = UrlWords.of(url), url.partition("?")
        parameters = [" ".join(_PLAIN.findall(unquote(one))) for one in query.split("&")]
        ids = list(filter(_NUMBER.fullmatch, parameters)) if words.query else parameters
        of_path = self._of_path(path) or "Page"
        if words.query and (words.is_named or not ids):
            return self._topic_of_url(url) or of_path
        name = min(words.query, key=self._value_counts.__getitem__, default=of_path)
        return self._shortened(f"{name} ({', '.join(ids)})")

    def topic_of_concept(self, concept: int) -> str:
        """A concept's name, or "" if it is a directory that is only a date or an id."""
        label = self.hierarchy.labels[concept]
        if not self.hierarchy.from_urls[concept]:
            return self._shortened(label)
        return "" if label == "/" else self._topic_of_url(label).removesuffix(HOME_PAGE)

    def topic_of_page(self, page: int) -> str:
        """A page's title, or else the words of its URL; "" if only an id tells it from others."""
        url = self.hierarchy.pages.urls[page]
        title = self._shortened(self.hierarchy.titles[page])
        return title if title and not UrlWords.of(url).is_home else self._topic_of_url(url)

    def _topic_of_url(self, url: str) -> str:
        words = UrlWords.of(url)
        if not words.is_named:
            return HOME_PAGE if words.is_home else ""
        *context, last = dict.fromkeys(words.path + words.query)
        if words.query:
            last = min(words.query, key=lambda value: self._value_counts[value])
            context = [word for word in words.path if word != last]
        if context and (len(last) <= 3 or is_kind_of_content(last)):
            last = f"{context[-1]} {last if last.isupper() else last.lower()}"
        return self._shortened(last)

    @cached_property
    def _value_counts(self) -> Counter[str]:
        """How many public pages have each of the words of queries."""
        urls = compress(self.hierarchy.pages.urls, self.hierarchy.pages.recommendable)
        return Counter(value for url in urls if "?" in url for value in UrlWords.of(url).query)

    def _shortened(self, name: str) -> str:
        return shortened(name, self.width)


def shortened(name: str, width: int) -> str:
    """A name of at most `width` characters, cut between words if it can be."""
    if len(name) <= width:
        return " ".join(name.split())
    cut = shorten(name, width, placeholder="...")
    return cut if cut != "..." else name[: width - len(cut)] + cut


def has_words(name: str) -> bool:
    """False for a date or a number."""
    return any(character.isalpha() for character in name)
