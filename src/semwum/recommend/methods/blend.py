"""The default method. The package `recommend.blend` describes and implements it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import filter as matching

from semwum.core.arguments import several
from semwum.core.errors import SemwumError
from semwum.recommend.base import NO_SCORES, Goal, Scores, Usage
from semwum.recommend.blend import Blend, Explainer, feature_sets
from semwum.recommend.config import MethodConfig
from semwum.sessions import Visit


@dataclass(frozen=True)
class BlendConfig(MethodConfig):
    without: str | Sequence[str] = ()
    """Globs of features to leave out, such as `trigram.*`. With any, blend is trained again."""
    quick: bool = False
    """If blend has to be trained, train it only for the next page, and on fewer samples."""

    def __post_init__(self) -> None:
        names = [name for features in feature_sets().values() for name in features.names]
        if unmatched := [glob for glob in self.globs if not matching(names, glob)]:
            groups = ", ".join(sorted({name.partition(".")[0] for name in names}))
            raise SemwumError(
                f"`blend` has no feature {unmatched[0]!r}. Give a name or a glob, such as "
                f"'trigram.*'. The names begin with: {groups}."
            )
        if not all(features.reasons for features in feature_sets(self.globs).values()):
            raise SemwumError("That leaves `blend` nothing to score by. Leave fewer features out.")

    @property
    def globs(self) -> tuple[str, ...]:
        return tuple(str(glob) for glob in several(self.without) if glob)


class BlendRecommender:
    Config = BlendConfig
    summary = "Learns from this site's sessions how to weigh many kinds of evidence."
    ignores_dwell = True

    def __init__(self, usage: Usage, config: BlendConfig) -> None:
        blend = usage.trained.get("blend")
        if blend is None or blend.without != config.globs:
            blend = Blend.learn(usage, config.globs, quick=config.quick)
        labels = [profile.label for profile in usage.audiences.profiles]
        self.blend, self.explainer = blend, Explainer(blend.attributes, labels, usage.visit_counts)

    def score(self, visit: Visit, goal: Goal) -> Scores:
        return self.blend.score(visit, goal, self.explainer) if visit.urls else NO_SCORES

    def score_each(self, visits: Sequence[Visit], goal: Goal) -> list[Scores]:
        return self.blend.score_each(visits, goal, self.explainer)


METHOD = BlendRecommender
