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
from mlrules.base.remedies import how_to, how_to_read
from mlrules.base.text import count
from mlrules.data.dataset import Dataset
from mlrules.export.rules_file import file_of
from mlrules.learners.estimator import Learner
from mlrules.learners.forbidding import Forbid, restricted
from mlrules.learners.named import LEARNERS, make_learner
from mlrules.models.changes import changes, in_short
from mlrules.models.file import ModelFile
from mlrules.models.rule import RuleModel
from mlrules.models.scoreboard import Scoreboard
from mlrules.reading.checks.leakage import deciding_columns
from mlrules.reading.loading import load_with
from mlrules.reading.options import Earlier, ReadingOptions
from mlrules.workflow import precision
from mlrules.workflow.carrying import as_earlier, learner_of, start_of
from mlrules.workflow.fit_summary import FitSummary
from mlrules.workflow.holdout import hold_out
from mlrules.workflow.judging import judge
from mlrules.workflow.reliance import main_columns


def fit(
    data: Any,
    learner: str | Learner | None = None,
    *,
    holdout: float | None = None,
    holdout_by: Any = None,
    forbid: Forbid | None = None,
    min_precision: float | Mapping[str, float] | None = None,
    rules: str | Path | None = None,
    extend: bool = False,
    earlier: Learner | None = None,
) -> Learner:
    """Fit a learner on all rows, and judge it on rows that a second fit has not seen, as `mlrules fit` does.

    Returns the fitted estimator. Print its `summary_` for the judgement.

    Parameters
    ----------
    data : from `mlrules.load`. With `earlier` also a path or a frame, which is read as that model's data was.
    learner : a name, or an estimator from `make_learner`, which is copied. Without a `random_state` it gets 1.
        By default scored rules, or the learner of `earlier` with its settings.
    holdout : the share of the rows to judge by; 0 for none. By default 0.2; on large data, after a fit on a sample.
    holdout_by : hold out the latest rows, by a column's name or by a date or number for each row.
    forbid : what the model must not use, such as ``["zip", "subject:dear,regards"]``
        or ``{"zip": None, "subject": ["dear", "regards"]}``.
    min_precision : the precision that every label must reach, or some, as in ``{"refund": 0.9}``. A label that
        cannot is not predicted.
    rules : a rules file to make the model from.
    extend : learn further rules beside those of the file.
    earlier : a fitted model to carry forward. What `rules` changes in it is a correction, and the new model keeps
        all corrections, forbidden columns and precisions. Learned rules stay while they pay, with fresh points.

    Examples
    --------
    >>> from mlrules import load
    >>> summary = fit(load("digits"), "tree_flat").summary_
    >>> summary.metrics["micro_f1"] > summary.baseline["micro_f1"]
    True
    """
    before = None if earlier is None else file_of(earlier)
    data = _data_set(data, before)
    if learner is None:
        learner = "scored_rules" if earlier is None else learner_of(earlier)
    plain = _seeded(learner)
    start = start_of(plain, data, rules, extend, before)
    wanted = precision.wanted_precisions(start.precisions, plain, data)
    wanted |= precision.wanted_precisions({} if min_precision is None else min_precision, plain, data)
    # A file's rules have mostly been learned from these very rows, so no part of them is unseen.
    is_given = rules is not None and earlier is None
    is_unjudged = is_given and holdout is None and holdout_by is None
    held_out = hold_out(data, 0 if is_unjudged else holdout, holdout_by, 0 if wanted else plain.relative_cost())
    allowed = restricted(data, forbid or (), start.forbidden)

    # This fit comes first, since it is the one to find mistakes in a rules file.
    fitted = clone(start.learner).fit(allowed)
    _check_given_rules(fitted, allowed, wanted)
    summary = judge(start.judge, allowed, held_out, wanted)
    cuts = {label: summary.targets[data.label_names[label]].cut for label in wanted}
    fitted.model_ = precision.with_cuts(fitted.model_, cuts)
    fitted.origin_ = replace(
        fitted.origin_,
        rules_file=Path(rules).name if rules else before.origin.rules_file if before else "",
        forbidden=dict(allowed.forbidden),
        judgement=summary.judgement,
        min_precision={name: target.wanted for name, target in summary.targets.items()},
    )
    if name := learner if isinstance(learner, str) else before and before.origin.learner:
        note_name(fitted, name)
    _look_at_model(summary, fitted, allowed)
    summary.forbidden = fitted.origin_.forbidden
    if before:
        summary.remarks += _what_changed(before, fitted)
    if not is_given:
        _advise(summary, plain, allowed)
    elif summary.metrics or summary.targets:
        summary.remarks.append("If the file's rules came from these same rows, the figures flatter them.")
    elif is_unjudged:
        summary.remarks.append("To judge these rules, evaluate them on rows that they were not made from.")
    fitted.summary_ = summary
    return fitted


def _data_set(data: Any, earlier: ModelFile | None) -> Dataset:
    if earlier is None:
        if not isinstance(data, Dataset):
            raise InputError(f"fit takes a data set, not a {type(data).__name__}; make one with mlrules.load")
        return data
    if not isinstance(data, Dataset):
        data = load_with(data, ReadingOptions().after(Earlier(earlier.schema, earlier.model.labels)))
    return as_earlier(data, earlier)


def _what_changed(earlier: ModelFile, fitted: Learner) -> list[str]:
    model, origin = fitted.model_, fitted.origin_
    if not (isinstance(earlier.model, RuleModel) and isinstance(model, RuleModel)):
        return []
    lines = [f"Against the earlier model. {in_short(changes(earlier.model, model, fitted.schema_.renamed))}"]
    if isinstance(model, Scoreboard):
        n_rules = sum(len(rule.by_hand) for rule in model.scored_rules()) + len(model.overrides)
        counts = {"rule": n_rules, "need": len(origin.needs_by_hand)}
        kept = [f"{count(n, noun)} by hand" for noun, n in counts.items() if n]
        if n_rejected := sum(map(len, origin.rejected.values())):
            kept.append(count(n_rejected, "rejection"))
        if kept:
            lines.append(f"It keeps {', '.join(kept)}.")
    return lines


def note_name(fitted: Learner, name: str) -> None:
    """Record the learner's name in the model, unless a rules file has made it a model of another kind."""
    if name in LEARNERS and fitted.origin_.estimator == LEARNERS[name].estimator.__name__:
        fitted.origin_ = replace(fitted.origin_, learner=name)


def _seeded(learner: str | Learner) -> Learner:
    """An unfitted copy, with which the same call gives the same model."""
    if not isinstance(learner, str | Learner):
        raise InputError(f"learner cannot be a {type(learner).__name__}; give a name, or what make_learner returns")
    copy = make_learner(learner) if isinstance(learner, str) else clone(learner)
    if copy.random_state is None:
        copy.random_state = 1
    return copy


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
