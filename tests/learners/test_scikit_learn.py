from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlrules
from mlrules.learners.baselines.chains import ChainEnsemble
from mlrules.learners.baselines.powerset import RAkEL
from mlrules.learners.named import LEARNERS

ESTIMATORS = [kind(random_state=0) for kind in dict.fromkeys(named.estimator for named in LEARNERS.values())]
for ensemble in ESTIMATORS:
    if isinstance(ensemble, ChainEnsemble):
        ensemble.n_chains = 2  # For speed.


NOT_0_1 = "it gives labels other than 0 and 1, which a label matrix cannot hold"
VECTOR = "it gives or expects a vector of classes, where we have a matrix of labels"
TWO_COLUMNS = "it expects two probability columns for one label; sparse input is tested in test_learners.py"
# Their predictions are not their scores rounded. Scored rules tune the threshold, a SeCo rule can win with a
# precision below 0.5, and in trees, as in CLUS, a score of exactly 0.5 predicts the label.
NOT_AT_A_HALF = (mlrules.ScoredRules, mlrules.MultiLabelSeCo, mlrules.PredictiveClusteringTrees)


def cannot_apply(estimator):
    reasons = {
        "check_estimators_dtypes": NOT_0_1,
        "check_classifier_data_not_an_array": NOT_0_1,
        "check_fit2d_1feature": NOT_0_1,
        "check_classifiers_one_label": VECTOR,
        "check_classifiers_classes": VECTOR,
        "check_classifiers_train": VECTOR,
        "check_classifier_not_supporting_multiclass": VECTOR,
        "check_estimator_sparse_array": TWO_COLUMNS,
        "check_estimator_sparse_matrix": TWO_COLUMNS,
    }
    if isinstance(estimator, mlrules.PredictiveClusteringTrees):
        reasons["check_classifiers_multilabel_output_format_predict_proba"] = (
            "as in CLUS, leaves can score exactly 0 or 1"
        )
    if isinstance(estimator, RAkEL):
        reasons["check_classifiers_multilabel_output_format_predict_proba"] = "a share of votes can be exactly 0 or 1"
    return reasons


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=cannot_apply)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    if isinstance(estimator, NOT_AT_A_HALF) and check.func.__name__ == "check_classifier_multioutput":
        # This tag leaves out just the comparison of rounded scores with predictions, which may hold by chance.
        tags = get_tags(estimator)
        tags.classifier_tags.poor_score = True
        monkeypatch.setattr(type(estimator), "__sklearn_tags__", lambda _: tags)
    check(estimator)


def test_model_selection(planted):
    X, Y = planted.to_frames()
    pipeline = make_pipeline(StandardScaler(), mlrules.BinaryRelevance(random_state=0))
    grid = GridSearchCV(pipeline, {"binaryrelevance__min_positives": [2, 500]}, scoring="f1_micro", cv=3)
    assert grid.fit(planted.X, Y).best_params_ == {"binaryrelevance__min_positives": 2}
    scores = cross_validate(
        mlrules.make_learner("forest_flat", n_trees=10), X, Y.iloc[:, :2], scoring=["roc_auc", "f1_macro"]
    )
    assert scores["test_roc_auc"].min() > 0.7
    assert cross_val_predict(mlrules.make_learner("seco_both"), X, Y, method="predict_proba").shape == Y.shape


def test_frames_are_matched_by_name_and_category(planted):
    X, Y = planted.to_frames()
    learner = mlrules.make_learner("br_pos", random_state=0).fit(X, Y)
    other = X.iloc[:, ::-1].assign(colour=X.colour.astype(str), extra=1)
    np.testing.assert_array_equal(learner.predict(other), learner.predict(X))
    unseen, missing = (X.assign(colour=pd.Categorical([value] * len(X))) for value in ("pink", None))
    np.testing.assert_array_equal(learner.predict(unseen), learner.predict(missing))
    with pytest.raises(mlrules.InputError, match="needs the column 'x1'"):
        learner.predict(X.drop(columns="x1"))


def test_another_base_classifier(planted, tmp_path):
    X, Y = planted.X, planted.Y
    ours = mlrules.BinaryRelevance(base_estimator=LogisticRegression()).fit(X, Y)
    np.testing.assert_allclose(
        ours.predict_proba(X), OneVsRestClassifier(LogisticRegression()).fit(X, Y).predict_proba(X)
    )
    stacked = mlrules.StackedBinaryRelevance(base_estimator=LogisticRegression(), iterations=1).fit(X, Y)
    by_hand = (
        LogisticRegression().fit(np.hstack([X, Y[:, 1:]]), Y[:, 0]).predict(np.hstack([X, ours.predict(X)[:, 1:]]))
    )
    np.testing.assert_array_equal(stacked.predict(X)[:, 0], by_hand)
    with pytest.raises(mlrules.InputError, match="pickle"):
        mlrules.save_model(ours, tmp_path / "m.json")


DAYS = pd.date_range("2024", periods=60)


@pytest.mark.parametrize("cells", [DAYS.date, DAYS.to_period("D"), DAYS - DAYS[0], list(map(Decimal, range(60)))])
def test_ordered_columns_stay_ordered(cells):
    X, Y = pd.DataFrame({"t": cells}), np.arange(60)[:, None] > 30
    kind = "numeric" if isinstance(cells[0], pd.Timedelta | Decimal) else "date"
    data = mlrules.load(X.assign(y=Y), {"last": 1}, columns={"t": kind})
    assert mlrules.make_learner("tree_flat").fit(data).model_.size() == {"n_splits": 1}


def test_categories_are_never_mistaken_for_their_positions():
    X = pd.DataFrame({"c": pd.Categorical(np.arange(60) % 3 + 1), "b": np.arange(60) % 2 == 0})
    Y = np.column_stack([X.c == 1, X.b])
    learner = mlrules.make_learner("br_pos", random_state=0).fit(X, Y)
    np.testing.assert_array_equal(learner.predict(X.astype(int)), Y)
    with pytest.raises(mlrules.InputError, match="give it a frame"), pytest.warns(UserWarning):
        learner.predict(X.to_numpy(float))
    with pytest.raises(mlrules.InputError, match="in a frame"), pytest.warns(UserWarning):
        learner.predict([["red", "no"]])
    assert not learner.predict(X.assign(c=9))[:, 0].any()
