"""Several worker processes that share one model's memory. This needs Linux.

The supervisor loads the model and forks the workers, which share its pages. For a new model it
forks new workers, and each old one passes its connections on between requests, so none is closed.
The supervisor runs no request and no Python thread, so a worker inherits no lock that is held.
"""

import asyncio
import gc
import multiprocessing
import os
import signal
import socket
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from typing import Any

import uvicorn

from semwum.core.errors import SemwumError
from semwum.runtime.progress import notes
from semwum.web.server.connections import TimeoutProtocol
from semwum.web.server.memory import return_free_memory
from semwum.web.server.metrics import ServerMetrics
from semwum.web.server.reloading import WATCH_SECONDS, LiveModel

_STOP_SECONDS = 5  # for a worker to end by itself


@dataclass
class _Slot:
    """The sockets that one worker after another uses. What waits on them is never lost."""

    listener: socket.socket
    arriving: socket.socket  # connections from the worker before
    leaving: socket.socket
    worker: BaseProcess | None = None


class Supervisor:
    """Keeps one worker on each listening socket, with the model that is in service."""

    def __init__(self, config: uvicorn.Config, live: LiveModel, metrics: ServerMetrics) -> None:
        self._config, self._live, self._metrics = config, live, metrics
        self._by_row: dict[int, BaseProcess] = {}  # every worker, by its row of the metrics

    def run(self, listeners: list[socket.socket]) -> None:
        """Serve until interrupted or terminated."""
        self._config.load()
        self._live.is_supervised, self._metrics.pids[0] = True, os.getpid()
        with ExitStack() as stack:
            slots = []
            for listener in listeners:
                ends = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
                arriving, leaving = map(stack.enter_context, ends)
                slots.append(_Slot(listener, arriving, leaving))
            stack.callback(gc.unfreeze)
            stack.callback(self._stop)
            usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, usual)
            forked = 0  # the edition that the workers have
            while True:
                is_new, forked = forked != self._live.edition.number, self._live.edition.number
                if is_new:
                    self._share_model()
                for number, slot in enumerate(slots, 1):
                    if is_new or not (slot.worker and slot.worker.is_alive()):
                        self._replace_worker(slot, number)
                time.sleep(WATCH_SECONDS)
                multiprocessing.active_children()  # this reaps those that have ended
                self._live.refresh()

    def _share_model(self) -> None:
        gc.unfreeze()
        gc.collect()
        return_free_memory()
        gc.freeze()  # a worker's collector would write to every object, and so copy its page

    def _replace_worker(self, slot: _Slot, number: int) -> None:
        earlier, row = slot.worker, self._free_row()
        slot.worker = multiprocessing.get_context("fork").Process(
            target=self._work, args=(slot, row, os.getpid())
        )
        # A signal waits until the worker has its handler, and the supervisor has noted the worker.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, _WorkerServer.SIGNALS)
        try:
            slot.worker.start()
            self._by_row[row], self._metrics.pids[number] = slot.worker, slot.worker.pid or 0
        except OSError as error:
            raise SemwumError(
                f"Cannot start a worker: {error.strerror}. Give fewer `workers=`."
            ) from error
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)
        if earlier and earlier.pid and earlier.is_alive():
            os.kill(earlier.pid, signal.SIGUSR1)
        elif earlier:
            notes.warning("Worker %d ended (%s), and is started again.", number, earlier.exitcode)

    def _free_row(self) -> int:
        """A row that no worker counts in. While old workers hold them all, this waits."""
        while True:
            for row in range(self._metrics.rows):
                if row not in self._by_row or not self._by_row[row].is_alive():
                    return row
            time.sleep(WATCH_SECONDS)

    def _work(self, slot: _Slot, row: int, supervisor: int) -> None:
        self._metrics.row = row
        with suppress(KeyboardInterrupt):
            _WorkerServer(self._config, slot, supervisor).run([slot.listener])

    def _stop(self) -> None:
        for worker in self._by_row.values():
            worker.terminate()
        deadline = time.monotonic() + _STOP_SECONDS
        for worker in self._by_row.values():
            worker.join(max(deadline - time.monotonic(), 0))
            worker.kill()
            worker.join()


class _WorkerServer(uvicorn.Server):
    """Takes over the connections of the worker before it, and on SIGUSR1 passes its own on."""

    SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)

    def __init__(self, config: uvicorn.Config, slot: _Slot, supervisor: int) -> None:
        super().__init__(config)
        self._slot, self._supervisor = slot, supervisor
        self._adoptions: set[asyncio.Task[object]] = set()
        self._ticks_since_retired: int | None = None

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        loop = asyncio.get_running_loop()
        self._slot.arriving.setblocking(False)
        loop.add_reader(self._slot.arriving, self._adopt)
        loop.add_signal_handler(signal.SIGUSR1, self._retire)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, self.SIGNALS)

    async def on_tick(self, counter: int) -> bool:
        if self._ticks_since_retired is not None:
            self._pass_connections_on()  # one that was being accepted arrives a little later
            self._ticks_since_retired += 1
            self.should_exit |= self._ticks_since_retired > 2 and not self.server_state.connections
        return await super().on_tick(counter) or os.getppid() != self._supervisor

    def _adopt(self) -> None:
        def protocol() -> TimeoutProtocol:
            made: Any = self.config.http_protocol_class
            return made(
                config=self.config, server_state=self.server_state, app_state=self.lifespan.state
            )

        loop = asyncio.get_running_loop()
        with suppress(BlockingIOError):  # the worker before or after this one took it
            for descriptor in socket.recv_fds(self._slot.arriving, 1, 1)[1]:
                connection = socket.socket(fileno=descriptor)
                task = loop.create_task(loop.connect_accepted_socket(protocol, connection))
                self._adoptions.add(task)
                task.add_done_callback(self._adoptions.discard)

    def _retire(self) -> None:
        self._ticks_since_retired = 0
        asyncio.get_running_loop().remove_reader(self._slot.arriving)
        for server in self.servers:
            server.close()
        self._pass_connections_on()

    def _pass_connections_on(self) -> None:
        for connection in list(self.server_state.connections):
            assert isinstance(connection, TimeoutProtocol)
            connection.pass_on(self._slot.leaving)
