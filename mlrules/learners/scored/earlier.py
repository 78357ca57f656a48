"""What learning takes over from an earlier model: its rules to start from, and what a person has rejected."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mlrules.data.table import Feature
from mlrules.learners.scored.features import SearchFeatures
from mlrules.learners.scored.phrases import Phrase
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.terms import Term
from mlrules.models.condition import AnyCondition, Body, Categories, Flag, Threshold, Words
from mlrules.models.lineage import topics_of


class Earlier(NamedTuple):
    """The bodies are by label, and on `features`, which begin with the training columns."""

    features: Sequence[Feature] = ()
    learned: Mapping[int, Sequence[Body]] = {}
    rejected: Mapping[int, Sequence[Body]] = {}

    def phrases(self) -> Iterator[Phrase]:
        for bodies in self.learned.values():
            for condition in (condition for body in bodies for condition in body if isinstance(condition, Words)):
                yield from self._phrases_of(condition)

    def _phrases_of(self, group: Words) -> list[Phrase]:
        features = [self.features[index] for index in group.words]
        columns = tuple(feature.column for feature in features[: group.n_texts])
        return [Phrase(columns, one.word[1], one.place, one.is_item) for one in features[:: group.n_texts] if one.word]

    def pass_on_rejections(self, rules: RuleSet) -> None:
        rules.rejected = [topics_of(body, self.features) for body in self.rejected.get(rules.label, ())]

    def pass_on_rules(self, rules: RuleSet) -> None:
        """They must then earn their place like any other; each word of a group by itself."""
        for origin, body in enumerate(self.learned.get(rules.label, ())):
            for searched in self._for_search(body, rules.features):
                term = Term.of(searched, rules.table)
                if len(term.rows) and not rules.has_like(term):
                    rules.origins[term] = origin
                    rules.adopt(rules.regression.with_term(term))
        rules.settle()

    def _for_search(self, body: Body, features: SearchFeatures) -> list[Body]:
        if len(body) == 1 and isinstance(body[0], Words) and not body[0].negated:
            return [(features.any_of([phrase]),) for phrase in self._phrases_of(body[0])]
        conditions = [self._condition(condition, features) for condition in body]
        return [] if None in conditions else [tuple(filter(None, conditions))]

    def _condition(self, condition: AnyCondition, features: SearchFeatures) -> AnyCondition | None:
        """None for one that today's search would not make."""
        if getattr(condition, "negated", False):
            return None
        if isinstance(condition, Words):
            return features.any_of(self._phrases_of(condition))
        if condition.features[0] >= features.n_columns:
            return None
        if isinstance(condition, Flag):
            return Threshold(condition.index, ">" if condition.is_set else "<=", 0.0)
        if isinstance(condition, Categories):
            n_known = len(features.table.features[condition.index].values)
            values = tuple(sorted(value for value in condition.values if value < n_known))
            return Categories(condition.index, values) if values else None
        return condition
