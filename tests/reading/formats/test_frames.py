"""Any frame that offers Arrow's stream goes where one of pandas does."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mlrules


@pytest.fixture(scope="module")
def frames():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(200), "z": rng.random(200), "kind": rng.choice(["p", "q", "r"], 200)})
    X["note"] = [f"we {word} order {row}" for row, word in enumerate(rng.choice(["lost", "found"], 200))]
    return X, pd.DataFrame({"a": X.x > 0.5, "b": X.kind == "p", "c": X.note.str.contains("lost")}).astype(int)


def with_categories(frame):
    return pl.from_pandas(frame).with_columns(pl.col("^kind$").cast(pl.Categorical))


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, with_categories, lambda f: pa.table(f).to_reader()])
def test_columns_are_found_by_name(frames, convert):
    X, Y = frames
    model = mlrules.make_learner("br_pos", random_state=1).fit(convert(X), convert(Y))
    assert model.predict_frame(convert(X.iloc[:, ::-1])).equals(Y)
    assert model.score(convert(X), convert(Y.iloc[:, ::-1])) == 1
    assert mlrules.evaluate(model, convert(X.join(Y))).metrics["micro_f1"] == 1
    assert mlrules.load(convert(X.join(Y)), {"last": 3}).feature_names == tuple(X)


def test_a_null_among_booleans_is_missing():
    frame = pd.DataFrame({"paid": pd.array([True, None, False], "bool[pyarrow]"), "y": [0, 1, 0]})
    for given in (frame, pl.from_pandas(frame)):
        np.testing.assert_array_equal(mlrules.load(given, {"last": 1}).X.ravel(), [1, np.nan, 0])


def test_a_word_among_numbers_is_refused_as_in_a_file(frames):
    X, Y = frames
    with pytest.raises(mlrules.InputError, match="row 7: column 'x' has 'unknown'"):
        mlrules.make_learner("baseline").fit(X.assign(x=X.x.astype(object).mask(X.index == 7, "unknown")), Y)


def test_the_same_index_in_another_order_is_refused(frames):
    X, Y = frames
    model = mlrules.make_learner("baseline").fit(X, Y)
    for method in (model.fit, model.score):
        with pytest.raises(mlrules.InputError, match="different orders"):
            method(X, Y[::-1])


@pytest.mark.parametrize("y", ["a", 1, [["a"], ["a", "b"]] * 100, [[1], [0, 1]] * 100, {"a": 1}, np.zeros(200)])
def test_labels_that_are_no_matrix_are_refused(frames, y):
    with pytest.raises(mlrules.InputError):
        mlrules.make_learner("baseline").fit(frames[0], y)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_one_row_of_texts_is_predicted_as_among_others(dtype):
    notes = [f"please {verb} order number {n}" for n in range(30) for verb in ("refund", "send")]
    y = pd.DataFrame({"refund": [1, 0] * 30})
    learner = mlrules.make_learner("br_pos", random_state=0).fit(pd.DataFrame({"note": notes}), y)
    new = pd.DataFrame({"other": range(4), "note": pd.Series([" Refund! ", None, "send", "refund it"], dtype=dtype)})
    assert learner.predict(new)[:, 0].tolist() == [1, 0, 0, 1]
    assert [learner.predict(new.iloc[[row]]).item() for row in range(4)] == [1, 0, 0, 1]
