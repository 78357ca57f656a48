"""A label's own name as its first rule. Few rows are needed for that, since all labels show together what names say."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from mlrules.learners.scored.features import SearchFeatures
from mlrules.learners.scored.phrases import Phrase
from mlrules.learners.scored.regression import log_loss
from mlrules.learners.scored.rule_set import RuleSet
from mlrules.learners.scored.terms import Term

_LEAST_WEIGHT, _MOST_WEIGHT = 1.0, 6.0  # In log-odds.
_LEAST_GAIN = 5.0  # In log-likelihood, for all labels together.


def add_names(features: SearchFeatures, rule_sets: Sequence[RuleSet]) -> None:
    """Each name's weight is shrunk towards the one weight that suits all names best."""

    def term_of(phrases: Sequence[Phrase]) -> Term:
        return Term.of((features.any_of(phrases),), features.table)

    named = {}
    for label, (rules, name) in enumerate(zip(rule_sets, features.names, strict=True)):
        if allowed := [phrase for phrase in name if not (rules.rejected and rules.is_rejected(term_of([phrase])))]:
            named[label] = term_of(allowed)
    if not named:
        return
    truth = np.concatenate([features.training.Y[term.rows, label] for label, term in named.items()])
    margins = np.concatenate([rule_sets[label].regression.margins[term.rows] for label, term in named.items()])

    def loss(weight: float) -> float:
        return float(log_loss(truth, margins + weight).sum())

    weight = minimize_scalar(loss, bounds=(0, _MOST_WEIGHT), method="bounded").x
    if weight >= _LEAST_WEIGHT and loss(0) - loss(weight) >= _LEAST_GAIN:
        for label, term in named.items():
            rule_sets[label].add_with_prior(term, weight)
