"""Columns that give the labels away, duplicate rows, and new rows that are unlike the training rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mlrules
from mlrules.data.table import Feature, Table
from mlrules.learners.training import Training
from mlrules.reading.duplicates import count_duplicates

TOPICS = ["billing", "late delivery", "login", "returns"]
LABELS = {"pattern": "Topic*"}


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    Y = rng.random((300, 4)) < 0.3
    frame = pd.DataFrame(Y.astype(int), columns=[f"Topic [{topic}]" for topic in TOPICS])
    others = {"age": rng.integers(18, 80, 300), "spent": rng.random(300), "region": rng.choice(list("nesw"), 300)}
    return frame.assign(**others, member=rng.integers(0, 2, 300), visits=rng.integers(0, 4, 300)), Y


def warnings_of(frame):
    return [notice for notice in mlrules.load(frame, LABELS, text="words").notices if notice.startswith("warning")]


SUMMARIES = {
    "any label": lambda Y: Y.any(axis=1) ^ (np.arange(len(Y)) < 5),
    "any label, in all but 5": lambda Y: np.where(Y.any(axis=1) ^ (np.arange(len(Y)) < 5), "no", "yes"),
    "counts": lambda Y: Y.sum(axis=1),
    "by name": lambda Y: ["; ".join(np.roll(np.array(TOPICS)[row], turn)) for turn, row in enumerate(Y)],
    "which labels": lambda Y: [f"code {number}" for number in Y @ [1, 2, 4, 8]],
}


@pytest.mark.parametrize("finding", SUMMARIES)
def test_a_summary_of_the_labels_is_pointed_out(survey, finding):
    frame, Y = survey
    assert not warnings_of(frame)
    (warning,) = warnings_of(frame.assign(summary=SUMMARIES[finding](Y)))
    assert "'summary' gives the labels away" in warning and finding in warning


def test_a_good_feature_is_no_giveaway(survey):
    frame, Y = survey
    prose = [f"we wrote on day {day} about {' and '.join(np.array(TOPICS)[row])}" for day, row in enumerate(Y)]
    assert not warnings_of(frame.assign(hint=Y.any(axis=1) ^ (np.arange(300) < 40), message=prose))


def test_words_that_only_empty_documents_lack_are_no_giveaway(survey):
    frame, Y = survey
    assert not warnings_of(frame.assign(**dict.fromkeys(["the", "a", "of", "to", "and", "in"], Y.any(axis=1))))


def test_duplicates_count_whatever_their_identifier_but_not_where_rows_must_repeat(survey):
    frame, _ = survey
    (warning,) = warnings_of(pd.concat([frame, frame.head(7)]).assign(id=range(307)))
    assert "7 duplicate rows among 307" in warning
    assert not warnings_of(frame.drop(columns=["age", "spent"]))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_duplicates_and_extremes_agree_with_pandas(form):
    rng = np.random.default_rng(1)
    X = rng.choice([0, 0, 1, 2, -4, np.nan], (60, 40))[rng.integers(0, 60, 90)]
    X[:, 0] += 5
    Y = (rng.random((90, 2)) < 0.2).astype(np.uint8)
    data = mlrules.Dataset("", Table(form(X), tuple(Feature(f"x{i}") for i in range(40))), Y, ("a", "b"))
    assert count_duplicates(data, ()) == pd.DataFrame(np.hstack([X, Y])).duplicated().sum() > 0
    extremes = [
        column.profile.extremes for column in Training.of(data).schema_for(range(len(data.table.features))).columns
    ]
    assert extremes == list(zip(np.nanmin(X, axis=0), np.nanmax(X, axis=0), strict=True))


def machines(seed):
    rng = np.random.default_rng(seed)
    words = ["the", "pump", "is", "loud", "and", "very", "slow", "today"]
    X = pd.DataFrame({"kelvin": rng.normal(300, 2, 200).round(1), "make": rng.choice(["ab", "cd", "ef"], 200)})
    X = X.assign(note=[" ".join(rng.choice(words, 5)) for _ in range(200)], unused=1.0)
    return X, pd.DataFrame({"hot": X.kelvin > 301, "odd": X.make == "ab", "noisy": X.note.str.contains("loud")})


@pytest.fixture(scope="module")
def model():
    return mlrules.BinaryRelevance(random_state=1).fit(*machines(0))


@pytest.mark.parametrize(
    ("column", "cells", "finding"),
    [
        ("kelvin", 27.0, "far out of range"),
        ("kelvin", np.nan, "mostly blank"),
        ("make", "", "mostly blank"),
        ("make", "zz", "mostly unknown values"),
        ("note", "", "mostly blank"),
        ("note", "die Pumpe ist laut", "mostly unknown words"),
    ],
)
def test_unlike_rows_get_a_warning(model, cli, caplog, column, cells, finding):
    X = machines(1)[0].assign(**{column: cells})
    model.predict(X)
    (warning,) = [message for message in caplog.messages if "unlike" in message]
    assert repr(column) in warning and finding in warning
    mlrules.save_model(model, "m.json")
    X.to_csv("new.csv", index=False)
    assert warning in cli("predict", "m.json", "new.csv").stderr


def test_ordinary_rows_and_unused_columns_get_none(model, caplog):
    X = machines(1)[0].assign(unused=np.nan)
    for rows in [X, X.head(1).assign(kelvin=np.nan), *(X.iloc[[row]] for row in range(30))]:
        model.predict(rows)
    assert not caplog.messages


def test_an_array_is_checked_too(caplog):
    X, Y = machines(0)
    kelvin = X[["kelvin"]].to_numpy()
    mlrules.BinaryRelevance(random_state=1).fit(kelvin, Y[["hot"]]).predict(kelvin[:1] - 273.15)
    assert "far out of range" in caplog.text
