"""The reports as their readers meet them: on a desktop, on a phone and on paper."""

import re
from base64 import b64decode
from io import BytesIO
from random import Random

import polars as pl
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

import browsing
import semwum
from browsers import accessibility_faults
from log_lines import save
from planted_log import lines as log_of
from planted_log import visits
from recording import recorded
from semwum.clicks import cluster
from semwum.hierarchy import make_hierarchy
from semwum.web.report import write_cluster_report, write_report

pytestmark = pytest.mark.slow

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
POINTS_PER_MM = 72 / 25.4
SUBJECTS = ["gardening", "astronomy", "bookbinding", "cartography", "dressmaking", "entomology"]
SUBJECTS += ["falconry", "glassblowing", "horology", "ironmongery", "joinery", "kitesurfing"]
SUBJECTS += [
    "lacemaking",
    "rindfleischetikettierungsgesetz",
    "%D8%AE%D8%A7%D9%86%DA%AF%DB%8C",
]


def report_on(model, folder, quality=False):
    write_report(model, path := folder / "report.html", quality=quality)
    return path.as_uri()


@pytest.fixture(scope="module")
def wide_model():
    """Fifteen audiences of a synthetic site with deep folders and long names, over six weeks."""
    rng, rows = Random(0), []
    for session in range(900):
        subject = SUBJECTS[session % len(SUBJECTS)]
        pages = [
            f"/{subject}/2016/0{n % 2 + 1}/all-that-a-beginner-must-know-of-{subject}-part-{n}/"
            for n in range(7)
        ]
        start = 1_741_000_000 + 4_000 * session
        chosen = dict.fromkeys(rng.choices(pages, [30, 20, 9, 5, 3, 2, 1], k=7))
        rows += [(session, start + 40 * at, page) for at, page in enumerate(chosen)]
    events = pl.DataFrame(rows, ["session", "time", "page"], orient="row")
    site = make_hierarchy({"urn:x:all": "Whole site"})  # it claims no page, so all hang by URL
    return semwum.mine(events, hierarchy=site, blend=False)


@pytest.fixture(scope="module")
def wide(wide_model, tmp_path_factory):
    return report_on(wide_model, tmp_path_factory.mktemp("wide"))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The report on a log that has something for every section."""
    folder = tmp_path_factory.mktemp("planted")
    model = semwum.mine(save(folder / "log", log_of(visits(planted=True))), blend=False)
    return report_on(model, folder, quality=True)


@pytest.fixture(scope="module")
def example(example_model, tmp_path_factory):
    return report_on(example_model, tmp_path_factory.mktemp("example"))


@pytest.fixture(scope="module")
def clustering():
    """A thousand synthetic pages in four topics, with no text."""
    rng = Random(0)
    rows = [
        (f"topic{page % 4} word{rng.randrange(30)}", f"/page/{page}", rng.randint(1, 40))
        for page in range(1_000)
        for _ in range(3)
    ]
    return cluster(pl.DataFrame(rows, ["query", "page", "clicks"], orient="row"), clusters=4)


@pytest.fixture(scope="module")
def clusters(clustering, tmp_path_factory):
    write_cluster_report(clustering, path := tmp_path_factory.mktemp("clusters") / "clusters.html")
    return path.as_uri()


@pytest.fixture(params=["wide", "planted", "clusters"])
def each_report(request):
    return request.getfixturevalue(request.param)


def open_offline(page, report, size=DESKTOP):
    page.context.set_offline(True)
    page.set_viewport_size(size)
    page.goto(report)
    assert [request.url for request in page.requests] == [report]


def unfold(page):
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")


def squeezed(text):
    """Without the white space and ligatures that a PDF adds."""
    return "".join(text.split()).replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")


def printed(pdf):
    """Each run of a PDF's text, with its size in points and its distance from the left in mm."""
    runs = []

    def note(text, outer, inner, _, size):
        if text.strip():
            scale = abs(complex(*outer[:2]) * complex(*inner[:2]))
            left = inner[4] * outer[0] + inner[5] * outer[2] + outer[4]
            runs.append((text, size * scale, left / POINTS_PER_MM))

    for sheet in PdfReader(BytesIO(pdf)).pages:
        assert sheet.extract_text(visitor_text=note).strip()
    return runs


def assert_whole_on_paper(pdf, model):
    texts, sizes, lefts = zip(*printed(pdf), strict=True)
    text = squeezed("".join(texts))
    for profile in model.profiles:
        assert not profile.label.isascii() or squeezed(profile.description) in text
    assert text.count("Favouredpages") == len(model.profiles) > 12
    assert "SPIsayshowspecific" in text  # which is folded away on a screen
    assert min(sizes) >= 7.5
    assert max(lefts) < 210 - 10


