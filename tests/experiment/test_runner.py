import errno
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import mlrules
from mlrules.learners.named import LEARNERS
from mlrules.store import Store
from tests.support import FIXTURES, read_scores, write

STUDY = "name: s\ndatasets: [planted]\nlearners: [br_pos, sbr_pos_default, baseline]\nevaluation: {folds: 3}\n"
LONG = "datasets: [planted, digits]\nlearners: [sbr_pos_abstain, br_pos]\nevaluation: {folds: 10, repeats: 2}\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(text, jobs=1, **options):
    return mlrules.run(write("c.yaml", text), jobs=jobs, **options)


def counts(summary):
    return summary.n_fitted, summary.n_reused, len(summary.failures)


def test_only_what_changed_is_refitted():
    assert counts(run(STUDY)) == (9, 0, 0)
    assert counts(run(STUDY + "metrics: [example_f1]")) == (0, 9, 0)
    assert set(read_scores("results/s").metric) == {"example_f1", "n_rules", "n_conditions"}
    assert counts(run(STUDY.replace("br_pos,", "{learner: br_pos, params: {pruning: false}},", 1))) == (3, 6, 0)
    assert counts(run(STUDY.replace("baseline", "{name: renamed, learner: baseline}"))) == (0, 9, 0)
    assert counts(run(STUDY + "seed: 2")) == (9, 0, 0)


def test_a_changed_data_file_and_a_damaged_unit_are_refitted():
    arff = (FIXTURES / "cases" / "arff-meka-c-positive" / "data.arff").read_text()
    study = STUDY.replace("[planted]", "[planted, own.arff]")
    write("own.arff", arff)
    run(study)
    write("own.arff", arff.replace("0.25", "0.5"))
    assert counts(run(study)) == (9, 9, 0)
    store = Store(Path("results/s"))
    store.unit_path(store.read_manifest().slots[0].key).write_bytes(b"PK")
    assert counts(run(study)) == (1, 17, 0)


def test_a_unit_holds_what_fitting_on_the_other_rows_alone_gives():
    store = Store(run(STUDY).folder)
    slot = store.read_manifest().slots[4]
    unit, (X, Y) = store.read_unit(slot.key), mlrules.load("planted").to_frames()
    test = unit.arrays["rows"]
    learner = mlrules.make_learner(slot.learner, random_state=unit.record.provenance["seed"])
    predicted = learner.fit(X.drop(test), Y.drop(test)).predict(X.iloc[test])
    np.testing.assert_array_equal(unit.arrays["predicted"], predicted)
    assert np.load(store.unit_path(slot.key))["truth"].tolist() == Y.iloc[test].to_numpy().tolist()


class Broken(mlrules.Baseline):
    def _learn(self, training, seed):
        if len(training.Y) == 666:
            raise ArithmeticError("broken on purpose")
        return super()._learn(training, seed)


def test_a_failing_unit_is_recorded_and_retried(cli, monkeypatch):
    monkeypatch.setitem(
        LEARNERS, "baseline", SimpleNamespace(title="Broken", about="Fails on purpose", estimator=Broken, params={})
    )
    result = cli("run", write("c.yaml", STUDY), "--jobs", 1, status=1)
    assert "broken on purpose" in result.stderr
    assert "8 units fitted, 0 reused, 1 failed" in result.stderr
    assert "baseline failed on planted: ArithmeticError" in cli("report", "results").stdout
    assert counts(run(STUDY)) == (0, 8, 1)


def test_a_folder_in_use_or_not_ours_is_refused(cli):
    with Store(Path("results/s")).locked():
        assert "in use by another run" in cli("run", write("c.yaml", STUDY), status=2).stderr
    write("scores.csv", "mine")
    assert "would be overwritten" in cli("run", "c.yaml", "--output", ".", status=2).stderr
    assert Path("scores.csv").read_text() == "mine"


def test_a_dry_run_writes_nothing(cli):
    assert "9 units would be fitted" in cli("run", write("c.yaml", STUDY), "--dry-run").stderr
    assert not Path("results").exists()


def test_a_full_disk_gives_one_message_and_a_store_that_resumes(cli, monkeypatch):
    real, room = Path.open, [6]

    def open_on_a_small_disk(path, mode="r", *arguments, **keywords):
        file = real(path, mode, *arguments, **keywords)
        room[0] -= "w" in mode
        if "w" in mode and room[0] <= 0:
            with file:
                file.write(b"the start")
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_on_a_small_disk)
        assert "no room left on the disk" in cli("run", write("c.yaml", STUDY), "--jobs", 1, status=1).stderr
    assert not list(Path("results").rglob("*.partial"))
    fitted, reused, _ = counts(run(STUDY))
    assert reused > 0
    assert fitted + reused == 9


def interrupt(send):
    """Start a long run, stop it part-way, and check that none of its processes is left."""
    command = [sys.executable, "-m", "mlrules", "run", write("c.yaml", LONG), "--jobs", "2", "--output", "cut"]
    # A test run in a shell's background ignores Ctrl-C, and would pass that on.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=heed)
    while len(list(Path("cut/units").glob("*.npz"))) < 4:
        assert process.poll() is None
        time.sleep(0.005)
    children = psutil.Process(process.pid).children(recursive=True)
    send(process)
    errors = process.communicate(timeout=60)[1]  # The pipe closes only when the workers have gone too.
    assert children
    _, alive = psutil.wait_procs(children, timeout=1)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
    return process.returncode, errors


@posix
def test_a_killed_run_resumes_to_the_scores_of_one_job():
    interrupt(lambda process: process.kill())
    fitted, reused, _ = counts(run(LONG, jobs=2, output="cut"))
    assert fitted > 0
    assert reused >= 4
    run(LONG, output="whole")
    pd.testing.assert_frame_equal(read_scores("cut"), read_scores("whole"), check_exact=True)


@posix
def test_ctrl_c_stops_quietly():
    status, errors = interrupt(lambda process: os.killpg(process.pid, signal.SIGINT))
    assert status == 130
    assert "Traceback" not in errors
    assert len(read_scores("cut")) > 0
