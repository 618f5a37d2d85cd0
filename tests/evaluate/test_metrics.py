import numpy as np
import pytest
from scipy.stats import binomtest

from semwum.core.intervals import rate_interval
from semwum.evaluate import tabulate, verdict
from semwum.evaluate.metrics import Run, paired_ratio, summarise

MISS = np.inf


def results(tops=(5,), sources=None, **positions):
    about = {"options": {}, "tuned": {}, "page_sim": None, "session_sim": None}
    entries = [
        Run(np.array(found, float), np.ones(len(found)), {"method": name, **about}, "peer" in name)
        for name, found in positions.items()
    ]
    count = len(entries[0].ranks)
    sources = np.arange(count) if sources is None else sources
    whole = np.ones(count, bool)
    return list(
        summarise(
            entries,
            sources,
            whole,
            tops,
            protocol="next",
            train=0.8,
            subset="all",
            latest=None,
            revisits=False,
        )
    )


def test_a_worked_example():
    two, five = results(tops=(2, 5), mine=[1, 2, 5, 6, MISS])
    assert (two.hits, two.recall, two.precision, two.mrhr) == (2, 0.4, 0.2, 0.3)
    assert (five.hits, five.recall, five.precision) == (3, 0.6, 0.12)
    assert five.mrhr == pytest.approx(1.7 / 5)


def test_the_thesis_gets_the_same_rates_from_its_hits():
    """Tables 14 and 18: 1,381 hits in 4,074 sessions at top 5."""
    (result,) = results(wss=[1] * 1381 + [MISS] * (4074 - 1381))
    assert (round(result.recall, 3), round(result.precision, 3)) == (0.339, 0.068)


@pytest.mark.parametrize("hits", [0, 1, 17, 40])
def test_independent_cases_get_wilsons_interval(hits):
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    values = (np.arange(40) < hits).astype(float)
    assert rate_interval(values, np.arange(40)) == pytest.approx(tuple(expected), abs=1e-6)


def test_repeating_a_sessions_cases_adds_no_certainty():
    values, sources = (np.arange(40) < 17).astype(float), np.arange(40)
    repeated = rate_interval(values.repeat(5), sources.repeat(5))
    assert repeated == pytest.approx(rate_interval(values, sources))


def test_intervals_cover_the_truth_95_times_in_100():
    random, sources = np.random.default_rng(0), np.arange(100).repeat(4)
    covered = 0
    for _ in range(600):
        found = random.random(400) < random.beta(1, 1, 100)[sources]
        low, high = rate_interval(found / random.integers(1, 3, 400), sources)
        covered += low <= 0.5 * 0.75 <= high
    assert 0.92 < covered / 600 < 0.98


def test_the_ratio_is_to_the_best_peer():
    mine, weak, strong = results(mine=[1, 1, 1, 1, 2], weak_peer=[5] * 5, strong_peer=[2] * 5)
    assert (mine.peer, mine.ratio, weak.ratio) == ("strong_peer", 1.8, pytest.approx(0.4))
    assert strong.ratio_interval == (1, 1)
    assert results(mine=[1])[0].ratio is results(mine=[1], peer=[MISS])[0].ratio is None


def test_paired_intervals_cover_the_true_ratio_95_times_in_100():
    random, sources = np.random.default_rng(0), np.arange(200).repeat(3)
    covered = 0
    for _ in range(600):
        ease, luck = random.random(200)[sources], random.random(600)
        _, (low, high) = paired_ratio(1.0 * (luck < ease), 1.0 * (luck < ease**2), sources)
        covered += low <= (1 / 2) / (1 / 3) <= high
    assert 0.92 < covered / 600 < 0.98


def test_methods_of_one_name_keep_their_own_rows():
    (table,) = tabulate(results((1, 2), mine=[1, 2]) + results((1, 2), mine=[2, MISS]))
    assert [[result.hits for result in row] for row in table.values()] == [[1, 2], [0, 1]]


def test_a_small_but_steady_lead_is_clear_and_a_lucky_one_is_not():
    steady = results(good=[1, MISS] * 50 + [1] * 8, worse=[1, MISS] * 50 + [MISS] * 8)
    assert steady[0].mrhr_interval[0] < steady[1].mrhr_interval[1]
    assert "clearly the best" in verdict(*tabulate(steady))
    lucky = results(worse=[MISS, 1] * 50 + [MISS] * 8, good=[1, MISS] * 50 + [1] * 8)
    assert verdict(*tabulate(lucky)).startswith("good")
    assert "not clearly ahead of worse" in verdict(*tabulate(lucky))
