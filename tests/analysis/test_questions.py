"""Each question on a synthetic log, against the visits that it was written from."""

from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from scipy.stats import chi2_contingency

import semwum
from log_lines import save
from planted_log import CART, DAY, LONG_WAY, MISSING, THANKS, lines, visits
from semwum import analysis
from semwum.analysis.significance import group_differences, indicator

VISITS = visits(planted=True)
FUNNEL = [CART, THANKS]


def mined(folder, made):
    semwum.mine(save(folder / "access.log", lines(made)), blend=False).save(folder / "model")
    return folder / "model"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return mined(tmp_path_factory.mktemp("planted"), VISITS)


@pytest.fixture(scope="module")
def model(file):
    return semwum.load(file)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return semwum.load(mined(tmp_path_factory.mktemp("plain"), visits(planted=False)))


def section(page):
    return "(top level)" if page in ("/", *FUNNEL) else page.split("/")[1].title()


def test_pages(cli, file):
    found = cli("analyze", "pages", file, "--json").json
    for column, part in (("views", slice(None)), ("entries", slice(1)), ("exits", slice(-1, None))):
        expected = Counter(page for visit in VISITS for page in visit.pages[part])
        assert {row["page"]: row[column] for row in found if row[column]} == expected
    assert [row["views"] for row in found] == sorted((row["views"] for row in found), reverse=True)
    assert all(row["title"] for row in found)


def test_time_on_a_page_is_the_median_until_the_next(model):
    stays = [20 + (at + len(CART)) % 30 for at, visit in enumerate(VISITS) if THANKS in visit.pages]
    assert analysis.pages(model).filter(page=CART)["seconds"].item() == np.median(stays)


def test_concepts_sum_their_pages(model):
    found = analysis.concept_traffic(model, where="device=mobile")
    views = Counter(section(page) for v in VISITS if v.device == "mobile" for page in v.pages)
    assert dict(found["concept", "views"].rows()) == views


def test_a_split_marks_only_what_was_planted(model):
    found = analysis.pages(model, by="device")
    expected = Counter((visit.device, page) for visit in VISITS for page in visit.pages)
    assert {(d, page): n for d, page, n in found["device", "page", "views"].rows()} == expected
    marked = found.drop_nulls("difference")["device", "page", "difference"].rows()
    assert marked == [("desktop", THANKS, "more"), ("mobile", THANKS, "fewer")]


def test_sources(cli, file, model):
    found = cli("analyze", "sources", file, "--json").json
    counts = {(row["channel"], row["source"]): row["sessions"] for row in found}
    assert counts == Counter(visit.origin for visit in VISITS)
    channels = analysis.sources(model, by="channel")["channel", "sessions"].rows()
    assert dict(channels) == Counter(visit.origin[0] for visit in VISITS)
    spring = analysis.sources(model, by="campaign").filter(
        pl.col("sessions") > 0, campaign="spring"
    )
    assert spring["source", "sessions"].rows() == [("newsletter", counts["campaign", "newsletter"])]


def test_broken(cli, file):
    (found,) = cli("analyze", "broken", file, "--json").json
    met = sum(visit.meets_missing for visit in VISITS)
    assert (found["url"], found["linked_from"], found["visitors"]) == (MISSING, "/boots/deals", met)


def test_flows(model):
    steps = Counter(s for v in VISITS for s in pairwise(map(section, v.pages)) if s[0] != s[1])
    found = analysis.flows(model)["concept", "target", "steps"].rows()
    assert {(a, b): n for a, b, n in found} == {s: n for s, n in steps.items() if n >= 3}


def test_paths_to_and_from_a_page(model):
    expected = Counter()
    for pages in (visit.pages for visit in VISITS if CART in visit.pages):
        at = pages.index(CART)
        expected.update({("to", *pages[max(at - n, 0) : at]) for n in (1, 2)})
        expected["from", *pages[at + 1 :]] += 1
    found = analysis.page_paths(model, CART)["direction", "pages", "sessions"].rows()
    assert {(way, *pages): n for way, pages, n in found} == {
        path: n for path, n in expected.items() if n >= 3
    }


