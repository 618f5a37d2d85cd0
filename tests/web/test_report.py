from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

import semwum
from semwum.hierarchy import place
from semwum.sessions import Sessions
from semwum.web.report import report_html
from semwum.web.report.concepts import concept_map, interests
from semwum.web.report.pairs import distant_pairs
from semwum.web.report.paths import TypicalPath, typical_paths
from semwum.web.report.trends import timeline
from semwum_examples import RESET_TOKENS

DAY = 86_400


def text_of(html, selector):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(html).css(selector)]


def test_a_report_from_a_log_has_every_part_and_nothing_private(cli, example_site, tmp_path):
    log, output = example_site / "access.log", tmp_path / "report.html"
    assert cli("report", log, "--hierarchy", example_site / "site.ttl", "-o", output).status == 0
    html = output.read_text("utf-8")
    lines = log.read_text().splitlines()

    assert text_of(html, "h2")[0] == "Findings"
    assert any("“Machine learning” is rising" in line for line in text_of(html, ".findings li"))
    counted = text_of(html, "#data td:nth-child(2)")
    assert sum(int(count.replace(",", "")) for count in counted) == len(lines)
    assert len(text_of(html, ".card .path")) == len(text_of(html, ".card .trend")) == 5
    methods = [name.split()[0] for name in text_of(html, "#quality tbody th")]
    assert methods.index("blend") < methods.index("popular")
    own = html[: html.index("</footer>")]
    assert not any(secret in own for secret in {*RESET_TOKENS, *(n.split()[0] for n in lines)})


def test_a_report_from_a_model_takes_no_mining_options(cli, model_file, tmp_path):
    output = tmp_path / "report.html"
    assert cli("report", model_file, "-o", output, "--no-quality", "--title", "A & B").status == 0
    assert text_of(output.read_text("utf-8"), "h1") == ["A & B"]
    assert "already mined" in cli("report", model_file, "-o", output, "--page-sim", "url").err
    assert "also an input" in cli("report", model_file, "-o", model_file).err


@pytest.mark.parametrize("pages", [["/"], ["/", "/", "/"], ["/a", "/b", "/c", "/d"]])
def test_the_smallest_logs_get_a_report(pages):
    model = semwum.mine(pl.DataFrame({"session": range(len(pages)), "page": pages}))
    assert "could not be measured" in text_of(report_html(model), "#quality")[0]


def test_a_typical_path_is_the_common_one_without_reloads():
    common, rare = ["/a", "/b", "/b", "/c"], ["/a", "/b", "/d"]
    sessions = Sessions.of([common] * 6 + [rare] * 3 + [["/d", "/a"]] * 4)
    assert typical_paths(sessions, np.array([0] * 9 + [1] * 4)) == {
        0: TypicalPath(["/a", "/b", "/c"], 6),
        1: TypicalPath(["/d", "/a"], 4),
    }


def test_one_persons_habit_is_neither_a_typical_path_nor_a_pair():
    others = [["/a/1"], ["/b/1"]] * 3 + [["/c/1", "/c/2"], ["/d/1", "/d/2"]] * 100
    sessions = Sessions.of([["/a/1", "/b/1"]] * 10 + others)
    groups = (np.arange(len(sessions)) >= 10).astype(int)
    assert 0 in typical_paths(sessions, groups)
    (pair,) = distant_pairs(sessions, place(None, sessions))
    assert (sorted(pair.pages), pair.sessions) == (["/a/1", "/b/1"], 10)
    assert pair.lift == pytest.approx(10 / (10 * 10 / 210))

    habit = replace(sessions, visitors=np.maximum(sessions.visitors, 9))
    assert 0 not in typical_paths(habit, groups)
    assert distant_pairs(habit, place(None, habit)) == []


@given(st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=7), min_size=1))
def test_typical_paths_are_counted_as_a_plain_search_counts_them(paths):
    sessions = Sessions.of(paths)
    trails = ["".join(b for a, b in pairwise(["", *path]) if a != b) for path in paths]
    found = typical_paths(sessions, np.zeros(len(paths), int))
    steps = [a + b for trail in trails for a, b in set(pairwise(trail))]
    assert bool(found) == any(steps.count(step) >= 3 for step in steps)
    for path in found.values():
        assert path.sessions == sum("".join(path.pages) in trail for trail in trails) >= 3


def test_a_trend_is_named_only_when_it_is_clear():
    starts = np.repeat(np.arange(20) * DAY, 100).astype(float)
    early, late = [0] * 60 + [1] * 10 + [2] * 30, [0] * 40 + [1] * 29 + [2] * 31
    found = timeline(starts, np.array(early * 10 + late * 10), 3)
    assert found.starts[1].startswith("1970-01-02")
    assert (found.period, found.sessions) == ("day", [100] * 20)
    assert [trend.direction for trend in found.trends] == ["falling", "rising", ""]
    assert found.trends[1].shares == [0.1] * 10 + [0.29] * 10
    starts[0] = 20_000 * DAY  # one wrong clock does not squeeze the chart
    assert timeline(starts, np.zeros(2000, int), 1).sessions == [99] + [100] * 19
    assert timeline(np.full(5, np.nan), np.zeros(5, int), 1) is None


def test_the_map_adds_up_though_concepts_have_several_parents(example_model):
    tree = concept_map(example_model.hierarchy)
    assert tree.areas[0] == pytest.approx(len(example_model.sessions.views))
    assert tree.shades[0] == pytest.approx(1 / np.e, abs=1e-4)
    inside = np.bincount(tree.parents[1:], tree.areas[1:], len(tree.areas))
    assert (inside <= np.array(tree.areas) + 1e-6).all()
    assert all(tree.labels)


def test_the_table_of_interests_agrees_with_the_profiles(example_model):
    rows = {row.concept: row for row in interests(example_model, 5)}
    for at, profile in enumerate(example_model.profiles):
        concept = profile.concepts[0]
        assert rows[concept.label].profiles[at] == pytest.approx(concept.weight)
        assert rows[concept.label].site == pytest.approx(concept.weight / concept.lift, rel=0.02)
