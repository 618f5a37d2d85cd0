import pytest

from browsers import accessibility_faults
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
