import polars as pl
import pytest
from playwright.sync_api import expect

import semwum
from browsers import accessibility_faults
from semwum.hierarchy import make_hierarchy
from semwum.web.report import write_report

pytestmark = pytest.mark.slow


def test_the_map_zooms_in_firefox(firefox, example_model, tmp_path):
    write_report(example_model, path := tmp_path / "report.html", quality=False)
    firefox.goto(path.as_uri())
    name = (link := firefox.find(".level .rows a")).text
    link.click()
    firefox.until(lambda: firefox.texts(".breadcrumb strong") == [name])
    assert firefox.evaluate("Promise.resolve(location.hash)").startswith("#map-")


def test_a_checker_finds_no_serious_fault(page, example_model, tmp_path):
    write_report(example_model, path := tmp_path / "report.html", quality=False)
    page.goto(path.as_uri())
    assert accessibility_faults(page) == []
    page.set_content("<button></button>")
    assert accessibility_faults(page)


def open_offline(page, path):
    page.context.set_offline(True)
    page.goto(path.as_uri())
    assert [request.url for request in page.requests] == [path.as_uri()]


def test_the_report_works_offline_by_keyboard_on_a_phone_in_the_dark(page, example_model, tmp_path):
    write_report(example_model, path := tmp_path / "report.html")
    page.set_viewport_size({"width": 360, "height": 740})
    open_offline(page, path)
    assert page.locator(".chart svg:visible").count() == 2 + len(example_model.profiles)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    shown = page.locator(".breadcrumb:visible strong")
    page.locator(".level:visible .rows").focus()
    page.keyboard.press("Tab")
    first = page.locator(":focus").inner_text()
    page.keyboard.press("Enter")
    expect(shown).to_have_text(first)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(shown).to_have_text("Department of Computing")
    page.locator("a.box:visible").first.click()
    expect(shown).to_have_text(first)

    column = page.locator("#depth rect").first
    light = column.evaluate("column => getComputedStyle(column).fill")
    page.emulate_media(color_scheme="dark")
    expect(column).not_to_have_css("fill", light)
    page.emulate_media(media="print")
    expect(column).to_have_css("fill", light)


def test_on_paper_nothing_is_folded_cut_off_or_tiny(page, tmp_path):
    rows = [
        (f"{s}-{n}", f"/s{s}/{(n + p) % 5}") for s in range(16) for n in range(40) for p in range(4)
    ]
    model = semwum.mine(pl.DataFrame(rows, ["session", "page"], orient="row"), blend=False)
    write_report(model, path := tmp_path / "report.html", quality=False)
    open_offline(page, path)
    assert page.locator(".card:visible").count() == 9 < len(model.profiles)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1016})  # A4 within its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    assert page.locator(".card").evaluate_all("all => all.every(card => card.checkVisibility())")
    sizes = "all => all.map(one => parseFloat(getComputedStyle(one).fontSize))"
    assert min(page.locator("main *").evaluate_all(sizes)) * 0.75 >= 7.5  # in points
    assert b"/FontName" in page.pdf(format="A4")  # which blank pages lack


def test_every_large_box_of_the_map_has_a_name(page, example_model, tmp_path):
    write_report(example_model, path := tmp_path / "report.html", quality=False)
    open_offline(page, path)
    names = """boxes => boxes.filter(box => box.offsetWidth > 40 && box.offsetHeight > 24)
        .map(box => box.firstChild?.checkVisibility() && box.firstChild.textContent)"""
    for level in page.locator(".level").evaluate_all("levels => levels.map(level => level.id)"):
        page.goto(f"{path.as_uri()}#{level}")
        assert all(found := page.locator(f"#{level} .box").evaluate_all(names)) and found


def test_markup_in_urls_stays_text_in_the_report(page, odd_model, tmp_path):
    events = odd_model.to_frame().select("session", "page")
    site = make_hierarchy({"urn:x:all": "All"})  # it claims no page, so all hang by their URLs
    write_report(
        semwum.mine(events, hierarchy=site, blend=False),
        path := tmp_path / "report.html",
        quality=False,
    )
    open_offline(page, path)
    expect(page.locator("#profiles")).to_contain_text("<img src=x onerror=alert(1)>")
    page.locator(".level:visible .rows").get_by_text("shop/").click()
    expect(page.locator(".boxes:visible")).to_contain_text("<img")
    assert page.locator("img, a:not([href^='#'])").count() == 0


def test_the_report_on_clusters(page, cli, example_site, tmp_path):
    path, given = tmp_path / "clusters.html", ("--clusters", 6, "--seeds", 2)
    inputs = ("--text", example_site / "pages.jsonl", "--labels", example_site / "labels.csv")
    found = cli(
        "clicks",
        "cluster",
        example_site / "clicks.csv",
        *inputs,
        *given,
        "--report",
        path,
        "--json",
    )
    open_offline(page, path)
    expect(page.locator(".card h3")).to_contain_text([c["name"] for c in found.json["clusters"]])
    expect(page.locator(".scatter circle")).to_have_count(76)
    expect(page.locator("#scores")).to_contain_text(
        f"{found.json['evaluation']['mean']['nmi']:.3f}"
    )
