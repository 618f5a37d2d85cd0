"""`semwum sessions` beside GoAccess, as whole processes on one synthetic Combined log.

GoAccess does a different job: it writes a traffic report. `--large` adds 10 million lines.
"""

import gzip
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import SEMWUM, process_cost

LINES = 2_000_000


def synthetic(path, lines):
    """Written by another process, since a child's peak memory counts its parent's."""
    generator = Path(__file__).with_name("synthetic_log.py")
    subprocess.run([sys.executable, generator, str(lines), path], check=True)
    return path


def measure(name, lines, *command, repeats=1):
    """Print and return the shortest run's seconds, on the clock and on the processors."""
    runs = []
    for _ in range(repeats):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        seconds, megabytes = process_cost(*command)
        runs.append(
            (seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, megabytes)
        )
    seconds, busy, megabytes = min(runs)
    print(
        f"{name:<28}{lines:>12,} lines {seconds:6.2f} s {busy:6.2f} CPU s "
        f"{lines / seconds:>11,.0f} lines/s {megabytes:6,.0f} MB"
    )
    return seconds, busy


def main(folder):
    log = synthetic(folder / "access.log", LINES)
    ours = measure("semwum sessions", LINES, SEMWUM, "sessions", log, repeats=3)
    if shutil.which("goaccess"):
        options = ["--log-format=COMBINED", "--no-progress", "-o", folder / "report.json"]
        theirs = measure("goaccess", LINES, "goaccess", log, *options)
        print(f"ratio: {theirs[0] / ours[0]:.1f} in time, {theirs[1] / ours[1]:.1f} in CPU time")
    else:
        print("skipped: goaccess is not installed")
    with log.open("rb") as plain, gzip.open(folder / "access.log.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    measure("semwum sessions, gzip", LINES, SEMWUM, "sessions", folder / "access.log.gz")
    if "--large" in sys.argv:
        measure("semwum sessions", 5 * LINES, SEMWUM, "sessions", synthetic(log, 5 * LINES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