# On paper


def test_a_pdf_has_every_audience_in_legible_type(page, wide, wide_model):
    open_offline(page, wide)
    assert page.locator(".card:visible").count() == 9
    assert_whole_on_paper(page.pdf(format="A4"), wide_model)


def test_a_pdf_from_firefox_has_them_too(firefox, wide, wide_model):
    firefox.goto(wide)
    a4 = {"page": {"width": 21, "height": 29.7}, "shrinkToFit": False}
    pdf = firefox.driver._send_message("WebDriver:Print", a4, key="value")
    assert_whole_on_paper(b64decode(pdf), wide_model)


def test_a_pdf_is_the_same_from_dark_mode_and_from_a_zoomed_map(page, example):
    def drawings():
        sheets = PdfReader(BytesIO(page.pdf(format="A4"))).pages
        return [sheet.get_contents().get_data() for sheet in sheets]

    open_offline(page, example)
    light, column = drawings(), page.locator("#depth rect").first
    fill = column.evaluate("column => getComputedStyle(column).fill")
    page.emulate_media(color_scheme="dark")
    expect(column).not_to_have_css("fill", fill)
    page.locator(".level:visible .rows a").first.click()
    assert drawings() == light


def test_nothing_runs_off_the_paper(page, each_report):
    open_offline(page, each_report, {"width": 688, "height": 1016})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    assert page.locator(".boxes:visible").bounding_box()["height"] < 1016
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(COLLIDING_LABELS) == []


# On a phone

CUT_OFF = """[...document.querySelectorAll("header *, main *")].filter(one => {
    if (!one.checkVisibility() || one.closest(".boxes, .chart, .scatter, .scroll")) return false;
    const { left, right } = one.getBoundingClientRect();
    const overflows = one.clientWidth && one.scrollWidth > one.clientWidth + 1;
    return left < 0 || right > innerWidth || overflows;
}).map(one => one.outerHTML.slice(0, 200))"""
COLLIDING_LABELS = """[...document.querySelectorAll(".chart .x + .x")].filter(one => one.offsetWidth
    && one.getBoundingClientRect().left < one.previousSibling.getBoundingClientRect().right
).map(one => one.textContent)"""


def test_names_are_whole_on_a_phone(page, each_report):
    open_offline(page, each_report, PHONE)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate(COLLIDING_LABELS) == []


def test_nothing_covers_the_way_back_after_a_tap(browser, wide):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as phone:
        (page := phone.new_page()).goto(wide)
        page.locator("a.box:visible").first.tap()
        expect(back := page.locator(".breadcrumb:visible a")).to_be_in_viewport()
        back.tap()  # which fails if anything lies over it
        expect(page.locator(".breadcrumb:visible strong")).to_have_text("Whole site")


# The map


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_large_box_has_a_name_that_the_list_gives_in_full(page, wide, example, size):
    faults = """levels => levels.flatMap(level => {
        location.hash = level.id;
        const listed = [...level.querySelectorAll(".rows li > :first-child")].map(e => e.innerText);
        return [...level.querySelectorAll(".boxes > .box")]
            .filter(box => box.offsetWidth > 45 && box.offsetHeight > 30)
            .map(box => box.firstChild?.checkVisibility() && box.firstChild.textContent)
            .map(name => listed.includes(name));
    })"""
    page.set_viewport_size(size)
    for report in (wide, example):
        page.goto(report)
        named = page.locator(".level").evaluate_all(faults)
        assert all(named) and len(named) > 30


def test_the_keyboard_zooms_to_a_month_and_back(page, wide):
    open_offline(page, wide)
    shown = page.locator(".breadcrumb:visible strong")
    page.locator(".level:visible .rows").focus()
    names = []
    for depth in range(3):
        for _ in range(depth + 2 if depth else 1):
            page.keyboard.press("Tab")  # past the names above the map, and the list itself
        names.append(page.locator(":focus").inner_text())
        page.keyboard.press("Enter")
        expect(shown).to_have_text(names[-1])
    assert names[1:] == ["2016/", "01/"]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(shown).to_have_text("Whole site")


def test_whole_site_zooms_out_after_a_click_on_a_page(page, wide):
    open_offline(page, wide)
    shown = page.locator(".breadcrumb:visible strong")
    for _ in range(3):
        page.locator("a.box:visible").first.click()
    expect(shown).to_have_text("01/")
    page.locator("span.box:visible").first.click()
    page.get_by_role("link", name="Whole site").first.click()
    expect(shown).to_have_text("Whole site")
    page.go_back()
    expect(shown).to_have_text("01/")


