"""The estimator that makes a rules file's model."""

from pathlib import Path
from typing import Any, Self

from sklearn.base import clone

from mlrules.base.errors import InputError
from mlrules.base.notices import tell, warning
from mlrules.data.table import Table
from mlrules.export.rules_file import building
from mlrules.export.rules_file.draft import DECISION_LIST, LISTS, SCORED, Draft
from mlrules.export.rules_file.names import lookalike
from mlrules.export.rules_file.parsing import read_draft
from mlrules.export.rules_file.vocabulary import Vocabulary
from mlrules.learners.estimator import Learner, RuleLearner
from mlrules.learners.given import lists, scored
from mlrules.learners.inputs import training_data
from mlrules.learners.named import make_learner
from mlrules.learners.ripper.binary_relevance import BinaryRelevance
from mlrules.learners.ripper.seco import MultiLabelSeCo
from mlrules.learners.scored.scored_rules import ScoredRules
from mlrules.learners.training import Training
from mlrules.models.file import Origin
from mlrules.models.model import Model

_KINDS: dict[type, str] = {ScoredRules: SCORED, BinaryRelevance: LISTS, MultiLabelSeCo: DECISION_LIST}
_USUAL_LEARNERS = {SCORED: "scored_rules", LISTS: "br_pos", DECISION_LIST: "seco_pos"}


def _is_as_named(learner: Learner, name: str) -> bool:
    named = make_learner(name, random_state=learner.random_state)
    return learner.settings_to_store() == named.settings_to_store()


class GivenRules(RuleLearner):
    """Counts the records of a draft's rules and fits what it leaves out; with `extend`, `learner` adds rules.

    The model is stored as one of `learner`, so that loading needs nothing of the file.
    """

    use_dates = True  # A date may be all that the file's rules test. Further rules still test none unasked.

    def __init__(self, draft: Draft, learner: Learner, extend: bool = False, random_state: Any = None) -> None:
        self.draft = draft
        self.learner = learner
        self.extend = extend
        self.random_state = random_state

    @classmethod
    def of(cls, path: Path, learner: Learner, extend: bool) -> Self:
        """The file's kind of model wins over the default learner, but not over one that was chosen."""
        if type(learner) not in _KINDS or learner.runs_foreign_code():
            raise InputError(
                f"a rules file is for scored rules and the plain lists, not for {type(learner).__name__}; "
                "choose scored_rules, br_pos, br_both or one of the seco learners"
            )
        draft = read_draft(path)
        kind = draft.kind or _KINDS[type(learner)]
        if kind != _KINDS[type(learner)]:
            if not _is_as_named(learner, _USUAL_LEARNERS[SCORED]):
                raise InputError(f"{path}: holds {kind}; choose a learner for that, such as {_USUAL_LEARNERS[kind]}")
            learner = make_learner(_USUAL_LEARNERS[kind], random_state=learner.random_state)
        building.check_rules(draft, kind)
        return cls(draft, clone(learner), extend, learner.random_state)

    def check_parameters(self) -> None:
        self.learner.check_parameters()

    def fit(self, X: Any, y: Any = None) -> Self:
        data = training_data(self, X, y)  # With the texts, in which the file's own words must be looked for.
        if self.draft.splittings:
            data = data.with_schema(building.with_splittings(self.draft, data.schema))
            X, y = data, None
        training, seed = self._prepare(X, y)
        # Scored rules choose their own words.
        features = training.plain.features if isinstance(self.learner, ScoredRules) else training.table.features
        vocabulary = Vocabulary(features, training, data.schema)
        building.look_up(self.draft, vocabulary)
        self._warn_of_unseen(vocabulary, training.table_with(tuple(vocabulary.features)))
        model = self._complete(vocabulary, training, seed)
        table = training.table_with(model.features)
        settings = self.learner.settings_to_store()
        origin = Origin(type(self.learner).__name__, settings, self._name(), data.name, len(training.Y))
        return self.adopt_learned(model, vocabulary.schema, origin, table, data)

    def _name(self) -> str:
        """That of the usual learner for this kind, which the file may have chosen; empty for any other."""
        name = _USUAL_LEARNERS[_KINDS[type(self.learner)]]
        return name if _is_as_named(self.learner, name) else ""

    def _complete(self, vocabulary: Vocabulary, training: Training, seed: int) -> Model:
        learner = self.learner
        if isinstance(learner, ScoredRules):
            model, gaps = building.scoreboard(self.draft, vocabulary)
            return scored.complete(model, gaps, training, learner, self.extend)
        table = training.table_with(tuple(vocabulary.features))
        rules = building.listed_rules(self.draft, vocabulary, _KINDS[type(learner)])
        if isinstance(learner, BinaryRelevance):
            return lists.list_for_each_label(rules, table, training, learner if self.extend else None, seed)
        assert isinstance(learner, MultiLabelSeCo)
        return lists.decision_list(rules, table, training, learner if self.extend else None, seed)

    def _warn_of_unseen(self, vocabulary: Vocabulary, table: Table) -> None:
        """A word or category that no row has may be meant for rows to come, or be a slip."""
        for rule in self.draft.rules:
            for clause in rule.clauses:
                for column, value, known in vocabulary.unseen(clause, table):
                    meant = lookalike(value, known)
                    text = f"{self.draft.place(rule.line)}: no training row has {value!r} in {column!r}"
                    tell(warning(text, f"did you mean {meant!r}?" if meant else ""))
