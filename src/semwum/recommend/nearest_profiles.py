"""The step that both published recommenders begin with: choosing the nearest profiles."""

from dataclasses import dataclass

from semwum.core.arrays import Floats, Ints, largest
from semwum.recommend.base import Usage
from semwum.recommend.cold_start import ColdStartFallback
from semwum.recommend.config import MethodConfig, option
from semwum.sessions import Visit
from semwum.similarity import DIGITS, SessionVectors


@dataclass(frozen=True)
class NearestProfilesConfig(MethodConfig):
    """The defaults are the thesis's."""

    nearest_profiles: int = option(1, least=1)
    """NP: how many of the nearest clusters to use."""
    overlap: bool = True
    """Whether the share of the visit's pages that a prototype has counts in choosing them."""


class NearestProfiles:
    """Ranks RFSC's prototypes by similarity plus overlap (Kabir 2012, equation 16)."""

    def __init__(self, usage: Usage, config: NearestProfilesConfig) -> None:
        self.count, self.overlap = config.nearest_profiles, config.overlap
        self.similarity = usage.session_similarity
        self.prototypes = SessionVectors.of(
            usage.sessions.take(usage.audiences.clustering.prototypes)
        )
        self.fallback = ColdStartFallback(usage.hierarchy)

    def active(self, visit: Visit) -> SessionVectors | None:
        """The weighted session. Substitutes are used only if none of its pages is known."""
        if not visit.weights.nnz:
            visit = self.fallback.substitute(visit)
        return SessionVectors.of_visit(visit) if visit.weights.nnz else None

    def of(self, active: SessionVectors) -> tuple[Ints, Floats]:
        """The nearest prototypes, nearest first, and the session's similarity to each."""
        similarity = self.similarity.between(self.prototypes, active)[:, 0]
        closeness = similarity.astype(float)
        if self.overlap:
            closeness += self.prototypes.viewed.dot(active.viewed)[:, 0] / active.lengths[0]
        nearest = largest(closeness.round(DIGITS), self.count)
        return nearest, similarity[nearest]
