"""A unit's key changes with everything that can change its result, and with nothing else."""

import compileall
import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn

import mlrules
from mlrules.experiment.config.loading import EvaluationSpec, read_config
from mlrules.experiment.plan import make_plan
from mlrules.experiment.user_code.imports import find_factory, forget_own_modules
from mlrules.learners.named import LEARNERS
from mlrules.reading.options import READING_KEYS
from tests.support import FIXTURES, read_scores, write, write_config

CONSTANT = """
import numpy as np
{imports}

class Constant:
    def fit(self, X, Y):
        self.n = Y.shape[1]
    def predict(self, X):
        return np.full((len(X), self.n), {level})
"""
TABLE = "x,kind,a,b\n" + "".join(f"{row},{'uvw'[row % 3]},{row % 2},{row // 6}\n" for row in range(12))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lib").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "lib")
    write("t.csv", TABLE)
    yield
    forget_own_modules()


def study(learners="br_pos", extra="", folds=2, data="{path: t.csv, labels: {last: 2}}", path="c.yaml"):
    return write_config(f"[{learners}]", f"[{data}]", path=path, more=extra, folds=folds)


def keys(*arguments, **keywords):
    """Of the last learner."""
    manifest = make_plan(read_config(study(*arguments, **keywords))).manifest
    return {slot.key for slot in manifest.slots if slot.learner == list(manifest.learners)[-1]}


@pytest.mark.parametrize(
    "change",
    [
        {"learners": "{learner: br_pos, params: {pruning: false}}"},
        {"learners": "{learner: br_pos, params: {random_state: 5}}"},
        {"learners": "{learner: br_pos, params: {base_estimator: sklearn.svm.SVC}}"},
        {"learners": "sbr_pos_abstain"},
        {"extra": "seed: 2"},
        {"extra": "metrics: train_micro_f1"},
        {"folds": 3},
    ],
    ids=str,
)
def test_settings_that_matter_change_every_key(change):
    assert keys().isdisjoint(keys(**change))


@pytest.mark.parametrize(
    "change",
    [
        {"learners": "{name: other, learner: br_pos, params: {pruning: true, n_jobs: 2}}"},
        {"learners": "baseline, br_pos"},
        {"extra": "name: other\nmetrics: coverage"},
        {"data": "{name: other, path: t.csv, labels: {names: [a, b]}}"},
    ],
    ids=str,
)
def test_other_settings_change_no_key(change):
    assert keys() == keys(**change)


# For each setting, another value, and whether it can change what a unit holds.
DATA_SETTINGS = {
    "labels": ({"tag_column": "kind"}, True),
    "columns": ({"created": "date"}, True),
    "encoding": ("cp1252", True),
    "separator": (",", False),
    "tag_separator": ("-", True),
    "min_label_rows": (8, True),
    "text": ("ignore", True),
    "blank_tags": ("unknown", True),
    "groups": ("kind", True),
    "date_column": ("x", False),
    "rename_labels": ({"d": "e"}, True),
}
EVALUATION_SETTINGS = {
    "splitter": ("stratified", True),
    "folds": (3, False),
    "repeats": (2, False),
    "zero_division": ("zero", False),
    "whole_data": (True, False),
    "threshold": ("pcut", True),
    "time_limit": (60, False),
    "test_share": (0.5, True),
    "train_share": (0.5, True),
    "missing_labels": (0.5, True),
}


def first_key(data=None, evaluation=None):
    tags = ["a-b;c", "c", "d", "c", "c", ""]
    rows = [
        f"{row * 7 % 31},{'üvw'[row % 3]},2024-01-{row + 1:02},this is note {row},{tags[row % 6]}" for row in range(30)
    ]
    write("t.csv", "\n".join(["x,kind,created,note,tags", *rows]))
    entry = {"path": "t.csv", "labels": {"tag_column": "tags"}} | (data or {})
    config = {"datasets": [entry], "learners": "br_pos", "evaluation": {"splitter": "holdout"} | (evaluation or {})}
    return make_plan(read_config(write("c.yaml", json.dumps(config)))).tasks[0].jobs[0].slot.key


