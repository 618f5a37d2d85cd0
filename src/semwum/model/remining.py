"""Mining a model's own sessions again, with another hierarchy or other options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from semwum.content import Site, read_site
from semwum.core.arguments import strings
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import Audit, LogSettings
from semwum.model.matching import with_owners_names
from semwum.model.mining import as_hierarchy, model_of
from semwum.model.model import Model
from semwum.model.settings import as_definitions
from semwum.model.updating import history_of, mining_settings
from semwum.profiles import RfscSettings
from semwum.sessions import Reading
from semwum.similarity import check_names


def remine(
    model: Model,
    hierarchy: Hierarchy | Inputs | None = None,
    page_sim: str | None = None,
    session_sim: str | None = None,
    *,
    site: Site | Input | None = None,
    rfsc: RfscSettings | None = None,
    never: str | Sequence[str] = (),
    audiences: Mapping[str, str | Sequence[str]] | None = None,
    seed: int | None = None,
    blend: bool = True,
) -> Model:
    """Mine a model's own sessions again. It needs no log.

    Parameters
    ----------
    model
        A mined or loaded model. It is not changed.
    hierarchy, page_sim, session_sim, site, rfsc, audiences, seed, blend
        As for `mine`. Each that is given replaces the model's own.
    never
        Globs to add to the model's own.

    Returns
    -------
    Model
        What mining the logs would give, with the names that you gave to profiles that persist.

    Examples
    --------
    >>> import semwum
    >>> semwum.remine(semwum.load("site.semwum"), page_sim="lin", blend=False).settings.page_sim
    'lin'
    """
    given = {
        "page_sim": page_sim,
        "session_sim": session_sim,
        "rfsc": rfsc,
        "never": tuple(dict.fromkeys(model.settings.never + strings(never))),
        "audiences": None if audiences is None else as_definitions(audiences),
        "seed": seed,
    }
    settings, options = mining_settings(model, given, set()), model.reading or LogSettings()
    check_names(settings.page_sim, settings.session_sim)
    hierarchy = as_hierarchy(hierarchy) or model.base_hierarchy
    reading = Reading.of(history_of(model), options, (model.audit or Audit()).fingerprints)
    pages = model.site
    if site is not None:
        pages = read_site(
            site, reading.sessions, reading=options, never=settings.never, earlier=pages
        )
    fresh = model_of(reading, options, hierarchy, settings, site=pages, earlier=model, blend=blend)
    return with_owners_names(model, replace(fresh, excluded_addresses=model.excluded_addresses))
