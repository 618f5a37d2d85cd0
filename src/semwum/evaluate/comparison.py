"""Train on some sessions, test each method on the others, and sum up."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from semwum.arguments import several
from semwum.content import Site, check_site, public_part, read_site, with_site
from semwum.errors import SemwumError
from semwum.evaluate.metrics import Result, summarise
from semwum.evaluate.protocols import PROTOCOLS, make_cases
from semwum.evaluate.runs import run_methods
from semwum.hierarchy import Hierarchy
from semwum.inputs import Input, Inputs
from semwum.logs import LogSettings
from semwum.model import Model, Settings, as_hierarchy, as_model
from semwum.progress import notes
from semwum.recommend import METHOD_NAMES, Method, MethodSpec
from semwum.sessions import Sessions, as_sessions, split_at_random, split_by_time, unobserved
from semwum.similarity import check_names

TOPS = (5, 10, 15, 20)
CASES = 2_000


def compare(
    sessions: Model | Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None = None,
    settings: Settings | Sequence[Settings] | None = None,
    protocol: str | Sequence[str] = "next",
    methods: str | Method | MethodSpec | Sequence[str | Method | MethodSpec] = METHOD_NAMES,
    *,
    train: float | Sequence[float] = 0.8,
    top: int | Sequence[int] = TOPS,
    subsets: bool = False,
    cases: int | None = CASES,
    seed: int = 0,
    reading: LogSettings | None = None,
    site: Site | Input | None = None,
) -> list[Result]:
    """Test methods on held-out sessions, under each combination of the arguments' values.

    Parameters
    ----------
    sessions : Model, Sessions, or what `semwum.mine` takes
        A model, or the path of one, also gives the defaults of `hierarchy` and `settings`.
    hierarchy : Hierarchy or path, optional
        By default, the URL tree.
    settings : Settings or a sequence of them, optional
        The measures and other settings to mine the training sessions with.
    protocol : {"next", "most-significant", "random"} or a sequence of them
        Which page of a test session is to be found. "next" splits by time, the others at random.
    methods : name, class or MethodSpec, or a sequence of them
        By default, all that are built in. `variants` gives a method with several options.
    train : float or a sequence of them
        The share of the sessions to train on.
    top : int or a sequence of them
        The lengths of list to score.
    subsets : bool
        For "random", also give results for hidden pages of high significance and of high rank.
    cases : int or None
        The most cases to sample, or None for all. Every method gets the same ones.
    seed : int
        Seeds the random split and the sample.
    reading : LogSettings, optional
        How to read logs.
    site : Site, URL or path, optional
        The site's own pages, as for `semwum.mine`. By default, those that a model holds.

    Returns
    -------
    list of Result
        One for each method, settings, protocol, share, subset and length.

    Examples
    --------
    >>> markov, popular = compare("site.semwum", methods=["markov", "popular"], top=5, cases=200)
    >>> markov.recall > popular.recall
    True
    """
    protocols, shares, tops = _distinct(protocol), _distinct(train), sorted(_distinct(top))
    specs = _distinct([m if isinstance(m, MethodSpec) else MethodSpec(m) for m in several(methods)])
    _check(_distinct(settings or Settings()), protocols, shares, tops, cases, seed)
    chosen_settings = _distinct(settings) if settings else []
    sessions, hierarchy, site, mined_with = read_inputs(
        sessions, hierarchy, site, reading, chosen_settings[0].never if settings else ()
    )
    all_settings = chosen_settings or [mined_with]
    if hierarchy is not None:  # what the test sessions showed of its pages must not reach training
        hierarchy = replace(hierarchy, pages=unobserved(hierarchy.pages))
    if "next" in protocols and np.isnan(sessions.starts).all():
        notes.info("The sessions have no times, so the last ones given count as the newest.")
    if "most-significant" in protocols and not (sessions.seconds > 0).any():
        notes.info("With no dwell times, the most significant page is often a tie, settled by lot.")

    results: list[Result] = []
    for by_time, share in product((True, False), shares):
        if not (names := [name for name in protocols if (name == "next") == by_time]):
            continue
        training, test = (
            split_by_time(sessions, share) if by_time else split_at_random(sessions, share, seed)
        )
        case_sets = {name: make_cases(test, name, cases, seed) for name in names}
        runs = run_methods(training, hierarchy, all_settings, specs, case_sets, tops[-1], site)
        for name, case_set in case_sets.items():
            parts = {"all": np.ones(len(case_set), bool), **(case_set.subsets if subsets else {})}
            for subset, chosen in parts.items():
                if chosen.any():
                    about = {"protocol": name, "train": share, "subset": subset}
                    results += summarise(runs[name], case_set.session_of, chosen, tops, **about)
    return results


def read_inputs(
    source: Model | Sessions | Inputs,
    hierarchy: Hierarchy | Inputs | None,
    site: Site | Input | None,
    reading: LogSettings | None,
    never: Sequence[str],
) -> tuple[Sessions, Hierarchy | None, Site | None, Settings]:
    """The sessions, hierarchy and site to evaluate on, and the default settings for them."""
    given, model = as_hierarchy(hierarchy), as_model(source)
    check_site(site)
    if model and reading not in (None, LogSettings()):
        raise SemwumError(
            "A model's logs are already read, so it takes no option for reading. "
            "Leave those out, or give the logs."
        )
    sessions = model.sessions if model else as_sessions(source, reading)  # type: ignore[arg-type]
    settings, pages = (model.settings, model.site) if model else (Settings(), None)
    if site is not None:
        never, reading = (*never, *settings.never), model.reading if model else reading
        pages = read_site(site, sessions, reading=reading, never=never, earlier=pages)
        sessions = with_site(sessions, public_part(pages, sessions.pages))  # the test's views too
    if settings.default_page_sim:  # so that it follows the hierarchy
        settings = replace(settings, page_sim=None)
    return sessions, model.base_hierarchy if model and given is None else given, pages, settings


def _distinct(value: object) -> list[Any]:
    """One value or a sequence of them, as a list without repeats."""
    values = several(value)
    if not values:
        raise SemwumError("A list of methods, protocols, shares or lengths is empty. Give one.")
    return [value for at, value in enumerate(values) if value not in values[:at]]


def _check(
    all_settings: list[Settings],
    protocols: list[str],
    shares: list[float],
    tops: list[int],
    cases: int | None,
    seed: int,
) -> None:
    for settings in all_settings:
        check_names(settings.page_sim, settings.session_sim)
    if unknown := [name for name in protocols if name not in PROTOCOLS]:
        raise SemwumError(f"There is no protocol {unknown[0]!r}. Choose {', '.join(PROTOCOLS)}.")
    if not all(0 < share < 1 for share in shares):
        raise SemwumError(
            "`train=`, the share of sessions to train on, lies between 0 and 1, such as 0.8."
        )
    if tops[0] < 1 or (cases is not None and cases < 1):
        raise SemwumError("`top=` and `cases=` are each 1 or more.")
    if seed < 0:
        raise SemwumError("`seed=` is a whole number from 0 up.")