@pytest.mark.parametrize("name", READING_KEYS)
def test_every_setting_of_a_data_set_is_in_the_key_or_changes_nothing(name):
    value, matters = DATA_SETTINGS[name]
    assert (first_key({name: value}) != first_key()) == matters


@pytest.mark.parametrize("name", EvaluationSpec.__annotations__)
def test_every_setting_of_the_evaluation_is_in_the_key_or_changes_nothing(name):
    value, matters = EVALUATION_SETTINGS[name]
    assert (first_key(evaluation={name: value}) != first_key()) == matters


@pytest.mark.parametrize("name", LEARNERS)
def test_every_parameter_of_a_learner_is_in_the_key(name):
    """`n_jobs` changes no result, and the seed is in the key by itself."""
    [spec] = read_config(study(name)).learners
    assert set(spec.estimator.get_params(deep=False)) - {"n_jobs", "random_state"} <= set(spec.info.params)


def test_a_learner_that_is_built_on_scikit_learn_is_keyed_on_its_version():
    [spec] = read_config(study("cc")).learners
    assert sklearn.__version__ in spec.info.code.values()


def test_a_run_gives_the_versions_that_did_the_work(monkeypatch):
    mlrules.run(study("baseline"), output="out", jobs=1)
    monkeypatch.setattr("mlrules.experiment.plan.versions", lambda: {"numpy": "99"})
    mlrules.run("c.yaml", output="out", jobs=1)
    assert json.loads(Path("out/run.json").read_text())["versions"]["numpy"] == np.__version__


@pytest.mark.parametrize(
    ("learners", "rule"), [("scored_rules, br_pos", "tuned"), ("br_pos, tree_flat", "own"), ("scored_rules", "own")]
)
def test_the_threshold_is_tuned_for_all_if_it_is_for_some(learners, rule):
    assert read_config(study(learners)).evaluation.threshold == rule


def test_a_package_behind_a_pth_file_is_not_the_users_code_and_no_bytecode_is_deleted():
    install("layered", "1.0")
    write("lib/layered-1.0.dist-info/RECORD", "layered.py,,\n")
    write("lib/level.py", "LEVEL = 0")
    write("mine.py", CONSTANT.format(imports="import layered, level", level=0))
    compileall.compile_dir("lib", quiet=1)
    cached = set(Path("lib").rglob("*.pyc"))
    assert set(find_factory("mine.Constant", Path())[1].files) == {"mine", "level"}
    assert cached and cached <= set(Path("lib").rglob("*.pyc"))


@pytest.mark.parametrize(("old", "new"), [("11,w,1,1", "11,w,1,0"), ("11,w", "12,w"), (",w,", ",z,"), (",b\n", ",c\n")])
def test_every_part_of_the_data_is_in_the_key(old, new):
    def key():
        write_config("br_pos", "{path: t.csv, labels: {last: 2}}", splitter="none")
        return make_plan(read_config(Path("c.yaml"))).manifest.slots[0].key

    before = key()
    write("t.csv", TABLE.replace(old, new))
    assert key() != before


def test_folds_with_the_same_seed_have_their_own_keys():
    assert len(keys("{learner: br_pos, params: {random_state: 5}}")) == 2


@pytest.mark.parametrize(
    "learner",
    ["br_pos", "mine.make", "{learner: sklearn.pipeline.Pipeline, params: {steps: [[[s, {learner: br_pos}]]]}}"],
)
def test_the_algorithms_version_is_in_the_key_wherever_the_learner_is_used(learner, monkeypatch):
    write("mine.py", "import mlrules\ndef make(): return mlrules.make_learner('br_pos').set_params(pruning=False)")
    before = keys(learner)
    monkeypatch.setattr(mlrules.BinaryRelevance, "algorithm_version", 99)
    assert before.isdisjoint(keys(learner))


