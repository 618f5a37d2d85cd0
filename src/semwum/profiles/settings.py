"""What a user may decide about the search for audiences."""

from dataclasses import dataclass

from semwum.errors import SemwumError

CHIU_ACCEPT, CHIU_REJECT = 0.5, 0.15


@dataclass(frozen=True)
class RfscSettings:
    accept: float | None = None  # with neither ratio given, both are chosen from the data
    reject: float | None = None
    max_profiles: int = 40
    exact: bool = False  # never sample, however long that takes
    sample: int = 15_000  # beyond this many sessions, gamma and potentials come from this many

    def __post_init__(self) -> None:
        if self.ratios and not 0 <= self.ratios[1] <= self.ratios[0] <= 1:
            raise SemwumError(
                "The accept and reject ratios lie between 0 and 1, and reject is not the larger. "
                f"The published values are {CHIU_ACCEPT} and {CHIU_REJECT}."
            )
        if self.max_profiles < 1 or self.sample < 1:
            raise SemwumError("The most profiles and the sample's size must each be at least 1.")

    @property
    def ratios(self) -> tuple[float, float] | None:
        """Accept and reject, if either was given. The other is then Chiu's, where that fits."""
        if self.accept is None:
            return None if self.reject is None else (max(CHIU_ACCEPT, self.reject), self.reject)
        return self.accept, min(CHIU_REJECT, self.accept) if self.reject is None else self.reject
