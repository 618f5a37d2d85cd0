"""The nightly job: adding new logs to a model, with the sessions of mining them all at once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import polars as pl

from semwum.content import Site, check_site, public_part, read_site
from semwum.core.arguments import strings
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import Audit, LogSettings, within
from semwum.model.ageing import reading_of_part, recent_history
from semwum.model.drift import Drift, drift_between
from semwum.model.matching import carry_names
from semwum.model.mining import as_hierarchy, model_of
from semwum.model.model import Model
from semwum.model.settings import Settings, as_definitions
from semwum.profiles import EarlierAudiences, RfscSettings
from semwum.runtime.progress import notes
from semwum.sessions import Reading, read_history, view_times
from semwum.similarity import check_names
from semwum.traffic import History, Job, history_of_views

# The options that act on a history. After a change to any other, the files given are read again.
_NEED_NO_LINES = {"host", "allow_proxy", "gap_minutes", "session_minutes", "until"}
# The reading options that hide things. Like `never`, they add up until they are reset.
_HIDING = ("exclude", "exclude_addresses", "drop_params")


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
    given: dict[str, Any] = {
        "page_sim": page_sim,
        "session_sim": session_sim,
        "rfsc": rfsc,
        "seed": seed,
    }
    given["audiences"] = None if audiences is None else as_definitions(audiences)
    settings = mining_settings(model, given, resets)
    settings = replace(settings, never=_joined(settings.never, strings(never or ())))
    options = _reading_settings(model, reading or LogSettings(), resets)
    check_names(settings.page_sim, settings.session_sim)
    hierarchy = as_hierarchy(hierarchy)
    check_site(site)

    whole = _read_on(model, inputs, options)
    added = len(whole.sessions) - len(model.sessions)
    recent = whole
    if keep_days and len(whole.sessions):
        history = recent_history(whole, keep_days)
        if len(history.requests) < len(whole.history.requests):
            recent = reading_of_part(whole, history, options)
    site = _current_site(None if "site" in resets else model.site, site, recent, options, settings)
    has_same_options = not (hierarchy or resets) and (
        (settings, options) == (mining_settings(model, {}, set()), model.reading)
    )
    is_same = (
        has_same_options
        and not added
        and (recent.audit.lines, len(recent.sessions))
        == ((model.audit or Audit()).lines, len(model.sessions))
        and _is_same_site(model, site)
    )
    if is_same:
        notes.info("The model has read all of this already.")
        return (same := model.trained()), drift_between(model, same, added=0)
    if hierarchy is None and "hierarchy" not in resets:
        hierarchy = model.base_hierarchy
    start = None
    if has_same_options and model.history and (site is None) == (model.site is None):
        aged_out = len(whole.sessions) - len(recent.sessions)
        start = EarlierAudiences(model.audiences, model.sessions, abs(added) + aged_out)
    fresh = model_of(
        recent, options, hierarchy, settings, site=site, earlier=model, start=start, blend=False
    )
    if start and model.blend:
        fresh = replace(fresh, blend=model.blend.updated(fresh.usage, start.changed, settings.seed))
    fresh = carry_names(model, fresh.trained())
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


def _with_defaults(settings: Any, names: set[str]) -> Any:
    defaults = type(settings)()
    own = names & {field.name for field in fields(settings)}
    return replace(settings, **{name: getattr(defaults, name) for name in own})


def mining_settings(model: Model, given: dict[str, Any], resets: set[str]) -> Settings:
    """A model's settings, with those `given` that are not None, and defaults for the `resets`."""
    settings = model.settings
    if settings.default_page_sim:  # so it follows the hierarchy
        settings = replace(settings, page_sim=None, default_page_sim=False)
    settings = replace(
        settings, **{name: value for name, value in given.items() if value is not None}
    )
    return _with_defaults(replace(settings, rfsc=_with_defaults(settings.rfsc, resets)), resets)


def _joined(stored: Sequence[str], given: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*stored, *given]))


def _reading_settings(model: Model, given: LogSettings, resets: set[str]) -> LogSettings:
    if model.excluded_addresses and not (given.exclude_addresses or "exclude_addresses" in resets):
        raise SemwumError(
            "An earlier semwum mined this model with some addresses left out, and did not store "
            "them. Give the same `exclude_addresses=` once more, or name it in `reset=`."
        )
    stored = _with_defaults(model.reading or LogSettings(), resets | {"until"})
    hidden = {name: _joined(getattr(stored, name), getattr(given, name)) for name in _HIDING}
    options = replace(stored, **(given.given() | hidden))
    return replace(options, exclude_addresses=options.excluded_networks())


def _read_on(model: Model, inputs: Inputs, settings: LogSettings) -> Reading:
    """The reading of a model's history together with what is new in the inputs."""
    history = history_of(model)
    before, known = model.reading or LogSettings(), (model.audit or Audit()).fingerprints
    changed = {
        f.name for f in fields(settings) if getattr(settings, f.name) != getattr(before, f.name)
    }
    read_again = changed - _NEED_NO_LINES or model.excluded_addresses
    if read_again and not history.requests["time"].has_nulls():  # else repeats cannot be told
        known = ()
    new, fingerprints = read_history(inputs, Job(settings), known, may_be_empty=True)
    changes_rows = bool(changed & {"keep_params", "facets"})
    history = history.superseded_by(new.history, all_roles=changes_rows)
    whole = Reading.of(history.merged(new.history), settings, [*known, *fingerprints])
    kept = whole.history
    if set(settings.exclude_addresses) - set(before.exclude_addresses):
        theirs = pl.struct(new.excluded.columns).is_in(new.excluded.to_struct().implode())
        kept = kept.without(theirs, "excluded address")
        notes.info(
            "A model stores no visitor's address. So the earlier requests of the addresses that "
            "are now left out go only where their logs are given again."
        )
    if set(settings.conversions) - set(before.conversions):
        notes.info(
            "A model stores no private page's or form's URL. So a new conversion counts the "
            "earlier ones only where their logs are given again."
        )
    if "since" in changed:
        kept = kept.without(~within(settings.since, None, settings.date_order), "outside period")
    return whole if kept is whole.history else reading_of_part(whole, kept, settings)


def history_of(model: Model) -> History:
    return model.history.unpacked() if model.history else _converted(model)


def _converted(model: Model) -> History:
    """The history of a model that has none: one of format 1, or one fitted to sessions."""
    sessions, audit = model.sessions, model.audit or Audit()
    views = pl.DataFrame(
        {
            "session": sessions.rows,
            "address": sessions.addresses[sessions.rows],
            "time": view_times(sessions).dt.epoch("us") / 1e6,
            "bytes": pl.Series(sessions.pages.sizes[sessions.views]).fill_nan(None),
            "url": sessions.views,
        }
    )
    pages, dropped = sessions.pages, Counter(audit.dropped)
    dropped["aged out"] += max(audit.kept - len(views), 0)
    return history_of_views(views, pages.urls, pages.digests, pages.gone, audit.host, dropped)
