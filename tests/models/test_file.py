"""A damaged model file is refused when it is read, as kernels trust indices and Python wraps negative ones."""

import json

import pytest

from mlrules.base.errors import InputError
from mlrules.models.file import Origin, decode_model, read_model, write_model

# There are 5 features, 2 labels and 3 colours, so that a check against the wrong count shows.
FEATURES = [
    {"name": "size"},
    {"name": "colour", "kind": "nominal", "values": ["red", "green", "blue"]},
    {"name": "ripe", "kind": "nominal", "values": ["no", "yes"]},
    {"name": "picked", "kind": "date"},
    {"name": "mass"},
]
ON_FEATURES = [
    {"index": 4, "operator": "<=", "value": 1.5},
    {"index": 1, "operator": "=", "value": 2},
    {"index": 1, "operator": "in", "value": [0, 2]},
    {"index": 3, "operator": ">", "value": 86400},
    {"index": 0, "operator": ">=", "value": -1},
]
ON_LABEL = {"index": 1, "operator": "=", "value": 1, "on_label": True}
ON_BOTH = [*ON_FEATURES, ON_LABEL]


def rule(label, body=()):
    return {"body": body, "label": label, "value": 1, "covered": 4, "correct": 4}


def rule_lists(body):
    return [{"rules": [rule(label, body)], "default": rule(label)} for label in (0, 1)]


def scored_rule(body):
    return {"body": body, "points": [[0, 2], [1, -1]], "covered": 4, "present": [4, 0]}


def cluster_rule(body):
    return {"body": body, "covered": 4, "counts": [[0, 4], [1, 1]]}


# Node 0 tests the mass, node 1 a set of colours and node 2 ripeness. Nodes 3 to 6 are leaves.
TREE = {
    "feature": [4, 1, 2, -1, -1, -1, -1],
    "threshold": [1.5, 0, 0.5, 0, 0, 0, 0],
    "child": [1, 3, 5, 0, 0, 0, 0],
    "weight": [8, 4, 4, 2, 2, 2, 2],
    "start": [0, 0, 2, 2, 4, 4, 4, 5],
    "item": [0, 2, 0, 1, 1],
    "amount": [0, 0, 2, 1, 2],
}
MODELS = {
    "prior": {"frequencies": [0, 1], "predicted": [False, True]},
    "binary_relevance": {"lists": rule_lists(ON_FEATURES)},
    "stacked": {"base": rule_lists(ON_FEATURES), "stacked": rule_lists(ON_BOTH), "start": "abstain", "iterations": 0},
    "gibbs": {"stacked": rule_lists(ON_BOTH), "priors": [0, 1], "n_samples": 1, "iterations": 0, "seed": 0},
    "decision_list": {"rules": [rule(1, ON_BOTH)], "defaults": [rule(0), rule(1)]},
    "clustering_rules": {"rules": [cluster_rule(ON_FEATURES)], "default": cluster_rule([])},
    "scored_rules": {
        "rules": [scored_rule(ON_FEATURES)],
        "needed": [1, 1],
        "intercepts": [0, 0],
        "point": 0.5,
        "later_rules": [scored_rule(ON_BOTH)],
        "provisional": [1, 1],
    },
    "trees": {
        "trees": [TREE, TREE],
        "thresholds": [0.5, 0.5],
        "hierarchy": {"names": ["a", "b", "group"], "parents": [2, -1, -1], "walk": [2, 0, 1]},
    },
}

# A place is a model's kind and then the keys that lead to a value.
BODIES_ON_FEATURES = [
    "binary_relevance.lists.1.rules.0.body",
    "stacked.base.1.rules.0.body",
    "clustering_rules.rules.0.body",
    "scored_rules.rules.0.body",
]
BODIES_ON_BOTH = [
    "stacked.stacked.1.rules.0.body",
    "gibbs.stacked.1.rules.0.body",
    "decision_list.rules.0.body",
    "scored_rules.later_rules.0.body",
]
LISTS = ["binary_relevance.lists", "stacked.base", "stacked.stacked", "gibbs.stacked"]


