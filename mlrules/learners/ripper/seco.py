"""One decision list for all labels."""

from typing import Any

import msgspec

from mlrules.base.parameters import Count, Positive, PositiveCount, Share
from mlrules.kernels.random import random_stream
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.ripper.covering import Covering, CoveringSettings, Heads
from mlrules.learners.ripper.ripper import RipperSettings, make_rule
from mlrules.learners.ripper.search import Search, label_rows
from mlrules.learners.training import Training
from mlrules.models.decision_list import MultiLabelDecisionList
from mlrules.models.rule import Rule


class MultiLabelSeCo(RuleLearner):
    """Multi-label iterative separate-and-conquer: one list whose rules may test labels set by earlier ones.

    Each round, RIPPER proposes a rule for every label, and the one with the best F-measure joins the list.

    Parameters
    ----------
    heads : "positive" (SeCo⁺), or "both" for rules that also predict a label's absence (SeCo±).
    min_remaining : stop once no more than this share of the examples remains (θ).
    stop_tolerance : a rule becomes a stopping rule if at most this share of the examples that it
        covers still waits for a label (τ as in the paper's experiments; 1 − τ in its Figure 6).
    beta : how much more recall weighs than precision in choosing among the proposals (β).
    stopping_rules : whether there are any.
    reinsert : whether examples with all their labels set stay in the training set.
    max_relearned : how many proposals are learned afresh in a round, besides those of the label just
        set. The others are kept and rescored, and relearned only before an empty body would win.
        None relearns all, as the paper does.
    optimizations : RIPPER's optimisation passes for each proposal; 2 gives the "opt" variants.
    pruning, min_positives, random_state : as in `BinaryRelevance`.

    Examples
    --------
    >>> X = [[x] for x in range(30)]
    >>> model = MultiLabelSeCo(heads="both", pruning=False, random_state=0).fit(X, [[x > 19, x < 20] for [x] in X])
    >>> model.predict([[3], [25]]).astype(int).tolist()
    [[0, 1], [1, 0]]

    References
    ----------
    Loza Mencía and Janssen (2016), section 4. docs/rule-learners.md lists the departures from its text.
    """

    def __init__(
        self,
        *,
        heads: Heads = "positive",
        min_remaining: Share = 0.01,
        stop_tolerance: Share = 0.1,
        beta: Positive = 1.0,
        stopping_rules: bool = True,
        reinsert: bool = True,
        max_relearned: PositiveCount | None = 16,
        optimizations: Count = 0,
        pruning: bool = True,
        min_positives: PositiveCount = 2,
        random_state: Any = None,
    ) -> None:
        self.heads = heads
        self.min_remaining = min_remaining
        self.stop_tolerance = stop_tolerance
        self.beta = beta
        self.stopping_rules = stopping_rules
        self.reinsert = reinsert
        self.max_relearned = max_relearned
        self.optimizations = optimizations
        self.pruning = pruning
        self.min_positives = min_positives
        self.random_state = random_state

    def _cost(self) -> float:
        return 10 * (1 + self.optimizations)

    def _learn(self, training: Training, seed: int) -> MultiLabelDecisionList:
        settings = CoveringSettings(
            self.heads,
            RipperSettings(self.pruning, self.optimizations, int(self.min_positives)),
            self.min_remaining,
            self.stop_tolerance,
            self.beta,
            self.stopping_rules,
            self.reinsert,
            self.max_relearned,
            sees_predictions=True,
        )
        having = label_rows(training)
        search = Search.of(training).with_labels(len(having))
        covering = Covering(search, dict(enumerate(having)), settings, random_stream(seed))
        rules = tuple(
            msgspec.structs.replace(make_rule(search, rule, label, value, open_rows, having[label]), stops=bool(stops))
            for rule, label, value, open_rows, stops in covering.steps()
        )
        defaults = tuple(
            Rule((), label, 0, unset.bit_count(), (unset & ~having[label]).bit_count())
            for label, unset in covering.unset.items()
        )
        return MultiLabelDecisionList(training.table.features, training.labels, rules, defaults)
