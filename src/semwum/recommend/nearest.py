"""The step that both published recommenders begin with: choosing the nearest profiles."""

from semwum.arrays import Floats, Ints, largest
from semwum.recommend.base import Usage
from semwum.recommend.standins import StandIns
from semwum.recommend.tuning import counting_number
from semwum.sessions import Visit
from semwum.similarity import DIGITS, SessionVectors


class NearestProfiles:
    """Ranks RFSC's prototypes by similarity plus overlap (Kabir 2012, equation 16)."""

    def __init__(self, usage: Usage, count: int, overlap: bool) -> None:
        self.count, self.overlap = counting_number("nearest_profiles", count), overlap
        self.similarity = usage.session_similarity
        self.prototypes = SessionVectors.of(
            usage.sessions.take(usage.audiences.clustering.prototypes)
        )
        self.stand_ins = StandIns(usage.hierarchy)

    def active(self, visit: Visit) -> SessionVectors | None:
        """The weighted session. Stand-ins are used only if none of its pages is known."""
        if not visit.weights.nnz:
            visit = self.stand_ins.completed(visit)
        return SessionVectors.of_visit(visit) if visit.weights.nnz else None

    def of(self, active: SessionVectors) -> tuple[Ints, Floats]:
        """The nearest prototypes, nearest first, and the session's similarity to each."""
        similarity = self.similarity.between(self.prototypes, active)[:, 0]
        closeness = similarity.astype(float)
        if self.overlap:
            closeness += self.prototypes.viewed.dot(active.viewed)[:, 0] / active.lengths[0]
        nearest = largest(closeness.round(DIGITS), self.count)
        return nearest, similarity[nearest]
