"""The nightly job: adding new logs to a model, with the sessions of mining them all at once."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial

from semwum.content import Site, check_site, public_part, read_site
from semwum.core.arguments import strings
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import Audit, LogSettings
from semwum.model.ageing import reading_of_part, recent_history
from semwum.model.drift import Drift, drift_between
from semwum.model.extending import read_on
from semwum.model.matching import carry_names
from semwum.model.mining import as_hierarchy, facts_of, learned
from semwum.model.model import Model
from semwum.model.settings import Settings, revised
from semwum.profiles import RfscSettings
from semwum.runtime.progress import notes
from semwum.sessions import Reading

_MAX_CHANGED = 0.1  # of the sessions. Once more have come or gone, everything is learned afresh


def update(
    model: Model,
    inputs: Inputs,
    *,
    keep_days: float | None = None,
    hierarchy: Hierarchy | Inputs | None = None,
    site: Site | Input | None = None,
    page_sim: str | None = None,
    session_sim: str | None = None,
    reading: LogSettings | None = None,
    rfsc: RfscSettings | None = None,
    never: str | Sequence[str] | None = None,
    audiences: Mapping[str, str | Sequence[str]] | None = None,
    seed: int | None = None,
    reset: str | Sequence[str] = (),
) -> tuple[Model, Drift]:
    """Add logs to a model. However the lines arrive, its sessions are those of mining them at once.

    Parameters
    ----------
    model
        A mined or loaded model. It is not changed.
    inputs
        As for `mine`. Lines that the model has read count once.
    keep_days
        Drop the sessions that began this long before the newest.
    hierarchy, page_sim, session_sim, rfsc, audiences, seed
        As for `mine`. Each that is given replaces the model's own.
    never
        More globs of pages that no output names. The model's own still hold.
    site
        As for `mine`. By default the model's own is read again, and only changed pages are fetched.
    reading
        The fields that it was made with replace the model's own. `exclude`, `exclude_addresses`
        and `drop_params` add to them.
    reset
        Names of options to set back to their defaults: those above, or fields of `LogSettings` or
        `RfscSettings`. Globs and addresses that are given too then stand alone.

    Returns
    -------
    model : Model
        The new model, or the same one if nothing is new. Profiles that persist keep their ids.
    drift : Drift
        What changed.

    Examples
    --------
    >>> import semwum
    >>> model, drift = semwum.update(semwum.load("site.semwum"), "access.log")
    >>> drift.sessions_added
    0
    """
    if keep_days is not None and not keep_days > 0:
        raise SemwumError(f"Cannot keep {keep_days} days of sessions. Give more than zero.")
    resets = _checked(strings(reset))
    settings = model.settings.revised(
        resets,
        page_sim=page_sim,
        session_sim=session_sim,
        rfsc=rfsc,
        never=never,
        audiences=audiences,
        seed=seed,
    )
    options = _reading_options(model, reading or LogSettings(), resets)
    stated = as_hierarchy(hierarchy) or (None if "hierarchy" in resets else model.stated)
    check_site(site)

    found = read_on(model, inputs, options)
    added = len(found.sessions) - len(model.sessions)
    if keep_days and len(found.sessions):
        history = recent_history(found, keep_days)
        if history.requests.count() < found.history.requests.count():
            found = reading_of_part(found, history, options)
    aged_out = len(model.sessions) + added - len(found.sessions)
    site = _current_site(None if "site" in resets else model.site, site, found, options, settings)
    before = model.settings.revised(), model.reading, model.stated, model.site is None
    is_revised = bool(resets) or (settings, options, stated, site is None) != before
    has_new_lines = found.audit.lines != (model.audit or Audit()).lines
    if not (is_revised or has_new_lines or added or aged_out) and _is_same_site(model, site):
        notes.info("The model has read all of this already.")
        return (same := model.trained()), drift_between(model, same, added=0)

    facts = facts_of(found, options, settings, stated, site, model)
    del found  # as in `mine`
    changed = model.changed + abs(added) + aged_out
    if model.history and not is_revised and changed <= _MAX_CHANGED * len(facts.sessions):
        fresh = carry_names(model, replace(learned(facts, model), changed=changed))
    else:
        fresh = carry_names(model, learned(facts))
    return fresh, drift_between(model, fresh, added)


def _current_site(
    stored: Site | None,
    given: Site | Input | None,
    log: Reading,
    options: LogSettings,
    settings: Settings,
) -> Site | None:
    """The site that was given, or else the stored one: read again, if its source still answers."""
    read = partial(
        read_site, sessions=log.sessions, reading=options, never=settings.never, earlier=stored
    )
    if given is not None:
        return read(given)
    try:
        return stored and read(stored.source or stored)
    except SemwumError as error:
        notes.warning("The site's pages stay as they were last read. %s", error)
        return stored and read(stored)


def _is_same_site(model: Model, site: Site | None) -> bool:
    if not (site and model.site):
        return site is model.site
    site = public_part(site, model.sessions.pages, model.settings.never)
    return (site.source, site.pages) == (model.site.source, model.site.pages)


def _checked(names: Sequence[str]) -> set[str]:
    known = {field.name for kind in (Settings, LogSettings, RfscSettings) for field in fields(kind)}
    known = known - {"default_page_sim"} | {"hierarchy", "site"}
    if unknown := set(names) - known:
        raise SemwumError(
            f"`reset=` knows no option {min(unknown)!r}. Give one of: {', '.join(sorted(known))}."
        )
    return set(names)


def _reading_options(model: Model, given: LogSettings, resets: set[str]) -> LogSettings:
    if model.excluded_addresses and not (given.exclude_addresses or "exclude_addresses" in resets):
        raise SemwumError(
            "An earlier semwum mined this model with some addresses left out, and did not store "
            "them. Give the same `exclude_addresses=` once more, or name it in `reset=`."
        )
    options = revised(model.reading or LogSettings(), given.given(), resets | {"until"})
    return replace(options, exclude_addresses=options.excluded_networks())
