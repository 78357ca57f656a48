"""What becomes of a run when its units misbehave in their processes."""

import os
import signal
import subprocess
import sys
import time
import uuid
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
import psutil
import pytest
from threadpoolctl import threadpool_info

import mlrules
from mlrules.experiment.engine import dispatch
from mlrules.experiment.engine.children import Child, Client, child_for, end_run
from mlrules.store import Store
from tests.support import read_scores, write, write_config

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
    return write_config(f"[unruly.{learner}, baseline]", folds=3)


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


def in_child(function, *arguments, n_jobs=1, has_users_code=False):
    client = Client(uuid.uuid4().hex, n_jobs, has_users_code)
    try:
        with child_for(client) as child:
            return child.call(60, function, *arguments)
    finally:
        end_run(client)


def test_children_are_kept_unless_they_have_run_the_users_code():
    first = in_child(os.getpid)
    assert in_child(os.getpid) == first
    fresh = in_child(os.getpid, has_users_code=True)
    assert fresh != first
    assert not psutil.pid_exists(fresh)


def test_the_libraries_threads_do_not_depend_on_the_number_of_jobs(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
        monkeypatch.delenv(name)
    for n_jobs in (5, 2):  # No child is kept for these.
        libraries = in_child(threadpool_info, n_jobs=n_jobs, has_users_code=True)
        assert {library["num_threads"] for library in libraries} == {1}


def test_a_users_own_number_of_threads_is_kept(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "3")
    assert in_child(os.getenv, "OPENBLAS_NUM_THREADS", n_jobs=7, has_users_code=True) == "3"


class Counting(joblib.parallel.ThreadingBackend):
    n_tasks = 0

    def submit(self, func, callback=None):
        self.n_tasks += 1
        return super().submit(func, callback)


def test_the_backend_that_the_user_has_chosen_gets_the_tasks():
    config = write_config("br_pos", folds=3)
    backend = Counting()
    with joblib.parallel_config(backend, n_jobs=2):
        mlrules.run(config, output="threads")
    assert backend.n_tasks == 3
    with joblib.parallel_config("loky", n_jobs=2):
        mlrules.run(config, output="processes")
    pd.testing.assert_frame_equal(read_scores("threads"), read_scores("processes"), check_exact=True)


@pytest.mark.parametrize(("jobs", "configured", "n_children"), [(None, None, 5), (None, 3, 3), (2, 3, 2)])
def test_the_number_of_jobs_is_the_callers_or_joblibs_or_that_of_the_cores(monkeypatch, jobs, configured, n_children):
    clients = []
    monkeypatch.setattr("joblib.cpu_count", lambda: 5)
    monkeypatch.setattr(dispatch, "end_run", clients.append)
    with joblib.parallel_config(**({"n_jobs": configured} if configured else {})):
        list(dispatch.run_tasks([], {}, jobs))
    assert [client.n_jobs for client in clients] == [n_children]


@pytest.mark.parametrize("evaluation", [{}, {"time_limit": 60}])
def test_a_task_goes_on_when_its_process_is_replaced_between_two_calls(monkeypatch, evaluation):
    call, replaced = Child.call, []

    def call_after_replacing(child, seconds, function, opening, index):
        if opening is None and not replaced:
            replaced.append(index)
            child.stop()
        return call(child, seconds, function, opening, index)

    monkeypatch.setattr(Child, "call", call_after_replacing)
    summary = mlrules.run(write_config("[br_pos, sbr_pos_abstain]", folds=2, **evaluation), jobs=1)
    assert replaced
    assert (summary.n_fitted, summary.failures) == (4, ())
