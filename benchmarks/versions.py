"""Running today's command line, or a release's, as a whole process, and what that costs.

Only the standard library is imported here, since a child's peak memory starts from its parent's.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes:,.0f} MB"


@dataclass(frozen=True)
class Version:
    commit: str | None = None  # None is the one that is installed here

    @cached_property
    def program(self):
        """Its `semwum`. A release is installed once, with its own requirements, under `.venv`."""
        if not self.commit:
            sources = [ROOT / "src", ROOT / "cli"]
            subprocess.run([sys.executable, "-m", "compileall", "-q", *sources], check=True)
            return Path(sys.executable).with_name("semwum")
        folder = ROOT / ".venv" / "releases" / self.commit
        if not (folder / "bin/semwum").exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
            source = f"git+{ROOT.as_uri()}@{self.commit}"
            subprocess.run([folder / "bin/pip", "install", "--quiet", source], check=True)
        return folder / "bin/semwum"

    def start(self, *arguments, **popen):
        """The running process of `semwum ARGUMENTS`."""
        return subprocess.Popen([self.program, *map(str, arguments)], **popen)

    def __call__(self, *arguments):
        """The cost of `semwum ARGUMENTS`."""
        with tempfile.TemporaryFile() as messages:
            process = self.start(*arguments, stdout=subprocess.DEVNULL, stderr=messages)
            start = time.perf_counter()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                messages.seek(0)
                sys.exit(f"semwum {arguments[0]} failed:\n{messages.read().decode()}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def fastest(*jobs, repeats=2):
    """The least cost of each job. They take turns, so that a slow spell falls on all alike."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]
