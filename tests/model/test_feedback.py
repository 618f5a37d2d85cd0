"""A simulated site whose widget is trained, night after night, on the log that it shaped."""

from dataclasses import replace

import pytest

import semwum
from browsing import CHROME, PAGES, Visit, log_of, visits
from log_lines import save
from recording import recorded
from semwum.recommend import METHOD_NAMES

START, AFTER = PAGES[0], PAGES[11]
ORGANIC = log_of(visits(150))


def ranking(model, method="blend"):
    return [one.page for one in model.recommend(START, top=12, method=method)]


def night(number, target):
    """People who would have left START follow the widget to `target`, and half of them go on."""
    people = [
        Visit(
            f"203.{number}.{n}.1",
            CHROME,
            [START, target, AFTER][: 2 + n % 2],
            [at, at + 30, at + 60],
        )
        for n in range(40)
        for at in [86_400 * number + 100 * n]
    ]
    return log_of(people, lambda visit: recorded(visit, clicked=[target]))


@pytest.fixture(scope="module")
def loop(tmp_path_factory):
    """The first model; its fifth link, which catches the eye; and the model three nights later."""
    folder = tmp_path_factory.mktemp("loop")
    first = model = semwum.mine(save(folder / "0", ORGANIC))
    target = next(page for page in ranking(first)[4:] if page != AFTER)
    for number in (1, 2, 3):
        assert target in ranking(model)[3:]
        model, _ = semwum.update(model, save(folder / f"{number}", night(number, target)))
    return first, target, model


def test_clicks_on_a_link_do_not_raise_it(loop):
    first, target, model = loop
    assert model.sessions.via_widget.sum() == 120
    assert set(ranking(model)[:3]) == set(ranking(first)[:3])
    unmarked = replace(model, sessions=replace(model.sessions, via_widget=None), blend=None)
    assert ranking(unmarked.trained())[0] == target


def test_no_step_is_learned_across_a_removed_view(loop):
    first, _, model = loop
    before, after = (
        {r.page: r.score for r in one.recommend(START, 12, method="markov")}
        for one in (first, model)
    )
    assert after == pytest.approx(before)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_no_method_puts_the_clicked_page_first(loop, method):
    _, target, model = loop
    assert ranking(model, method)[0] != target


@pytest.mark.parametrize("method", ["blend", "popular"])
def test_a_reason_counts_whole_visits(tmp_path, method):
    path = [*PAGES[:4], PAGES[0]]
    people = [
        Visit(f"203.0.{n}.7", CHROME, path, [1000 * n + 20 * at for at in range(5)])
        for n in range(8)
    ]
    lines = log_of(people, lambda visit: recorded(visit, clicked=[PAGES[1]]))
    found = semwum.mine(save(tmp_path / "log", lines)).recommend([], method=method)
    assert [one.reason.startswith("Viewed in 8 visits across") for one in found] == [True] * 4
