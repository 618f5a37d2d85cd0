"""Scoring audiences. The sessions are synthetic."""

from math import log2

import numpy as np
import polars as pl
import pytest

from profiles.planted import planted
from semwum.core.errors import SemwumError
from semwum.evaluate import compare_audiences
from semwum.evaluate.audiences import PRIOR_VIEWS, information_gain
from semwum.sessions import Sessions


def test_the_information_gain_is_its_plain_formula():
    paths, groups = planted(3, 120, pages=5)
    sessions = Sessions.of(paths + [list(dict.fromkeys(path))[1:] for path in paths[100:]])
    training, shown = sessions.take(np.arange(100)), sessions.take(np.arange(120, 140))
    hidden, urls = [path[0] for path in paths[100:]], sessions.pages.urls

    def counts(chosen):
        return {url: sum(url in paths[at] for at in chosen) for url in urls}

    def gain(prior, at):
        whole, own = counts(range(100)), counts(np.flatnonzero(groups[:100] == groups[at]))
        site = {
            url: (n + 0.1) / (sum(whole.values()) + 0.1 * len(urls)) for url, n in whole.items()
        }
        group = {url: own[url] + prior * site[url] for url in urls}
        left = set(urls) - set(paths[at]) | {paths[at][0]}
        ours, theirs = (p[paths[at][0]] / sum(p[url] for url in left) for p in (group, site))
        return log2(ours / theirs)

    expected = max(np.mean([gain(prior, at) for at in range(100, 120)]) for prior in PRIOR_VIEWS)
    found = information_gain(
        training, groups[:100], shown, groups[100:], sessions.pages.find(hidden)
    )
    assert found == pytest.approx(expected)


def test_planted_audiences_score_well_and_none_score_nothing():
    (real,), (none,) = (compare_audiences(Sessions.of(planted(n, 600)[0])) for n in (3, 1))
    assert (real.profiles, real.sessions, real.page_sim) == (3, 240, "url")
    assert real.bits > 0.5 and real.halves > 0.85 and real.labels == pytest.approx(1)
    assert none.bits == pytest.approx(0, abs=0.05)
    with pytest.raises(SemwumError, match="Too few sessions"):
        compare_audiences(Sessions.of([["/tea", "/jam"]] * 50))


def test_the_command_scores_each_measure(cli, tmp_path):
    rows = [(at, page) for at, path in enumerate(planted(2, 300)[0]) for page in path]
    pl.DataFrame(rows, ["session", "page"], orient="row").write_csv(log := tmp_path / "e.csv")
    command = "evaluate", log, "--profiles", "--page-sim", "url,lin", "--sessions", "100"
    scores = cli(*command, "--json", "-o", tmp_path / "scores.csv").json
    assert [(one["page_sim"], one["sessions"]) for one in scores] == [("url", 100), ("lin", 100)]
    assert pl.read_csv(tmp_path / "scores.csv")["bits"].to_list() == [s["bits"] for s in scores]
    assert "halves" in cli(*command).out
    assert "no methods" in cli(*command, "--method", "popular").err


def test_a_comparison_of_measures_tells_its_progress(cli, tmp_path):
    rows = [(at, page) for at, path in enumerate(planted(2, 60)[0]) for page in path]
    pl.DataFrame(rows, ["session", "page"], orient="row").write_csv(log := tmp_path / "e.csv")
    said = cli("evaluate", log, "--method", "model", "--page-sim", "url,lin").err
    assert "Measure 2 of 2 (wss, lin)" in said
