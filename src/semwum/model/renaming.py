"""Giving profiles the owner's own names."""

from collections.abc import Mapping
from dataclasses import replace

from semwum.core.errors import SemwumError
from semwum.core.wording import folded
from semwum.model.withholding import Mined
from semwum.profiles import relabelled


def with_names(model: Mined, names: Mapping[int | str, str]) -> Mined:
    """The model with new labels for some profiles, each given by its id or its label.

    An empty name gives a profile back a label from its pages.
    """
    profiles = list(model.profiles)
    positions = {folded(one.label): at for at, one in enumerate(profiles)}
    positions |= {str(one.id): at for at, one in enumerate(profiles)}
    changed = set()
    for which, name in names.items():
        if (at := positions.get(folded(str(which)))) is None:
            raise SemwumError(f"There is no profile {which!r}. `semwum profiles` lists them.")
        if profiles[at].kind != "found":
            raise SemwumError(
                f"The profile {profiles[at].label!r} has the name of the rule that defines it. "
                "Only a profile that was found in the sessions can be renamed."
            )
        label = " ".join(name.split())
        profiles[at] = replace(profiles[at], label=label, is_renamed=bool(label))
        changed.add(at)
    labels = [folded(one.label) for one in profiles]
    for one in profiles:
        if one.is_renamed and labels.count(folded(one.label)) > 1:
            raise SemwumError(f"Two profiles would be called {one.label!r}. Choose another name.")
    audiences = replace(model.audiences, profiles=profiles)
    fixed = set(range(len(profiles))) - changed
    return replace(
        model, audiences=relabelled(audiences, model.sessions, model.hierarchy, fixed=fixed)
    )
