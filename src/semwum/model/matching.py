"""Recognising the same audiences in another model, so that ids and names carry over."""

from dataclasses import replace
from itertools import count

import numpy as np
from scipy.sparse import csr_array

from semwum.core.arrays import Ints, descending, unit_rows
from semwum.core.wording import folded
from semwum.model.model import Model
from semwum.profiles import Profile, relabelled

SAME_AUDIENCE = 0.5  # the least cosine between what sets two profiles apart from their sites


def matches(old: Model, new: Model) -> dict[int, int]:
    """For the position of each new profile that persists, that of the old one.

    Found profiles are matched one to one, the most alike first. Others match by their rule.
    """
    if len(old.profiles) == len(new.profiles) == 1:
        return {0: 0}  # everyone, who differs in nothing from the site
    digests = np.union1d(old.sessions.pages.digests, new.sessions.pages.digests)
    likeness = (_character(new, digests) @ _character(old, digests).T).toarray()
    before, after = (np.array([_rule_of(one) for one in m.profiles]) for m in (old, new))
    is_found = (after[:, None] == "") & (before == "")
    likeness = np.where(is_found, likeness, after[:, None] == before)
    is_alike, pairs = likeness >= SAME_AUDIENCE, dict[int, int]()
    for at, was in np.argwhere(is_alike)[descending(likeness[is_alike])].tolist():
        if at not in pairs and was not in pairs.values():
            pairs[at] = was
    return dict(sorted(pairs.items()))


def carry_names(old: Model, new: Model) -> Model:
    """The new model, with the old id and label on each profile that persists.

    No id is reused. A label that the owner did not give is kept only while it is true and names
    nothing withheld.
    """
    same = {at: old.profiles[was] for at, was in matches(old, new).items()}
    ids = count(max(old.last_profile_id, *(profile.id for profile in old.profiles)) + 1)
    profiles = [
        replace(profile, id=same[at].id if at in same else next(ids))
        for at, profile in enumerate(new.profiles)
    ]
    return _named_as(replace(new, last_profile_id=next(ids) - 1), profiles, same)


def with_owners_names(old: Model, new: Model) -> Model:
    """The new model, with the names that the owner gave to the old profiles that persist."""
    same = {at: old.profiles[was] for at, was in matches(old, new).items()}
    return _named_as(new, new.profiles, {at: one for at, one in same.items() if one.is_renamed})


def _named_as(model: Model, profiles: list[Profile], earlier: dict[int, Profile]) -> Model:
    """The model with these profiles, each labelled as its earlier one where that may be."""
    labels, profiles = {at: was.label for at, was in earlier.items()}, list(profiles)
    is_changed = any(profiles[at].label != label for at, label in labels.items())
    reserved = {folded(profile.label) for profile in profiles if profile.kind != "found"}
    for at, was in earlier.items():
        if was.is_renamed and folded(was.label) not in reserved:
            profiles[at] = replace(profiles[at], label=was.label, is_renamed=True)
    audiences = replace(model.audiences, profiles=profiles)
    if is_changed:
        audiences = relabelled(audiences, model.sessions, model.hierarchy, labels)
    return replace(model, audiences=audiences)


def _rule_of(profile: Profile) -> str:
    return "" if profile.kind == "found" else f"{profile.kind} {profile.label}"


def _character(model: Model, digests: Ints) -> csr_array:
    """Profiles by the pages of `digests`: unit rows of what each views more than the site does."""
    weights, counts = model.audiences.weights, model.sessions.session_counts
    excess = np.sqrt(weights.data) - np.sqrt(counts / counts.sum())[weights.indices]
    columns = digests.searchsorted(model.sessions.pages.digests)[weights.indices]
    rows = csr_array((excess.clip(0), columns, weights.indptr), (weights.shape[0], len(digests)))
    return unit_rows(rows)
