"""What a user may decide about the search for audiences."""

from dataclasses import dataclass

from semwum.core.errors import SemwumError

CHIU_ACCEPT, CHIU_REJECT = 0.5, 0.15


@dataclass(frozen=True)
class RfscSettings:
    """How RFSC searches for clusters, and how many profiles may come of them.

    Parameters
    ----------
    accept, reject : float, optional
        A session whose potential is above `accept` times the first prototype's becomes a
        prototype, and below `reject` the search ends. By default both are chosen from the data.
    max_profiles : int
        The most profiles to find.
    exact : bool
        Compare every pair of sessions, however long that takes.
    sample : int
        Beyond this many sessions, gamma and the potentials come from a sample of this size.

    Examples
    --------
    >>> import semwum
    >>> model = semwum.mine("access.log", rfsc=RfscSettings(max_profiles=3), blend=False)
    >>> len(model.profiles)
    3
    """

    accept: float | None = None
    reject: float | None = None
    max_profiles: int = 40
    exact: bool = False
    sample: int = 15_000

    def __post_init__(self) -> None:
        if self.ratios and not 0 <= self.ratios[1] <= self.ratios[0] <= 1:
            raise SemwumError(
                "`accept=` and `reject=` lie between 0 and 1, and the second is not the larger. "
                f"The published values are {CHIU_ACCEPT} and {CHIU_REJECT}."
            )
        if self.max_profiles < 1 or self.sample < 1:
            raise SemwumError("`max_profiles=` and the sample's size must each be at least 1.")

    @property
    def ratios(self) -> tuple[float, float] | None:
        """Accept and reject, if either was given. The other is then Chiu's, where that fits."""
        if self.accept is None:
            return None if self.reject is None else (max(CHIU_ACCEPT, self.reject), self.reject)
        return self.accept, min(CHIU_REJECT, self.accept) if self.reject is None else self.reject
