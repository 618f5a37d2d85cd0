"""How two models' audiences differ, beside what resampling alone changes."""

from dataclasses import dataclass

import numpy as np

from semwum.core.arrays import Floats, Ints
from semwum.model.drift import shown_beside
from semwum.model.matching import matches
from semwum.model.model import Model
from semwum.profiles import Profile, adjusted_rand_index, contingency, jaccard
from semwum.runtime.progress import notes, stage

RESAMPLES = 5  # of each model's sessions
MIN_SPREAD = 0.025  # of a profile's overlap, which so few resamples may understate


@dataclass(frozen=True)
class ProfileChange:
    """What became of one profile.

    Attributes
    ----------
    label : str
        In the second model, or in the first if only that has the profile.
    status : str
        "kept" or "changed" if both models have it, and else "regrouped", "gone" or "new".
        "kept" and "regrouped" are within the noise.
    label_before : str or None
        In the first model.
    share_before, share : float
        Of each model's sessions.
    overlap : float
        The Jaccard index of its sessions with those of the other model's closest profile.
    noise : float
        The least overlap that resampling explains: its mean there, less two standard deviations.
    """

    label: str
    status: str
    label_before: str | None
    share_before: float
    share: float
    overlap: float
    noise: float


@dataclass(frozen=True)
class Difference:
    """How two models' audiences differ.

    Attributes
    ----------
    agreement : float
        The adjusted Rand index of their assignments of the same sessions. 1 is full agreement.
    noise : float
        The agreement of a model with itself, when it is mined again from resampled sessions.
    lowest_noise : float
        The lowest of the values whose mean is `noise`. An agreement below it is a real change.
    profiles : list of ProfileChange
        The second model's, and then those that only the first has.
    """

    agreement: float
    noise: float
    lowest_noise: float
    profiles: list[ProfileChange]


def diff(first: Model, second: Model) -> Difference:
    """Compare the audiences of two models of one site.

    Parameters
    ----------
    first, second
        The models. Each also assigns the other's sessions, so they need not have the same.

    Returns
    -------
    Difference
        It names nothing that either model withholds.

    Examples
    --------
    >>> import semwum
    >>> model = semwum.load("site.semwum")
    >>> found = semwum.diff(model, semwum.remine(model, seed=1, blend=False))
    >>> found.agreement >= found.noise
    True
    """
    if any(model.profiles[0].stability is None for model in (first, second)):
        notes.warning(
            "A model is from an earlier release, which found audiences in another way, so the "
            "noise is overstated. `semwum mine MODEL -o NEW` mines it again."
        )
    old, new = _Side.of(first, second), _Side.of(second, first)
    before, after = shown_beside(first, second), shown_beside(second, first)
    same = matches(first, second)
    changes = []
    for at, profile in enumerate(after):
        if at in same:
            overlap, noise = old.overlaps[same[at]], min(old.noise[same[at]], new.noise[at])
            status = "kept" if overlap >= noise else "changed"
            changes.append(_change(before[same[at]], profile, status, overlap, noise))
        else:
            changes.append(_change(None, profile, *new.alone(at, "new")))
    changes += [
        _change(profile, None, *old.alone(at, "gone"))
        for at, profile in enumerate(before)
        if at not in same.values()
    ]
    resampled = old.resampled + new.resampled
    agreement = (old.agreement + new.agreement) / 2
    return Difference(agreement, float(np.mean(resampled)), min(resampled), changes)


@dataclass(frozen=True)
class _Side:
    """One model's assignment of its sessions, against the other model's and against resamples'."""

    agreement: float
    resampled: list[float]  # the agreement of each resample
    overlaps: Floats  # of each profile
    noise: Floats

    @classmethod
    def of(cls, own: Model, other: Model) -> "_Side":
        def compared(groups: Ints) -> tuple[float, Floats]:
            shape = len(own.profiles), int(groups.max()) + 1
            table = contingency(own.audiences.assignment, groups, shape)
            return adjusted_rand_index(table), jaccard(table).max(axis=1)

        finder = own.settings.audience_finder(own.sessions, own.hierarchy, own.stated, own.site)
        resamples = []
        with stage("Resampling sessions", RESAMPLES) as advance:
            for groups in finder.resampled(own.audiences.clustering, RESAMPLES):
                resamples.append(compared(groups))
                advance(1)
        agreement, overlaps = compared(other.audiences.predict(own.sessions)[0])
        spread = np.array([overlap for _, overlap in resamples])
        noise = spread.mean(axis=0) - 2 * spread.std(axis=0, ddof=1).clip(MIN_SPREAD)
        return cls(agreement, [value for value, _ in resamples], overlaps, noise.clip(0))

    def alone(self, at: int, status: str) -> tuple[str, float, float]:
        """The status, overlap and noise of a profile that the other model lacks."""
        overlap, noise = self.overlaps[at], self.noise[at]
        return "regrouped" if overlap >= noise else status, overlap, noise


def _change(
    before: Profile | None, after: Profile | None, status: str, overlap: float, noise: float
) -> ProfileChange:
    return ProfileChange(
        label=next(profile.label for profile in (after, before) if profile),
        status=status,
        label_before=before.label if before else None,
        share_before=before.share if before else 0.0,
        share=after.share if after else 0.0,
        overlap=float(overlap),
        noise=float(noise),
    )
