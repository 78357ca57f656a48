"""The estimator that makes a rules file's model."""

import dataclasses
from typing import Any, Literal, Self

from sklearn.base import clone

from mlrules.base.errors import InputError
from mlrules.base.notices import note, tell, warning
from mlrules.data.dataset import Dataset
from mlrules.data.table import Table
from mlrules.export.rules_file import building
from mlrules.export.rules_file.corrections import without_learned
from mlrules.export.rules_file.draft import DECISION_LIST, LISTS, SCORED, Draft, WrittenRule
from mlrules.export.rules_file.names import Name, lookalike
from mlrules.export.rules_file.vocabulary import Vocabulary
from mlrules.export.rules_file.writing import conditions_text
from mlrules.learners.estimator import Learner, RuleLearner
from mlrules.learners.given import lists, scored
from mlrules.learners.inputs import training_data
from mlrules.learners.named import make_learner
from mlrules.learners.ripper.binary_relevance import BinaryRelevance
from mlrules.learners.ripper.seco import MultiLabelSeCo
from mlrules.learners.scored.scored_rules import ScoredRules, one_thread
from mlrules.learners.training import Training
from mlrules.models.file import Origin
from mlrules.models.hierarchy import among_labels
from mlrules.models.model import Model

Task = Literal["complete", "extend", "carry"]
_KINDS: dict[type, str] = {ScoredRules: SCORED, BinaryRelevance: LISTS, MultiLabelSeCo: DECISION_LIST}
_USUAL_LEARNERS = {SCORED: "scored_rules", LISTS: "br_pos", DECISION_LIST: "seco_pos"}


def _is_as_named(learner: Learner, name: str) -> bool:
    named = make_learner(name, random_state=learner.random_state)
    return learner.settings_to_store() == named.settings_to_store()


