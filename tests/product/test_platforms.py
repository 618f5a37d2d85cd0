"""What Windows and macOS do differently, simulated from Python's documentation of them."""

import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path, PureWindowsPath

import pytest

from log_lines import line, save
from semwum import SemwumError
from semwum.io import files, inputs
from semwum.io.files import replacing

# No calls that only Unix has; no replacing or deleting an open file; a pipe in a code page, with
# returns added; no arguments expanded by a shell; and no text file opened without an encoding.
LIKE_WINDOWS = r"""
import io, os, shlex, sys, warnings
import filelock, platformdirs, psutil  # which choose their own ways by the real platform
warnings.filterwarnings("error", category=EncodingWarning, module="semwum")
for name in "chown fchown fork getuid geteuid sched_getaffinity setsid killpg O_DIRECTORY".split():
    delattr(os, name)

def refuse_open_files(event, arguments):
    if event in ("os.rename", "os.remove"):
        paths = {os.path.abspath(p) for p in arguments[:2] if not isinstance(p, int)}
        if held := paths & {file.path for file in psutil.Process().open_files()}:
            assert all(path.endswith(".lock") for path in held), f"{held} is open"
sys.addaudithook(refuse_open_files)

from semwum_cli.main import run
for number, command in enumerate(sys.argv[1:]):
    with io.TextIOWrapper(open(f"{number}.out", "wb"), "cp1252", newline="\r\n") as sys.stdout:
        try:
            run(shlex.split(command))
        except SystemExit as stop:
            assert not stop.code, command
sys.stdout = sys.__stdout__
"""
LABELS = "SELECT ?label { ?concept skos:prefLabel ?label }"
COMMANDS = [
    "mine logs/*.1 --hierarchy concepts.csv -o m.semwum",
    "update m.semwum logs",
    "profiles m.semwum",
    f"sparql m.semwum '{LABELS}' --format csv",
    "analyze pages m.semwum",
    "sessions logs -o events.csv",
    "sessions logs -o events.csv",
    "export m.semwum -o m.ttl",
    "widget m.semwum -o widget",
    "widget m.semwum -o widget",
]


@pytest.mark.skipif(sys.platform != "linux", reason="the simulation starts from Linux")
def test_the_nightly_job_under_the_rules_of_windows(tmp_path):
    for day, name in enumerate(["access.log.1", "access.log"]):
        views = [(person, page) for person in range(20) for page in range(3)]
        lines = [
            line(f"/{'ab'[who % 2]}/{page}", 86_400 * day + 900 * who + 9 * page, f"192.0.2.{who}")
            for who, page in views
        ]
        save(tmp_path / "logs" / name, [f"{one}\r" for one in lines])
    (tmp_path / "concepts.csv").write_text("page,concept\n/a/**,緑茶\n/b/**,Café\n", "utf-8")
    elsewhere = {"TZ": "<+1245>-12:45", "PYTHONTZPATH": "", "PYTHONIOENCODING": ""}
    done = subprocess.run(
        [sys.executable, "-X", "warn_default_encoding", "-c", LIKE_WINDOWS, *COMMANDS],
        cwd=tmp_path,
        env=os.environ | elsewhere,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    _, updated, profiles, rows, *_ = (
        (tmp_path / f"{number}.out").read_bytes().decode() for number in range(len(COMMANDS))
    )
    assert "40 sessions" in updated and "緑茶" in profiles
    assert {"緑茶", "Café"} < set(rows.split("\r\n"))
    assert "2024-03-14T12:00:00" in (tmp_path / "events.csv").read_text()


def test_globs_of_pages_are_not_taken_for_files(monkeypatch):
    from semwum_cli import main

    given = {}
    monkeypatch.setattr(main.notes, "handlers", [])
    monkeypatch.setattr(main.notes, "propagate", True)
    monkeypatch.setattr(main, "app", lambda *_, **options: given.update(options))
    main.run()
    assert given["windows_expand_args"] is False


def test_a_glob_of_inputs_never_loses_one_to_the_output(tmp_path, cli):
    log = save(tmp_path / "a.csv", ["session,page", "1,/a"])
    assert "also an input" in cli("sessions", tmp_path / "*.csv", "-o", log).err
    assert "no such file" in cli("sessions", tmp_path / "*.log").err


@pytest.mark.parametrize(("refusals", "left"), [(3, "later"), (99, "earlier")])
def test_a_file_that_another_program_has_open(tmp_path, monkeypatch, refusals, left):
    (path := tmp_path / "model").write_text("earlier")
    pauses, replace = [], Path.replace

    def refusing(draft, target):
        if len(pauses) < refusals:
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files.time, "sleep", pauses.append)
    refused = pytest.raises(SemwumError, match="another program has it open")
    with refused if left == "earlier" else nullcontext(), replacing(path) as file:
        file.write(b"later")
    assert [one.read_text() for one in tmp_path.iterdir()] == [left]


def test_hidden_files_in_a_folder_with_backslashes(tmp_path, monkeypatch):
    class Listed(PureWindowsPath):
        def rglob(self, _):
            return [self / name for name in (r"a\u_ex.log", r"a\.DS_Store", r".git\config")]

        def is_file(self):
            return True

    monkeypatch.setattr(inputs, "Path", Listed)
    assert inputs.files_in(tmp_path) == [str(Listed(tmp_path, r"a\u_ex.log"))]
