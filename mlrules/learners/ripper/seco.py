"""One decision list for all labels."""

from typing import Any

import msgspec

from mlrules.base.parameters import Count, Positive, PositiveCount, Share
from mlrules.kernels.random import random_stream
from mlrules.learners.estimator import RuleLearner
from mlrules.learners.ripper.covering import Covering, CoveringSettings, Heads
from mlrules.learners.ripper.relearning import ShortcutCovering
from mlrules.learners.ripper.ripper import RipperSettings, make_rule
from mlrules.learners.ripper.search import Search, label_rows
from mlrules.learners.training import Training
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.rule import Rule


class MultiLabelSeCo(RuleLearner):
    """Multi-label iterative separate-and-conquer: one decision list for all labels.

    Each round, RIPPER proposes a rule for every label, and the one with the best F-measure joins
    the list. A rule may test the labels that earlier rules have set.

    Parameters
    ----------
    heads : "positive" (SeCo⁺), or "both" for rules that also predict a label's absence (SeCo±).
    min_remaining : stop once no more than this share of the examples remains (θ).
    stop_tolerance : a rule becomes a stopping rule if at most this share of the examples that it
        covers still waits for a label (τ as in the paper's experiments; 1 − τ in its Figure 6).
    beta : how much more recall weighs than precision in choosing among the proposals (β).
    stopping_rules : whether a rule may end the list for the rows that it decides.
    reinsert : whether examples with all their labels set stay in the training set.
    max_relearned : how many proposals are learned afresh in a round, besides those of the label
        just set. The others are kept and rescored, and relearned only before an empty body would
        win. None relearns all, as the paper does.
    optimizations : RIPPER's optimisation passes for each proposal; 2 gives the "opt" variants.
    pruning : prune each proposal on a third of the examples. Without it, nothing is optimised either.
    min_positives : the fewest positive examples that a condition must keep.
    random_state : seeds the splits into growing and pruning examples, and the choice among tied proposals.

    Examples
    --------
    >>> X = [[x] for x in range(30)]
    >>> Y = [[x > 19, x < 20] for [x] in X]
    >>> model = MultiLabelSeCo(heads="both", pruning=False, random_state=0).fit(X, Y)
    >>> model.predict([[3], [25]]).astype(int).tolist()
    [[0, 1], [1, 0]]

    References
    ----------
    Loza Mencía and Janssen (2016), section 4.
    docs/learners.md lists the departures from its text.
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

    def relative_cost(self) -> float:
        return 10 * (1 + self.optimizations)

    def _learn(self, training: Training, seed: int) -> MultiLabelDecisionList:
        covering = self.covering(training, seed)
        search, having = covering.search, covering.having

        rules = []
        for step in covering.steps():
            label, value = step.head
            rule = make_rule(search, step.candidate, label, value, step.open_rows, having[label])
            rules.append(msgspec.structs.replace(rule, stops=step.stops))
        # A label that no rule has set is absent.
        defaults = []
        for label, unset in covering.unset.items():
            n_correct = (unset & ~having[label]).bit_count()
            defaults.append(Rule((), label, value=0, covered=unset.bit_count(), correct=n_correct))
        features = training.table.features
        return MultiLabelDecisionList(features, training.labels, tuple(rules), tuple(defaults))

    def covering(self, training: Training, seed: int) -> Covering:
        """The paper's loop, with or without our shortcut."""
        having = dict(enumerate(label_rows(training)))
        search = Search.of(training).with_labels(len(having))
        settings = CoveringSettings(
            heads=self.heads,
            ripper=RipperSettings(self.pruning, self.optimizations, int(self.min_positives)),
            min_remaining=self.min_remaining,
            stop_tolerance=self.stop_tolerance,
            beta=self.beta,
            stopping_rules=self.stopping_rules,
            reinsert=self.reinsert,
            sees_predictions=True,
        )
        stream = random_stream(seed)
        if self.max_relearned is None:
            return Covering(search, having, settings, stream)
        return ShortcutCovering(search, having, settings, stream, self.max_relearned)