def wrong_indices():
    """Each place that holds an index, with the values just outside its range."""
    for body in BODIES_ON_FEATURES + BODIES_ON_BOTH:
        yield f"{body}.0.index", [-1, 5]
        yield f"{body}.1.value", [-1, 3, 0.5]
        yield f"{body}.2.value.1", [-1, 3]
    for body in BODIES_ON_BOTH:
        yield f"{body}.5.index", [-1, 2]
        yield f"{body}.5.value", [-1, 2]
    for lists in LISTS:
        yield f"{lists}.1.rules.0.label", [-1, 0, 2]
        yield f"{lists}.1.default.label", [-1, 0, 2]
    yield "decision_list.rules.0.label", [-1, 2]
    yield "decision_list.defaults.1.label", [-1, 0, 2]
    yield "clustering_rules.rules.0.counts.1.0", [-1, 2]
    yield "clustering_rules.default.counts.1.0", [-1, 2]
    yield "scored_rules.rules.0.points.1.0", [-1, 2]
    yield "scored_rules.later_rules.0.points.1.0", [-1, 2]
    yield "trees.trees.1.feature.0", [-1, 5, 0.5]
    yield "trees.trees.1.feature.6", [-2, 0]
    yield "trees.trees.1.feature.1", [0, 2]  # A set of colours fits no other feature.
    yield "trees.trees.1.child.2", [-1, 2, 3, 6, 7]
    yield "trees.trees.1.child.6", [-1, 7]
    yield "trees.trees.1.item.1", [-1, 3, 1.5]  # A colour.
    yield "trees.trees.1.item.4", [-1, 2]  # A label.
    yield "trees.trees.1.threshold.2", [-1, 1]  # The last value that fails the test.
    yield "trees.hierarchy.parents.0", [-2, 0, 1, 3]
    yield "trees.hierarchy.walk.2", [-1, 0, 3]


def wrong_figures():
    """Counts, shares and settings that no training can give."""
    yield "prior.frequencies.0", [-0.1, 1.1]
    yield "gibbs.priors.0", [-0.1, 1.1]
    yield "gibbs.n_samples", [0, 100_001]
    yield "gibbs.seed", [-1, 2**32]
    yield "gibbs.iterations", [-1, 10_001]
    yield "stacked.iterations", [-1, 10_001]
    yield "decision_list.rules.0.value", [-1, 2]
    yield "decision_list.rules.0.correct", [-1, 5]
    yield "decision_list.rules.0.covered", [2**53]
    yield "clustering_rules.default.counts.1.1", [0, 5]
    yield "clustering_rules.default", [{"body": [], "covered": 0, "counts": []}]
    yield "scored_rules.rules.0.present.0", [-1, 5]
    yield "scored_rules.rules.0.points.0.1", [-(10**6), 10**6]
    yield "scored_rules.rules.0", [scored_rule([]), scored_rule(ON_FEATURES) | {"covered": -1, "present": [0, 0]}]
    yield "scored_rules.needed.0", [-(2**53), 2**53]
    yield "scored_rules.provisional.0", [2**53]
    yield "trees.trees.1.weight.6", [0, -1]
    yield "trees.trees.1.weight.0", [0]
    yield "trees.trees.1.amount.4", [-1, 2.1]


def wrong_parts():
    """Parts that do not fit together, or that prediction would pass over."""
    for kind in MODELS:
        yield f"{kind}.features.4.name", ["size"]
    yield "prior", [{"kind": "prior", "features": [], "labels": [], "frequencies": [], "predicted": []}]
    yield "prior.features.0", [{"name": "x", "kind": "text"}, {"name": "x", "values": ["a"]}, {"name": "x", "y": 1}]
    yield "prior.misspelt", [1]
    for body in BODIES_ON_FEATURES:
        yield f"{body}.0", [ON_LABEL]
    for default in ("binary_relevance.lists.1.default", "decision_list.defaults.1", "clustering_rules.default"):
        yield f"{default}.body", [ON_FEATURES]
    yield "decision_list.rules.0.body.0.value", [[1]]
    yield "decision_list.rules.0.body.1.operator", ["<=", "in"]
    yield "decision_list.rules.0.body.3.value", [1e12, 1e300]  # Dates after the year 9999.
    yield "decision_list.rules.0.body.5", [ON_LABEL | {"operator": "in", "value": [1]}]
    yield "trees.trees", [[]]
    yield "trees.trees.1.weight", [8, [[8]] * 7, ["8"] * 7]
    yield "trees.hierarchy.names.1", ["c"]
    # Node 1 is its own child, and the root is a leaf.
    loop = {"feature": [-1, 0, -1], "threshold": [0] * 3, "child": [0, 1, 0], "weight": [1] * 3, "start": [0] * 4}
    # No test leads to nodes 1 and 2.
    orphans = loop | {"feature": [-1] * 3, "child": [0] * 3}
    # The root's second child would lie beyond the arrays.
    only_child = {"feature": [0, -1], "threshold": [0, 0], "child": [1, 0], "weight": [1, 1], "start": [0] * 3}
    yield "trees.trees.1", [shape | {"item": [], "amount": []} for shape in (loop, orphans, only_child)]


