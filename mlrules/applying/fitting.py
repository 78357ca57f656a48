"""Fitting a model on a user's table: the work of `fit`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.base import clone

from mlrules.applying import precision
from mlrules.applying.fit_summary import FitSummary, Target
from mlrules.applying.holdout import Split, fitted_on, quietly, split_rows
from mlrules.base import progress
from mlrules.base.errors import InputError, listing
from mlrules.base.progress import log
from mlrules.data.dataset import Dataset
from mlrules.learners.estimator import Learner
from mlrules.learners.forbidding import Forbid, RestrictedDataset, restricted
from mlrules.learners.named import LEARNERS, make_learner
from mlrules.learners.scored.scored_rules import ScoredRules
from mlrules.learners.scored.usable import unused_dates
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.tree import TreeModel
from mlrules.reading.options import how_to_set


def fit(
    data: Dataset,
    learner: str | Learner = "scored_rules",
    *,
    holdout: float | None = None,
    holdout_by: Any = None,
    forbid: Forbid | None = None,
    min_precision: Mapping[str, float] | None = None,
    rules: str | Path | None = None,
    extend: bool = False,
) -> Learner:
    """Fit a learner on all rows, and judge it on rows that a second fit has not seen, as `mlrules fit` does.

    Returns the fitted estimator. Print its `summary_` for the judgement.

    Parameters
    ----------
    data : from `mlrules.load`.
    learner : a name, or an estimator from `make_learner`, which is copied. Without a `random_state` it gets 1.
    holdout : the share of the rows to judge by; 0 for none. By default 0.2, where a second fit is cheap.
    holdout_by : hold out the latest rows, by a column's name or by a date or number for each row.
    forbid : what the model must not use, such as ``["zip", "subject:dear,regards"]``
        or ``{"zip": None, "subject": ["dear", "regards"]}``.
    min_precision : for some labels, the precision to set their thresholds for, such as ``{"refund": 0.9}``.
    rules : a rules file to make the model from.
    extend : learn further rules beside those of the file.

    Examples
    --------
    >>> from mlrules import load
    >>> summary = fit(load("digits"), "tree_flat").summary_
    >>> summary.metrics["micro_f1"] > summary.baseline["micro_f1"]
    True
    """
    if not isinstance(data, Dataset):
        raise InputError(f"fit takes a data set, not a {type(data).__name__}; make one with mlrules.load")
    plain = _seeded(learner)
    wanted = precision.wanted_precisions(min_precision or {}, plain, data)
    # A file's rules have mostly been learned from these very rows, so no part of them is unseen.
    is_unjudged = rules is not None and holdout is None and holdout_by is None
    split = split_rows(data, plain, 0 if is_unjudged else holdout, holdout_by)
    allowed = restricted(data, forbid or ())
    unfitted = _with_rules(plain, rules, extend)

    # This fit comes first, since it is the one to find mistakes in a rules file.
    fitted = clone(unfitted).fit(allowed)
    _check_given_rules(fitted, allowed, wanted)
    summary = _judge(unfitted, allowed, split, wanted)
    cuts = {label: summary.targets[data.label_names[label]].cut for label in wanted}
    fitted.model_ = precision.with_cuts(fitted.model_, cuts)
    fitted.origin_ = replace(
        fitted.origin_,
        rules_file="" if rules is None else Path(rules).name,
        forbidden=dict(allowed.forbidden),
        min_precision={name: target.wanted for name, target in summary.targets.items() if target.cut.is_reached},
    )
    if isinstance(learner, str):
        note_name(fitted, learner)
    _name_constant_labels(summary, fitted, allowed)
    summary.forbidden = fitted.origin_.forbidden
    if rules is None:
        _advise(summary, plain, allowed)
    elif summary.metrics or summary.targets:
        summary.remarks.append("If the file's rules came from these same rows, the figures flatter them.")
    elif is_unjudged:
        summary.remarks.append("To judge these rules, use `mlrules evaluate` on rows that they were not made from.")
    fitted.summary_ = summary
    return fitted


def note_name(fitted: Learner, name: str) -> None:
    """Record the learner's name in the model, unless a rules file has made it a model of another kind."""
    if fitted.origin_.estimator == LEARNERS[name].estimator.__name__:
        fitted.origin_ = replace(fitted.origin_, learner=name)


