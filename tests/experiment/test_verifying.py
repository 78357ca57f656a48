import shutil
from pathlib import Path

import pytest

from mlrules.store import Store, encode_unit
from tests.support import write, write_config

MINE = """
import numpy as np

class Mine:
    def fit(self, X, Y):
        self.n = Y.shape[1]
    def predict(self, X):
        return np.full((len(X), self.n), 1)
"""


@pytest.fixture
def store(cli):
    write("mine.py", MINE)
    cli("run", write_config("[baseline, mine.Mine]", folds=2, missing_labels=0.2), "--jobs", 1)
    return Store(Path("results/c"))


def verify(cli, n_units=99, status=0):
    return " ".join(cli("run", "c.yaml", "--verify", n_units, "--jobs", 1, status=status).stderr.split())


def files():
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path("results").rglob("*") if path.is_file()}


def test_a_copy_is_verified_unchanged_until_the_learner_gives_other_results(cli, store, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(shutil.copytree(".", tmp_path_factory.mktemp("elsewhere") / "copy"))
    before = files()
    write("mine.py", MINE + "UNUSED = 1\n")
    assert "Checked 3 of 4 stored units" in verify(cli, 3)
    write("mine.py", MINE.replace(", 1)", ", 0)"))
    told = verify(cli, status=1)
    assert "2 agreed, 2 disagreed" in told and "predicted labels" in told and "its code changed" in told
    assert files() == before


def test_tampering_is_caught(cli, store):
    flipped, swapped, lost, raised = store.read_manifest().slots
    unit, model = store.read_unit(flipped.key), store.read_model(flipped.key)
    unit.arrays["predicted"][0, 0] ^= 1
    store.write_unit(flipped.key, encode_unit(unit, model))
    store.write_unit(swapped.key, encode_unit(store.read_unit(swapped.key), model))
    store.unit_path(lost.key).unlink()
    text = store.scores_path.read_text()
    write(store.scores_path, text.replace("mine.Mine,0,1,micro_f1,0.", "mine.Mine,0,1,micro_f1,0.9"))
    told = verify(cli, status=1)
    assert f"{flipped.describe()}: the refit differs in its predicted labels" in told
    assert f"{swapped.describe()}: the refit differs in its model" in told
    assert f"{lost.describe()}: its file is missing" in told
    assert f"{raised.describe()}: scores.csv has other values than the unit for micro_f1" in told


def test_nothing_to_verify_is_an_error(cli):
    assert "no run to verify" in cli("run", write_config(), "--verify", 1, "--jobs", 1, status=2).stderr
    assert not Path("results").exists()
