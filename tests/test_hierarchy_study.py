"""The verdicts of the hierarchy study follow from its scores."""

import pandas as pd
import pytest

from scripts.paper.hierarchy_study import LEARNED, NONE, Run, measures_won, verdict


@pytest.mark.parametrize(
    ("leads", "expected"),
    [([1, 2], "Better"), ([-1, -2], "Worse"), ([9, -1], "Inconclusive"), ([9, 0], "Inconclusive")],
)
def test_a_verdict_must_hold_on_every_data_set(leads, expected):
    assert verdict(pd.Series(leads)) == expected


def test_a_lower_loss_wins_and_a_tie_counts_for_neither():
    index = pd.MultiIndex.from_product([["hamming_loss", "pooled_auprc"], ["a", "b"]], names=["metric", "dataset"])
    scores = pd.DataFrame({"tree_flat": 4, "tree_complete": [1, 4, 9, 5], "tree_pct": [5, 4, 3, 1]}, index)
    assert LEARNED.of(scores, "tree").tolist() == [3, 4, 6, 3]
    counts = measures_won(Run(None, scores), "tree", NONE)
    assert counts.to_dict("index") == {"a": {"won": 2, "lost": 0}, "b": {"won": 0, "lost": 1}}
