"""Running tasks on this machine's cores, or on a Dask cluster, through one interface."""

import ctypes
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from semwum.core.errors import SemwumError
from semwum.runtime.progress import stage

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Pending(Protocol):
    """A task's future, here or on a cluster."""

    def result(self) -> Any: ...


class Workers(Protocol):
    def submit(self, task: Callable[..., Any], /, *args: Any) -> Pending:
        """Start `task(*args)` and give a future. A future among `args` stands for its result.

        On a cluster that result stays with the workers until `.result()` asks for it.
        """


class Threads:
    """The local workers. NumPy, SciPy and Polars release the interpreter lock as they work."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self.pool = pool

    def submit(self, task: Callable[..., Any], /, *args: Any) -> Pending:
        return self.pool.submit(
            lambda: task(*(arg.result() if isinstance(arg, Future) else arg for arg in args))
        )


class Cluster:
    """The workers of a Dask scheduler."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def submit(self, task: Callable[..., Any], /, *args: Any) -> Pending:
        return self.client.submit(task, *args, pure=False)


_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def scheduler(address: str | None) -> Iterator[None]:
    """Send the heavy stages of the block to a Dask scheduler.

    Parameters
    ----------
    address
        The scheduler's, such as "tcp://10.0.0.1:8786". With None the work stays on this machine.

    Returns
    -------
    context manager

    Examples
    --------
    >>> import semwum
    >>> with semwum.scheduler(None):
    ...     model = semwum.mine("access.log", blend=False)
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client

        client = Client(address, timeout=10, set_as_default=False)
    except ImportError as error:
        raise SemwumError("A scheduler needs Dask: install semwum's `dask` extra.") from error
    except (OSError, ValueError) as error:
        raise SemwumError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`."
        ) from error
    token = _cluster.set(Cluster(client))
    try:
        yield
    finally:
        _cluster.reset(token)
        client.close()


def cluster() -> Cluster | None:
    """The cluster in force, if there is one."""
    return _cluster.get()


@contextmanager
def workers() -> Iterator[Workers]:
    """The cluster in force, or else a thread for each core."""
    if remote := cluster():
        yield remote
        return
    pool = ThreadPoolExecutor(CORES)
    try:
        yield Threads(pool)
    finally:
        pool.shutdown(cancel_futures=True)
        _release_free_memory()


def _release_free_memory() -> None:
    """Glibc keeps what a thread has freed for that thread: a gigabyte, after a large log."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def each(
    task: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], description: str
) -> list[Result]:
    """`task(shared, item)` for each item, in order, under a progress bar."""
    with workers() as pool:
        there = share(pool, shared)
        return results([pool.submit(task, there, item) for item in items], description)


def share(pool: Workers, value: Any) -> Pending:
    """A future for a value that many tasks need, so that it is sent once.

    It goes as a task, which unlike scattered data outlives the death of a worker.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return pool.submit(_same, value)


def results(futures: Sequence[Pending], description: str) -> list[Any]:
    """Wait for each in turn, under a progress bar."""
    found = []
    with stage(description, len(futures)) as advance:
        for future in futures:
            found.append(future.result())
            advance(1)
    return found


def _same(value: Shared) -> Shared:
    return value