def test_a_funnel_counts_its_steps_in_order(cli, file, model):
    found = cli("analyze", "goal", file, "/boots/**", *FUNNEL, "--json").json
    assert [row["profile"] for row in found] == [profile.id for profile in model.profiles]
    assert sum(row["sessions"] for row in found) == len(VISITS)
    buyers = [v for v in VISITS if THANKS in v.pages and v.pages[0].startswith("/boots")]
    assert sum(row["reached"] for row in found) == len(buyers)
    assert analysis.goal(model, FUNNEL[::-1])["reached"].sum() == 0
    twice = sum(visit.pages.count("/") > 1 for visit in VISITS)
    assert analysis.goal(model, ["/", "/"])["reached"].sum() == twice


def test_who_reaches_a_goal_and_where_the_others_leave(model):
    found = analysis.goal(model, FUNNEL, by="device")
    assert found["device", "difference"].rows() == [("desktop", "more"), ("mobile", "fewer")]
    left = Counter((int(CART in v.pages), v.pages[-1]) for v in VISITS if THANKS not in v.pages)
    exits = analysis.goal_exits(model, FUNNEL)["passed", "page", "sessions"].rows()
    assert {(passed, page): n for passed, page, n in exits} == left
    best = analysis.goal_pages(model, CART).row(0, named=True)
    viewers = [visit.pages for visit in VISITS if "/boots/sizes" in visit.pages]
    assert (best["page"], best["sessions"]) == ("/boots/sizes", len(viewers))
    assert best["reached"] == sum(CART in pages for pages in viewers)


def test_trends_and_comparisons(model):
    rising = analysis.compare(model).filter(kind="concept", difference="more")
    later = [visit for visit in VISITS if visit.start >= 14 * DAY]
    tents = sum(any(page.startswith("/tents") for page in visit.pages) for visit in later)
    assert rising["name"].to_list() == ["Tents"]
    assert rising["share"].item() == pytest.approx(tents / len(later), abs=0.002)
    found = analysis.compare(model, "device=mobile", "device=desktop").drop_nulls("difference")
    buyers = Counter(visit.device for visit in VISITS if THANKS in visit.pages)
    assert found.filter(kind="page")["name", "sessions", "other_sessions"].rows() == [
        (THANKS, buyers["mobile"], buyers["desktop"])
    ]


def test_periods_on_other_weekdays_get_a_warning(cli, file):
    assert (
        "weekdays" in cli("analyze", "compare", file, "period=2024-03-16", "period=2024-03-18").err
    )
    weeks = "period=2024-03-15..2024-03-21", "period=2024-04-05.."
    outcome = cli("analyze", "compare", file, *weeks)
    assert "weekdays" not in outcome.err and "/tents/" in outcome.out


def test_the_long_way_round_is_the_first_link(cli, file):
    found = cli("analyze", "links", file, "--json").json
    trips = sum(visit.pages == LONG_WAY for visit in VISITS)
    best = [found[0][name] for name in ("page", "target", "steps_saved", "via")]
    assert best == [LONG_WAY[0], LONG_WAY[-1], 2 * trips, "/"]
    linked = {frozenset(step) for visit in VISITS for step in pairwise(visit.pages)}
    assert not linked & {frozenset((row["page"], row["target"])) for row in found}


def test_a_link_that_the_site_has_is_not_offered(file, tmp_path):
    for page in {page for visit in VISITS for page in visit.pages}:
        (path := tmp_path / page.strip("/") / "index.html").parent.mkdir(
            parents=True, exist_ok=True
        )
        link = f'<footer><a href="{LONG_WAY[-1]}">Pitching</a></footer>' * (page == LONG_WAY[0])
        path.write_text(f"<title>{page}</title><p>About {page}.</p>{link}")
    found = analysis.links(semwum.mine(file.with_name("access.log"), site=tmp_path, blend=False))
    pairs = found["page", "target"].rows()
    assert pairs and (LONG_WAY[0], LONG_WAY[-1]) not in pairs


