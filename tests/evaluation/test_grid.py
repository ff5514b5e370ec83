import json
import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tprd_cli.evaluation import grid

COMPARE = ["compare", "servo", "--model", "gpr,tprd", "--kernel", "se,dse-ard", "--json"]


def numbers(result):
    assert result.exit_code == 0, result.stderr
    return [row | {"seconds": None} for row in json.loads(result.stdout)["ranking"]]


def test_the_numbers_do_not_depend_on_the_number_of_processes(tprd):
    one, two = (numbers(tprd(*COMPARE, "--splits", 3, "--jobs", jobs)) for jobs in (1, 2))
    assert one == two


def kill_a_worker_midway(cluster):
    """Waits for a worker that has both finished jobs and jobs to do, and kills it."""
    for _ in range(6000):
        for worker in list(cluster.scheduler.workers.values()):
            if len(worker.has_what) >= 2 and worker.processing:
                os.kill(
                    cluster.workers[worker.name].pid, getattr(signal, "SIGKILL", signal.SIGTERM)
                )
                return True
        time.sleep(0.005)
    return False


def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(tprd):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        ThreadPoolExecutor() as background,
    ):
        killed = background.submit(kill_a_worker_midway, cluster)
        result = tprd(*COMPARE, "--splits", 20, "--scheduler", cluster.scheduler_address)
    assert killed.result()
    assert numbers(result) == numbers(tprd(*COMPARE, "--splits", 20, "--jobs", 1))


def test_a_scheduler_that_does_not_answer_gets_one_sentence(tprd, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(grid, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        result = tprd(*COMPARE, "--scheduler", address)
    assert result.exit_code == 1
    assert f"No Dask scheduler answers at {address}." in result.stderr


def test_without_dask_the_message_has_the_install_command(tprd, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = tprd(*COMPARE, "--scheduler", "unused")
    assert result.exit_code == 1 and 'pip install "dask[distributed]"' in result.stderr
