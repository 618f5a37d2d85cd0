"""Running tasks on this machine's cores, or on a Dask cluster, through one interface."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from semwum.errors import SemwumError
from semwum.progress import stage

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
    """Send the heavy stages of the block to a Dask scheduler. With no address they stay here."""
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


@contextmanager
def workers() -> Iterator[Workers]:
    """The cluster in force, or else a thread for each core."""
    if cluster := _cluster.get():
        yield cluster
        return
    pool = ThreadPoolExecutor(CORES)
    try:
        yield Threads(pool)
    finally:
        pool.shutdown(cancel_futures=True)


def each(
    task: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item], description: str
) -> list[Result]:
    """`task(shared, item)` for each item, in order, under a progress bar."""
    results = []
    with workers() as pool, stage(description, len(items)) as advance:
        sent_once = pool.submit(_same, shared)
        for future in [pool.submit(task, sent_once, item) for item in items]:
            results.append(future.result())
            advance(1)
    return results


def _same(value: Shared) -> Shared:
    return value
