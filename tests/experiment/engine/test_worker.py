"""The time limit, the time left, and what a run says of a user's own method."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from mlrules.experiment import runner
from mlrules.experiment.engine.dispatch import run_tasks
from mlrules.experiment.engine.pace import Pace, in_telling_order
from mlrules.experiment.engine.worker import score_unit
from mlrules.experiment.user_code.imports import forget_own_modules
from mlrules.store import Store
from tests.support import perform, read_scores, write

METHOD = '''
import warnings

class Mine:
    """Repeats the first rows."""
    def __init__(self, mode="plain", figures=None):
        self.mode, self.figures_ = mode, figures or {}
    def fit(self, X, Y):
        self.Y = Y
        if self.mode == "raises":
            raise ValueError(f"cannot count to {X.sum()}")
        if self.mode == "hangs":
            sum(range(10**15))  # Compiled code that never lets go of the interpreter.
        if self.mode == "talks":
            from parts.sizes import SIZE
            self.figures_ = {"n_weights": SIZE}
            warnings.warn(f"shaky at {X.sum()}")
    def predict(self, X):
        return self.Y[: len(X)]
'''


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("mine.py", METHOD)
    yield
    forget_own_modules()


def prepare(learners, evaluation="folds: 2", datasets="planted"):
    config = write("c.yaml", f"datasets: {datasets}\nlearners: [{learners}]\nevaluation: {{{evaluation}}}")
    return runner.prepare(config, "out", None)


def test_an_overrun_spares_the_rest_of_its_task_and_is_retried_only_with_a_higher_limit():
    learners = "{learner: mine.Mine, params: {mode: [plain, hangs, other]}}"
    plan, store = prepare(learners, "folds: 2, time_limit: 1")
    jobs = [job for task in plan.tasks for job in task.jobs if job.slot.fold == 0]
    before, stopped, after = run_tasks([plan.tasks[0].only(jobs)], plan.datasets, 1)
    assert before.values and after.values
    assert (stopped.slot, stopped.time_limit) == (jobs[1].slot, 1)
    plan.manifest.failures.append(stopped)
    store.write_manifest(plan.manifest)

    def is_retried(limit, refit=()):
        plan, store = prepare(learners, f"folds: 2, time_limit: {limit}")
        _, tasks = runner.what_is_left(plan, store, refit)
        has_task = any(job.slot == stopped.slot for task in tasks for job in task.jobs)
        assert plan.manifest.failures == ([] if has_task else [stopped])
        return has_task

    assert [is_retried(limit) for limit in (0.5, 1, 2, "null")] == [False, False, True, True]
    assert is_retried(1, "mine.Mine")


def test_errors_and_warnings_show_once_and_neighbours_and_figures_work(cli):
    Path("parts").mkdir()
    write("parts/sizes.py", "from .deeper import SIZE")
    write("parts/deeper.py", "SIZE = 7")
    prepare("{learner: mine.Mine, params: {mode: [raises, talks]}}", "folds: 3")
    told = cli("run", "c.yaml", "--jobs", 1, "--output", "out", status=1).stderr
    assert told.count("cannot count") == told.count("mine.py, line 11") == 1
    assert told.count("shaky") == told.count("in 3 units: UserWarning") == 1
    assert read_scores("out").query("metric == 'n_weights'").value.tolist() == [7, 7, 7]
    store = Store(Path("out"))
    unit = store.read_unit(store.read_manifest().slots[-1].key)
    assert unit.record.provenance["tunes_threshold"] is None
    assert "predict_seconds" not in score_unit(unit, [], "zero")
    assert score_unit(unit, ["predict_seconds"], "zero")["predict_seconds"] == unit.record.predict_seconds


def test_a_learners_own_figure_can_be_reported_alone_and_merged(cli):
    prepare("{learner: mine.Mine, name: sized, params: {figures: [{n_weights: 9}, {n_weights: 4}]}}")
    cli("run", "c.yaml", "--jobs", 1, "--output", "out")
    prepare("baseline")
    cli("run", "c.yaml", "--jobs", 1, "--output", "other")
    for folders in (["out"], ["out", "other", "--merge"]):
        words = " ".join(cli("report", *folders, "--metric", "n_weights", "--ranks").stdout.split())
        assert re.search(r"9\.0+ \(2\).* 4\.0+ \(1\)", words)
        assert "recorded this figure themselves" in words
    assert "unknown metric" in cli("report", "out", "other", "--merge", "--metric", "n_wieghts", status=2).stderr


@pytest.mark.parametrize("figures", ["{micro_f1: 1}", "{size: big}", "{a b: 1}"])
def test_a_figure_cannot_pass_for_a_metric_or_be_anything_but_a_number(figures):
    plan, _ = prepare(f"{{learner: mine.Mine, params: {{figures: {figures}}}}}")
    (failure,) = perform(plan.tasks[0], plan.datasets["planted"])
    assert "figures_" in failure.message


def test_learners_shows_an_import_path_and_a_config(cli):
    prepare("baseline, mine.Mine")
    assert "Repeats the first rows." in cli("learners", "c.yaml").stdout
    assert "plain" in cli("learners", "mine.Mine").stdout


def test_the_time_left_follows_each_learners_own_pace():
    plan, _ = prepare("baseline, mine.Mine", "folds: 3", "[planted, digits]")
    tasks = in_telling_order([replace(task, cost={"planted": 1, "digits": 10}[task.dataset]) for task in plan.tasks])
    slots = [task.jobs[0].slot for task in tasks]
    assert len(slots) == 12
    assert [slot.dataset for slot in slots[:4]] == ["planted", "planted", "digits", "digits"]
    pace = Pace(tasks, None)
    for slot in slots[:2]:
        pace.add(slot, {"baseline": 1, "mine.Mine": 100}[slot.learner])
    # Two workers did 101 s of work in half that time. Two folds of planted are left, and three of digits.
    assert pace.seconds_left(50.5) == pytest.approx((2 * 101 + 3 * 1010) / 2)
    for slot in slots[2:4]:
        pace.add(slot, 2)
    assert pace.seconds_left(105) == pytest.approx(2 * 101 + 4 * 2)


def test_the_time_left_is_not_guessed_from_far_smaller_fits():
    plan, _ = prepare("baseline", "folds: 2", "[planted, digits]")
    tasks = in_telling_order([replace(task, cost={"planted": 1, "digits": 1000}[task.dataset]) for task in plan.tasks])
    small, large = (task.jobs[0].slot for task in tasks[:2])
    pace = Pace(tasks, None)
    pace.add(small, 1)
    assert pace.seconds_left(1) is None
    pace.add(large, 9)
    assert pace.seconds_left(10) == pytest.approx(10)
