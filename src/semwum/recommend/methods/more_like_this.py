"""What a search engine offers as "more like this": pages with similar words."""

from dataclasses import dataclass
from typing import ClassVar

from scipy.sparse import csr_array

from semwum.content import count_terms, idf, site_language, tf_idf
from semwum.core.arrays import scaled
from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.baselines import positive_scores, row_sum
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import UNKNOWN, Visit
from semwum.similarity import page_texts, url_text


@dataclass(frozen=True)
class MoreLikeThisConfig(MethodConfig):
    popularity: float = option(0.5, least=0, most=10)
    """The cosine is multiplied by this power of 1 + the sessions that view a page."""


class MoreLikeThis:
    """The pages whose words are most like the last page's, with popular ones favoured.

    That is the cosine of TF-IDF vectors, of the site's text or else of the words of URLs.
    """

    Config = MoreLikeThisConfig
    summary = "The pages whose words are most like the last page's."
    is_baseline = reads_content = True
    grid: ClassVar = {"popularity": (0.1, 0.25, 0.5, 1)}

    def __init__(self, usage: Usage, config: MoreLikeThisConfig) -> None:
        texts = [*page_texts(usage.hierarchy, usage.site), "a"]  # so that some term exists
        counts, self.terms = count_terms(texts, site_language(usage.site))
        self.weights = idf(counts[:-1]) * ~self.terms.is_stop_word
        self.vectors = tf_idf(counts[:-1], self.weights)
        prior = (1.0 + usage.sessions.session_counts) ** config.popularity
        self.by_term = scaled(self.vectors, rows=prior).T.tocsr()

    def score(self, visit: Visit, goal: Goal) -> Scores:
        if not visit.urls:
            return NO_SCORES
        vectors, row = self.vectors, visit.views[-1]
        if row == UNKNOWN:
            counts = csr_array(self.terms.count(url_text(visit.urls[-1]))[None])
            vectors, row = tf_idf(counts, self.weights), 0
        own = slice(*vectors.indptr[row : row + 2])
        found = row_sum(self.by_term, vectors.indices[own], vectors.data[own])
        return positive_scores(*found, "Shares words with the last page")


METHOD = MoreLikeThis
