"""Recognising the same audiences in a later model, and saying what changed."""

from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.sparse import csr_array

from semwum.arrays import Floats, Ints, Mask, descending, unit_rows
from semwum.logs import LogSettings
from semwum.model.model import Model
from semwum.model.withholding import with_pages
from semwum.profiles import Profile, renamed
from semwum.traffic import Access

SAME_AUDIENCE = 0.5  # the least cosine between what sets two profiles apart from their sites
LEADING = 5  # pages of a profile whose changes are reported


@dataclass(frozen=True)
class ProfileDrift:
    id: int
    label: str
    status: str  # kept, new or gone
    share_before: float
    share: float
    pages_in: list[str]  # among its leading pages
    pages_out: list[str]


@dataclass(frozen=True)
class Drift:
    sessions_added: int
    sessions_aged_out: int
    pages_added: int  # of the pages that may be recommended
    pages_removed: int
    profiles: list[ProfileDrift]


def carry_names(old: Model, new: Model) -> Model:
    """The new model, with the old id and label on each profile that persists.

    No id is reused, and a label is kept only while it is true and names nothing withheld.
    """
    digests = np.union1d(old.sessions.pages.digests, new.sessions.pages.digests)
    likeness = (_character(new, digests) @ _character(old, digests).T).toarray()
    same = {at: old.profiles[was] for at, was in _best_pairs(likeness).items()}
    if len(old.profiles) == len(new.profiles) == 1:
        same = {0: old.profiles[0]}  # everyone, who differs in nothing from the site

    ids = count(max(old.last_profile_id, *(profile.id for profile in old.profiles)) + 1)
    profiles = [
        replace(profile, id=same[at].id if at in same else next(ids))
        for at, profile in enumerate(new.profiles)
    ]
    audiences = replace(new.audiences, profiles=profiles)
    labels = {at: was.label for at, was in same.items()}
    if any(profiles[at].label != label for at, label in labels.items()):
        audiences = renamed(audiences, new.sessions, new.hierarchy, labels)
    return replace(new, audiences=audiences, last_profile_id=next(ids) - 1)


def _best_pairs(likeness: Floats) -> dict[int, int]:
    """Rows matched one to one with columns, the most alike first, down to SAME_AUDIENCE."""
    pairs: dict[int, int] = {}
    is_alike = likeness >= SAME_AUDIENCE
    for row, column in np.argwhere(is_alike)[descending(likeness[is_alike])].tolist():
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return dict(sorted(pairs.items()))


def _still_public(old: Model, new: Model) -> Mask:
    """Which of the old model's pages may still be named. One that has only aged out may."""
    pages, now = old.sessions.pages.withholding(new.settings.never), new.sessions.pages
    left_out = (new.reading or LogSettings()).unwanted([url for url in pages.urls if url])
    is_left_out = np.array([url in left_out for url in pages.urls], bool)
    return pages.public & ~is_left_out & ~np.isin(pages.digests, now.digests[~now.public])


def drift_between(old: Model, new: Model, added: int) -> Drift:
    """What changed, where `added` sessions came in. It names nothing that is now withheld."""
    access = np.where(_still_public(old, new), old.sessions.pages.access, Access.NEVER)
    shown = with_pages(old, replace(old.sessions.pages, access=access.astype(np.uint8)))
    before, after = ({profile.id: profile for profile in m.profiles} for m in (shown, new))
    was, now = (
        set(m.sessions.pages.digests[m.sessions.pages.recommendable].tolist()) for m in (old, new)
    )
    changes = [
        _change(profile, before.get(number), after.get(number))
        for number, profile in (after | before).items()
    ]
    aged_out = len(old.sessions) + added - len(new.sessions)
    return Drift(added, aged_out, len(now - was), len(was - now), changes)


def _change(profile: Profile, before: Profile | None, after: Profile | None) -> ProfileDrift:
    was, now = ([page.page for page in p.pages[:LEADING]] if p else [] for p in (before, after))
    return ProfileDrift(
        profile.id,
        profile.label,
        "kept" if before and after else "new" if after else "gone",
        before.share if before else 0.0,
        after.share if after else 0.0,
        [page for page in now if page not in was],
        [page for page in was if page not in now],
    )


def _character(model: Model, digests: Ints) -> csr_array:
    """Profiles by the pages of `digests`: unit rows of what each views more than the site does."""
    weights, counts = model.audiences.weights, model.sessions.session_counts
    excess = np.sqrt(weights.data) - np.sqrt(counts / counts.sum())[weights.indices]
    columns = digests.searchsorted(model.sessions.pages.digests)[weights.indices]
    rows = csr_array((excess.clip(0), columns, weights.indptr), (weights.shape[0], len(digests)))
    return unit_rows(rows)
