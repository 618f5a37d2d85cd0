"""What blend stores in a model, and how it answers."""

from dataclasses import dataclass
from functools import partial

from semwum.hierarchy import Hierarchy
from semwum.profiles import Audiences
from semwum.recommend.base import NOTHING, Goal, Scores
from semwum.recommend.blend.cases import Case
from semwum.recommend.blend.evidence import Evidence, Fact
from semwum.recommend.blend.features import for_new_page, for_next, for_related
from semwum.recommend.blend.kin import Kin
from semwum.recommend.blend.learning import Site, learn
from semwum.recommend.blend.links import Link
from semwum.recommend.blend.ranker import Ranker
from semwum.recommend.blend.reasons import Explainer
from semwum.recommend.blend.traits import Traits
from semwum.sessions import Sessions, Visit


@dataclass(frozen=True, eq=False)
class Blend:
    traits: Traits
    evidence: Evidence
    rankers: dict[str, Ranker]  # for `next`, `related` and `new`, where the log gave examples

    @staticmethod
    def signature() -> dict[str, list[str]]:
        """What shapes a learned blend, as JSON. One that was stored with another is not used."""
        return {table.__name__: list(table.__members__) for table in (Fact, Link, Kin)}

    @classmethod
    def learn(cls, sessions: Sessions, hierarchy: Hierarchy, audiences: Audiences) -> "Blend":
        traits, members = Traits.of(hierarchy)
        return cls(traits, *learn(Site(sessions, audiences.assignment, traits, members)))


class Blender:
    def __init__(self, blend: Blend, audiences: Audiences) -> None:
        self.blend = blend
        labels = [profile.label for profile in audiences.profiles]
        self.explainer = Explainer(blend.evidence, blend.traits, labels)

    def score(self, visit: Visit, goal: Goal) -> Scores:
        """Each candidate's estimated chance of being the page wanted."""
        if not visit.urls:
            return NOTHING
        traits, evidence = self.blend.traits, self.blend.evidence
        case = Case(visit.views.tolist(), visit.seconds.tolist(), visit.urls[-1])
        if evidence.knows(case.views):
            features = for_next if goal == "next" else for_related
            ranker, found = self.blend.rankers.get(goal), features(evidence, traits, [case])
        else:
            ranker = self.blend.rankers.get("new")
            found = for_new_page(evidence.background, traits, [case])
        parts, figures = found.arrays()
        terms = ranker.terms(parts, figures) if ranker else parts
        values = (terms.sum(axis=0) * found.slots.open)[:-1]
        values /= values.sum() or 1
        return Scores(found.slots.pages[:-1], values, partial(self.explainer.reasons, found, terms))
