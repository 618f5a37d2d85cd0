"""`semwum sessions` beside GoAccess, as whole processes on the same Combined logs.

GoAccess does a different job: it writes a traffic report. `--large` adds 10 million lines.
"""

import gzip
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import DATA, SEMWUM, process_cost

LINES = 2_000_000
BLOG = DATA / "blogs" / "wordpress-2016.log.gz"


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


def compare(name, log, lines):
    ours = measure(f"semwum, {name}", lines, SEMWUM, "sessions", log, repeats=3)
    if not shutil.which("goaccess"):
        print("skipped: goaccess is not installed")
        return
    options = ["--log-format=COMBINED", "--no-progress", "-o", log.with_name("report.json")]
    theirs = measure(f"goaccess, {name}", lines, "goaccess", log, *options)
    print(f"ratio: {theirs[0] / ours[0]:.1f} in time, {theirs[1] / ours[1]:.1f} in CPU time")


def ten_years_of_blog(path):
    """The real blog's log ten times over, each copy in a leap year of its own."""
    with path.open("wb") as file:
        for year in range(2016, 2056, 4):
            with gzip.open(BLOG) as lines:
                file.writelines(line.replace(b"/2016:", b"/%d:" % year) for line in lines)
    with path.open("rb") as file:
        return path, sum(1 for _ in file)


def main(folder):
    if BLOG.exists():
        compare("real blog", *ten_years_of_blog(folder / "access.log"))
    else:
        print("skipped: the real blog is not beside this checkout")
    log = synthetic(folder / "access.log", LINES)
    compare("synthetic", log, LINES)
    with log.open("rb") as plain, gzip.open(folder / "access.log.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)
    measure("semwum, synthetic, gzip", LINES, SEMWUM, "sessions", folder / "access.log.gz")
    if "--large" in sys.argv:
        compare("synthetic", synthetic(log, 5 * LINES), 5 * LINES)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
