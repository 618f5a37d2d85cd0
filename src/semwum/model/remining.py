"""Mining a model's own sessions again, with another hierarchy or other options."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from semwum.content import Site, read_site
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import Audit, LogSettings
from semwum.model.extending import history_of
from semwum.model.matching import with_owners_names
from semwum.model.mining import as_hierarchy, facts_of, learned
from semwum.model.model import Model
from semwum.profiles import RfscSettings
from semwum.sessions import Reading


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
    settings = model.settings.revised(
        page_sim=page_sim,
        session_sim=session_sim,
        rfsc=rfsc,
        never=never,
        audiences=audiences,
        seed=seed,
    )
    stated, options = as_hierarchy(hierarchy) or model.stated, model.reading or LogSettings()
    found = Reading.of(history_of(model), options, (model.audit or Audit()).fingerprints)
    pages = model.site
    if site is not None:
        pages = read_site(
            site, found.sessions, reading=options, never=settings.never, earlier=pages
        )
    facts = facts_of(found, options, settings, stated, pages, model)
    facts = replace(facts, excluded_addresses=model.excluded_addresses)
    return with_owners_names(model, learned(facts, blend=blend))
