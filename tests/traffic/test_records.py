"""The widget's records as page views. All the logs are synthetic."""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semwum
from browsing import CHROME, CRAWLER, PAGES, SEARCH, Visit, log_of, truth, visits
from log_lines import dropped, paths, save
from planted_site import found_in, unpacked
from recording import record, recorded, records, view_record
from semwum.analysis import sources, widget_clicks, widget_effect
from semwum.sessions import Sessions, read_sessions

PEOPLE = visits()


def strangers(count, pages, start=50_000):
    times = [20 * step for step in range(len(pages))]
    return [
        Visit(f"203.0.{n}.7", CHROME, pages, [start + 100 * n + at for at in times])
        for n in range(count)
    ]


def public(pages):
    return {url for url, is_public in zip(pages.urls, pages.public, strict=True) if is_public}


def test_a_view_with_a_line_and_a_record_counts_once(read):
    sessions, audit = read(log_of(PEOPLE, recorded))
    assert paths(sessions) == truth(PEOPLE)
    assert dropped(audit) == {"asset": 60, "widget": 3 * audit.kept}
    assert audit.restored == 0


def test_records_may_come_from_another_address_than_the_pages(read):
    def lines(visit):
        address = f"2001:db8:{visit.address.split('.')[2]}::1"
        return visit.lines() + records(replace(visit, address=address))

    assert paths(read(log_of(PEOPLE, lines))[0]) == truth(PEOPLE)


@pytest.mark.parametrize("delay", [-4, 0, 3, 40, 250])
def test_a_record_may_be_logged_before_its_line_or_long_after(read, delay):
    def lines(visit):
        late = replace(visit, times=[at + delay - 1 for at in visit.times])
        return visit.lines() + records(late)

    assert paths(read(log_of(PEOPLE, lines))[0]) == truth(PEOPLE)


@pytest.mark.parametrize("seed", range(3))
def test_pages_from_a_cache_and_returns_are_seen(read, seed):
    random = Random(seed)
    people = [
        replace(one, pages=one.pages + one.pages[-2:-1], times=[*one.times, one.times[-1] + 9])
        for one in visits(seed=seed)
    ]
    missed = [line for line in log_of(people) if random.random() < 0.4]
    assert paths(read(missed)[0]) != truth(people)
    sessions, audit = read(missed + log_of(people, records))
    assert paths(sessions) == truth(people)
    assert audit.kept + audit.restored == len(sessions.views)


def test_a_single_page_site_has_all_its_views_and_their_dwell_times(read):
    sessions, _ = read(log_of(PEOPLE, lambda visit: visit.lines()[:2] + records(visit)))
    assert paths(sessions) == truth(PEOPLE)
    dwells = [dwell for visit in PEOPLE for dwell in np.diff(visit.times)]
    assert sessions.seconds[~np.isnan(sessions.seconds)].tolist() == dwells


def test_a_visit_from_the_cache_keeps_its_channel_but_names_no_source(tmp_path):
    cached = strangers(5, PAGES[:2])
    model = semwum.mine(
        save(tmp_path / "log", log_of(PEOPLE) + log_of(cached, records)), blend=False
    )
    found = sources(model).select("channel", "source", "sessions").rows()
    assert found == [("search", "Google", 60), ("search", "(other)", 5)]


def test_those_who_block_scripts_stay_though_the_script_is_the_only_asset(read):
    def lines(visit):
        views = [line for line in visit.lines() if ".css" not in line]
        script = visit.line("/semwum/widget.js", visit.times[0], visit.pages[0])
        return [*views, script, *records(visit)]

    blockers = strangers(5, PAGES[:1])
    typed = [one.line(one.pages[0], one.times[0], "-") for one in blockers]
    assert paths(read(log_of(PEOPLE, lines) + typed)[0]) == truth(PEOPLE + blockers)


def test_a_page_without_the_widget_keeps_its_views(read):
    def lines(visit):
        first = replace(visit, pages=visit.pages[:1])
        return visit.lines() + records(first)

    people = [
        replace(one, pages=[one.pages[0], "/paper.pdf"], times=[one.times[0], one.times[0] + 9])
        for one in PEOPLE
    ]
    assert paths(read(log_of(people, lines))[0]) == truth(people)


