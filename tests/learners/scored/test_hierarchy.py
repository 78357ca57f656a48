"""Scored rules under a given hierarchy."""

from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

import mlrules
from mlrules.export.rules_file import file_of
from mlrules.export.text import model_as_text

PARENTS = {"dog": "mammal", "cat": "mammal", "mammal": "warm", "warm": "animal"}  # "warm" is no label.
LABELS = ["dog", "plant", "animal", "cat", "mammal"]


def rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((n_rows, 3)).round(2), columns=["a", "b", "c"])
    noisy = frame + rng.normal(0, 0.15, frame.shape)
    animal = noisy.a > 0.4
    mammal = animal & (noisy.b > 0.4)
    return frame.assign(
        dog=mammal & (noisy.c > 0.5), plant=~animal, animal=animal, cat=mammal & (noisy.c <= 0.5), mammal=mammal
    )


@pytest.fixture(scope="module")
def data():
    return replace(mlrules.load(rows(600, 0), {"names": LABELS}), parents=PARENTS)


@pytest.fixture(scope="module")
def model(data):
    return mlrules.fit(data)


def given(text, data, tmp_path):
    (tmp_path / "my.rules").write_text(text)
    return mlrules.fit(data, rules=tmp_path / "my.rules")


def test_no_label_outdoes_its_parent(model):
    new = rows(2000, 1)
    for figures in (model.predict_frame(new), pd.DataFrame(model.predict_proba(new), columns=LABELS)):
        for child, parent in [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal")]:
            assert (figures[child] <= figures[parent]).all()
    assert model.predict_frame(new).dog.mean() > 0.1


def test_show_nests_the_labels(model):
    headings = [
        line.split(" needs")[0]
        for line in model_as_text(file_of(model)).splitlines()
        if " needs " in line and "(present" in line
    ]
    assert headings == ["plant", "animal", "|  mammal", "|  |  dog", "|  |  cat"]


def test_points_do_not_give_a_label_without_its_parent_but_always_gives_both(data, tmp_path):
    needs = "".join(f"{label} needs 5\n" for label in LABELS)
    text = f"at least one label: yes\n{needs}if c > 0.5 then dog +9, plant +1\nif b > 0.9 then always cat"
    new = pd.DataFrame({"a": [0, 0], "b": [0, 1], "c": [1, 0]})
    fitted = given(text, data, tmp_path)
    assert fitted.predict(new).tolist() == [[0, 1, 0, 0, 0], [0, 0, 1, 1, 1]]
    reasons = fitted.model_.reasons(fitted.model_rows(new), np.array([[1, 0, 0, 0, 0], [0] * 5]) > 0)
    assert "animal above it is not given" in [reason.text for reason in reasons]
    assert mlrules.to_rules(given(mlrules.to_rules(fitted), data, tmp_path)).count(": always") == 3


def test_a_stored_model_and_its_query_keep_the_hierarchy(model, tmp_path):
    mlrules.save_model(model, tmp_path / "model.json")
    stored, new = mlrules.load_model(tmp_path / "model.json"), rows(500, 2)[["a", "b", "c"]]
    database = duckdb.connect()
    database.register("things", new)
    found = database.sql(mlrules.to_sql(stored, dialect="duckdb", table="things", confidence=True)).df()
    assert (found[LABELS].to_numpy() == model.predict(new)).all()
    assert np.allclose(found.confidence, model.predict_confidence(new))