def test_the_map_says_when_area_is_shared_out(page, example, wide):
    page.goto(example)
    expect(page.locator("#map > p")).to_contain_text("shared out")
    page.goto(wide)
    expect(page.locator("#map > p")).not_to_contain_text("shared out")


# What it says


def test_each_finding_is_a_plain_link_to_its_figures(page, planted):
    open_offline(page, planted)
    findings = page.locator(".findings li").all()
    assert len(findings) >= 8
    for finding in findings:
        link = finding.locator("a")
        expect(link).to_have_css("text-decoration-line", "underline")
        expect(link).not_to_have_css("color", finding.evaluate("li => getComputedStyle(li).color"))
        link.click()
        expect(evidence := page.locator(":target")).to_be_in_viewport()
        figure = re.search(r"\d[\d.,]*%|\d[\d,]* (?=visitors|sessions)", finding.inner_text())[0]
        assert figure.strip() in evidence.inner_text()
    page.get_by_role("link", name="A typical session views").click()
    expect(page.locator(":target h3")).to_have_text("Different pages per session")


def test_choosing_pages_does_not_change_the_share_of_people(
    page, cli, example_site, example_model, tmp_path
):
    chosen = ("--include", "/admissions/**", "--no-quality", "-o", path := tmp_path / "r.html")
    assert cli("report", example_site / "access.log", *chosen).status == 0
    open_offline(page, path.as_uri())
    audit, views = example_model.audit, example_model.to_frame()["page"]
    expect(page.locator("#findings")).to_contain_text(
        f"{audit.kept / audit.lines:.0%} of the log is people viewing pages"
    )
    expect(page.locator("#findings")).to_contain_text("met a missing page: /old/handbook.html")
    assert "after a pause" not in page.locator("#sources").inner_text()
    stated = re.search(r"chosen, which have (\d+)%", page.locator("header").inner_text())[1]
    assert int(stated) == pytest.approx(100 * views.str.starts_with("/admissions/").mean(), abs=1)


def test_lift_is_by_sessions_as_its_caption_says(page, example, example_model):
    open_offline(page, example)
    expect(page.locator("#profiles > p")).to_contain_text("share of the audience's sessions")
    views = example_model.to_frame()

    def share(rows, url):
        return rows.filter(page=url)["session"].n_unique() / rows["session"].n_unique()

    for profile in (one for one in example_model.profiles if one.pages):
        row = page.locator(f"#card-{profile.id} tbody tr").first
        url = row.locator("small").inner_text()
        own = share(views.filter(profile=profile.id), url)
        stated = [float(text[:-1]) for text in row.locator("td").all_inner_texts()]
        assert stated == pytest.approx([100 * own, own / share(views, url)], rel=0.04)


def test_a_short_log_gets_no_verdict(page, cli, example_site, tmp_path):
    lines = (example_site / "access.log").read_text().splitlines(keepends=True)
    (log := tmp_path / "short.log").write_text("".join(lines[1000:1150]))
    assert cli("report", log, "-o", tmp_path / "r.html").status == 0
    open_offline(page, (tmp_path / "r.html").as_uri())
    expect(page.locator(".first a").first).to_have_text("The log is too short for conclusions.")
    expect(page.locator(".findings a:not([href='#broken'], [href='#lines'])")).to_have_count(1)
    expect(page.locator("#quality, #trends, #pairs")).to_have_count(0)
    expect(page.locator("#omissions")).to_contain_text("These take 100 sessions or more")
    expect(page.locator("#omissions")).not_to_contain_text("stands out")


def test_the_widget_has_a_section_only_where_the_log_has_its_records(page, example, tmp_path):
    def with_holdout(visit):
        if len(visit.pages) == 1:
            return recorded(visit, holdout=0.5, links="no", reasons="")
        return recorded(visit, clicked=visit.pages[1:2], holdout=0.5)

    def shown(lines, people):
        log = save(tmp_path / "log", browsing.log_of(people, lines))
        page.goto(report_on(semwum.mine(log, blend=False), tmp_path))
        return page.locator("#widget")

    page.set_viewport_size(PHONE)
    page.goto(example)
    expect(page.locator("#widget")).to_have_count(0)
    people = browsing.visits(160)
    read = [len(visit.pages) for visit in people if len(visit.pages) > 1]
    section = shown(with_holdout, people)
    expect(section).to_contain_text(f"{len(read) / sum(read):.0%} of the lists got a click")
    expect(page.locator("#effect b")).to_have_text("Yes.")
    expect(page.locator("#findings")).to_contain_text(
        f"more pages with the widget's links: {sum(read) / len(read):.2f} a session, against 1.00"
    )
    assert page.evaluate(CUT_OFF) == accessibility_faults(page) == []
    expect(shown(recorded, people[:20])).to_contain_text("Clicks cannot tell")