@pytest.mark.parametrize("home", [".", "lib"])
@pytest.mark.parametrize(
    "imports",
    [
        "import tools.deep.level",
        "from tools.deep import level",
        "from tools import relay",
        "def later():\n    from tools.deep.level import LEVEL",
        "import importlib\nimportlib.import_module('tools.deep.level')",
    ],
)
def test_editing_any_module_that_is_imported_changes_the_key(home, imports):
    Path(home, "tools", "deep").mkdir(parents=True)
    write(f"{home}/tools/__init__.py", "")
    write(f"{home}/tools/relay.py", "from .deep import level")
    write(f"{home}/tools/deep/level.py", "LEVEL = 0")
    write(f"{home}/mine.py", CONSTANT.format(imports=imports, level=0))
    before = keys("mine.Constant")
    write(f"{home}/tools/unused.py", "LEVEL = 1")
    assert keys("mine.py:Constant") == before
    write(f"{home}/tools/deep/level.py", "LEVEL = 1")
    assert before.isdisjoint(keys("mine.Constant"))


def install(name, version, requires=""):
    for earlier in Path("lib").glob(f"{name}-*"):
        shutil.rmtree(earlier)
    info = Path("lib", f"{name}-{version}.dist-info")
    info.mkdir()
    write(info / "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}")
    write(info / "top_level.txt", name)
    write(f"lib/{name}.py", "")


@pytest.mark.parametrize(("upgraded", "matters"), [("direct", True), ("beneath", True), ("unneeded", False)])
def test_upgrading_a_library_changes_the_key_if_it_is_used(upgraded, matters):
    requires = "Requires-Dist: beneath>=1\nRequires-Dist: unneeded; extra == 'docs'\n"
    install("direct", "1.0", requires)
    install("beneath", "1.0")
    install("unneeded", "1.0")
    write("mine.py", CONSTANT.format(imports="import direct", level=0))
    before = keys("mine.Constant")
    install(upgraded, "2.0", requires if upgraded == "direct" else "")
    assert before.isdisjoint(keys("mine.Constant")) == matters


def test_the_arguments_of_a_partial_are_in_the_key():
    source = "import functools, sklearn.neighbors as n\nKnn = functools.partial(n.KNeighborsClassifier, n_neighbors={})"
    write("lib/mine.py", source.format(1))
    before = keys("mine.Knn")
    write("lib/mine.py", source.format(3))
    assert before.isdisjoint(keys("mine.Knn"))


def test_an_unrelated_estimator_listed_above_changes_nothing():
    write("mine.py", CONSTANT.format(imports="", level=0))
    write("other.py", CONSTANT.format(imports="import pandas", level=1))
    assert keys("mine.Constant") == keys("other.Constant, mine.Constant")


FACTORIES = """
import logging
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

def first(k):
    return make_pipeline(FunctionTransformer(lambda X: X[:, :k]), KNeighborsClassifier())

def encoded():
    return make_pipeline(OneHotEncoder(handle_unknown="ignore"), KNeighborsClassifier(1))

class Logging:
    def __init__(self):
        self.log = logging.getLogger("mine")
    def fit(self, X, Y):
        self.inner = KNeighborsClassifier(1).fit(X, Y)
    def predict(self, X):
        return self.inner.predict(X)
"""


def test_estimators_that_differ_only_inside_a_closure_keep_their_own_scores():
    write("mine.py", FACTORIES)
    config = study("{learner: mine.first, params: {k: [2, 60]}}, mine.encoded, mine.Logging", data="digits")
    assert mlrules.run(config, jobs=1).n_fitted == 8
    first = read_scores("results/c")
    assert mlrules.run(config, jobs=1).n_reused == 8
    assert read_scores("results/c").equals(first)
    f1 = first.query("metric == 'micro_f1'").groupby("learner").value.mean()
    assert f1["mine.first[k=2]"] < 0.6 < 0.9 < f1["mine.first[k=60]"]


def recall():
    return read_scores("results/c").query("metric == 'micro_recall'").value.mean()