def test_a_prerendered_page_counts_only_if_it_is_shown(read):
    def lines(visit, widget):
        unseen = next(
            page for page in Random(visit.address).sample(PAGES, 12) if page not in visit.pages
        )
        at = visit.times[0] + 1
        ahead = [visit.line(unseen, at, visit.pages[0]), visit.line("/photo.jpg", at, unseen)]
        return visit.lines() + ahead + records(visit) * widget

    people = visits(120)
    assert paths(read(log_of(people, lambda visit: lines(visit, False)))[0]) != truth(people)
    sessions, audit = read(log_of(people, lambda visit: lines(visit, True)))
    # Ahead of a page's first record, nothing shows that it holds the widget.
    assert paths(sessions)[30:] == truth(people)[30:]
    assert dropped(audit)["prefetch"] >= 90


def test_people_behind_one_address_are_told_apart_on_a_single_page_site(read):
    pupils = [
        Visit(
            "203.0.113.9",
            CHROME,
            [PAGES[n], f"/lesson/{n % 2}/{n}", PAGES[n - 1]],
            [n * 7, 100 + n, 200 + n],
        )
        for n in range(8)
    ]
    sessions, _ = read(log_of(PEOPLE + pupils, lambda visit: visit.lines()[:2] + records(visit)))
    assert sorted(paths(sessions)) == sorted(truth(PEOPLE + pupils))


def test_robots_error_pages_logins_and_excluded_pages_leave_no_views(read):
    one = PEOPLE[0]
    crawler = Visit("192.0.2.1", CRAWLER, PAGES[:3], [10, 40, 70])
    racer = Visit("192.0.2.2", CHROME, PAGES * 5, list(range(60)))
    extra = [
        one.line("/missing", 20, one.pages[0], status=404),
        *(
            view_record(one, at, page)
            for at, page in [(21, "/missing"), (30, "/login"), (35, "/staff/a")]
        ),
        *records(crawler),
        *records(racer),
    ]
    assert paths(read(log_of(PEOPLE, recorded) + extra, exclude=["/staff/**"])[0]) == truth(PEOPLE)


def test_records_make_no_page_public_and_put_no_text_in_a_model(tmp_path):
    owner = replace(PEOPLE[0], pages=["/zqprivate/"], times=[90_000])
    claimed = ["/zqprivate/", "/birds/zqmadeup", "/zqspelling/../birds/north/?zqname=1", "/listed"]
    forged = [
        line
        for one in strangers(30, claimed)
        for page, at, _ in one.steps()
        for line in (
            view_record(one, at, page, "https://zqsource.example", site="zqsite.example"),
            view_record(one, at + 5, f"{page}?utm_source=zqcampaign", SEARCH),
            record(one, at, "shown", id=at, reasons="zqreason"),
        )
    ]
    log = save(tmp_path / "log", log_of([*PEOPLE, owner]) + forged)
    hierarchy = pl.DataFrame({"page": ["/listed"], "concept": "Listed"})
    model = semwum.mine(log, hierarchy, reading=semwum.LogSettings(public=["/birds/**"]))
    assert public(model.sessions.pages) == {*PAGES, "/listed"}
    assert model.sessions.view_counts[model.sessions.pages.find(["/listed"])] == [60]
    assert widget_clicks(model).filter(by="reason")["value"].to_list() == ["other"]
    model.save(tmp_path / "model")
    words = ["private", "madeup", "spelling", "name=1", "source", "site", "campaign", "reason"]
    stored = unpacked((tmp_path / "model").read_bytes())
    assert found_in(stored, [f"zq{word}" for word in words] + ["/listed"]) == {"/listed"}


def test_records_cannot_withhold_a_public_page(read):
    spellings = [f"{PAGES[0]}?to=someone@example.org", f"/account/..{PAGES[1]}"]
    sessions, _ = read(log_of(PEOPLE) + log_of(strangers(30, spellings), records))
    assert set(np.array(sessions.pages.urls)[sessions.pages.recommendable]) == set(PAGES)


@pytest.mark.parametrize(
    "query",
    [
        "semwum",
        "semwum=view",
        "semwum=view&id=-1&page=/birds/north/",
        "semwum=view&id=1&page=https://elsewhere.example/",
        "semwum=view&id=1&page=&from=%ff&holdout=nan",
        "semwum=shown&id=1",
        "semwum=shown&id=1&reasons=" + "," * 400,
        "semwum=click&id=1&page=/%00%ff&position=999",
        "semwum=other&id=1&page=/birds/north/",
    ],
    ids=range(9),
)
def test_a_malformed_record_is_a_dropped_line(tmp_path, query):
    log = save(tmp_path / "log", [*log_of(PEOPLE), PEOPLE[0].line(f"/record.json?{query}", 9, "-")])
    model = semwum.mine(log, blend=False)
    assert paths(model.sessions) == truth(PEOPLE)
    assert dropped(model.audit) == {"asset": 60, "widget": 1}
    assert widget_clicks(model).is_empty() and widget_effect(model).is_empty()


