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

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
# A page runs in one process, since starting one takes longer than most commands. Bash still reads
# each line: it gives the arguments of a plain `semwum` command, and runs any other line itself.
RUN_PAGE = r"""
import re, subprocess, sys
from remembering import remembered_training
from semwum_cli.main import run
shell, python = sys.argv[1:]
remembered_training().start()
for line in shell.replace("\\\n", "").splitlines():
    print("+", line, file=sys.stderr)
    is_plain = re.fullmatch("semwum [^|&;<>]*", re.sub("'[^']*'", "", line))
    script = r'''semwum() { printf '%s\0' "$@"; }; ''' + line if is_plain else line
    printed = subprocess.check_output(["bash", "-eo", "pipefail", "-c", script])
    try:
        is_plain and run(printed.decode().split("\0")[:-1])
    except SystemExit as stop:
        assert not stop.code
exec(python, {"__name__": "__main__"})
"""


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


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.stem)
def test_the_examples_run(page, smaller_site, tmp_path):
    shutil.copytree(smaller_site, tmp_path, dirs_exist_ok=True)
    for name, text in re.findall(r"`(\S+)`:\n\n```turtle\n(.*?)```", page.read_text(), re.S):
        (tmp_path / name).write_text(text)  # a file that the page tells its reader to save
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    shell = "".join(code for language, code in blocks(page) if language == "sh")
    python = "".join(code for language, code in blocks(page) if language == "python")
    imports = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT / "tests")]))
    done = subprocess.run(
        [sys.executable, "-c", RUN_PAGE, shell, python],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "PYTHONPATH": imports},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]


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
