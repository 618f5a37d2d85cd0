"""Recommenders: one short file for each method, behind the protocol in `base`."""

from semwum.recommend.base import Goal, Recommender, Scores, Usage
from semwum.recommend.ranking import Recommendation

__all__ = ["Goal", "Recommendation", "Recommender", "Scores", "Usage"]
