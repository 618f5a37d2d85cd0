"""From sessions to profiles: RFSC's clusters start a mixture, whose groups are then described.

A *cluster* is RFSC's, around one prototype session. A *group* is a component of the mixture, or the
short sessions with one landing. A *profile* is a group with its pages, concepts and label.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from semwum.arguments import strings
from semwum.arrays import Floats, Ints
from semwum.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.profiles.assignment import Assignment, assign, page_counts
from semwum.profiles.contrast import Contrast
from semwum.profiles.description import describe
from semwum.profiles.features import page_features, page_weight, session_features
from semwum.profiles.labels import AudienceNamer, Name
from semwum.profiles.merging import select_groups
from semwum.profiles.mixture import Mixture, SoftClustering, softmax
from semwum.profiles.profile import Profile, ProfileList
from semwum.profiles.rfsc import RfscResult, clustered, rfsc, sample_of
from semwum.profiles.settings import RfscSettings
from semwum.profiles.warm_start import carried_clustering, is_close_enough
from semwum.progress import stage
from semwum.sessions import UNKNOWN, Pages, Sessions
from semwum.similarity import SessionSimilarity, SessionVectors, dissimilarity
from semwum.wording import counted

MAX_EM_SESSIONS = 50_000  # the mixture is fitted to a sample of this many
CONFIDENT = 0.9  # a profile's prototype is RFSC's first that belongs to it with this probability


@dataclass(frozen=True, eq=False)
class Audiences:
    """A site's profiles, and the mixture model that assigns sessions to them: `Model.audiences`.

    Attributes
    ----------
    clustering : RfscResult
        RFSC's own result: `gamma`, the `prototypes` and their `popularity` of pages.
    profiles : list of Profile
        Largest first. The arrays below follow this order.
    weights : scipy.sparse.csr_array
        Profiles by pages. Each row is P(page | profile).
    shares : numpy.ndarray
        Each profile's share of the sessions.
    assignment : numpy.ndarray
        For each mined session, the position in `profiles` of its likeliest profile.

    Examples
    --------
    >>> import semwum
    >>> semwum.load("site.semwum").audiences
    <Audiences: 5 profiles>
    """

    clustering: RfscResult
    profiles: list[Profile]
    weights: csr_array
    shares: Floats
    assignment: Ints
    features: Ints  # of each page
    mixture: Mixture
    pages: Pages = field(default_factory=lambda: Pages.of([]))  # a model sets its sessions'
    landing_groups: list[int] = field(default_factory=list)  # the positions of the quick visits
    changed: int = 0  # the sessions that updates have added or dropped since RFSC last ran

    def __post_init__(self) -> None:
        object.__setattr__(self, "profiles", ProfileList(self.profiles))

    def __repr__(self) -> str:
        return f"<Audiences: {counted(len(self.profiles), 'profile')}>"

    def membership(self, pages: str | Iterable[str] | Ints) -> Floats:
        """The probability of each profile, for one visitor.

        Parameters
        ----------
        pages : str, sequence of str, or array of int
            The URLs that the visitor viewed, or their indices. Unknown pages are ignored.

        Returns
        -------
        numpy.ndarray
            One probability for each of `profiles`.

        Examples
        --------
        >>> import semwum
        >>> audiences = semwum.load("site.semwum").audiences
        >>> chances = audiences.membership(["/courses/cs340/", "/research/data-lab/"])
        >>> audiences.profiles[chances.argmax()].label
        'Databases'
        """
        if not (isinstance(pages, np.ndarray) and pages.dtype.kind in "iu"):
            pages = self.pages.find(strings(pages))
        features = self.features[sorted(set(pages.tolist()) - {UNKNOWN})]
        log_likelihoods = self.mixture.log_likelihoods[features].sum(axis=0, dtype=float)
        return softmax(log_likelihoods * page_weight(len(features)) + self.mixture.log_priors)

    def predict_proba(self, sessions: Sessions) -> Floats:
        """The probability of each profile, for many sessions.

        Parameters
        ----------
        sessions : Sessions
            Any sessions. Pages that the model does not know are ignored.

        Returns
        -------
        numpy.ndarray
            Sessions by profiles. Each row sums to 1.

        Examples
        --------
        >>> import semwum
        >>> audiences = semwum.load("site.semwum").audiences
        >>> audiences.predict_proba(semwum.Sessions.of([["/courses/cs340/"], ["/"]])).shape
        (2, 5)
        """
        return softmax(self._log_joint(sessions))

    def predict(self, sessions: Sessions) -> tuple[Ints, Floats]:
        """Each session's likeliest profile. For the mined sessions this is `assignment`.

        Parameters
        ----------
        sessions : Sessions
            Any sessions. Pages that the model does not know are ignored.

        Returns
        -------
        positions : numpy.ndarray
            The position of each session's profile in `profiles`.
        probabilities : numpy.ndarray
            The probability of that profile.

        Examples
        --------
        >>> import semwum
        >>> audiences = semwum.load("site.semwum").audiences
        >>> positions, _ = audiences.predict(semwum.Sessions.of([["/courses/cs340/sql.html"]]))
        >>> audiences.profiles[positions[0]].label
        'Databases'
        """
        log_joint = self._log_joint(sessions)
        return log_joint.argmax(axis=1), softmax(log_joint).max(axis=1)

    def _log_joint(self, sessions: Sessions) -> Floats:
        pages = sessions.views
        if sessions.pages is not self.pages:
            pages = np.append(self.pages.union(sessions.pages)[1], UNKNOWN)[pages]
        known = (pages != UNKNOWN) & (pages < len(self.pages))
        entries = np.ones(known.sum(), bool), (sessions.rows[known], pages[known])
        viewed = csr_array(entries, (len(sessions), len(self.pages)))
        return self.mixture.log_joint(session_features(viewed, self.features))


@dataclass(frozen=True, eq=False)
class EarlierAudiences:
    """The result of a run with the same settings, before `changed` sessions came or went."""

    audiences: Audiences
    sessions: Sessions
    changed: int

    def responsibilities(self, sessions: Sessions) -> Floats:
        """Sessions by the groups that were fitted, which leaves out the landing groups."""
        log_joint = self.audiences._log_joint(sessions)
        return softmax(np.delete(log_joint, self.audiences.landing_groups, axis=1))


def find_audiences(
    sessions: Sessions,
    hierarchy: Hierarchy,
    similarity: SessionSimilarity,
    settings: RfscSettings,
    seed: int = 0,
    earlier: EarlierAudiences | None = None,
) -> Audiences:
    """The profiles of sessions over the hierarchy's pages. `seed` draws large logs' samples.

    While few sessions have changed, the `earlier` prototypes and groups are kept and fitted anew.
    """
    if not len(sessions.views):
        raise SemwumError("There is no page view to find audiences in. Give a longer log.")
    long = clustered(sessions)
    carried = earlier and _carried(earlier, sessions, long, similarity)
    clustering = carried or rfsc(sessions, similarity, settings, seed)
    with stage("Describing profiles"):
        sampled = sessions.take(sample_of(long, MAX_EM_SESSIONS, seed))
        features = page_features(sampled.weights, sessions, hierarchy)
        X = session_features(sampled.weights, features)
        if earlier and carried:
            fitted = SoftClustering(X, earlier.responsibilities(sampled))
        else:
            nearest = _nearest(sampled, sessions.take(clustering.prototypes), similarity)
            fitted = select_groups(SoftClustering(X, nearest), settings.max_profiles)

        X = session_features(sessions.weights, features)
        is_short = np.isin(np.arange(len(sessions)), long, invert=True)
        final = assign(fitted, X, sessions.weights, is_short, hierarchy, settings.max_profiles)

        prototype_memberships = softmax(final.mixture.log_joint(X[clustering.prototypes]))
        clusters = np.minimum(prototype_memberships, CONFIDENT).argmax(axis=0)
        paths = [
            _typical_path(sessions, final, group, clustering.prototypes[cluster])
            for group, cluster in enumerate(clusters)
        ]
        profiles = describe(final, paths, clustering.popularity[clusters], sessions, hierarchy)
    return Audiences(
        clustering=clustering,
        profiles=profiles,
        weights=csr_array(final.pages.weights),
        shares=final.shares,
        assignment=final.groups,
        features=features,
        mixture=final.mixture,
        pages=sessions.pages,
        landing_groups=np.flatnonzero(final.is_landing).tolist(),
        changed=earlier.audiences.changed + earlier.changed if earlier and carried else 0,
    )


def _carried(
    earlier: EarlierAudiences, sessions: Sessions, long: Ints, similarity: SessionSimilarity
) -> RfscResult | None:
    """The earlier clustering over these sessions, if it still serves."""
    before = earlier.audiences
    has_fitted_groups = len(before.landing_groups) < len(before.profiles)
    changed = before.changed + earlier.changed
    if has_fitted_groups and is_close_enough(earlier.sessions, sessions, long, changed):
        return carried_clustering(before.clustering, earlier.sessions, sessions, similarity)
    return None


def _nearest(sessions: Sessions, prototypes: Sessions, similarity: SessionSimilarity) -> Floats:
    """Sessions by the prototypes that are nearest to any: 1 for each session's nearest."""
    vectors = SessionVectors.of(sessions), SessionVectors.of(prototypes)
    nearest = dissimilarity(similarity, *vectors).argmin(axis=0)
    return (nearest[:, None] == np.unique(nearest)).astype(np.float32)


