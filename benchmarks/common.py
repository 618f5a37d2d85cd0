"""What the benchmarks share: the real data, timing, and peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"
SEMWUM = str(Path(sys.executable).with_name("semwum"))


def real_data(name):
    """A file of the real data. Without it the benchmark says that it was skipped, and ends."""
    if not (DATA / name).exists():
        print(f"skipped: {name} is not in the real data beside this checkout")
        sys.exit(0)
    return DATA / name


def timed(job, repeats=1):
    """The job's result, and its shortest time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return result, min(times)


def process_cost(*command):
    """Seconds and peak megabytes of a whole process."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def check(what, measured, *, at_least=None, at_most=None, unit="x"):
    """Print a measured figure beside its target."""
    target = f"at least {at_least:.3g}" if at_least else f"at most {at_most:.3g}"
    is_met = measured >= at_least if at_least else measured <= at_most
    print(f"  {verdict(is_met):6} {what}: {measured:.2f}{unit}; the target is {target}{unit}")


def verdict(is_met):
    return "met" if is_met else "MISSED"
