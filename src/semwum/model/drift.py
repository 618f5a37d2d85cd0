"""What an update changed. It reports changes in the visitors, and not the noise of mining."""

from dataclasses import dataclass, replace

import numpy as np

from semwum.core.arrays import Mask
from semwum.logs import LogSettings
from semwum.model.model import Model
from semwum.model.withholding import stricter
from semwum.profiles import Profile
from semwum.traffic import Access

LEADING = 5  # pages of a profile whose changes are reported
MIN_FALL = 0.5  # of a profile's share, from its own model's sessions to the other's
MIN_Z = 3  # standard errors of that fall


@dataclass(frozen=True)
class ProfileDrift:
    id: int
    label: str
    status: str  # kept, new, gone, or regrouped: in one model only, but its visitors are in both
    share_before: float
    share: float
    pages_in: list[str]  # leading pages that it did not list before
    pages_out: list[str]  # and those that it no longer lists


@dataclass(frozen=True)
class Drift:
    sessions_added: int
    sessions_aged_out: int
    pages_added: int  # of the pages that may be recommended
    pages_removed: int
    profiles: list[ProfileDrift]


def drift_between(old: Model, new: Model, added: int) -> Drift:
    """What changed, where `added` sessions came in. It names nothing that is now withheld."""
    before = {profile.id: profile for profile in shown_beside(old, new)}
    after = {profile.id: profile for profile in new.profiles}
    statuses = dict.fromkeys(before.keys() & after.keys(), "kept")
    for status, own, other in (("gone", old, new), ("new", new, old)):
        if alone := [(at, one) for at, one in enumerate(own.profiles) if one.id not in statuses]:
            is_absent = _is_absent(own, other)
            statuses |= {one.id: status if is_absent[at] else "regrouped" for at, one in alone}
    was, now = (
        set(m.sessions.pages.digests[m.sessions.pages.recommendable].tolist()) for m in (old, new)
    )
    changes = [
        _change(profile, statuses[number], before.get(number), after.get(number))
        for number, profile in (after | before).items()
    ]
    aged_out = len(old.sessions) + added - len(new.sessions)
    return Drift(added, aged_out, len(now - was), len(was - now), changes)


def shown_beside(old: Model, new: Model) -> list[Profile]:
    """The old model's profiles, naming nothing that the new one withholds."""
    pages, now = old.sessions.pages, new.sessions.pages
    left_out = (new.reading or LogSettings()).unwanted([url for url in pages.urls if url])
    is_hidden = np.array([url in left_out for url in pages.urls], bool)
    is_hidden |= np.isin(pages.digests, now.digests[~now.public])
    if not (is_hidden & pages.public).any() and set(new.settings.never) <= set(old.settings.never):
        return old.profiles
    access = np.where(is_hidden, Access.NEVER, pages.access).astype(np.uint8)
    return stricter(old, replace(pages, access=access), new.settings.never).profiles


def _is_absent(own: Model, other: Model) -> Mask:
    """Which of a model's profiles would have clearly fewer of the other model's sessions."""
    shares, count = own.audiences.shares, len(other.sessions)
    there = np.bincount(own.audiences.predict(other.sessions)[0], minlength=len(shares)) / count
    pooled = (shares * len(own.sessions) + there * count) / (len(own.sessions) + count)
    error = np.sqrt(pooled * (1 - pooled) * (1 / len(own.sessions) + 1 / count))
    return (there <= (1 - MIN_FALL) * shares) & (shares - there >= MIN_Z * error)


def _change(
    profile: Profile, status: str, before: Profile | None, after: Profile | None
) -> ProfileDrift:
    was, now = ([page.page for page in one.pages] if one else [] for one in (before, after))
    return ProfileDrift(
        profile.id,
        profile.label,
        status,
        before.share if before else 0.0,
        after.share if after else 0.0,
        [page for page in now[:LEADING] if page not in was],
        [page for page in was[:LEADING] if page not in now],
    )
