"""How alike two pages are, and two sessions. Both kinds of measure work on blocks."""

from semwum.similarity.explain import Ancestor, compare_pages
from semwum.similarity.names import (
    check_names,
    default_page_similarity,
    page_similarities,
    page_similarity,
    reads_urls,
    session_similarities,
    session_similarity,
)
from semwum.similarity.pages import PageSimilarity, similarity_to
from semwum.similarity.sessions import SessionSimilarity, dissimilarity
from semwum.similarity.trails import Trails

__all__ = [
    "Ancestor",
    "PageSimilarity",
    "SessionSimilarity",
    "Trails",
    "check_names",
    "compare_pages",
    "default_page_similarity",
    "dissimilarity",
    "page_similarities",
    "page_similarity",
    "reads_urls",
    "session_similarities",
    "session_similarity",
    "similarity_to",
]
