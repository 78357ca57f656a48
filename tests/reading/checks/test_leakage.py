"""Columns that give the labels away, and rows that no split may part."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.experiment.folds import make_folds
from mlrules.reading.checks.duplicates import find_copies

TOPICS = ["billing", "late delivery", "login", "returns"]
LABELS = {"pattern": "Topic*"}


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    Y = rng.random((300, 4)) < 0.3
    frame = pd.DataFrame(Y.astype(int), columns=[f"Topic [{topic}]" for topic in TOPICS])
    others = {"age": rng.integers(18, 80, 300), "spent": rng.random(300), "region": rng.choice(list("nesw"), 300)}
    return frame.assign(**others, member=rng.integers(0, 2, 300), visits=rng.integers(0, 4, 300)), Y


def notices_of(frame):
    return mlrules.load(frame, LABELS).notices


SUMMARIES = {
    "any label": lambda Y: Y.any(axis=1) ^ (np.arange(len(Y)) < 5),
    "any label, in all but 5": lambda Y: np.where(Y.any(axis=1) ^ (np.arange(len(Y)) < 5), "no", "yes"),
    "counts": lambda Y: Y.sum(axis=1),
    "by name": lambda Y: ["; ".join(np.roll(np.array(TOPICS)[row], turn)) for turn, row in enumerate(Y)],
    "which labels": lambda Y: [f"code {number}" for number in Y @ [1, 2, 4, 8]],
}


@pytest.mark.parametrize("finding", SUMMARIES)
def test_a_summary_of_the_labels_is_left_out_unless_it_is_asked_for(survey, finding):
    frame, Y = survey
    assert not notices_of(frame)
    frame = frame.assign(summary=SUMMARIES[finding](Y))
    data = mlrules.load(frame, LABELS)
    assert "summary" not in data.feature_names
    assert "'summary' was left out" in data.notices[-1] and finding in data.notices[-1]
    assert "summary" in mlrules.load(frame, LABELS, columns={"summary": "nominal"}).feature_names


def test_a_good_feature_is_no_giveaway(survey):
    frame, Y = survey
    prose = [f"we wrote on day {day} about {' and '.join(np.array(TOPICS)[row])}" for day, row in enumerate(Y)]
    assert not notices_of(frame.assign(hint=Y.any(axis=1) ^ (np.arange(300) < 40), message=prose))


def test_words_that_only_empty_documents_lack_are_no_giveaway(survey):
    frame, Y = survey
    assert not notices_of(frame.assign(**dict.fromkeys(["the", "a", "of", "to", "and", "in"], Y.any(axis=1))))


def test_duplicates_count_whatever_their_identifier_but_not_where_rows_must_repeat(survey):
    frame, _ = survey
    data = mlrules.load(pd.concat([frame, frame.head(7)]).assign(id=range(307)), LABELS)
    assert data.groups[:7].tolist() == data.groups[300:].tolist() and len(set(data.groups)) == 300
    assert mlrules.load(frame.drop(columns=["age", "spent"]), LABELS).groups is None


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_copies_agree_with_pandas(form):
    rng = np.random.default_rng(1)
    X = rng.choice([0, 0, 1, 2, -4, np.nan], (60, 40))[rng.integers(0, 60, 90)]
    X[:, 0] += 5
    firsts = find_copies(Table(form(X), tuple(Feature(f"x{i}") for i in range(40))), list(range(40)))
    assert (firsts != np.arange(90)).tolist() == pd.DataFrame(X).duplicated().tolist()


def customers(n_customers=60, n_visits=6):
    """Each customer has labels of their own, which a code that they keep gives away."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(n_customers), n_visits)
    Y = (rng.random((n_customers, 2)) < 0.4).astype(int)[who]
    columns = {"customer_id": [f"C{n}" for n in who], "height": rng.random(n_customers)[who]}
    return pd.DataFrame(columns | {"noise": rng.random(len(who)), "a": Y[:, 0], "b": Y[:, 1]}), who


@pytest.mark.parametrize("name", ["customer_id", "shop"])
def test_rows_of_one_customer_stay_on_one_side_of_every_split(name, monkeypatch):
    frame, who = customers()
    frame = frame.rename(columns={"customer_id": name})
    data = mlrules.load(frame, {"last": 2}, groups="shop" if name == "shop" else None)
    assert data.feature_names == ("height", "noise")
    parts = []
    take = mlrules.Dataset.take
    monkeypatch.setattr(mlrules.Dataset, "take", lambda self, rows: parts.append(take(self, rows)) or parts[-1])
    summary = mlrules.fit(data, "tree_flat", min_precision=0.9).summary_
    assert summary.metrics["micro_f1"] < 0.7
    assert len(parts) > 8
    for part in parts:
        assert set(np.unique(part.X[:, 0], return_counts=True)[1]) == {6}
    for rows in make_folds(data, "stratified", 5, 1, 0, 0.2):
        assert not set(who[rows]) & set(np.delete(who, rows))


def test_the_summary_names_a_code_that_decides_a_label():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"outcome": rng.integers(0, 6, 400), "x": rng.random(400), "z": rng.random(400)})
    frame = frame.assign(a=frame.outcome == 3, b=(frame.x > 0.5) ^ (rng.random(400) < 0.2))
    summary = mlrules.fit(mlrules.load(frame, {"last": 2})).summary_
    assert "'outcome' decides 'a'" in str(summary)
    assert set(summary.main_columns[:2]) == {"x", "outcome"}
