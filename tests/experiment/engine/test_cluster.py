"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

import mlrules
from tests.support import read_scores, write, write_config

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
OWN = """
import os
class Fatal:
    def fit(self, X, Y):
        if len(Y) == 666:
            os.kill(os.getpid(), 9)
        self.Y = Y
    def predict(self, X):
        return self.Y[: len(X)]
"""


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def cluster(n_workers, elsewhere):
    address = free_address()
    local = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host"]
    commands = [
        ["scheduler", *local, address],
        ["worker", address, "--nworkers", str(n_workers), "--nthreads", "1", *local, "127.0.0.1"],
    ]
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    options = {"cwd": elsewhere, "env": environment, "stderr": subprocess.DEVNULL, "start_new_session": True}
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *command], **options) for command in commands]
    try:
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(n_workers, timeout=60)
            yield client
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with cluster(2, tmp_path_factory.mktemp("cluster")) as client:
        yield client


@pytest.fixture
def lone_worker(tmp_path_factory):
    with cluster(1, tmp_path_factory.mktemp("cluster")) as client:
        yield client


def test_the_scores_equal_the_local_ones_although_a_worker_is_killed(client, tmp_path):
    config = write_config("[sbr_pos_abstain, br_pos, baseline]", "[planted, digits]", path=tmp_path / "c.yaml")
    victim, killed_at = min(client.run(os.getpid).values()), []

    def kill_mid_run():
        while (n_units := len(list((tmp_path / "dask" / "units").glob("*.npz")))) < 5:
            time.sleep(0.005)
        os.kill(victim, signal.SIGKILL)
        killed_at.append(n_units)

    threading.Thread(target=kill_mid_run, daemon=True).start()
    summary = mlrules.run(config, output=tmp_path / "dask", scheduler=client.scheduler.address)
    assert killed_at[0] < summary.n_fitted == 60
    mlrules.run(config, output=tmp_path / "local", jobs=1)
    pd.testing.assert_frame_equal(read_scores(tmp_path / "dask"), read_scores(tmp_path / "local"), check_exact=True)


def test_a_unit_that_kills_every_worker_fails_alone(client, cli):
    write("own.py", OWN)
    write_config("[own.Fatal, baseline]", folds=3)
    assert (
        "5 units fitted, 0 reused, 1 failed"
        in cli("run", "c.yaml", "--scheduler", client.scheduler.address, status=1).stderr
    )


def test_the_time_limit_holds_and_a_neighbour_is_imported_inside_fit(client, cli):
    write("slow.py", OWN.replace("os.kill(os.getpid(), 9)", "import endless"))
    write("endless.py", "sum(range(10**15))")
    write_config("slow.Fatal", folds=3, time_limit=2)
    client.wait_for_workers(2, timeout=60)
    told = cli("run", "c.yaml", "--scheduler", client.scheduler.address, status=1).stderr
    assert "stopped at the time limit of 2 s" in told
    assert "2 units fitted, 0 reused, 1 failed" in told


def test_a_bad_address_is_an_input_error(cli):
    write_config("baseline")
    assert "no Dask scheduler answers" in cli("run", "c.yaml", "--scheduler", "nonsense://127.0.0.1:1", status=2).stderr
    assert not Path("results").exists()


def test_a_lost_scheduler_gives_one_message(lone_worker, tmp_path):
    sleep = f"import pathlib, time; pathlib.Path({str(tmp_path)!r}, 'asleep').touch(); time.sleep(600)"
    write(tmp_path / "slow.py", OWN.replace("os.kill(os.getpid(), 9)", sleep))
    write_config("slow.Fatal", path=tmp_path / "c.yaml", folds=3)
    scheduler = lone_worker.run_on_scheduler(os.getpid)
    command = [sys.executable, "-m", "mlrules", "run", "c.yaml", "--scheduler", lone_worker.scheduler.address]
    process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    while not (tmp_path / "asleep").exists():
        assert process.poll() is None
        time.sleep(0.05)
    os.kill(scheduler, signal.SIGKILL)
    errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "the cluster was lost" in errors and "Traceback" not in errors
