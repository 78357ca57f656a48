"""Fitting a model on a user's table: the work of `fit`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from sklearn.base import clone

from mlrules.base import progress
from mlrules.base.errors import InputError, listing
from mlrules.base.notices import note, tell
from mlrules.base.remedies import how_to, how_to_read, option
from mlrules.data.dataset import Dataset
from mlrules.learners.estimator import Learner
from mlrules.learners.forbidding import Forbid, restricted
from mlrules.learners.named import LEARNERS, make_learner
from mlrules.reading.checks.leakage import deciding_columns
from mlrules.workflow import precision
from mlrules.workflow.fit_summary import FitSummary
from mlrules.workflow.holdout import hold_out
from mlrules.workflow.judging import judge
from mlrules.workflow.reliance import main_columns


def fit(
    data: Dataset,
    learner: str | Learner = "scored_rules",
    *,
    holdout: float | None = None,
    holdout_by: Any = None,
    forbid: Forbid | None = None,
    min_precision: float | Mapping[str, float] | None = None,
    rules: str | Path | None = None,
    extend: bool = False,
) -> Learner:
    """Fit a learner on all rows, and judge it on rows that a second fit has not seen, as `mlrules fit` does.

    Returns the fitted estimator. Print its `summary_` for the judgement.

    Parameters
    ----------
    data : from `mlrules.load`.
    learner : a name, or an estimator from `make_learner`, which is copied. Without a `random_state` it gets 1.
    holdout : the share of the rows to judge by; 0 for none. By default 0.2; on large data, after a fit on a sample.
    holdout_by : hold out the latest rows, by a column's name or by a date or number for each row.
    forbid : what the model must not use, such as ``["zip", "subject:dear,regards"]``
        or ``{"zip": None, "subject": ["dear", "regards"]}``.
    min_precision : the precision that every label must reach, or some, as in ``{"refund": 0.9}``. A label that
        cannot is not predicted.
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
    wanted = precision.wanted_precisions({} if min_precision is None else min_precision, plain, data)
    # A file's rules have mostly been learned from these very rows, so no part of them is unseen.
    is_unjudged = rules is not None and holdout is None and holdout_by is None
    held_out = hold_out(data, 0 if is_unjudged else holdout, holdout_by, 0 if wanted else plain.relative_cost())
    allowed = restricted(data, forbid or ())
    unfitted = _with_rules(plain, rules, extend)

    # This fit comes first, since it is the one to find mistakes in a rules file.
    fitted = clone(unfitted).fit(allowed)
    _check_given_rules(fitted, allowed, wanted)
    summary = judge(unfitted, allowed, held_out, wanted)
    cuts = {label: summary.targets[data.label_names[label]].cut for label in wanted}
    fitted.model_ = precision.with_cuts(fitted.model_, cuts)
    fitted.origin_ = replace(
        fitted.origin_,
        rules_file="" if rules is None else Path(rules).name,
        forbidden=dict(allowed.forbidden),
        judgement=summary.judgement,
        min_precision={name: target.wanted for name, target in summary.targets.items()},
    )
    if isinstance(learner, str):
        note_name(fitted, learner)
    _look_at_model(summary, fitted, allowed)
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
            raise InputError(f"{option('extend')} learns rules beside those of a file; name it with {option('rules')}")
        return learner
    from mlrules.export.rules_file import learner_with_rules

    return learner_with_rules(Path(rules), learner, extend)


def _check_given_rules(fitted: Learner, data: Dataset, wanted: Mapping[int, float]) -> None:
    """A rules file brings its own words and its own kind of model, which the other settings may not suit."""
    model = fitted.model_
    used = [model.features[index] for index in sorted(model.used_features())]
    if clashes := [feature.name for feature in used if data.forbids(feature)]:
        raise InputError(f"the rules file tests what is forbidden: {listing(clashes)}; remove it there, or allow it")
    if wanted and model.with_thresholds({}) is None:
        raise InputError(f"min precision: {precision.NO_THRESHOLDS}, and the rules file holds a list; leave it out")


def _look_at_model(summary: FitSummary, fitted: Learner, data: Dataset) -> None:
    """What the final model makes of its training rows."""
    model = fitted.model_
    with progress.quietly():
        table = fitted.model_rows(data)
    predicted = model.predict(table).labels
    labels = np.array(model.labels, dtype=object)
    summary.never_predicted = labels[~predicted.any(axis=0)].tolist()
    summary.always_predicted = labels[predicted.all(axis=0)].tolist()
    summary.main_columns = main_columns(model, fitted.schema_, table, predicted)
    summary.deciding_columns = deciding_columns(data, {model.features[index].name for index in model.used_features()})


def _advise(summary: FitSummary, learner: Learner, data: Dataset) -> None:
    """Tell of what a user would not expect, and of the setting that changes it."""
    if not getattr(learner, "use_dates", False) and (dates := data.schema.unasked_dates):
        text = f"no rule tests the date {listing(map(repr, dates))}, since new rows lie beyond it"
        tell(note(text, f"to allow that, {how_to_read(dates[0], 'date')}"))
    has_other_objective = getattr(learner, "optimize", None) not in (None, "macro_f1")
    if has_other_objective and set(summary.never_predicted).difference(summary.targets):
        remedy = how_to("params", {"optimize": "macro_f1"})
        summary.remarks.append(f"To give rare labels a chance, at a cost in precision, {remedy}")
