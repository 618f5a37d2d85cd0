"""Whatever stops a write, the earlier file stays whole."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from semwum import SemwumError
from semwum.io.files import replacing

ROOT = Path(__file__).parents[2]
STOPPED = """
import os, sys
from semwum.io.files import replacing
with replacing(sys.argv[1]) as file:
    file.write(b"half")
    file.flush()
    os.kill(os.getpid(), int(sys.argv[2]))
    file.write(b"the rest")
"""
FULL_DISK = """
import resource, sys
from semwum_cli.main import run
resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
run(sys.argv[1:])
"""


@pytest.fixture
def earlier(tmp_path):
    (path := tmp_path / "out").mkdir()
    (path := path / "result").write_text("earlier")
    return path


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_or_ctrl_c(earlier, stop):
    done = subprocess.run([sys.executable, "-c", STOPPED, earlier, str(+stop)], capture_output=True)
    assert done.returncode == -stop
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize(
    ("command", "suffix"),
    [
        ("mine events.csv", ".semwum"),
        ("sessions events.csv", ".csv"),
        ("sessions events.csv", ".parquet"),
        ("export 1.semwum", ".ttl"),
        ("report 1.semwum", ".html"),
        ("matrix 1.semwum membership", ".csv"),
    ],
)
def test_a_full_disk(earlier, command, suffix):
    output = earlier.rename(earlier.with_suffix(suffix))
    arguments = [sys.executable, "-B", "-c", FULL_DISK, *command.split(), "-o", output]
    done = subprocess.run(
        arguments, cwd=ROOT / "tests/model/formats", capture_output=True, text=True
    )
    assert done.returncode == 1 and "Cannot write" in done.stderr and "Traceback" not in done.stderr
    left = [path for path in output.parent.iterdir() if path.suffix != ".lock"]
    assert [path.read_text() for path in left] == ["earlier"]


def test_permissions_and_links_survive(earlier):
    earlier.chmod(0o600)
    (link := earlier.with_name("link")).symlink_to(earlier)
    with replacing(link) as file:
        file.write(b"later")
    assert (earlier.read_text(), earlier.stat().st_mode & 0o777) == ("later", 0o600)


def test_a_missing_folder_is_explained(tmp_path):
    with pytest.raises(SemwumError, match="folder exists"), replacing(tmp_path / "no" / "file"):
        pass


def test_nothing_else_opens_a_file_for_writing():
    direct = re.compile(r"\.write_(text|bytes)\(|(?<!archive\.)\bopen\([^)]*\"[wax]b?\"")
    sources = [*ROOT.glob("src/**/*.py"), *ROOT.glob("cli/**/*.py")]
    writers = {path.name for path in sources if direct.search(path.read_text())}
    assert writers == {"files.py"}
