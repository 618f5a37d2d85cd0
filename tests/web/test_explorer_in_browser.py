import csv
import json
import socket
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from marionette_driver.keys import Keys
from playwright.sync_api import expect

from browsers import PATIENCE, accessibility_faults
from semwum.rdf import bundled_queries
from semwum.recommend import METHOD_NAMES
from semwum.web.server import create_app

pytestmark = pytest.mark.slow

FEES, COURSE = "/admissions/fees.html", "/courses/cs340/"
OWN_QUERY = "SELECT ('<b>bold</b> & é' AS ?text) {}"


@pytest.fixture(scope="module")
def server(start_server, model_file):
    return start_server(model_file, "--no-quality")


@pytest.fixture
def explorer(page, server):
    page.goto(server)
    return page


@contextmanager
def serving(model, port=0):
    """A server on a thread, which stops with the context."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        running = uvicorn.Server(uvicorn.Config(create_app(model), log_config=None, ws="none"))
        (thread := threading.Thread(target=running.run, args=([listener],))).start()
        try:
            yield listener.getsockname()[1]
        finally:
            running.should_exit = True
            thread.join()


def add(page, *texts):
    for text in texts:
        count = page.locator("#session li").count()
        page.locator("#page").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("#session li")).to_have_count(count + 1)


def run(page, query):
    page.locator("textarea").fill(query)
    page.keyboard.press("Control+Enter")


def allow_failed_requests(page):
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_a_reload_and_a_sent_address_keep_the_session_methods_and_query(explorer, browser):
    explorer.get_by_label("Seconds").fill("12")
    add(explorer, FEES, COURSE)
    explorer.get_by_label("markov").check()
    explorer.get_by_label("blend").uncheck()
    explorer.get_by_label("related pages").check()
    explorer.get_by_label("the next page").uncheck()
    run(explorer, OWN_QUERY)
    explorer.get_by_role("link", name="SPARQL").click()
    explorer.wait_for_url("**/#page=*")
    address = explorer.url
    explorer.reload()
    with browser.new_context() as elsewhere:
        (other := elsewhere.new_page()).goto(address)
        for tab in (explorer, other):
            expect(tab.locator("#session li")).to_contain_text([f"{FEES}12 s", COURSE])
            expect(tab.locator(".method h3")).to_have_text(["markov: related pages"])
            expect(tab.locator("textarea")).to_have_value(OWN_QUERY)
            expect(tab.locator("#answer td")).to_have_text(["<b>bold</b> & é"])


def test_the_state_outlasts_a_look_at_the_report(explorer):
    add(explorer, FEES)
    explorer.get_by_role("link", name="Report", exact=True).click()
    # The report is made at a low priority, so a busy machine slows it most.
    expect(explorer.locator("#profiles")).to_be_visible(timeout=4000 * PATIENCE)
    explorer.get_by_role("link", name="Recommendations", exact=True).first.click()
    expect(explorer.locator("#session li")).to_contain_text([FEES])


def test_a_page_is_found_by_its_title(explorer, example_model):
    add(explorer, "Tuition fees")
    expect(explorer.locator("#session li")).to_contain_text([FEES])
    likeliest = example_model.profiles[example_model.audiences.membership(FEES).argmax()]
    expect(explorer.locator("#membership li").first).to_contain_text(likeliest.label)

    explorer.keyboard.type("tution")
    expect(explorer.locator("#page-suggestions li").first).to_contain_text("Tuition fees")
    explorer.keyboard.press("ArrowDown")
    explorer.keyboard.press("Enter")
    expect(explorer.locator("#session li")).to_contain_text([FEES, FEES])

    for text, message in (("zebra crossing", "No page is called"), ("cs3", "Choose one")):
        explorer.locator("#page").fill(text)
        explorer.keyboard.press("Enter")
        expect(explorer.locator("#add-error")).to_contain_text(message)
    expect(explorer.locator("#session li")).to_have_count(2)
    explorer.locator("#page-suggestions li").first.click()
    expect(explorer.locator("#session li").last).to_contain_text("/cs3")


@pytest.mark.parametrize(
    ("kept", "dropped"), [("COALESCE($concept, ?label", ")"), ("?above } ", "}")]
)
def test_a_dropped_bracket_is_placed_and_named(explorer, kept, dropped):
    before, _, after = bundled_queries()["profiles-for-concept"].text.partition(kept + dropped)
    run(explorer, before + kept + after)
    line = before.count("\n") + 1
    expect(explorer.locator("#ask-error")).to_contain_text(f"line {line}, ")
    expect(explorer.locator("#line-numbers .marked")).to_have_text(str(line))
    expect(explorer.locator("#ask-error")).to_contain_text(f"'{dropped}' is missing")
    explorer.keyboard.type(dropped)  # the caret is at the place
    explorer.keyboard.press("Control+Enter")
    expect(explorer.locator("#answer td").first).to_be_visible()
    allow_failed_requests(explorer)


def test_a_download_has_every_row_unrounded(explorer):
    numbers = " ".join(map(str, range(1009)))
    run(
        explorer,
        f"SELECT (?a / 1024 AS ?n) {{ VALUES ?a {{ {numbers} }} VALUES ?b {{ 1 2 3 4 5 }} }}",
    )
    expect(explorer.locator("#ask-status")).to_contain_text("5,045 rows")
    saved = {}
    for form in ("CSV", "JSON"):
        with explorer.expect_download() as download:
            explorer.get_by_role("button", name=f"Download {form}").click()
        saved[form] = Path(download.value.path()).read_text()
    expected = sorted([number / 1024 for number in range(1009)] * 5)
    assert sorted(float(row["n"]) for row in csv.DictReader(saved["CSV"].splitlines())) == expected
    assert len(json.loads(saved["JSON"])["results"]["bindings"]) == len(expected)


def test_picking_a_query_keeps_the_edits_and_drops_the_answer(explorer):
    picker, editor = explorer.get_by_label("Bundled query"), explorer.locator("textarea")
    for edit in (OWN_QUERY, "SELECT (2 AS ?n) {}"):
        run(explorer, edit)
        expect(explorer.locator("#answer td")).to_have_count(1)
        picker.select_option("demand")
        expect(editor).to_have_value(bundled_queries()["demand"].text)
        expect(explorer.locator("#answer")).to_be_empty()
    explorer.reload()
    explorer.get_by_role("button", name="Back to your edit").click()
    expect(editor).to_have_value("SELECT (2 AS ?n) {}")
    picker.select_option(label=f"Edited: {OWN_QUERY}")
    expect(editor).to_have_value(OWN_QUERY)

    explorer.get_by_role("button", name="Run").click()
    expect(explorer.locator("#answer td")).to_have_count(1)
    editor.press("#")
    expect(explorer.locator("#ask-status")).to_contain_text("from before your edit")


def test_a_concept_is_found_in_any_case_or_else_suggested(explorer):
    explorer.get_by_label("Bundled query").select_option("profiles-for-concept")
    concept, profiles = (
        explorer.get_by_label("$concept"),
        explorer.locator("#answer td:nth-child(2)"),
    )
    concept.fill("databases")
    concept.press("Enter")
    expect(profiles).to_have_text(["Databases"])
    concept.fill("databse")
    concept.press("Enter")
    expect(explorer.locator("#advice")).to_contain_text("No concept is called “databse”")
    explorer.locator("#advice").get_by_role("button", name="Databases", exact=True).click()
    expect(profiles).to_have_text(["Databases"])


def test_a_double_click_removes_one_page_and_follows_one_link(explorer):
    add(explorer, FEES, COURSE, "/courses/")
    expect(explorer.locator("#session small")).to_have_count(3)
    explorer.locator("#session button").first.dblclick(delay=50)
    expect(explorer.locator("#session small")).to_have_text([COURSE, "/courses/"])
    explorer.locator(".method button").first.dblclick(delay=150)
    expect(explorer.locator("#session li")).to_have_count(3)


def test_methods_stand_side_by_side_and_are_explained(explorer, example_model):
    add(explorer, COURSE)
    explorer.get_by_label("item").check()
    explorer.get_by_label("already viewed").check()
    columns = explorer.locator(".method")
    for at, method in enumerate(["blend", "item"]):
        found = example_model.recommend(COURSE, method=method, revisits=True)
        expect(columns.nth(at).locator("li")).to_contain_text([one.reason for one in found])
    left, right = (column.bounding_box() for column in columns.all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    expect(columns.last.locator(".summary")).to_contain_text("viewed in the same sessions")
    summaries = explorer.locator("[name=method]").evaluate_all(
        "all => all.map(a => a.dataset.summary)"
    )
    assert len(set(summaries) - {""}) == len(METHOD_NAMES)


def test_goals_stand_side_by_side_under_their_names(explorer, example_model):
    add(explorer, COURSE)
    explorer.get_by_label("related pages").check()
    columns = explorer.locator(".method")
    expect(columns.locator("h3")).to_have_text(["blend: the next page", "blend: related pages"])
    for at, goal in enumerate(["next", "related"]):
        found = example_model.recommend(COURSE, goal=goal)
        expect(columns.nth(at).locator("li")).to_contain_text([one.page for one in found])


@pytest.mark.parametrize("at", [0, 1])
def test_on_a_phone_view_stays_in_its_list_and_back_undoes_it(page, server, at):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{server}/#page={FEES}&method=blend&method=item")
    expect(page.locator(".method li")).to_have_count(20)
    page.locator(".method").nth(at).get_by_role("button").last.click()
    expect(page.locator("#session small")).to_have_count(2)
    expect(page.locator(".method li")).to_have_count(20)
    expect(page.locator(".method").nth(at).locator("li").first).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#session small")).to_have_text([FEES])
    page.go_forward()
    expect(page.locator("#session small")).to_have_count(2)


def test_a_wide_answer_says_that_it_scrolls(page, server):
    page.goto(f"{server}/#query=profile-pages&run=true")
    expect(page.locator("#answer td").first).to_be_visible()
    expect(page.get_by_text("Scroll sideways")).to_be_hidden()
    page.set_viewport_size({"width": 360, "height": 640})
    expect(page.get_by_text("Scroll sideways")).to_be_visible()


def test_a_title_or_a_label_is_taken_for_its_page_or_profile(explorer, example_model):
    profile = example_model.profiles[1]
    for query, name, given, cell, expected in (
        ("profiles-for-page", "$url", "Tuition fees", 0, FEES),
        ("profile-pages", "$profile", profile.label.upper(), 1, profile.label),
    ):
        explorer.get_by_label("Bundled query").select_option(query)
        explorer.get_by_label(name).fill(given)
        explorer.get_by_label(name).press("Enter")
        expect(explorer.locator("#answer td").nth(cell)).to_have_text(expected)


def test_a_misspelt_term_gets_a_hint(explorer):
    run(explorer, "SELECT * { ?p semwum:shar ?share }")
    expect(explorer.locator("#advice")).to_contain_text("Did you mean semwum:share?")


@pytest.mark.parametrize("action", ["return", "download"])
def test_a_restart_while_the_tab_is_hidden_is_noticed(page, example_model, odd_model, action):
    hide = "Object.defineProperty(document, 'hidden', {value: %s, configurable: true}); 0"
    with serving(example_model) as port:
        page.goto(f"http://127.0.0.1:{port}/#query=profiles&run=true")
        expect(page.locator("#answer tbody tr")).to_have_count(len(example_model.profiles))
        page.evaluate(hide % "true")
    page.wait_for_timeout(1000)  # the time of loading is given in seconds
    page.on("download", lambda _: page.errors.append("a download of another model"))
    with serving(odd_model, port):
        if action == "download":
            page.get_by_role("button", name="Download CSV").click()
        else:
            page.evaluate(hide % "false")
            page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        labels = [profile.label for profile in odd_model.profiles]
        expect(page.locator("#answer td:nth-child(2)")).to_have_text(labels)
        page.close()


def test_an_empty_or_unknown_session_has_no_audience(explorer):
    expect(explorer.locator("#membership-note")).to_contain_text("Add a page")
    expect(explorer.locator("#membership li")).to_have_count(0)
    add(explorer, "/no/such/<b>page")
    expect(explorer.locator("#membership-note")).to_contain_text("knows none of these")
    expect(explorer.locator("#session li")).to_contain_text("<b>pageNot a page that the model")
    expect(explorer.locator("#membership li")).to_have_count(0)


def test_no_figure_outlasts_the_server_and_all_return_with_it(page, example_model):
    page.clock.install()
    figures = [page.locator(each).first for each in ("#membership li", ".method li", "#answer td")]
    with serving(example_model) as port:
        page.goto(f"http://127.0.0.1:{port}/#page={FEES}&query=profiles&run=true")
        for figure in figures:
            expect(figure).to_be_visible()
    page.clock.fast_forward(5000)
    expect(page.locator("#server")).to_contain_text("does not answer")
    assert not any(figure.count() for figure in figures)
    with serving(example_model, port):
        page.clock.fast_forward(5000)
        for figure in figures:
            expect(figure).to_be_visible()
        expect(page.locator("#server")).to_be_hidden()
        page.close()
    allow_failed_requests(page)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_it_is_accessible_fits_the_screen_and_loads_nothing_else(page, server, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{server}/#page={FEES}&method=blend&method=item&query=profile-pages&run=true")
    expect(page.locator("#answer td").first).to_be_visible()
    expect(page.locator(".method li")).to_have_count(20)
    assert accessibility_faults(page) == []
    run(page, "SELECT * { ?a ?b $concept")
    expect(page.locator(".marked")).to_be_visible()
    page.locator("#page").fill("course")
    expect(page.locator("#page-suggestions")).to_be_visible()
    assert accessibility_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert all(request.url.startswith(server) for request in page.requests)
    allow_failed_requests(page)


def test_the_main_paths_in_firefox(firefox, server, example_model, tmp_path):
    firefox.goto(server)
    firefox.find("#page").send_keys("tuition")
    firefox.until(lambda: "Tuition fees" in firefox.find("#page-suggestions li").text)
    firefox.find("#page").send_keys(Keys.ARROW_DOWN, Keys.ENTER)
    firefox.find("[value=markov]").click()
    firefox.find("textarea").clear()
    firefox.find("textarea").send_keys("SELECT (1 + 1 AS ?n\n{}")
    firefox.find("#ask .primary").click()
    assert firefox.find(".marked").text == "1"
    firefox.find("textarea").send_keys(")")
    firefox.find("#ask .primary").click()
    assert firefox.find("#answer td").text == "2"

    firefox.driver.refresh()
    assert firefox.find("#answer td").text == "2"
    assert firefox.find("#session small").text == FEES
    assert firefox.texts(".method h3") == ["blend: the next page", "markov: the next page"]
    assert example_model.recommend(FEES)[0].title in firefox.find(".method li").text

    saving = {"folderList": 2, "dir": str(tmp_path), "alwaysOpenPanel": False}
    with firefox.driver.using_prefs({f"browser.download.{k}": v for k, v in saving.items()}):
        firefox.find("#downloads button").click()
        saved = tmp_path / "answer.csv"
        assert firefox.until(lambda: saved.exists() and saved.read_text()) == "n\n2\n"