def test_markup_in_urls_stays_text(page, odd_model, tmp_path):
    events = odd_model.to_frame().select("session", "page")
    site = make_hierarchy({"urn:x:all": "All"})
    open_offline(page, report_on(semwum.mine(events, hierarchy=site, blend=False), tmp_path))
    expect(page.locator("#profiles")).to_contain_text("<img src=x onerror=alert(1)>")
    page.locator(".level:visible .rows").get_by_text("shop/").click()
    expect(page.locator(".boxes:visible")).to_contain_text("<img")
    assert page.locator("img, a:not([href^='#'])").count() == 0


# Clusters


def test_the_report_on_clusters_lists_every_member(page, clusters, clustering):
    open_offline(page, clusters)
    expect(page.locator("header")).not_to_contain_text("text")
    expect(page.locator(".scatter circle")).to_have_count(1_000)
    for one in clustering.clusters:
        page.locator(f"#card-{one.id}").get_by_role("link", name=f"All {one.size} pages").click()
        expect(members := page.locator(":target")).to_be_in_viewport()
        assert members.locator("bdi").all_inner_texts() == one.members
        assert page.locator(f"#map-{one.id} li").count() == one.size
    text = "\n".join(text for text, *_ in printed(page.pdf(format="A4")))
    assert set(re.findall(r"/page/\d+", text)) == set(clustering.items)


def test_the_report_on_clusters_has_their_scores(page, cli, example_site, tmp_path):
    given = ("--text", example_site / "pages.jsonl", "--labels", example_site / "labels.csv")
    given += ("--clusters", 6, "--seeds", 2, "--json", "--report", path := tmp_path / "c.html")
    found = cli("clicks", "cluster", example_site / "clicks.csv", *given).json
    open_offline(page, path.as_uri(), PHONE)
    expect(page.locator(".card h3")).to_contain_text([one["name"] for one in found["clusters"]])
    expect(page.locator("#scores")).to_contain_text(f"{found['evaluation']['mean']['nmi']:.3f}")
    assert page.evaluate(CUT_OFF) == accessibility_faults(page) == []


# For every reader


def test_charts_show_with_scripts_blocked(browser, planted):
    with browser.new_context(java_script_enabled=False) as blocking:
        (page := blocking.new_page()).goto(planted)
        for medium in ("screen", "print"):
            page.emulate_media(media=medium)
            for mark in ("#volume rect", "#depth rect", ".trend polyline", ".interval", ".box"):
                expect(page.locator(mark).first).to_be_visible()
        page.emulate_media(media="screen")
        page.locator("a.box").first.click()
        expect(page.locator(".breadcrumb:visible a")).to_have_text("Whole site")


@pytest.mark.parametrize(
    ("report", "scheme", "size"),
    [("planted", "light", DESKTOP), ("wide", "light", PHONE), ("wide", "dark", DESKTOP)],
)
def test_a_checker_finds_no_serious_fault(page, request, report, scheme, size):
    open_offline(page, request.getfixturevalue(report), size)
    page.emulate_media(color_scheme=scheme)
    page.locator(".level:visible .rows a").first.click()
    page.locator("summary").first.click()
    assert accessibility_faults(page) == []


def test_the_checker_can_find_a_fault(page):
    page.set_content("<button></button>")
    assert any(fault.startswith("button-name") for fault in accessibility_faults(page))


def test_the_main_paths_in_firefox(firefox, planted, clusters, clustering):
    firefox.goto(planted)
    assert firefox.find("#depth rect").rect["height"] > 20
    firefox.find(".findings a[href='#depth']").click()
    firefox.until(lambda: firefox.texts(":target h3") == ["Different pages per session"])
    name = (link := firefox.find(".level .rows a")).text
    link.click()
    firefox.until(lambda: firefox.texts(".breadcrumb strong") == [name])
    firefox.find(".breadcrumb a").click()
    firefox.until(lambda: firefox.texts(".breadcrumb strong") == ["Whole site"])
    assert firefox.evaluate(CUT_OFF) == []

    firefox.goto(clusters)
    firefox.find(".card .more a").click()
    assert firefox.find(":target bdi").text == clustering.clusters[0].members[0]
