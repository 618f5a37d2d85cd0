import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import polars as pl
import pytest

import semwum

ODD_PAGES = [
    "/shop/<img src=x onerror=alert(1)>",
    "/docs/</script><a href='https://elsewhere.example/'>here</a>",
    "//elsewhere.example/path",
    "/\\elsewhere.example/path",
    "javascript:alert(1)",
]


@pytest.fixture(scope="session")
def odd_model():
    """A site whose logged URLs hold markup, or would lead elsewhere as links."""
    paths = [["/start", *ODD_PAGES]] * 20 + [["/a/1", "/a/2", "/a/3"]] * 20
    rows = [(at, page) for at, path in enumerate(paths) for page in path]
    return semwum.mine(pl.DataFrame(rows, ["session", "page"], orient="row"))


@pytest.fixture(scope="session")
def model_file(example_model, tmp_path_factory):
    example_model.save(path := tmp_path_factory.mktemp("model") / "site.semwum")
    return path


@pytest.fixture(scope="session")
def start_server():
    """Run `semwum serve` as a process on a free loopback port, and give its address."""
    with ExitStack() as running:

        def start(*arguments, setup="pass"):
            code = f"{setup}; from semwum_cli.main import run; run()"
            command = [sys.executable, "-c", code, "serve"]
            command += [*map(str, arguments), "--port", "0"]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            running.enter_context(process)
            running.callback(process.terminate)
            note = process.stderr.readline()
            assert "Serving" in note, note + process.stderr.read()
            return re.search(r"http://[\d.:]+", note)[0]

        yield start


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A tab that fails the test on a console error or a dialog. It lists its `requests`."""
    with browser.new_context() as context:
        tab = context.new_page()
        tab.errors, tab.requests = [], []
        tab.on("console", lambda note: note.type == "error" and tab.errors.append(note.text))
        tab.on("pageerror", lambda error: tab.errors.append(str(error)))
        tab.on("dialog", lambda dialog: (tab.errors.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda request: tab.requests.append(request))
        yield tab
        assert tab.errors == []
