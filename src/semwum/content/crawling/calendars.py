"""Recognising the empty months and days of a calendar, whose links never end."""

import re
from calendar import month_abbr, month_name
from collections import Counter, defaultdict

from semwum.content.site import SitePage
from semwum.core.wording import words_of

MAX_EMPTY = 24  # pages of one URL template in a row, after which no more are fetched
_DATE_WORDS = 2  # the names of a month and a weekday, which an empty page may be the first to have
_YEAR = re.compile(r"(?<!\d)(?:19|20)(?:\d\d){1,3}(?!\d)")  # alone, or as in 20240531
_DATE_PART = re.compile(
    rf"\d+|\b(?:{'|'.join([*month_name[1:], *month_abbr[1:]])})\b", re.IGNORECASE
)


class Calendars:
    """The words that a crawl has met so far under each template of URLs that hold a date."""

    def __init__(self) -> None:
        self._words: dict[str, set[str]] = defaultdict(set)
        self._empty_run: Counter[str] = Counter()

    def is_exhausted(self, url: str) -> bool:
        """Whether the latest `MAX_EMPTY` pages of this URL's template were all empty."""
        return self._empty_run[_template(url)] >= MAX_EMPTY

    def add(self, page: SitePage) -> bool:
        """Note a page, and tell whether only its date sets it apart from those before it."""
        if not (template := _template(page.url)):
            return False
        words = set(words_of(re.sub(r"\d", " ", f"{page.full_title} {page.text}".lower())))
        is_empty = template in self._words and len(words - self._words[template]) <= _DATE_WORDS
        self._words[template] |= words
        self._empty_run[template] = self._empty_run[template] + 1 if is_empty else 0
        return is_empty


def _template(url: str) -> str:
    """A path with 0 for each number and month, or nothing if it holds no year."""
    return _DATE_PART.sub("0", url) if _YEAR.search(url) else ""
