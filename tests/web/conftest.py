import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import polars as pl
import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect, sync_playwright

import semwum
from browsers import PATIENCE, Firefox
from nginx_site import NginxSite

expect.set_options(timeout=1000 * PATIENCE)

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
    """Run `semwum serve` as a process on a free loopback port, and give its address.

    By that address, `processes` has the process and `notes` what it said as it started.
    """
    with ExitStack() as running:

        def start(*arguments, setup="pass"):
            code = f"{setup}; from semwum_cli.main import run; run()"
            command = [sys.executable, "-c", code, "serve"]
            command += [*map(str, arguments), "--port", "0"]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            running.enter_context(process)
            running.callback(process.terminate)
            notes = ""
            while not (found := re.search(r"Serving .*(http://[\d.:]+)", notes)):
                line = process.stderr.readline()
                assert line, notes
                notes += line
            start.processes[found[1]], start.notes[found[1]] = process, notes
            return found[1]

        start.processes, start.notes = {}, {}
        yield start


@pytest.fixture
def start_site(tmp_path):
    """Run nginx on a free loopback port, with some `location` lines, and give its `NginxSite`."""
    if not (program := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("there is no nginx on PATH")
    with ExitStack() as running:
        yield lambda locations="": running.enter_context(NginxSite(program, tmp_path, locations))


@pytest.fixture(scope="session")
def playwright():
    """Playwright itself, which can be started only once in a thread."""
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def chromium_path():
    return shutil.which("chromium") or pytest.skip("there is no chromium on PATH")


@pytest.fixture(scope="session")
def browser(chromium_path, playwright):
    """One Chromium for all tests. Unlike Playwright's default, it has a back/forward cache."""
    with playwright.chromium.launch(
        executable_path=chromium_path, ignore_default_args=["--disable-back-forward-cache"]
    ) as chromium:
        yield chromium


@pytest.fixture(scope="session")
def firefox_driver(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no firefox on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=program, port=port, headless=True, workspace=folder, gecko_log=str(folder / "log")
    )
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


@pytest.fixture
def firefox(firefox_driver):
    """A new tab of one Firefox that all tests share."""
    first = firefox_driver.current_window_handle
    firefox_driver.switch_to_window(firefox_driver.open("tab")["handle"])
    yield Firefox(firefox_driver)
    firefox_driver.close()
    firefox_driver.switch_to_window(first)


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
