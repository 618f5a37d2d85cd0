"""Every `sh` and `python` block of the manual runs, page by page, beside the example site."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zlib import crc32

import pytest

import semwum
from semwum.similarity import page_similarities

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
PRINT_ARGUMENTS = r"""semwum() { printf '%s\0' "$@"; }; """


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def smaller_site(example_site, tmp_path_factory):
    """The example site with a quarter of its visitors, over the same days, and its model."""
    folder = shutil.copytree(example_site, tmp_path_factory.mktemp("docs") / "site")
    lines = (log := folder / "access.log").read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(line for line in lines if crc32(line.split()[0]) % 4 == 0))
    semwum.mine(log, hierarchy=folder / "site.ttl").save(folder / "site.semwum")
    return folder


def bash(script):
    return subprocess.check_output(["bash", "-eo", "pipefail", "-c", script]).decode()


@pytest.mark.usefixtures("training_once")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.stem)
def test_the_examples_run(page, smaller_site, cli, tmp_path, monkeypatch):
    """A plain `semwum` command runs in this process, with the arguments that Bash reads in it."""
    monkeypatch.chdir(shutil.copytree(smaller_site, tmp_path, dirs_exist_ok=True))
    monkeypatch.setattr(page_similarities, "factories", dict(page_similarities.factories))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for name, text in re.findall(r"`(\S+)`:\n\n```turtle\n(.*?)```", page.read_text(), re.S):
        Path(name).write_text(text)  # a file that the page tells its reader to save
    shell = "".join(code for language, code in blocks(page) if language == "sh")
    for line in shell.replace("\\\n", "").splitlines():
        if re.fullmatch("semwum [^|&;<>]*", re.sub("'[^']*'", "", line)):
            outcome = cli(*bash(PRINT_ARGUMENTS + line).split("\0")[:-1])
            assert outcome.status == 0, f"{line}\n{outcome.err}"
        else:
            bash(line)
    python = "".join(code for language, code in blocks(page) if language == "python")
    exec(python, {"__name__": "__main__"})


def anchors(page):
    """Those that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.M)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
