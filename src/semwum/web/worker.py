"""A second Python process, for work that must not hold up the server and may have to be stopped."""

import faulthandler
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

Value = TypeVar("Value")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


class WorkerStopped(Exception):
    """The process ended before it answered: out of time, out of memory, or closed."""


class WorkerProcess:
    """Runs top-level functions, one at a time. Only this server's own objects are pickled."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ONE_THREAD,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, task: Callable[..., Value], *args: Any, seconds: float | None = None) -> Value:
        """Return `task(*args)` from the process, which is ended if that takes over `seconds`."""
        tasks, answers = self._process.stdin, self._process.stdout
        assert tasks and answers
        message = pickle.dumps((task, args, seconds))
        try:
            tasks.write(message)
            tasks.flush()
            answer = pickle.load(answers)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            self.close()
            raise WorkerStopped from error
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # leaving closes its pipes and waits for it
            pass


def _work() -> None:
    tasks, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    if hasattr(os, "nice"):
        os.nice(5)
    while True:  # until the server closes the pipe
        task, args, seconds = pickle.load(tasks)
        if seconds:  # this watchdog needs neither the interpreter lock nor a living server
            faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            answer = task(*args)
        except Exception as error:
            answer = error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _work()