def test_an_edit_on_the_path_is_run_though_the_module_was_imported_before(cli):
    write("lib/mine.py", CONSTANT.format(imports="from level import LEVEL", level="LEVEL"))
    write("lib/level.py", "LEVEL = 0")
    cli("run", study("mine.Constant"), "--jobs", 2)
    assert recall() == 0
    earlier = __import__("level")
    write("lib/level.py", "LEVEL = 1")
    assert "Refitting mine.Constant on t: its code changed (module level)." in cli("run", "c.yaml", "--jobs", 2).stderr
    assert recall() == 1
    assert sys.modules.pop("level") is earlier


def test_cached_bytecode_does_not_hide_an_edit_within_the_same_second():
    path = write("lib/mine.py", CONSTANT.format(imports="", level=0))
    subprocess.run([sys.executable, "-m", "compileall", "-q", path], check=True)
    compiled_at = path.stat().st_mtime_ns
    write(path, CONSTANT.format(imports="", level=1))
    os.utime(path, ns=(compiled_at, compiled_at))
    mlrules.run(study("mine.Constant"), jobs=1)
    assert recall() == 1


def test_a_run_says_why_it_refits(cli):
    assert "Refitting" not in cli("run", study("baseline"), "--jobs", 1).stderr
    changed = "{learner: baseline, params: {optimize: micro_f1}}"
    assert "baseline on t: its settings changed (optimize)" in cli("run", study(changed), "--dry-run").stderr
    assert "the folds changed" in cli("run", study("baseline", folds=3), "--dry-run").stderr
    write(next(Path("results/c/units").iterdir()), "damaged")
    assert "is damaged" in cli("run", study("baseline"), "--dry-run").stderr
    cli("run", "c.yaml", "--jobs", 1)
    write("t.csv", TABLE.replace("11,w", "12,w"))
    assert "the data changed" in cli("run", "c.yaml", "--jobs", 1).stderr


def test_refit_is_for_what_no_key_can_see(cli):
    write("mine.py", CONSTANT.format(imports="", level=f"int(open({str(Path('level').resolve())!r}).read())"))
    write("level", "0")
    cli("run", study("mine.Constant, {learner: baseline, params: {optimize: [null, micro_f1]}}"), "--jobs", 1)
    write("level", "1")
    printed = cli("run", "c.yaml", "--refit", "mine.Constant", "--jobs", 1).stderr
    assert "2 units fitted, 4 reused" in printed
    assert read_scores("results/c").query("learner == 'mine.Constant' and metric == 'micro_recall'").value.min() == 1
    assert "4 units fitted, 2 reused" in cli("run", "c.yaml", "--refit", "baseline", "--jobs", 1).stderr
    assert "did you mean 'baseline'" in cli("run", "c.yaml", "--refit", "basline", status=2).stderr


def test_units_of_an_earlier_release_are_refitted(cli):
    shutil.copytree(FIXTURES / "release-0.2.0", "pinned")
    assert "from an earlier release" in cli("run", "pinned/study.yaml", "--output", "pinned/run", "--dry-run").stderr


@pytest.mark.parametrize("name", ["name: other", "name: c"])
def test_another_study_does_not_replace_the_scores_in_a_folder(cli, name):
    cli("run", study("baseline"), "--output", "out", "--jobs", 1)
    before = Path("out/scores.csv").read_bytes()
    other = study("{name: tuned, learner: baseline, params: {optimize: micro_f1}}", name, path="other.yaml")
    assert "--force" in cli("run", other, "--output", "out", status=2).stderr
    assert Path("out/scores.csv").read_bytes() == before
    cli("run", other, "--output", "out", "--force", "--jobs", 1)
    assert set(read_scores("out").learner) == {"tuned"}


def test_an_edited_or_renamed_config_is_the_same_study(cli):
    cli("run", study("baseline"), "--output", "out", "--jobs", 1)
    cli("run", study("baseline", "name: renamed"), "--output", "out", "--jobs", 1)
    cli("run", study("{name: b, learner: baseline}", "name: renamed", folds=3), "--output", "out", "--jobs", 1)


def test_a_file_system_without_locks_gets_a_warning(cli, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSYS, "no locks")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    assert "has no locks" in cli("run", study("baseline"), "--jobs", 1).stderr
