from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

import semwum
from log_lines import save
from planted_log import LONG_WAY, visits
from planted_log import lines as log_of
from semwum.analysis import concept_views
from semwum.clicks import cluster
from semwum.web.report import clusters, report_html, write_cluster_report, write_report
from semwum.web.report.charts import Chart
from semwum.web.report.concept_map import concept_nodes
from semwum.web.report.treemap import squarify


def text_of(html, selector):
    return [" ".join(node.text().split()) for node in LexborHTMLParser(html).css(selector)]


def numbers(html, selector):
    return [int(text.replace(",", "")) for text in text_of(html, selector)]


def test_a_report_from_a_log_has_every_part(cli, example_site, tmp_path):
    log, output = example_site / "access.log", tmp_path / "report.html"
    assert cli("report", log, "--hierarchy", example_site / "site.ttl", "-o", output).status == 0
    html = output.read_text("utf-8")

    assert text_of(html, "h2")[0] == "Findings"
    assert any("“Machine learning” is rising" in line for line in text_of(html, ".findings li"))
    lines = numbers(html, "#data tr:not(.part) td:nth-child(2)")
    assert sum(lines) == len(log.read_text().splitlines())
    robots = numbers(html, ".subtotal td:nth-child(2)")
    assert sum(robots) == sum(numbers(html, ".part td:nth-child(2)")) > 0
    assert len(text_of(html, ".card .path")) == len(text_of(html, ".card .trend")) == 5
    methods = [name.split()[0] for name in text_of(html, "#quality tbody th")]
    assert methods.index("blend") < methods.index("popular")
    page = LexborHTMLParser(html)
    assert not page.css("script")
    assert all(page.css(link.attributes["href"]) for link in page.css("a"))


def test_the_report_opens_with_five_things_to_do(tmp_path):
    made = visits(planted=True)
    html = report_html(
        semwum.mine(save(tmp_path / "log", log_of(made)), blend=False), quality=False
    )
    leads, actions = text_of(html, ".first a"), text_of(html, ".first .action")
    assert len(leads) == len(actions) == 5
    assert leads[0] == f"{sum(v.meets_missing for v in made)} visitors met a missing page:"
    assert leads[1] == "“Tents” is rising:"
    assert f"What to do: Link {LONG_WAY[0]} to {LONG_WAY[-1]}." in actions


def test_choosing_pages_does_not_change_the_share_of_people(example_site, example_model):
    reading = semwum.LogSettings(include="/admissions/**", exclude="/**/unheard-of*")
    part = semwum.mine(example_site / "access.log", reading=reading, blend=False)
    whole, chosen = (report_html(model, quality=False) for model in (example_model, part))
    assert text_of(whole, ".findings a")[-1] == text_of(chosen, ".findings a")[-1]
    covered = part.audit.kept / example_model.audit.kept
    assert f"covers {covered:.0%} of those views" in text_of(chosen, ".findings li")[-1]
    assert "**" not in chosen[chosen.index("<body>") :]


def test_a_short_log_gets_no_verdict(example_site, tmp_path):
    lines = (example_site / "access.log").read_text().splitlines(keepends=True)
    (log := tmp_path / "short.log").write_text("".join(lines[1000:1150]))
    html = report_html(semwum.mine(log))
    assert text_of(html, ".findings a")[0] == "The log is too short for conclusions."
    assert "recommended" not in text_of(html, ".findings")[0]
    assert "could not be measured" in text_of(html, "#quality")[0]


def test_a_part_of_a_period_is_drawn_as_one():
    times = pl.datetime_range(pl.datetime(2025, 3, 7), pl.datetime(2025, 4, 14), "6h", eager=True)
    events = pl.DataFrame({"time": times[:-1], "page": "/"}).with_row_index("session")
    columns = LexborHTMLParser(report_html(semwum.mine(events), quality=False)).css(".chart rect")
    assert [column.text() for column in columns[:2]] == [
        "Week from 3 Mar 2025: 12 (the log covers only part of it)",
        "Week from 10 Mar 2025: 28",
    ]
    assert [column.attributes.get("class") for column in columns[:6]] == ["partial"] + [None] * 5


def test_a_name_that_is_not_for_html_is_refused(cli, example_model, tmp_path):
    assert "print it from a browser" in cli("report", "no.log", "-o", tmp_path / "r.pdf").err
    with pytest.raises(semwum.SemwumError, match=r"End its name in \.html"):
        write_report(example_model, tmp_path / "report.md")
    assert not list(tmp_path.iterdir())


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


def test_the_map_adds_up_though_concepts_have_several_parents(example_model):
    root, *others = concept_nodes(concept_views(example_model)).values()
    assert root.area == pytest.approx(len(example_model.sessions.views))
    for node in (root, *others):
        assert node.label
        if node.children:
            assert sum(child.area for child in node.children) == pytest.approx(node.area)


def test_the_layout_of_the_papers_example():
    tiles = list(squarify([6, 6, 4, 3, 2, 2, 1], 6, 4))
    assert tiles[:2] == [(0, 0, 3, 2), (0, 2, 3, 2)]
    assert tiles[2] == pytest.approx((3, 0, 12 / 7, 7 / 3))


@given(st.lists(st.floats(0.01, 1e6), min_size=1, max_size=25), st.floats(0.1, 10))
def test_tiles_keep_their_proportions_and_do_not_overlap(areas, width):
    tiles = list(squarify(areas := sorted(areas, reverse=True), width, 1))
    shares = [w * h / width for _, _, w, h in tiles]
    assert shares == pytest.approx([area / sum(areas) for area in areas], rel=1e-4)
    assert all(min(x, y, width - x - w, 1 - y - h) > -1e-9 for x, y, w, h in tiles)
    for a, b in combinations(tiles, 2):
        assert any(min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i]) < 1e-9 for i in (0, 1))


@given(st.lists(st.integers(0, 10**7), min_size=1) | st.lists(st.floats(1e-6, 1), min_size=1))
def test_an_axis_holds_every_value(values):
    chart = Chart(["a"] * len(values), {"": values}, str)
    assert all(0 <= chart.y(value) <= 100 for value in values)
    assert 2 <= len(chart.y_ticks) <= 5


def test_the_report_on_clusters_leaves_out_no_member(example_site, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "MAPPED_ITEMS", 20)
    result = cluster(example_site / "clicks.csv", clusters=3)
    write_cluster_report(result, path := tmp_path / "clusters.html")
    html = path.read_text("utf-8")
    assert sorted(text_of(html, ".members li > :first-child")) == sorted(result.items)
    for one in result.clusters:
        *drawn, rest = sorted(text_of(html, f"#map-{one.id} li > :first-child"), reverse=True)
        assert rest == f"({one.size - len(drawn)} more)"
    assert "page text" not in html


def test_clusters_of_queries_without_text_do_not_claim_it(example_site, tmp_path):
    result = cluster(example_site / "clicks.csv", of="queries", clusters=3)
    write_cluster_report(result, path := tmp_path / "clusters.html")
    assert result.weight < 1
    assert "page text" not in path.read_text("utf-8")
