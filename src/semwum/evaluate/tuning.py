"""Choosing a method's options on a validation split, which is cut from the training sessions."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from inspect import signature
from statistics import fmean
from typing import Any

import numpy as np

from semwum.core.arrays import Mask
from semwum.core.errors import SemwumError
from semwum.evaluate.protocols import CaseSet, Sampling, make_folds
from semwum.evaluate.splits import without_pages
from semwum.recommend import Goal, MethodSpec, Scores, Usage
from semwum.sessions import UNKNOWN, Visit

VALIDATION_SHARE, VALIDATION_SESSIONS = 0.2, 5_000  # the newest training sessions, at most
VALIDATION_CASES = 500, 2_000  # the least and most to sample; between those, 1 for 4 test cases
MIN_VALIDATION_CASES = 50  # fewer would choose by chance, so the defaults stand

Options = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Validation:
    """The older training sessions, and cases from the newer ones."""

    usage: Usage
    cases: dict[str, tuple[Goal, list[tuple[Visit, int]]]]  # by protocol: visits and their targets

    @classmethod
    def of(cls, usage: Usage, case_sets: dict[str, CaseSet], seed: int) -> "Validation":
        """Cases like the test cases of one fold. A protocol with too few is left out."""
        sessions, pages = usage.sessions, usage.sessions.pages
        cut = len(sessions) - min(int(VALIDATION_SHARE * len(sessions)), VALIDATION_SESSIONS)
        older, newer = map(sessions.take, np.split(np.arange(len(sessions)), [cut]))
        cases = {}
        for protocol, tested in case_sets.items():
            sampling = Sampling(
                int(np.clip(len(tested) // 4, *VALIDATION_CASES)), seed, tested.revisits
            )
            with suppress(SemwumError):  # raised if there is no case
                fold = make_folds(older, newer, [protocol], sampling)[0]
                older, case_set = without_pages(older, fold.deleted), fold.case_sets[protocol]
                if len(case_set) >= MIN_VALIDATION_CASES:
                    asked = [(case.visit(pages), case.target) for case in case_set.cases(pages)]
                    cases[protocol] = case_set.goal, asked
        return cls(replace(usage, sessions=older, trained={}), cases)


def grid_of(spec: MethodSpec, protocol: str) -> dict[str, Sequence[Any]]:
    """The values to try for each option that was not given.

    On a new page only a method that reads content has anything to go by, and so to tune.
    """
    if protocol == "new-page" and not getattr(spec.factory, "reads_content", False):
        return {}
    grid = getattr(spec.factory, "grid", {})
    return {name: values for name, values in grid.items() if name not in spec.options}


def tune(spec: MethodSpec, validation: Validation, allowed: Mask, top: int) -> dict[str, Options]:
    """For each protocol, the options that gave the best MRHR on its validation cases."""
    measured: dict[str, dict[str, float]] = {}

    def mrhr(options: Options, protocol: str) -> float:
        if (key := repr(options)) not in measured:
            recommender = with_options(spec, options).build(validation.usage)
            measured[key] = {
                name: fmean(
                    reciprocal_rank(recommender.score(visit, goal), visit, target, allowed, top)
                    for visit, target in cases
                )
                for name, (goal, cases) in validation.cases.items()
            }
        return measured[key][protocol]

    parameters = signature(getattr(spec.factory, "Config", spec.factory)).parameters
    return {
        protocol: coordinate_ascent(
            grid,
            {name: parameters[name].default for name in grid},
            lambda options, protocol=protocol: mrhr(options, protocol),  # type: ignore[misc]
        )
        for protocol in validation.cases
        if (grid := grid_of(spec, protocol))
    }


def reciprocal_rank(scores: Scores, visit: Visit, target: int, allowed: Mask, top: int) -> float:
    """1 over the target's rank among the allowed pages, or 0 beyond `top`.

    Counting the better pages is much quicker than making the list that a visitor would get.
    """
    own = scores.values[scores.pages == target]
    if target == UNKNOWN or not (allowed[target] and len(own) and own[0] > 0):
        return 0.0
    rivals = scores.pages[scores.values >= own[0]]  # with the target, which loses ties
    rivals, viewed = rivals[allowed[rivals]], () if visit.revisits else visit.views.tolist()
    if len(rivals) > top + len(viewed):
        return 0.0
    rank = len(set(rivals.tolist()).difference(viewed))
    return 1 / rank if 0 < rank <= top else 0.0


def with_options(spec: MethodSpec, options: Options) -> MethodSpec:
    """The method with more options. It holds its class, since a worker may lack the name."""
    return MethodSpec(spec.factory, {**spec.options, **options})


def coordinate_ascent(
    grid: Mapping[str, Sequence[Any]], start: Options, quality: Callable[[Options], float]
) -> Options:
    """Move each option in turn along its values, in whichever direction helps, while it helps."""
    best = start
    for name, values in grid.items():
        ordered = sorted({*values, best[name]})
        at = ordered.index(best[name])
        for direction in (ordered[at + 1 :], ordered[:at][::-1]):
            for value in direction:
                if quality(trial := best | {name: value}) <= quality(best):
                    break
                best = trial
            if best[name] != ordered[at]:
                break
    return best
