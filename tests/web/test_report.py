import re
from itertools import combinations
from random import Random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

import browsing
import semwum
from log_lines import line, save
from planted_log import LONG_WAY, ORIGIN, visits
from planted_log import lines as log_of
from semwum.analysis import concept_pages, concept_views, profile_paths, trends
from semwum.clicks import cluster
from semwum.profiles import RfscSettings
from semwum.web.rendering import prose, readable
from semwum.web.report import clusters, concept_map, report_html, write_cluster_report, write_report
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
    assert any(
        "audience “Machine learning” is rising" in one for one in text_of(html, ".findings li")
    )
    assert re.search(
        r"from university.example, .*/.* and \d+ other pages", text_of(html, ".first li")[0]
    )
    lines = numbers(html, "#lines tr:not(.part) td:nth-child(2)")
    assert sum(lines) == len(log.read_text().splitlines())
    robots = numbers(html, ".subtotal td:nth-child(2)")
    assert sum(robots) == sum(numbers(html, ".part td:nth-child(2)")) > 0
    assert len(text_of(html, ".card .trend")) == len(text_of(html, "#profiles .card")) >= 5
    default, *rules = (int(text.split()[-1][:-1]) for text in text_of(html, "#quality .rate"))
    assert len(rules) == 2 and default > min(rules)
    assert not re.search(r"\b(blend|markov|MRHR|GET|cron|asset)\b", text_of(html, "main")[0])
    page = LexborHTMLParser(html)
    assert not page.css("script")
    assert all(page.css(link.attributes["href"]) for link in page.css("a"))


def mined_paths(paths, step=600, **options):
    """A model of sessions that begin `step` seconds apart."""
    rows = [(at, 1_741_000_000 + step * at, page) for at, path in enumerate(paths) for page in path]
    events = pl.DataFrame(rows, ["session", "time", "page"], orient="row")
    return semwum.mine(events, blend=False, **options)


def report_on_log(tmp_path, lines):
    return report_html(semwum.mine(save(tmp_path / "log", lines), blend=False), quality=False)


def test_the_report_opens_with_what_helps_most_and_no_filler(tmp_path):
    made = visits(planted=True)
    html = report_on_log(tmp_path, log_of(made))
    assert text_of(html, ".first a") == [
        "The audience “Tents” is rising:",
        "People go the long way from “Trail” to “Pitching”.",  # 70 of them
        f"{sum(v.meets_missing for v in made)} visitors met a missing page:",
    ]
    rising, *actions = text_of(html, ".first .action")
    assert rising.startswith("What to do: Keep /tents/")
    assert actions == [
        f"What to do: Link {LONG_WAY[0]} to {LONG_WAY[-1]}.",
        "What to do: Restore or redirect it, or mend that link.",
    ]
    html = report_on_log(tmp_path, log_of(visits(planted=False, count=1000)))
    assert "Nothing in the log clearly calls for a change" in text_of(html, "#findings")[0]


def test_the_audiences_are_told_in_order_and_add_up():
    paths = [
        [f"/{topic}/{n}" for n in ("food", "care", "home")]
        for topic in ("ant", "bee", "cat", "dog")
    ]
    model = mined_paths(paths[:1] * 450 + [["/"]] * 250 + paths[1:] * 100)
    (finding,) = (one for one in text_of(report_html(model), ".findings li") if "largest" in one)
    shares = [float(share) for share in re.findall(r"([\d.]+)%", finding)]
    assert shares[:2] == [45, 25] and len(shares) == 4 and sum(shares) == pytest.approx(100, abs=1)


@pytest.mark.parametrize(("linking", "advice"), [(2, "those links"), (8, "the template")])
def test_a_missing_image_is_blamed_on_the_template_only_if_many_pages_have_it(
    tmp_path, linking, advice
):
    lines = []
    for at in range(200):
        who, page = f"{11 + at}.2.3.4", f"/post-{at % 10}"
        lines.append(line(page, 900 * at, who, referrer="https://www.google.com/"))
        for url, status in [("/a.css", 200), *[("/gone.png", 404)] * (at % 10 < linking)]:
            lines.append(line(url, 900 * at + 1, who, status=status, referrer=ORIGIN + page))
    finding = text_of(report_on_log(tmp_path, lines), ".first li")[0]
    assert advice in finding and "It is linked from /post-0" in finding and "/post-1" in finding


