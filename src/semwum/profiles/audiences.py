"""A site's profiles, and assigning any visit to them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arguments import strings
from semwum.core.arrays import Floats, Ints
from semwum.core.wording import counted
from semwum.profiles.groups.mixture import Mixture, page_indicators, page_weight, softmax
from semwum.profiles.profile import Profile, ProfileList
from semwum.profiles.rfsc import RfscResult
from semwum.profiles.rules import is_signed_in
from semwum.sessions import UNKNOWN, Pages, Sessions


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
    >>> semwum.load("site.semwum").audiences.profiles[0].label
    'Admissions'
    """

    clustering: RfscResult
    profiles: list[Profile]
    weights: csr_array
    shares: Floats
    assignment: Ints
    mixture: Mixture
    pages: Pages = field(default_factory=lambda: Pages.of([]))  # a model sets its sessions'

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
        known = sorted(set(pages.tolist()) - {UNKNOWN})
        log_likelihoods = self.mixture.log_likelihoods[known].sum(axis=0, dtype=float)
        return softmax(log_likelihoods * page_weight(len(known)) + self.mixture.log_priors)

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
        >>> sessions = semwum.Sessions.of([["/courses/cs340/"], ["/"]])
        >>> audiences.predict_proba(sessions).shape == (2, len(audiences.profiles))
        True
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
        log_joint = self.mixture.log_joint(page_indicators(viewed))
        signed_in = np.array([profile.kind == "signed-in" for profile in self.profiles])
        log_joint[np.ix_(is_signed_in(sessions), signed_in)] = np.finfo(np.float32).max
        return log_joint