def document(kind):
    """A valid file as JSON data, in which no two places share a list."""
    model = {"kind": kind, "features": FEATURES, "labels": ["a", "b"], **MODELS[kind]}
    origin = {"estimator": "", "params": {}}
    return json.loads(json.dumps({"format": "mlrules-model", "format_version": 1, "origin": origin, "model": model}))


def find(place):
    """A new document, the list or object in it that holds the place, and the key there."""
    kind, *steps = place.split(".")
    keys = ["model", *(int(step) if step.isdigit() else step for step in steps)]
    file = holder = document(kind)
    for key in keys[:-1]:
        holder = holder[key]
    return file, holder, keys[-1]


def decode(file):
    return decode_model(json.dumps(file).encode())


@pytest.mark.parametrize("kind", MODELS)
def test_models_that_use_their_first_and_last_indices_are_read_and_written(kind, tmp_path):
    file = decode(document(kind))
    model, origin = file.model, Origin("Name", {"depth": 2}, data="Łódź")
    write_model(tmp_path / "model.json", model, origin, file.schema, file.mlrules)
    again = read_model(tmp_path / "model.json")
    assert again.origin == origin
    assert str(again.model) == str(model)


WRONG = [*wrong_indices(), *wrong_figures(), *wrong_parts()]


@pytest.mark.parametrize(("place", "values"), WRONG, ids=[place for place, _ in WRONG])
def test_a_wrong_value_is_refused(place, values):
    for value in values:
        file, holder, key = find(place)
        holder[key] = value
        with pytest.raises(InputError, match="the model is damaged"):
            decode(file)


@pytest.mark.parametrize(("node", "start"), [(0, -1), (5, -1), (5, 3), (5, 6), (7, 4), (7, 6)])
def test_the_nodes_of_a_tree_must_share_out_its_items_in_order(node, start):
    file, starts, _ = find(f"trees.trees.1.start.{node}")
    starts[node] = start
    with pytest.raises(InputError, match="expected rising starts"):
        decode(file)


@pytest.mark.parametrize(
    "place",
    [
        *LISTS,
        *(f"trees.trees.1.{array}" for array in TREE),
        "prior.labels",
        "prior.frequencies",
        "prior.predicted",
        "gibbs.priors",
        "decision_list.defaults",
        "scored_rules.needed",
        "scored_rules.intercepts",
        "scored_rules.provisional",
        "scored_rules.rules.0.present",
        "trees.thresholds",
        "trees.hierarchy.parents",
        "trees.hierarchy.walk",
    ],
)
@pytest.mark.parametrize("fault", ["short", "long"])
def test_a_list_of_the_wrong_length_is_refused(place, fault):
    file, holder, key = find(place)
    if fault == "short":
        holder[key].pop()
    else:
        holder[key].append(holder[key][-1])
    with pytest.raises(InputError, match="the model is damaged"):
        decode(file)


@pytest.mark.parametrize(
    ("stamp", "message"),
    [
        ({"format_version": 0}, "is not an mlrules-model file: it says 'mlrules-model', version 0"),
        ({"format_version": 4}, "upgrade mlrules"),
        ({"format_version": "1"}, "is damaged, or is not an mlrules-model file"),
        ({"format": "mlrules-run"}, "is not an mlrules-model file: it says 'mlrules-run'"),
    ],
)
def test_other_formats_and_versions_are_refused(stamp, message):
    with pytest.raises(InputError, match=message):
        decode(document("prior") | stamp)
