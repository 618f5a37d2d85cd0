"""Words as they are shown to people, and as people type them."""

from unicodedata import normalize


def counted(count: int, noun: str) -> str:
    """`1 page`, `1,200 pages`, `2 addresses`."""
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def folded(text: str) -> str:
    """A text without regard to case, spacing and Unicode's variant forms."""
    return " ".join(normalize("NFKC", text).casefold().split())
