"""What becomes of a run when its units misbehave in their processes."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from threadpoolctl import threadpool_info

import mlrules
from mlrules.experiment.engine.children import workers
from mlrules.store import Store
from tests.support import read_scores, write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
ESTIMATORS = """
import os, pathlib, threading, time

class Plain:
    def fit(self, X, Y):
        self.Y = Y
        self.misbehave(len(Y))
    def predict(self, X):
        return self.Y[: len(X)]

class Exits(Plain):
    def misbehave(self, n_rows):
        if n_rows == 666:
            os._exit(0)

class Sleeps(Plain):
    def misbehave(self, n_rows):
        pathlib.Path("asleep").touch()
        time.sleep(600)

class Locked(Plain):
    lock = threading.Lock()
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("unruly.py", ESTIMATORS)


def study(learner):
    return write("c.yaml", f"datasets: planted\nlearners: [unruly.{learner}, baseline]\nevaluation: {{folds: 3}}")


def test_a_unit_that_exits_fails_alone_with_one_job_in_a_script_without_a_main_guard():
    study("Exits")
    write("script.py", "import mlrules\nprint(*mlrules.run('c.yaml', jobs=1, output='out').failures, sep='\\n')")
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    (failure,) = result.stdout.splitlines()
    assert "its worker process ended" in failure
    assert len(read_scores("out").groupby(["learner", "fold"])) == 5


def test_an_estimator_that_cannot_be_pickled_fails_alone():
    summary = mlrules.run(study("Locked"), jobs=1)
    assert summary.n_fitted == len(summary.failures) == 3
    assert "cannot be sent to a worker process" in summary.failures[0]


@posix
@pytest.mark.parametrize("moment", ["worker starts", "unit runs"])
def test_ctrl_c_with_one_job_stops_quietly_and_records_no_failure(moment):
    command = [sys.executable, "-m", "mlrules", "run", study("Sleeps"), "--jobs", "1", "--output", "out"]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed)

    def has_come():
        if moment == "unit runs":
            return Path("asleep").exists()
        children = psutil.Process(process.pid).children()
        return any("LokyProcess" in str(child.as_dict(["cmdline"])) for child in children)

    while not has_come():
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    errors = process.communicate(timeout=60)[1]  # The pipe closes only when the worker has gone too.
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert not Store(Path("out")).read_manifest().failures


def test_workers_are_kept_unless_fresh_ones_are_wanted_and_a_lone_one_has_no_ceiling_on_threads(monkeypatch):
    monkeypatch.delenv("OMP_THREAD_LIMIT", raising=False)

    def process_id(**options):
        with workers(1, **options) as (worker,):
            assert worker.submit(os.getenv, "OMP_THREAD_LIMIT").result() is None
            return worker.submit(os.getpid).result()

    first = process_id()
    assert process_id() == first
    fresh = process_id(fresh=True)
    assert fresh != first
    assert not psutil.pid_exists(fresh)


def test_the_libraries_threads_do_not_depend_on_the_number_of_jobs(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
        monkeypatch.delenv(name)
    for n_jobs in (1, 2):
        with workers(n_jobs, fresh=True) as team:
            team[0].stop()  # It may have been started before the variables were removed.
            libraries = team[0].submit(threadpool_info).result()
        assert {library["num_threads"] for library in libraries} == {1}


def test_a_users_own_number_of_threads_is_kept(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "3")
    with workers(1, fresh=True) as (worker,):
        worker.stop()
        assert worker.submit(os.getenv, "OPENBLAS_NUM_THREADS").result() == "3"
