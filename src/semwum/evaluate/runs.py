"""Training every method on one split, and finding where it ranks each case's target."""

import time
from dataclasses import dataclass
from threading import Lock

import numpy as np

from semwum.content import Site
from semwum.evaluate.metrics import Run
from semwum.evaluate.protocols import Case, CaseSet
from semwum.hierarchy import Hierarchy
from semwum.model import Settings, fit
from semwum.progress import notes
from semwum.recommend import DEFAULT_METHOD, Catalogue, Goal, MethodSpec, Usage
from semwum.sessions import UNKNOWN, Sessions
from semwum.workers import each

# Answering is mostly Python, so threads of one process would only slow and mistime each other.
_answering = Lock()


@dataclass(frozen=True, eq=False)
class _WorkerInput:
    """What a worker needs to run a method."""

    usage: Usage
    settings: Settings
    catalogue: Catalogue
    cases: dict[str, tuple[Goal, list[Case]]]  # by protocol
    top: int


def run_methods(
    training: Sessions,
    hierarchy: Hierarchy | None,
    all_settings: list[Settings],
    methods: list[MethodSpec],
    case_sets: dict[str, CaseSet],
    top: int,
    site: Site | None = None,
) -> dict[str, list[Run]]:
    """For each protocol, a run of each method under each of the settings. Baselines run once."""
    runs: dict[str, list[Run]] = {protocol: [] for protocol in case_sets}
    for at, settings in enumerate(all_settings):
        if not (specs := [spec for spec in methods if at == 0 or not spec.is_baseline]):
            break
        model = fit(
            training, hierarchy, settings, site=site, blend=MethodSpec(DEFAULT_METHOD) in specs
        )
        _ = model.usage.built_measures  # here, since a worker may lack a registered measure
        pages = model.sessions.pages
        catalogue = Catalogue(model.sessions, settings.never, model.hierarchy.titles)
        cases = {protocol: (one.goal, one.cases(pages)) for protocol, one in case_sets.items()}
        task = _WorkerInput(model.usage, model.settings, catalogue, cases, top)
        if at == 0:
            for protocol, case_set in case_sets.items():
                _describe(protocol, case_set, task)
        for by_protocol in each(_run_method, task, specs, "Asking for recommendations"):
            for protocol, run in by_protocol.items():
                runs[protocol].append(run)
    return runs


def _run_method(task: _WorkerInput, spec: MethodSpec) -> dict[str, Run]:
    recommender, pages = spec.build(task.usage), task.usage.sessions.pages
    method_fields = {
        "method": spec.name,
        "options": dict(spec.options),
        "page_sim": None if spec.is_baseline else task.settings.page_sim,
        "session_sim": None if spec.is_baseline else task.settings.session_sim,
    }

    def rank_and_time(goal: Goal, case: Case) -> tuple[float, float]:
        visit, start = case.visit(pages), time.thread_time()
        found = task.catalogue.rank(recommender.score(visit, goal), visit, task.top)
        seconds = time.thread_time() - start
        listed = pages.find(r.page for r in found).tolist()
        return listed.index(case.target) + 1 if case.target in listed else np.inf, seconds

    runs = {}
    for protocol, (goal, cases) in task.cases.items():
        with _answering:
            ranks, seconds = np.array([rank_and_time(goal, case) for case in cases]).T
        runs[protocol] = Run(ranks, seconds, method_fields)
    return runs


def _describe(protocol: str, case_set: CaseSet, task: _WorkerInput) -> None:
    targets = np.array([case.target for case in task.cases[protocol][1]])
    reachable = (targets != UNKNOWN) & task.catalogue.allowed[targets]
    sample = f"a seeded sample of {len(case_set):,} of the " * (len(case_set) < case_set.available)
    notes.info(
        f"Protocol {protocol}: trained on {len(task.usage.sessions):,} sessions, and testing on "
        f"{sample}{case_set.available:,} cases in the other {len(case_set.test):,}."
    )
    if not reachable.all():
        notes.info(
            f"In {1 - reachable.mean():.1%} of the cases every method must miss: the page is new, "
            "is not known to be public in training, or is never to be recommended."
        )
