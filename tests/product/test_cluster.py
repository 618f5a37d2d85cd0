"""A real Dask scheduler and two worker processes on loopback give the local result."""

import os
import signal
import threading

import pytest
from distributed import LocalCluster
from distributed.diagnostics.plugin import SchedulerPlugin

import semwum

pytestmark = pytest.mark.slow


class Saboteur(SchedulerPlugin):
    """Kills the worker that finishes the nth task."""

    def __init__(self, cluster, nth):
        self.pids = {nanny.worker_address: nanny.pid for nanny in cluster.workers.values()}
        self.left, self.struck = nth, threading.Event()

    def transition(self, key, start, finish, *args, worker=None, **kwargs):
        if (start, finish) == ("processing", "memory"):
            self.left -= 1
            if self.left == 0:
                os.kill(self.pids[worker], signal.SIGKILL)
                self.struck.set()


@pytest.fixture
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running


@pytest.mark.parametrize("killed_at", [None, 2, 25])
def test_mining_on_workers_gives_the_same_model(
    cli, cluster, example_site, example_model, tmp_path, killed_at
):
    saboteur = Saboteur(cluster, killed_at or 10**6)
    cluster.scheduler.add_plugin(saboteur)
    inputs = [example_site / "access.log", "--hierarchy", example_site / "site.ttl"]
    outcome = cli("mine", *inputs, "-o", tmp_path / "m", "--scheduler", cluster.scheduler_address)
    assert outcome.status == 0, outcome.err
    assert saboteur.struck.is_set() if killed_at else saboteur.left < 10**6 - 20

    model = semwum.load(tmp_path / "m")
    assert model.audit == example_model.audit
    assert model.profiles == example_model.profiles
    assert model.recommend(["/courses/"]) == example_model.recommend(["/courses/"])


def test_a_bad_address_is_explained():
    with pytest.raises(semwum.SemwumError, match="dask scheduler"), semwum.scheduler("nonsense://"):
        pass
