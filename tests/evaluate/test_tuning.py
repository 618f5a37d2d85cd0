from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

from semwum import Sessions
from semwum.evaluate import compare
from semwum.evaluate.tuning import coordinate_ascent
from semwum.recommend import METHOD_NAMES, MethodConfig, MethodSpec, Scores, recommenders


class OnePage:
    """Always the page whose number is its option."""

    grid: ClassVar = {"page": (1, 2, 3)}

    @dataclass(frozen=True)
    class Config(MethodConfig):
        page: int = 2

    def __init__(self, usage, config):
        self.page = usage.sessions.pages.find([f"/{config.page}"])

    def score(self, visit, goal):
        return Scores(self.page, np.ones(1), lambda chosen: ["the one"])


def visits_to(page, count):
    return [["/", f"/{page}"]] * count


# The oldest sessions favour /2, the newest for training /3, and the test sessions /1.
DRIFTING = Sessions.of(visits_to(1, 40) + visits_to(2, 280) + visits_to(3, 80) + visits_to(1, 100))


def test_options_are_chosen_by_the_newest_training_sessions_and_not_the_test():
    (result,) = compare(DRIFTING, methods=OnePage, top=1)
    assert (result.tuned, result.options, result.hits) == ({"page": 3}, {}, 0)


def test_a_given_option_is_kept_and_tuning_can_be_turned_off():
    (given,) = compare(DRIFTING, methods=MethodSpec(OnePage, {"page": 1}), top=1)
    (plain,) = compare(DRIFTING, methods=OnePage, top=1, tune=False)
    (few,) = compare(DRIFTING, methods=OnePage, top=1, latest=100)
    assert (given.tuned, given.hits, plain.tuned, few.tuned) == ({}, 100, {}, {})


def test_a_trial_is_not_trained_on_its_validation_sessions():
    sizes = []

    class Spy(OnePage):
        def __init__(self, usage, config):
            sizes.append(len(usage.sessions))
            super().__init__(usage, config)

    compare(DRIFTING, methods=Spy, top=1)
    assert sizes == [320, 320, 400]


@pytest.mark.parametrize("peak", [(0, 4), (2, 2), (4, 1)])
def test_the_search_finds_a_single_peak(peak):
    def quality(options):
        return -abs(options["a"] - peak[0]) - abs(options["b"] - peak[1])

    best = coordinate_ascent({"a": range(5), "b": range(5)}, {"a": 2, "b": 2}, quality)
    assert (best["a"], best["b"]) == peak


def test_every_value_of_a_built_in_grid_is_allowed():
    grids = {name: getattr(recommenders[name], "grid", {}) for name in METHOD_NAMES}
    assert grids["vstan"] and grids["slist"] and not grids["blend"]
    for name, grid in grids.items():
        for option, values in grid.items():
            assert all(MethodSpec(name, {option: value}).is_baseline for value in values)