def test_a_log_with_nothing_planted_has_no_finding(plain):
    assert len(plain.sessions) == len(VISITS)
    for found in (analysis.broken, analysis.links, analysis.misfiled, analysis.taxonomy):
        assert found(plain).is_empty()
    assert analysis.goal_pages(plain, FUNNEL).is_empty()
    tested = [analysis.compare(plain), analysis.compare(plain, "device=mobile")]
    tested.append(analysis.landing_pages(plain))
    for by in ("device", "source", "period"):
        tested += [analysis.pages(plain, by), analysis.flows(plain, by)]
        tested.append(analysis.goal(plain, FUNNEL, by))
    assert [frame["difference"].count() for frame in tested] == [0] * len(tested)
    assert all(frame["p_value"].count() for frame in tested)


@pytest.mark.parametrize("by", analysis.segments.FACETS)
def test_every_split_keeps_every_session(model, by):
    assert analysis.goal(model, CART, by)["sessions"].sum() == len(VISITS)
    assert analysis.concept_traffic(model, by)["entries"].sum() == len(VISITS)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["goal", "/account/**"], "--public"),
        (["goal", "/boots/size"], "Did you mean '/boots/sizes'?"),
        (["pages", "--where", "mobile"], "device=mobile"),
        (["pages", "--where", "colour=red"], "Choose one of profile"),
        (["pages", "--where", "device=watch"], "desktop"),
        (["pages", "--where", "period=spring"], "2025-03-01"),
        (["pages", "--where", "period=1999"], "Choose more widely"),
        (["compare", "device=mobile", "channel=search"], "exclude each other"),
        (["taxonomy", "-o", "advice.csv"], ".ttl"),
    ],
)
def test_a_mistake_gets_its_remedy(cli, file, arguments, remedy):
    outcome = cli("analyze", arguments[0], file, *arguments[1:])
    assert outcome.status == 1 and remedy in outcome.err


def test_a_model_of_an_event_table_says_which_input_would_do(cli, tmp_path):
    events = pl.DataFrame({"session": [1, 2, 3], "page": ["/"] * 3})
    semwum.mine(events, blend=False).save(tmp_path / "model")
    for question in (["sources"], ["broken"], ["pages", "--by", "device"]):
        assert "Combined Log Format" in cli("analyze", *question, tmp_path / "model").err


def test_the_test_is_the_g_test_until_one_visitor_makes_the_difference():
    groups, has = (
        np.repeat([0, 0, 1, 1], [30, 70, 10, 140]),
        np.repeat([1, 0, 1, 0], [30, 70, 10, 140]),
    )
    items, visitors = indicator(has, 2)[:, [1]], np.arange(250)
    expected = chi2_contingency([[30, 70], [10, 140]], lambda_="log-likelihood").pvalue
    found = group_differences(groups, 2, items, visitors)
    assert found["p_value"][0] == pytest.approx(expected)
    assert found["difference"].to_list() == ["more", "fewer"]
    visitors[:25] = 0
    assert group_differences(groups, 2, items, visitors)["difference"].count() == 0


def test_chance_alone_rarely_makes_a_difference():
    random, marked = np.random.default_rng(0), 0
    for _ in range(100):
        visitors = random.zipf(1.3, 1500) % 1000  # a few have many sessions, all alike
        groups, items = random.integers(5, size=1000), random.zipf(1.5, 1000) % 40
        found = group_differences(groups[visitors], 5, indicator(items[visitors], 40), visitors)
        marked += found["difference"].count() > 0
    assert marked <= 3