def renamed(
    audiences: Audiences,
    sessions: Sessions,
    hierarchy: Hierarchy,
    preferred: Mapping[int, str],
    fixed: Collection[int] = (),
) -> Audiences:
    """The audiences, named afresh from what the hierarchy may show.

    A profile gets the label that is `preferred` for its position, if that is true of it. Those at
    the `fixed` positions stay as they are.
    """
    groups, profiles = audiences.assignment, list(audiences.profiles)
    pages = Contrast.of(page_counts(groups, sessions.weights), hierarchy.pages.recommendable)
    is_landing = np.isin(np.arange(len(profiles)), audiences.landing_groups)
    namer = AudienceNamer(sessions, groups, is_landing, pages, hierarchy)
    kept = {at: Name(profiles[at].label, profiles[at].description) for at in fixed}
    for at, name in enumerate(namer.names(preferred, kept)):
        profiles[at] = replace(profiles[at], label=name.label, description=name.description)
    return replace(audiences, profiles=profiles)


def _typical_path(sessions: Sessions, assignment: Assignment, group: int, prototype: int) -> Ints:
    """The pages of RFSC's prototype if that is in the group, else of a member that fits it well."""
    if assignment.groups[prototype] == group:
        return sessions.path(prototype)
    members = sessions.take(np.flatnonzero(assignment.groups == group)[:1000])
    fit = members.weights @ assignment.pages.weights[group] / np.maximum(members.distinct, 1)
    return members.path(int(fit.argmax()))
