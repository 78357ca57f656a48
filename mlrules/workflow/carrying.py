"""What a fit starts from: a learner alone, a rules file, or an earlier model with its corrections."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from sklearn.base import clone

from mlrules.base.errors import InputError, listing
from mlrules.base.notices import note, tell
from mlrules.base.remedies import option
from mlrules.data.dataset import Dataset
from mlrules.data.names import match_names
from mlrules.export.rules_file.corrections import carried_draft
from mlrules.export.rules_file.draft import Draft
from mlrules.export.rules_file.learner import GivenRules
from mlrules.export.rules_file.parsing import read_draft
from mlrules.learners.estimator import Learner
from mlrules.learners.scored.scored_rules import ScoredRules
from mlrules.models.file import ModelFile
from mlrules.models.scoreboard import Scoreboard
from mlrules.reading.labels.renaming import all_renames, new_names_of, renamed
from mlrules.reading.options import COLUMN_SETTINGS


class Start(NamedTuple):
    learner: Learner  # Unfitted.
    judge: Learner  # The same without what may have been learned from the held-out rows.
    forbidden: Mapping[str, tuple[str, ...]] = {}
    precisions: Mapping[str, float] = {}


def as_earlier(data: Dataset, earlier: ModelFile) -> Dataset:
    """A data set that was loaded apart gets the model's names for labels, and loses the columns that it ignored."""
    renames = data.schema.renamed
    data = renamed(data, all_renames(earlier.schema.renamed, renames, list(renames)))
    ignored = {
        column.name: column for column in earlier.schema.columns if column.reason == COLUMN_SETTINGS["ignore"].reason
    }
    features = (column for column in data.schema.with_role("feature") if not column.is_set)
    data = data.with_roles(ignored[column.name] for column in features if column.name in ignored)
    used = sorted({earlier.model.features[index].column for index in earlier.model.used_features()})
    found = match_names(used, [column.name for column in data.schema.columns])
    if gone := [repr(name) for name, index in zip(used, found, strict=True) if index is None]:
        tell(note(f"the data lacks the column {listing(gone)}, so the learned rules that test it are gone"))
    return data


def start_of(
    learner: Learner, data: Dataset, rules: str | Path | None, extend: bool, earlier: ModelFile | None
) -> Start:
    if extend and earlier:
        raise InputError(f"{option('earlier')} adds rules by itself; leave out {option('extend')}")
    if extend and rules is None:
        raise InputError(f"{option('extend')} learns rules beside those of a file; name it with {option('rules')}")
    draft = None if rules is None else read_draft(Path(rules))
    if earlier is None:
        if draft is None:
            return Start(learner, learner)
        given = GivenRules.of(draft, learner, "extend" if extend else "complete")
        return Start(given, given, draft.forbidden, _precisions(draft, data))
    if isinstance(earlier.model, Scoreboard) and isinstance(learner, ScoredRules):
        draft = carried_draft(earlier, draft, data.label_names, data.schema.renamed)
        given = GivenRules.of(draft, learner, "carry")
        return Start(given, given.for_judging(), draft.forbidden, _precisions(draft, data))
    if draft is not None or earlier.origin.rules_file:
        raise InputError(
            f"only scored rules keep corrections, and they would be lost here; leave out {option('earlier')}, "
            f"and use {option('rules')} with {option('extend')}"
        )
    asked = earlier.origin.min_precision
    precisions = dict(zip(new_names_of(list(asked), data.schema.renamed), asked.values(), strict=True))
    return Start(learner, learner, earlier.origin.forbidden, _of_labels(precisions, data.label_names))


def learner_of(earlier: Learner) -> Learner:
    """Unfitted, with the same settings."""
    if not isinstance(earlier, GivenRules):
        return clone(earlier)
    return clone(earlier.learner)


def _precisions(draft: Draft, data: Dataset) -> dict[str, float]:
    """A need that the file gives is meant as it stands."""
    asked = {need.label.text: need.precision for need in draft.needs if need.precision and need.needed is None}
    return _of_labels(asked, data.label_names)


def _of_labels(precisions: Mapping[str, float], labels: Collection[str]) -> dict[str, float]:
    found = match_names(list(precisions), list(labels))
    return {name: precisions[name] for name, index in zip(precisions, found, strict=True) if index is not None}