def _seeded(learner: str | Learner) -> Learner:
    """An unfitted copy, with which the same call gives the same model."""
    if not isinstance(learner, str | Learner):
        raise InputError(f"learner cannot be a {type(learner).__name__}; give a name, or what make_learner returns")
    copy = make_learner(learner) if isinstance(learner, str) else clone(learner)
    if copy.random_state is None:
        copy.random_state = 1
    return copy


def _with_rules(learner: Learner, rules: str | Path | None, extend: bool) -> Learner:
    if rules is None:
        if extend:
            raise InputError("--extend learns rules beside those of a file; name it with --rules FILE")
        return learner
    from mlrules.applying.rules_file import learner_with_rules

    return learner_with_rules(Path(rules), learner, extend)


def _check_given_rules(fitted: Learner, data: RestrictedDataset, wanted: Mapping[int, float]) -> None:
    """A rules file brings its own words and its own kind of model, which the other settings may not suit."""
    model = fitted.model_
    used = [model.features[index] for index in sorted(model.used_features())]
    if clashes := [feature.name for feature in used if data.forbids(feature)]:
        raise InputError(f"the rules file tests what is forbidden: {listing(clashes)}; remove it there, or allow it")
    if wanted and not isinstance(model, Scoreboard | TreeModel):
        raise InputError(f"min precision: {precision.NO_THRESHOLDS}, and the rules file holds a list; leave it out")


def _judge(learner: Learner, data: Dataset, split: Split, wanted: Mapping[int, float]) -> FitSummary:
    """All that takes further fits: the measures on the held-out rows, and the thresholds for `wanted` precisions."""
    summary = FitSummary(split.held_out, split.about)
    training, held_out = split.training, split.held_out
    if not wanted and not len(held_out):
        return summary
    scores = np.zeros(data.Y.shape)  # Each row's are from a model that has not seen it.
    predicted = np.zeros_like(data.Y[held_out])
    with progress.task("Judging on held-out rows") as report, quietly():
        if wanted:
            for n_done, (fold, fold_scores) in enumerate(precision.scored_folds(learner, data, training), 1):
                scores[fold] = fold_scores
                report(n_done, precision.N_FOLDS + 1)
        if len(held_out):
            judged = fitted_on(learner, data, training)
            # Not even its thresholds may know the rows that it is judged on.
            cuts = precision.find_cuts(data.Y[training], scores[training], wanted)
            model = precision.with_cuts(judged.model_, cuts)
            predicted, scores[held_out] = model.predict(judged._rows(data.take(held_out)))
            summary.measure(data.Y[training], data.Y[held_out], predicted)
    for label, cut in precision.find_cuts(data.Y, scores, wanted).items():
        is_right = data.Y[held_out, label][predicted[:, label] > 0]
        summary.targets[data.label_names[label]] = Target(wanted[label], cut, len(is_right), int(is_right.sum()))
    return summary


def _name_constant_labels(summary: FitSummary, fitted: Learner, data: Dataset) -> None:
    with quietly():
        predicted = fitted.predict(data)
    labels = np.array(fitted.model_.labels, dtype=object)
    summary.never_predicted = labels[~predicted.any(axis=0)].tolist()
    summary.always_predicted = labels[predicted.all(axis=0)].tolist()


def _advise(summary: FitSummary, learner: Learner, data: Dataset) -> None:
    """Tell of what a user would not expect, and of the setting that changes it."""
    if isinstance(learner, ScoredRules) and not learner.use_dates and (dates := unused_dates(data.schema)):
        log.warning(
            "rules do not test the date %s, since new rows lie beyond it; to let them, %s",
            listing(map(repr, dates)),
            how_to_set(dates[0], "date"),
        )
    objective = getattr(learner, "optimize", None)
    if not objective:
        return
    if objective != "macro_f1" and set(summary.never_predicted).difference(summary.targets):
        summary.remarks.append("To give rare labels a chance, at a cost in precision: --param optimize=macro_f1")
    # Where the features tell nothing, F1 is highest if a label is always predicted, however rare it is.
    shares = dict(zip(data.label_names, data.Y.mean(axis=0), strict=True))
    if blanket := [name for name in summary.always_predicted if shares[name] < 0.5 and name not in summary.targets]:
        log.warning(
            "warning: predicted for every row, though most rows lack it: %s. The features do not tell its rows apart, "
            "and then this is best for %s. To predict only what is likely, pass --param optimize=hamming_accuracy",
            listing(map(repr, blanket)),
            objective,
        )
