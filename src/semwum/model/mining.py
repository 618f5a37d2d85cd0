"""The main job: logs and a hierarchy in, a model out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semwum.arguments import strings
from semwum.arrays import Ints
from semwum.errors import SemwumError
from semwum.hierarchy import Hierarchy, coverage, load_hierarchy, place, url_tree
from semwum.inputs import Inputs
from semwum.logs import Audit, LogSettings
from semwum.model.model import Model
from semwum.model.settings import Settings
from semwum.profiles import RfscSettings, find_audiences
from semwum.progress import notes
from semwum.recommend import Blend
from semwum.sessions import Sessions
from semwum.sessions.pages import MIN_VISITORS
from semwum.sessions.reading import read_sessions
from semwum.similarity import check_names, default_page_similarity, reads_urls


def mine(
    inputs: Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    page_sim: str | None = None,
    session_sim: str = "wss",
    *,
    reading: LogSettings | None = None,
    rfsc: RfscSettings | None = None,
    never: str | Sequence[str] = (),
    blend: bool = True,
) -> Model:
    """Mine access logs, event tables, folders or data frames: one, or a list of them.

    `hierarchy` is a `Hierarchy` or the files of one. Without it the URL tree serves.
    With `blend` off, that method is learned on first use and is not saved.
    """
    settings = Settings(page_sim, session_sim, rfsc or RfscSettings(), strings(never))
    check_names(page_sim, session_sim)
    hierarchy, reading = as_hierarchy(hierarchy), reading or LogSettings()
    sessions, audit = read_sessions(inputs, reading)
    if not len(sessions):
        raise SemwumError(_nothing_kept(audit))
    model = fit(sessions, hierarchy, settings, blend=blend)
    if not model.sessions.pages.public.any():
        notes.warning(
            "No page was viewed by %d visitors, so none can be shown or recommended. "
            "Mine a longer log, or list the site's pages with --hierarchy.",
            MIN_VISITORS,
        )
    left = 0 if model.hierarchy.from_urls.all() else 1 - coverage(model.hierarchy).views
    if round(left, 3):
        notes.info(
            "%.1f%% of the views are of pages that no concept claims, which hang by their URLs. "
            "`semwum build-hierarchy --log` lists them.",
            100 * left,
        )
    return with_account(model, reading, audit)


def fit(
    sessions: Sessions,
    hierarchy: Hierarchy | None = None,
    settings: Settings | None = None,
    *,
    blend: bool = True,
) -> Model:
    """A model of these sessions alone. With `blend` off, that method is learned on first use."""
    settings = settings or Settings()
    page_sim = settings.page_sim or default_page_similarity(hierarchy is not None)
    settings = replace(settings, page_sim=page_sim)
    sessions = sessions.recounted()
    placed = place(hierarchy, sessions)
    tree = None
    if not placed.from_urls.all() and reads_urls(page_sim, settings.session_sim):
        tree = url_tree(placed.pages, placed.views).redacted()

    placed = placed.redacted()  # from here on, no stage can name a private page or a visitor
    sessions = replace(sessions.over(placed.pages), visitors=marks(sessions.visitors), sizes=None)
    _, measure = settings.measures(placed, tree)
    audiences = find_audiences(sessions, placed, measure, settings.rfsc)
    learned = Blend.learn(sessions, placed, audiences) if blend else None
    return Model(settings, sessions, placed, tree, audiences, learned)


def as_hierarchy(given: Hierarchy | Inputs | None) -> Hierarchy | None:
    return given if given is None or isinstance(given, Hierarchy) else load_hierarchy(given)


def with_account(model: Model, reading: LogSettings, audit: Audit) -> Model:
    """The model with how its logs were read, short of the addresses that were left out."""
    return replace(
        model,
        reading=replace(reading, exclude_addresses=()),
        excluded_addresses=bool(reading.exclude_addresses),
        audit=audit,
    )


def marks(visitors: Ints) -> Ints:
    """A byte of each visitor's digest. It names nobody, yet two marks are surely two people."""
    return visitors.astype(np.uint8)


def _nothing_kept(audit: Audit) -> str:
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in audit.dropped.items() if count)
    return (
        f"There is no session to mine: of {audit.lines:,} lines, none is a person's page view"
        f"{f' ({dropped})' if dropped else ''}. `semwum sessions --samples` shows dropped lines."
    )