@pytest.mark.parametrize("is_worse_on_phones", [False, True])
def test_phones_are_blamed_only_beyond_the_pages_that_they_enter_on(tmp_path, is_worse_on_phones):
    made = visits(planted=False, count=800)
    for at, visit in enumerate(made):
        is_phone = visit.device == "mobile"
        if at % 10 < (7 if is_phone and not is_worse_on_phones else 1):
            visit.pages = ["/opening-hours"]
        elif is_phone and is_worse_on_phones:
            visit.pages = visit.pages[:1]
    leads = text_of(report_on_log(tmp_path, log_of(made)), ".findings a")
    assert ("People on phones leave sooner." in leads) == is_worse_on_phones


def test_a_trend_is_of_the_latest_weeks():
    """For a year a topic's share was small, then large, and for the last eight weeks between."""
    shares = [1] * 26 + [8] * 18 + [4] * 8
    topics = ["tea" if at % 10 < share else "jam" for share in shares for at in range(140)]
    model = mined_paths([[f"/{one}/a", f"/{one}/b"] for one in topics], step=86_400 // 20)
    tea = trends(model).filter(name="/tea/a").select("weeks", "share", "other_share", "difference")
    assert tea.row(0) == pytest.approx((8, 0.4, 0.8, "fewer"))


def test_advice_on_topics_needs_the_owners_own():
    rng, names = Random(0), ("tea", "jam", "oil")
    groups = {name: [f"/{name}/{n}" for n in range(6)] for name in names}
    groups["tea"].append(stray := groups["jam"].pop())
    paths = [rng.sample(groups[name], 4) for name in names * 200]
    claims = [(f"/{name}/**", name) for name in names]
    own = mined_paths(paths, hierarchy=pl.DataFrame(claims, ["page", "concept"], orient="row"))
    assert f"List {stray} under “tea”" in text_of(report_html(own, quality=False), "#findings")[0]
    automatic = report_html(mined_paths(paths), quality=False)
    assert "List /" not in automatic and "your own topics" in text_of(automatic, "#omissions")[0]


def test_the_header_says_what_limits_the_figures(tmp_path):
    def header(lines, **reading):
        log, settings = save(tmp_path / "log", lines), semwum.LogSettings(**reading)
        html = report_html(semwum.mine(log, reading=settings, blend=False), quality=False)
        return text_of(html, ".scope")[0]

    lines = browsing.log_of(browsing.visits())
    other = browsing.log_of(browsing.visits(20, seed=1, start=50))
    hosted = [f"a.example:443 {one}" for one in lines] + [f"b.example:443 {one}" for one in other]
    assert header(lines).endswith("views in a row.")
    assert "several sites. This report is on a.example alone." in header(hosted)
    assert "all the sites in the log as one" in header(hosted, host="all")
    assert "some robots may be" in header([one.rsplit(' "', 2)[0] for one in lines])
    assert "counted but not named" in header(browsing.log_of(browsing.visits(8)))


def test_a_card_shows_only_what_is_true_of_its_audience():
    rng = Random(0)
    paths = [rng.sample([f"/wide/{n}" for n in range(40)], 4) for _ in range(250)]
    paths += [["/wide/1", "/wide/2", "/wide/3"]] * 5 + [["/"]] * 200
    rows = [(at, page) for at, path in enumerate(paths) for page in path]
    events = pl.DataFrame(rows, ["session", "page"], orient="row")
    model = semwum.mine(events, rfsc=RfscSettings(max_profiles=2), blend=False)
    html = report_html(model, quality=False)
    assert 0 < profile_paths(model)["share"].max() < 0.05
    assert not text_of(html, ".path")
    assert min(float(lift[:-1]) for lift in text_of(html, ".card td:last-child")) >= 1
    assert "Home page only" in text_of(html, "#profiles")[0]


def test_a_change_in_traffic_is_given_as_a_share_of_what_it_was():
    starts = [day * 86_400 + 60 * n for day in range(28) for n in range(20 if day < 14 else 30)]
    events = pl.DataFrame({"time": starts, "page": "/"}).with_row_index("session")
    model = semwum.mine(events.with_columns(pl.col("time") + 1_741_000_000), blend=False)
    html = report_html(model, quality=False)
    assert "2 weeks had 50% more sessions than the 2 weeks before" in text_of(html, ".first li")[0]
    assert "go on to a second page" in text_of(report_html(model), "#omissions")[0]
    assert text_of(html, "#trends tbody td") == ["280", "420", "up 50% ▲"]


def test_a_site_with_thousands_of_long_names_stays_under_two_megabytes():
    rng, name = Random(0), "-".join(["сверхдлинное", "название", "страницы"] * 3)
    rows = [
        (n, 1_741_000_000 + 400 * n, f"/{name}{n % 40}/{rng.randrange(8)}/{name}{rng.randrange(8)}")
        for n in range(9_000)
        for _ in range(3)
    ]
    model = semwum.mine(pl.DataFrame(rows, ["session", "time", "page"], orient="row"), blend=False)
    assert len(model.profiles) >= 30 and model.sessions.pages.public.sum() > 2_000
    assert len(report_html(model, quality=False).encode()) <= 2_000_000


def test_names_in_other_scripts_are_readable_and_keep_to_themselves():
    assert readable("/caf%C3%A9/a%2Fb%20c%E2%80%AE%FF") == "/café/a%2Fb%20c%E2%80%AE%FF"
    assert prose("“سلام”, /%D8%A7. 5 <b> `run`") == (
        "“<bdi>سلام</bdi>”, <bdi>/ا</bdi>. 5 &lt;b&gt; <code>run</code>"
    )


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
    assert "100 sessions or more" in text_of(report_html(model), "#omissions")[0]


def test_the_map_adds_up_though_concepts_have_several_parents(example_model):
    frames = concept_views(example_model), concept_pages(example_model)
    root, *others = concept_nodes(*frames, example_model).values()
    assert root.area == pytest.approx(len(example_model.sessions.views))
    for node in (root, *others):
        assert node.label
        if node.children:
            assert sum(child.area for child in node.children) == pytest.approx(node.area)


def test_other_pages_have_all_their_views_though_they_share_their_area(monkeypatch):
    monkeypatch.setattr(concept_map, "BOXES_PER_CONCEPT", 1)
    claims = pl.DataFrame({"page": "/**", "concept": ["Tea", "Jam"]})
    model = mined_paths([["/a", "/a", "/b", "/c"]] * 10, hierarchy=claims)
    nodes = concept_nodes(concept_views(model), concept_pages(model), model).values()
    (tea,) = (node for node in nodes if node.label == "Tea")
    assert [(box.area, box.count) for box in tea.children] == [(10, 20), (10, 20)]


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


def test_every_box_of_a_zoomed_cluster_has_a_name(tmp_path):
    rng = Random(0)
    rows = [(f"q{n % 2}", f"/wiki/Page_{n}", int(rng.paretovariate(1))) for n in range(300)]
    result = cluster(pl.DataFrame(rows, ["query", "page", "clicks"], orient="row"), clusters=2)
    write_cluster_report(result, path := tmp_path / "clusters.html")
    for one in result.clusters:
        html, level = path.read_text("utf-8"), f"#map-{one.id}"
        names = text_of(html, f"{level} .box .name")
        assert len(names) == len(text_of(html, f"{level} .box")) > 3
        assert all(re.fullmatch(r"Page \d+", name) for name in names)
        assert f"The largest {len(names)} are drawn" in text_of(html, level)[0]


def test_clusters_of_queries_without_text_do_not_claim_it(example_site, tmp_path):
    result = cluster(example_site / "clicks.csv", of="queries", clusters=3)
    write_cluster_report(result, path := tmp_path / "clusters.html")
    assert result.weight < 1
    assert "page text" not in path.read_text("utf-8")
