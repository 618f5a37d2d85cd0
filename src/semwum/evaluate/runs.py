"""Training every method on one fold, and finding where it ranks each case's target."""

from dataclasses import dataclass

import numpy as np

from semwum.content import Site
from semwum.evaluate.answering import ranks_and_times
from semwum.evaluate.metrics import Run
from semwum.evaluate.protocols import Case, CaseSet
from semwum.evaluate.tuning import Validation, grid_of, tune, with_options
from semwum.hierarchy import Hierarchy
from semwum.model import Settings, fit
from semwum.recommend import DEFAULT_METHOD, Catalogue, Goal, MethodSpec, Usage
from semwum.runtime.progress import notes
from semwum.runtime.workers import each
from semwum.sessions import UNKNOWN, Sessions


@dataclass(frozen=True, eq=False)
class Experiment:
    """What is the same for every fold of a comparison."""

    hierarchy: Hierarchy | None
    site: Site | None
    all_settings: list[Settings]
    methods: list[MethodSpec]
    peers: list[MethodSpec]  # those of the methods that the ratios are to
    top: int
    tune: bool
    seed: int


@dataclass(frozen=True, eq=False)
class _WorkerInput:
    """What a worker needs to run a method."""

    usage: Usage
    settings: Settings
    catalogue: Catalogue
    cases: dict[str, tuple[Goal, list[Case]]]  # by protocol
    validation: Validation | None
    peers: list[MethodSpec]
    top: int


def run_methods(
    experiment: Experiment, training: Sessions, case_sets: dict[str, CaseSet]
) -> dict[str, list[Run]]:
    """For each protocol, a run of each method under each of the settings.

    Baselines and peers run only under the first.
    """
    runs: dict[str, list[Run]] = {protocol: [] for protocol in case_sets}
    specs, all_settings = experiment.methods, experiment.all_settings
    repeated = [spec for spec in specs if not (spec.is_baseline or spec in experiment.peers)]
    if all_settings[1:] and not repeated:
        all_settings = all_settings[:1]
        notes.warning(
            "No measures are compared: baselines use none, and the method of `against=` runs only "
            "with the first. Add a method that uses them, such as hybrid."
        )
    for number, settings in enumerate(all_settings, 1):
        if (count := len(all_settings)) > 1:
            measures = ", ".join(filter(None, [settings.session_sim, settings.page_sim]))
            notes.info(f"Measure {number} of {count} ({measures}) on {len(training):,} sessions.")
        task = _prepared(experiment, settings, specs, training, case_sets)
        for by_protocol in each(_run_method, task, specs, "Asking for recommendations"):
            for protocol, run in by_protocol.items():
                runs[protocol].append(run)
        specs = repeated
    return runs


def _prepared(
    experiment: Experiment,
    settings: Settings,
    specs: list[MethodSpec],
    training: Sessions,
    case_sets: dict[str, CaseSet],
) -> _WorkerInput:
    blend = MethodSpec(DEFAULT_METHOD) in specs
    model = fit(training, experiment.hierarchy, settings, site=experiment.site, blend=blend)
    _ = model.usage.built_measures  # here, since a worker may lack a registered measure
    validation = None
    if experiment.tune and any(grid_of(spec, name) for spec in specs for name in case_sets):
        validation = Validation.of(model.usage, case_sets, experiment.seed)
    return _WorkerInput(
        model.usage,
        model.settings,
        Catalogue(model.sessions, model.hierarchy.titles),
        {name: (one.goal, one.cases(model.sessions.pages)) for name, one in case_sets.items()},
        validation,
        experiment.peers,
        experiment.top,
    )


def _run_method(task: _WorkerInput, spec: MethodSpec) -> dict[str, Run]:
    tuned = tune(spec, task.validation, task.catalogue.allowed, task.top) if task.validation else {}
    runs, built_with, pages = {}, None, task.usage.sessions.pages
    for protocol, (goal, cases) in task.cases.items():
        if (options := tuned.get(protocol, {})) != built_with:
            recommender, built_with = with_options(spec, options).build(task.usage), options
        method_fields = {
            "method": spec.name,
            "options": dict(spec.options),
            "tuned": options,
            "page_sim": None if spec.is_baseline else task.settings.page_sim,
            "session_sim": None if spec.is_baseline else task.settings.session_sim,
        }
        targets = np.array([case.target for case in cases])
        runs[protocol] = Run(
            *ranks_and_times(recommender, task.catalogue, pages, goal, cases, task.top),
            method_fields,
            is_peer=spec in task.peers,
            unreachable=int(((targets == UNKNOWN) | ~task.catalogue.allowed[targets]).sum()),
        )
    return runs
