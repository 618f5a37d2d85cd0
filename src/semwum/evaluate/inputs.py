"""Reading what a comparison is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from semwum.content import Site, check_site, read_site
from semwum.core.errors import SemwumError
from semwum.hierarchy import Hierarchy
from semwum.io.inputs import Input, Inputs
from semwum.logs import LogSettings
from semwum.model import Model, Settings, as_hierarchy, as_model
from semwum.sessions import Sessions, as_sessions, unobserved


@dataclass(frozen=True, eq=False)
class Dataset:
    """The sessions, hierarchy and site to evaluate on, and the default settings for them."""

    sessions: Sessions
    test: Sessions | None
    hierarchy: Hierarchy | None
    site: Site | None
    settings: Settings


def read_inputs(
    source: Model | Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None,
    site: Site | Input | None,
    reading: LogSettings | None,
    never: Sequence[str],
    test: Sessions | Inputs | None = None,
) -> Dataset:
    """Read the arguments of `compare`. A model gives those that are None."""
    given, model = as_hierarchy(hierarchy), as_model(source)
    check_site(site)
    if model and reading in (None, LogSettings()):
        reading = model.reading and replace(model.reading, since=None, until=None)
    elif model and test is None:
        raise SemwumError(
            "A model's logs are already read, so it takes no option for reading. "
            "Leave those out, or give the logs."
        )
    held_out = None
    if test is not None:  # read apart, so that it has no say in how the training log is cleaned
        tested = as_model(test)
        held_out = tested.sessions if tested else as_sessions(test, reading)
    sessions = model.sessions if model else as_sessions(source, reading)  # type: ignore[arg-type]
    if held_out is not None and not (len(sessions) and len(held_out)):
        raise SemwumError(
            f"There is no session {'in `test=`' if len(sessions) else 'to train on'}. "
            "`semwum sessions` shows what became of a file's lines."
        )
    settings, pages = (model.settings.revised(), model.site) if model else (Settings(), None)
    if site is not None:
        never = (*never, *settings.never)
        pages = read_site(site, sessions, reading=reading, never=never, earlier=pages)
    if model and given is None:
        given = model.stated
    if given is not None:  # what the test sessions showed of its pages must not reach training
        given = replace(given, pages=unobserved(given.pages))
    return Dataset(sessions, held_out, given, pages, settings)
