"""From sessions to audiences.

A *cluster* is RFSC's, around one prototype session. A *group* is a component of the mixture. A
*profile* is a group, or the sessions of a rule, with its pages, concepts and label.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Floats, Ints, Mask, scaled
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.profiles.audiences import Audiences
from semwum.profiles.describing.description import described, relabelled
from semwum.profiles.describing.topics import TopicTable
from semwum.profiles.groups.grouping import Grouping
from semwum.profiles.groups.mixture import Mixture, page_indicators
from semwum.profiles.groups.smoothing import PageSmoother
from semwum.profiles.profile import Profile
from semwum.profiles.rfsc import RfscResult, rfsc
from semwum.profiles.rules import (
    OF_ONLY,
    Definitions,
    Rule,
    home_pages,
    is_signed_in,
    rules_for,
    with_rules,
)
from semwum.profiles.settings import RfscSettings
from semwum.profiles.warm_start import EarlierAudiences
from semwum.runtime.progress import notes, stage
from semwum.sessions import Sessions
from semwum.similarity import PageSimilarity, SessionSimilarity, SessionVectors, dissimilarity

MAX_EM_SESSIONS = 50_000  # the mixture is fitted to this many, evenly spaced in time


@dataclass(frozen=True, eq=False)
class AudienceFinder:
    """Finds the audiences of sessions over a hierarchy's pages."""

    sessions: Sessions
    hierarchy: Hierarchy
    page_similarity: PageSimilarity
    session_similarity: SessionSimilarity
    settings: RfscSettings
    definitions: Definitions = ()
    seed: int = 0

    def find(self, earlier: EarlierAudiences | None = None) -> Audiences:
        """The `earlier` prototypes and groups are kept, if they still serve."""
        sessions, similarity = self.sessions, self.session_similarity
        if not len(sessions.views):
            raise SemwumError("There is no page view to find audiences in. Give a longer log.")
        carried = earlier and earlier.clustering_of(sessions, similarity)
        clustering = carried or rfsc(sessions, similarity, self.settings, self.seed)
        with stage("Finding audiences"):
            if not self._is_free.any():
                found, stability = self._one_group, [1.0]
            elif earlier and carried:
                found, stability = earlier.refitted(
                    self._grouping(clustering), sessions.take(self._sample)
                )
            else:
                found, stability = self._grouping(clustering).stable()
            return self._audiences(found, stability, clustering)

    def resampled(self, clustering: RfscResult, count: int) -> Iterator[Ints]:
        """Each session's group, as each of `count` bootstrap samples of the sessions gives it."""
        if not self._is_free.any():
            return repeat(self._ruled(self._rules), count)
        grouping = self._grouping(clustering)
        mixtures = grouping.resampled(count, len(grouping))
        return (self._assigned(self._completed(grouping.by_page(found))) for found in mixtures)

    @cached_property
    def _viewed(self) -> csr_array:
        return page_indicators(self.sessions.weights)

    @cached_property
    def _is_home(self) -> Mask:
        return home_pages(self.sessions)

    @cached_property
    def _is_telling(self) -> Mask:
        """The pages that show an interest. Anyone may pass the home page, a cart or a form."""
        return ~(self._is_home | self.sessions.pages.actions)

    @cached_property
    def _rules(self) -> list[Rule]:
        """Those that some session follows. Those of `OF_ONLY` are left out if there is no room."""
        rules = rules_for(self.hierarchy, self.definitions, self._is_home)
        sizes = np.bincount(self._ruled(rules), minlength=len(rules) + 1)
        for rule, size in zip(rules, sizes[:-1], strict=True):
            if rule.kind == "defined" and not size:
                notes.warning(
                    "No session is in the audience %r. Define it by globs of public pages, or by "
                    "concepts that `semwum analyze pages --concepts` lists.",
                    rule.label,
                )
        if sizes[-1] and np.count_nonzero(sizes) > self.settings.max_profiles:
            sizes[:-1] *= [rule.kind not in OF_ONLY for rule in rules]
        return [rule for rule, size in zip(rules, sizes[:-1], strict=True) if size]

    @property
    def _one_group(self) -> Mixture:
        return Mixture(np.zeros((len(self.sessions.pages), 1)), np.zeros(1))

    def _ruled(self, rules: list[Rule]) -> Ints:
        """Each session's rule, or the number of rules if it follows none."""
        groups = with_rules(self._one_group, rules).likeliest(self._viewed)
        return np.where(is_signed_in(self.sessions), 0, groups)

    @cached_property
    def _is_free(self) -> Mask:
        """The sessions that the groups are fitted to: they show an interest, and follow no rule."""
        return (self._ruled(self._rules) == len(self._rules)) & (
            self._viewed @ self._is_telling > 0
        )

    @cached_property
    def _sample(self) -> Ints:
        """The free sessions that EM reads."""
        free = np.flatnonzero(self._is_free)
        return free[np.linspace(0, len(free) - 1, min(len(free), MAX_EM_SESSIONS)).astype(int)]

    def _grouping(self, clustering: RfscResult) -> Grouping:
        counts = self._is_free @ self._viewed * self._is_telling
        return Grouping(
            scaled(self._viewed[self._sample], columns=self._is_telling),
            *PageSmoother.of(self.page_similarity, counts).pooled(counts),
            TopicTable.of(self.hierarchy, counts, [rule.label for rule in self._rules]),
            max(self.settings.max_profiles - len(self._rules), 1),
            self._nearest_prototypes(clustering) if self.settings.ratios else None,
        )

    def _nearest_prototypes(self, clustering: RfscResult) -> Floats:
        """The sampled sessions by RFSC's clusters: 1 for each session's nearest."""
        parts = self._sample, clustering.prototypes
        vectors = (SessionVectors.of(self.sessions.take(part)) for part in parts)
        nearest = dissimilarity(self.session_similarity, *vectors).argmin(axis=0)
        return (nearest[:, None] == np.unique(nearest)).astype(np.float32)

    def _completed(self, found: Mixture) -> Mixture:
        """With the rules, and with no evidence from the pages that show no interest."""
        log_likelihoods = found.log_likelihoods * self._is_telling[:, None]
        return with_rules(replace(found, log_likelihoods=log_likelihoods), self._rules)

    def _assigned(self, mixture: Mixture) -> Ints:
        return np.where(is_signed_in(self.sessions), 0, mixture.likeliest(self._viewed))

    def _audiences(self, found: Mixture, stability: list[float], rfsc: RfscResult) -> Audiences:
        sessions, mixture = self.sessions, self._completed(found)
        groups = self._assigned(mixture)
        sizes = np.bincount(groups)
        order = np.lexsort(([np.argmax(groups == group) for group in range(len(sizes))], -sizes))
        groups, order = order.argsort().astype(np.int32)[groups], order[: np.count_nonzero(sizes)]

        blank = Profile(0, "", 0.0, [], [], [], stability=1.0)
        blanks = [replace(blank, label=rule.label, kind=rule.kind) for rule in self._rules]
        blanks += [replace(blank, stability=value) for value in stability]
        audiences = Audiences(
            clustering=rfsc,
            profiles=[replace(blanks[group], id=at) for at, group in enumerate(order, 1)],
            weights=csr_array((0, 0)),  # `described` gives these two
            shares=np.zeros(0),
            assignment=groups,
            mixture=mixture.take(order),
            pages=sessions.pages,
        )
        audiences = described(audiences, sessions, self.hierarchy)
        return relabelled(audiences, sessions, self.hierarchy)
