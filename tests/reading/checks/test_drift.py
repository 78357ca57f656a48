"""New rows that are unlike the training rows."""

import numpy as np
import pandas as pd
import pytest

import mlrules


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