class GivenRules(RuleLearner):
    """Counts the records of a draft's rules, and fits what it leaves out.

    With the `task` "extend", `learner` adds rules. With "carry", it also relearns those that are not by hand.
    The model is stored as one of `learner`, so that loading needs nothing of the file.
    """

    use_dates = True  # A date may be all that the file's rules test. Further rules still test none unasked.

    def __init__(self, draft: Draft, learner: Learner, task: Task = "complete", random_state: Any = None) -> None:
        self.draft = draft
        self.learner = learner
        self.task = task
        self.random_state = random_state

    @classmethod
    def of(cls, draft: Draft, learner: Learner, task: Task) -> Self:
        """The file's kind of model wins over the default learner, but not over one that was chosen."""
        if type(learner) not in _KINDS or learner.runs_foreign_code():
            raise InputError(
                f"a rules file is for scored rules and the plain lists, not for {type(learner).__name__}; "
                "choose scored_rules, br_pos, br_both or one of the seco learners"
            )
        kind = draft.kind or _KINDS[type(learner)]
        if kind != _KINDS[type(learner)]:
            if task == "carry" or not _is_as_named(learner, _USUAL_LEARNERS[SCORED]):
                remedy = f"choose a learner for that, such as {_USUAL_LEARNERS[kind]}"
                raise InputError(f"{draft.path}: holds {kind}; {remedy}")
            learner = make_learner(_USUAL_LEARNERS[kind], random_state=learner.random_state)
        building.check_rules(draft, kind)
        return cls(draft, clone(learner), task, learner.random_state)

    def for_judging(self) -> Self:
        """An earlier model's learned rules may have seen the held-out rows, so its judge starts without them."""
        draft = without_learned(self.draft) if self.task == "carry" else self.draft
        return type(self)(draft, self.learner, self.task, self.random_state)

    def check_parameters(self) -> None:
        self.learner.check_parameters()

    def fit(self, X: Any, y: Any = None) -> Self:
        data = training_data(self, X, y)  # With the texts, in which the file's own words must be looked for.
        if self.draft.splittings:
            data = data.with_schema(building.with_splittings(self.draft, data.schema))
            X, y = data, None
        draft, new_labels = self.draft, building.new_labels(self.draft, data.label_names)
        if new_labels:
            X, y = data.with_absent_labels(list(new_labels)), None
            draft = building.with_needs_for(new_labels, draft) if isinstance(self.learner, ScoredRules) else draft
        training, seed = self._prepare(X, y)
        if getattr(self.learner, "use_dates", False):
            training = Training(training.data, with_dates=True)
        # Scored rules choose their own words.
        features = training.plain.features if isinstance(self.learner, ScoredRules) else training.table.features
        vocabulary = Vocabulary(features, training, data.schema)
        if self.task == "carry":
            draft = without_learned(draft, lambda rule: _is_allowed(rule, vocabulary, data))
        building.look_up(draft, vocabulary)
        for label, line in new_labels.items():
            tell(note(f"{draft.place(line)}: no row has the label {label!r}, so only these rules give it"))
        _warn_of_unseen(draft, vocabulary, training.table_with(tuple(vocabulary.features)))
        model = self._complete(draft, vocabulary, training, seed)
        table = training.table_with(model.features)
        return self.adopt_learned(model, vocabulary.schema, self._origin(draft, vocabulary, data), table, data)

    def _origin(self, draft: Draft, vocabulary: Vocabulary, data: Dataset) -> Origin:
        def name(label: Name) -> str:
            return vocabulary.labels[vocabulary.label(label)]

        rejected: dict[str, tuple[str, ...]] = {}
        for _, label, clauses in draft.rejections:
            rejected[name(label)] = (*rejected.get(name(label), ()), conditions_text(clauses))
        return Origin(
            type(self.learner).__name__,
            self.learner.settings_to_store(),
            self._name(),
            data.name,
            len(data),
            is_carried=self.task == "carry",
            rejected=rejected,
            needs_by_hand=tuple(
                name(need.label) for need in draft.needs if need.is_by_hand and name(need.label) in data.label_names
            ),
        )

    def _name(self) -> str:
        """That of the usual learner for this kind, which the file may have chosen; empty for any other."""
        name = _USUAL_LEARNERS[_KINDS[type(self.learner)]]
        return name if _is_as_named(self.learner, name) else ""

    def _complete(self, draft: Draft, vocabulary: Vocabulary, training: Training, seed: int) -> Model:
        learner = self.learner
        if isinstance(learner, ScoredRules):
            rejected = building.rejected_bodies(draft, vocabulary)
            if self.task == "carry" and draft.at_least_one is None:
                draft = dataclasses.replace(draft, at_least_one=learner.gives_at_least_one(training.Y))
            model, gaps = building.scoreboard(draft, vocabulary)
            model = building.under(among_labels(training.parents, training.labels), model)
            with one_thread():
                if self.task == "complete":
                    return scored.complete(model, gaps, training, learner)
                learn = scored.extend if self.task == "extend" else scored.carry_forward
                return learn(model, gaps, rejected, training, learner)
        table = training.table_with(tuple(vocabulary.features))
        rules, extend = building.listed_rules(draft, vocabulary, _KINDS[type(learner)]), self.task == "extend"
        if isinstance(learner, BinaryRelevance):
            return lists.list_for_each_label(rules, table, training, learner if extend else None, seed)
        assert isinstance(learner, MultiLabelSeCo)
        return lists.decision_list(rules, table, training, learner if extend else None, seed)


def _is_allowed(rule: WrittenRule, vocabulary: Vocabulary, data: Dataset) -> bool:
    """Whether a learned rule can stay. Its column may be gone or forbidden by now."""
    if not vocabulary.knows(rule.clauses):
        return False
    body = vocabulary.body(rule.clauses)
    return not any(data.forbids(vocabulary.features[index]) for condition in body for index in condition.features)


def _warn_of_unseen(draft: Draft, vocabulary: Vocabulary, table: Table) -> None:
    """A word or category that no row has may be meant for rows to come, or be a slip."""
    for rule in (rule for rule in draft.rules if rule.line):
        for clause in rule.clauses:
            for column, value, known in vocabulary.unseen(clause, table):
                meant = lookalike(value, known)
                text = f"{draft.place(rule.line)}: no training row has {value!r} in {column!r}"
                tell(warning(text, f"did you mean {meant!r}?" if meant else ""))
