"""Words as they are shown to people, and as people type them."""

import re
from unicodedata import combining, normalize

_WORD = re.compile(r"[^\W_]+")


def counted(count: int, noun: str) -> str:
    """`1 page`, `1,200 pages`, `2 addresses`."""
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def folded(text: str) -> str:
    """A text without regard to case, spacing and Unicode's variant forms."""
    return " ".join(normalize("NFKC", text).casefold().split())


def words_of(name: str) -> list[str]:
    """The runs of letters and digits in a title, a label or a URL."""
    return _WORD.findall(name)


def plain(text: str) -> str:
    """A text in lower case and with no accents, as a URL or a hurried search spells it."""
    if not text.isascii():
        text = "".join(one for one in normalize("NFKD", text) if not combining(one))
    return text.casefold()
