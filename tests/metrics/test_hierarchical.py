import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mlrules
from mlrules.metrics import Outcome, evaluate
from mlrules.metrics.custom import custom_metric
from mlrules.metrics.hierarchical import METRICS, links_of
from tests.support import write

LABELS = ["animal", "pet", "cat", "wolf", "plant"]
TREE = {"cat": "animal", "wolf": "animal"}
GRAPH = {"cat": ["animal", "pet"], "wolf": "animal"}


def measures(truth, predicted, parents, labels=LABELS, zero_division="zero"):
    """Precision, recall, F1 and violations, of rows that are sets of names."""
    truth, predicted = (
        np.array([[label in row for label in labels] for row in rows], np.uint8) for rows in (truth, predicted)
    )
    outcome = Outcome(truth, predicted, predicted, links=links_of(labels, parents))
    return list(evaluate(METRICS, outcome, zero_division).values())


def test_a_sibling_earns_the_ancestors_that_it_shares():
    # With ancestors, the rows have 2 + 1 true labels and 2 + 2 predicted ones. Only the first "animal" is right.
    truth, predicted = [{"cat", "animal"}, {"plant"}], [{"wolf"}, {"animal", "cat"}]
    assert measures(truth, predicted, TREE) == pytest.approx([1 / 4, 1 / 3, 2 / 7, 1 / 2])


def test_a_label_with_two_parents_brings_both_and_needs_both():
    # True are 3 + 1, and predicted 2 + 3. Right are "animal" in the first row and "pet" in the second.
    truth, predicted = [{"cat"}, {"pet"}], [{"wolf", "animal"}, {"cat", "animal"}]
    assert measures(truth, predicted, GRAPH) == pytest.approx([2 / 5, 2 / 4, 4 / 9, 1 / 2])


def test_nothing_predicted_follows_the_convention_for_zero_by_zero():
    assert measures([{"cat"}], [set()], TREE) == [0, 0, 0, 0]
    assert measures([set()], [set()], TREE, zero_division="mulan") == [1, 1, 1, 0]


def naive(truth, predicted, parents):
    def upwards(nodes):
        return set(nodes).union(*(upwards(parents[node]) for node in nodes))

    true_cells, predicted_cells = (
        {(number, node) for number, row in enumerate(rows) for node in upwards(row)} for rows in (truth, predicted)
    )
    n_right = len(true_cells & predicted_cells)
    precision, recall = n_right / max(len(predicted_cells), 1), n_right / max(len(true_cells), 1)
    f1 = 2 * precision * recall / (precision + recall) if n_right else 0
    broken = [any(parent not in row for node in row for parent in parents[node]) for row in predicted]
    return [precision, recall, f1, sum(broken) / len(broken)]


@given(st.integers(0, 2**32 - 1))
def test_the_measures_agree_with_a_naive_twin_on_any_graph(seed):
    rng = np.random.default_rng(seed)
    nodes = list("abcdefg")
    parents = {node: [other for other in nodes[:at] if rng.random() < 0.3] for at, node in enumerate(nodes)}
    parents["b"] = ["a"]
    truth, predicted = ([{node for node in nodes if rng.random() < 0.25} for _ in range(5)] for _ in range(2))
    labels = rng.permutation(nodes).tolist()
    assert measures(truth, predicted, parents, labels) == pytest.approx(naive(truth, predicted, parents))


def test_a_cycle_comes_to_an_end():
    assert measures([{"cat"}], [{"pet"}], {"cat": "x", "x": ["y", "pet"], "y": "x", "pet": "cat"}) == [1, 1, 1, 1]


def test_without_a_hierarchy_there_is_no_value():
    with pytest.raises(mlrules.InputError, match="hierarchical_precision needs the labels' parents"):
        measures([{"cat"}], [{"cat"}], {})


def test_a_users_metric_may_do_without_parents_but_takes_them_last():
    metric = custom_metric("my.n", lambda truth, predicted, parents=(): len(parents))
    outcome = Outcome(np.eye(2), np.eye(2), np.eye(2))
    assert not metric.needs_hierarchy
    assert metric.compute(outcome, "zero") == 0
    assert metric.compute(outcome._replace(links=np.array([[1, 0]])), "zero") == 2
    with pytest.raises(mlrules.InputError, match="put them last"):
        custom_metric("my.n", lambda truth, parents, predicted: 0)


def test_a_file_with_two_parents_says_what_is_kept(tmp_path, caplog):
    text = "@relation r\n@attribute x real\n@attribute c hierarchical root/a,root/b,a/c,b/c\n@data\n1,c\n2,b"
    data = mlrules.load(write(tmp_path / "d.arff", text))
    assert data.Y.tolist() == [[1, 1, 1], [0, 1, 0]]
    assert "several parents to 'c'" in caplog.text
