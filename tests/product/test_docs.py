"""Every `sh` and `python` block of the manual runs, page by page, beside the example site."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p)], ids=lambda page: page.stem)
def test_the_examples_run(page, example_site, example_model, tmp_path):
    shutil.copytree(example_site, tmp_path, dirs_exist_ok=True)
    example_model.save(tmp_path / "site.semwum")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    shell = "".join(code for language, code in blocks(page) if language == "sh")
    python = "".join(code for language, code in blocks(page) if language == "python")
    for command in (["bash", "-exo", "pipefail", "-c", shell], [sys.executable, "-c", python]):
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-3000:]


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