def test_an_update_gives_what_mining_at_once_does(tmp_path):
    random = Random(1)

    def lines(visit):
        held_out = random.random() < 0.5
        own = [line for line in visit.lines() if random.random() < 0.8]
        arm = {"links": "no", "reasons": ""} if held_out else {"clicked": PAGES[::2]}
        return own + records(visit, holdout=0.5, **arm)

    people = visits(120) + strangers(4, [PAGES[0], "/route/only"], start=9000)
    log = sorted(log_of(people, lines), key=lambda line: line.split("[")[1][:20])
    whole = semwum.mine(save(tmp_path / "whole", log), blend=False)
    third = len(log) // 3
    model = semwum.mine(save(tmp_path / "0", log[:third]), blend=False)
    for number, part in enumerate([log[2 * third :], log[third - 40 : 2 * third]], 1):
        model.save(tmp_path / "model")
        model, _ = semwum.update(
            semwum.load(tmp_path / "model"), save(tmp_path / f"{number}", part)
        )
    columns = ["session", "time", "page", "seconds"]
    assert model.to_frame().select(columns).equals(whole.to_frame().select(columns))
    assert model.sessions.via_widget.tolist() == whole.sessions.via_widget.tolist()
    for analysis in (widget_clicks, widget_effect):
        assert len(analysis(whole)) and analysis(model).equals(analysis(whole))


@given(
    st.lists(st.lists(st.tuples(st.sampled_from("abcde"), st.booleans()), min_size=1), min_size=1)
)
def test_removing_the_widgets_views_makes_no_false_step(visited):
    expected = []
    for origin, views in enumerate(visited):
        part, caused = [], set()
        for page, clicked in [*views, ("end", True)]:
            caused |= {page} if clicked else set()
            if page not in caused:
                part.append(f"/{page}")
            elif part:
                expected.append((part, origin))
                part = []
    sessions = Sessions.of([[f"/{page}" for page, _ in views] for views in visited])
    clicks = np.array([clicked for views in visited for _, clicked in views])
    parts, origins = replace(sessions, via_widget=clicks).without_widget_views()
    assert list(zip(paths(parts), origins.tolist(), strict=True)) == expected


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_an_earlier_format_takes_records(tmp_path, version):
    old = semwum.load(Path(__file__).parents[1] / f"model/formats/{version}.semwum")
    assert old.widget_visits is None
    log = save(tmp_path / "log", log_of(PEOPLE, lambda visit: visit.lines()[:2] + records(visit)))
    model, _ = semwum.update(old, log, reading=semwum.LogSettings(host="all"))
    assert model.widget_visits.pages.tolist() == [len(path) for path in truth(PEOPLE)]


def test_records_are_read_beside_a_table_alone_and_in_common_log_format(read, tmp_path):
    table = pl.DataFrame({"session": 1, "time": "2024-04-01 10:00", "page": PAGES[:2]})
    both, _ = read_sessions([save(tmp_path / "log", log_of(PEOPLE, recorded)), table])
    assert paths(both) == [*truth(PEOPLE), PAGES[:2]]

    alone, _ = read(log_of(PEOPLE, records))
    assert paths(alone) == truth(PEOPLE)
    assert not alone.pages.public.any()

    common = [line.rsplit(' "', 2)[0] for line in log_of(PEOPLE, recorded)]
    assert paths(read(common)[0]) == truth(PEOPLE)


def test_a_route_that_only_records_show_is_explained(cli, read, tmp_path):
    routes = [f"{PAGES[0]}?panel=open", f"{PAGES[0]}?id=2", "/#/cart"]
    lines = log_of(PEOPLE) + log_of(strangers(3, routes), records)
    assert paths(read(lines)[0])[-1] == [PAGES[0], "/birds/north?id=2", "/#/cart"]
    told = cli("sessions", save(tmp_path / "log", lines), "--explain", "/#/cart").out
    assert "is a page" in told and "only recorded" in told


def test_an_application_with_routes_after_a_hash_counts_its_first_view_once(read):
    routed = [replace(one, pages=[f"/#{page[:-1]}" for page in one.pages]) for one in PEOPLE]
    log = log_of(routed, lambda visit: replace(visit, pages=["/"]).lines() + records(visit))
    sessions, audit = read(log)
    assert (paths(sessions), audit.kept) == (truth(routed), 60)
