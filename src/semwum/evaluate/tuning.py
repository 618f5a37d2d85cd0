"""Choosing a method's options on a validation split, which is cut from the training sessions."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np

from semwum.errors import SemwumError
from semwum.evaluate.answering import ranks_and_times
from semwum.evaluate.protocols import Case, Sampling, make_folds
from semwum.evaluate.splits import without_pages
from semwum.recommend import Catalogue, Goal, MethodSpec, Usage

VALIDATION_SHARE, VALIDATION_SESSIONS = 0.2, 5_000  # the newest training sessions, at most
VALIDATION_CASES = 1_000
MIN_VALIDATION_CASES = 50  # fewer would choose by chance, so the defaults stand

Options = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Validation:
    """The older training sessions, and cases from the newer ones."""

    usage: Usage
    cases: dict[str, tuple[Goal, list[Case]]]  # by protocol

    @classmethod
    def of(cls, usage: Usage, protocols: list[str], revisits: bool, seed: int) -> "Validation":
        """For the protocols of one fold. One with too few cases is left out."""
        sessions, sampling = usage.sessions, Sampling(VALIDATION_CASES, seed, revisits)
        cut = len(sessions) - min(int(VALIDATION_SHARE * len(sessions)), VALIDATION_SESSIONS)
        older, newer = map(sessions.take, np.split(np.arange(len(sessions)), [cut]))
        cases = {}
        for protocol in protocols:
            with suppress(SemwumError):  # raised if there is no case
                fold = make_folds(older, newer, [protocol], sampling)[0]
                older, case_set = without_pages(older, fold.deleted), fold.case_sets[protocol]
                if len(case_set) >= MIN_VALIDATION_CASES:
                    cases[protocol] = case_set.goal, case_set.cases(sessions.pages)
        return cls(replace(usage, sessions=older, trained={}), cases)


def grid_of(spec: MethodSpec, protocol: str) -> dict[str, Sequence[Any]]:
    """The values to try for each option that was not given.

    On a new page only a method that reads content has anything to go by, and so to tune.
    """
    if protocol == "new-page" and not getattr(spec.factory, "reads_content", False):
        return {}
    grid = getattr(spec.factory, "grid", {})
    return {name: values for name, values in grid.items() if name not in spec.options}


def tune(
    spec: MethodSpec, validation: Validation, catalogue: Catalogue, top: int
) -> dict[str, Options]:
    """For each protocol, the options that gave the best MRHR on its validation cases."""
    usage, measured = validation.usage, {}

    def mrhr(options: Options, protocol: str) -> float:
        if (key := repr(options)) not in measured:
            recommender = with_options(spec, options).build(usage)
            measured[key] = {
                name: ranks_and_times(recommender, catalogue, usage.sessions.pages, *cases, top)[0]
                for name, cases in validation.cases.items()
            }
        return float((1 / measured[key][protocol]).mean())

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
