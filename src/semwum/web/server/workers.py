"""Several worker processes under Gunicorn, which share one model's memory. This needs Linux.

The supervisor loads the model and Gunicorn forks the workers. For a new model it forks new ones,
while the old ones finish their requests. The supervisor runs no request and no Python thread, so
a worker inherits no lock that is held.
"""

import gc
import os
import signal
import socket
from contextlib import ExitStack
from typing import Any

import uvicorn
from gunicorn.app.base import BaseApplication
from gunicorn.workers.base import Worker

from semwum.web.server.reloading import WATCH_SECONDS, LiveModel


def run_workers(
    options: dict[str, Any], live: LiveModel, listener: socket.socket, count: int
) -> None:
    """Serve until interrupted or terminated, in `count` workers with these options for Uvicorn."""
    supervisor, live.is_supervised = os.getpid(), True

    def watch(*_: object) -> None:
        try:
            with ExitStack() as loading:  # Gunicorn would not stop until a load had ended
                for number in (signal.SIGINT, signal.SIGTERM):
                    usual = signal.signal(number, signal.default_int_handler)
                    loading.callback(signal.signal, number, usual)
                if live.refresh():
                    gc.collect()  # frees the earlier model, which an idle process would keep
                    signal.raise_signal(signal.SIGHUP)  # Gunicorn replaces the workers
            signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGTERM)

    with ExitStack() as stack:
        for number in (*Worker.SIGNALS, signal.SIGALRM):  # Gunicorn leaves its handlers in place
            stack.callback(signal.signal, number, signal.getsignal(number) or signal.SIG_DFL)
        stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, watch)
        signal.setitimer(signal.ITIMER_REAL, WATCH_SECONDS)
        try:
            _Application(options, listener.detach(), count).run()
        except SystemExit as end:
            if os.getpid() != supervisor:  # a worker must not return to the caller's code
                os._exit(int(end.code or 0))
            if end.code:
                raise


class _Application(BaseApplication):
    def __init__(self, options: dict[str, Any], listener: int, count: int) -> None:
        self._options, self._listener, self._count = options, listener, count
        super().__init__()

    def load_config(self) -> None:
        self.cfg.set("bind", f"fd://{self._listener}")
        self.cfg.set("workers", self._count)
        self.cfg.set("worker_class", _UvicornWorker)
        self.cfg.set("worker_int", lambda worker: os._exit(0))
        self.cfg.set("control_socket_disable", True)
        self.cfg.set("loglevel", "error")

    def load(self) -> dict[str, Any]:
        return self._options


class _UvicornWorker(Worker):
    """Once told to end, it accepts no connection, and each answer asks its client to reconnect."""

    def run(self) -> None:
        options, connections = self.wsgi, self.wsgi["app"]
        gc.freeze()  # the collector would write to every object, and so copy its page

        async def each_second() -> None:
            self.notify()
            server.should_exit |= os.getppid() != self.ppid
            if not server.should_exit:
                return
            if not server.servers[0].is_serving() and not connections.open:
                os._exit(0)
            server.servers[0].close()

        config = uvicorn.Config(
            **options,
            callback_notify=each_second,
            timeout_notify=0,
            timeout_lame_duck=self.cfg.graceful_timeout,
        )
        server = uvicorn.Server(config)
        server.run([listener.sock for listener in self.sockets])
