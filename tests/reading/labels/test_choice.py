"""Tags in a cell, the layouts of labels, and the guards and remedies for both."""

import csv

import pandas as pd
import pytest

import mlrules
from mlrules.reading.cells.items import parse_list
from mlrules.reading.formats.choice import read_source
from mlrules.reading.labels.guessing import guess_labels
from mlrules.reading.loading import load_files
from mlrules.reading.options import ReadingOptions

TAGS = {"tag_column": "tags"}


def table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path


def tagged(path, cells):
    return table(path, "x,tags", [(row + 0.5, cell) for row, cell in enumerate(cells)])


def label_sets(data):
    return [{name for name, has in zip(data.label_names, row, strict=True) if has} for row in data.Y]


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("""["it's" 'b, c'\n 'd']""", ["it's", "b, c", "d"]),
        ("array(['a', 'b'], dtype=object)", ["a", "b"]),
        ("[np.str_('a'), np.str_('b')]", ["a", "b"]),
        (r'["\ud83d\ude00", "a\/b", null]', ["😀", "a/b"]),
        (r'{"a \"b\"",NULL,"c)",d}', ['a "b"', "c)", "d"]),
        ("[women's, Billing (card, invoice)]", ["women's", "Billing (card, invoice)"]),
        ("[ 3 17]", ["3", "17"]),
        ('{"a": true, "name": false}', ["a"]),
        ("{a=1, b=0}", ["a"]),
        ('[{"name": "x"}, {"id": 1, "label": "y"}]', ["x", "y"]),
        ('[{"id": "k", "value": {"choices": ["a", "b"]}}]', ["a", "b"]),
        ("character(0)", []),
        ("{}", []),
        ("[ui] menu [old]", None),
        ('{"a": 0.7}', None),
        ("['a', 'b]", None),
        ("[" * 5000 + "]" * 5000 + "x", None),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_lists(cell, items):
    assert parse_list(cell) == items


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["C##Java", "Java", "C#", "Java#late refund", "late refund"], {"C#", "Java", "late refund"}),
        (["#a #b", "#b"], {"#a", "#b"}),
        (["[a b]", "[a]", "[b]", "[c]", "[b c]", "[a c]"], {"a", "b", "c"}),
        (["a、b", "b，c"], {"a", "b", "c"}),
        (['"a, b", c', "c"], {"a, b", "c"}),
        (["'80s, '90s", "sad :(, fun"], {"'80s", "'90s", "sad :(", "fun"}),
        (["[ui]", "[ui],db", "db"], {"[ui]", "db"}),
        (['c("a", "b")', "NA", "a"], {"a", "b"}),
        (["[0]", "[0, 1]", "[1]"], {"0", "1"}),
    ],
)
def test_columns_of_tags(tmp_path, cells, names):
    assert set(mlrules.load(tagged(tmp_path / "d.csv", cells), TAGS).label_names) == names


@pytest.mark.parametrize(
    "cells",
    [
        ["oak", "pine", "red oak", "red pine", "white oak", "white pine"],
        [f"{a} {b} {c}".strip() for c in ("oak", "elm") for b in ("red", "grey") for a in ("", "old", "tall")]
        + ["oak"],
        ["data", "science", "computer", "vision", "data science", "computer science", "computer vision"],
        ["C", "C#", ".NET", "C#.NET", "F#"],
        ["room#1", "room#2", "hall#1", "hall#2"],
        ["CI/CD", "<18", "R&D"],
    ],
)
def test_what_stays_whole(tmp_path, cells):
    assert label_sets(mlrules.load(tagged(tmp_path / "d.csv", cells), TAGS)) == [{cell} for cell in cells]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["a", "b", "a/b"], "tag_separator='/'"),
        (["(a,b", "b"], "unbalanced"),
        (list("abcdeg"), "only once"),
        (["Food, drink", "Food, drink, toys", "Food, drink", "toys"], "'drink' with 'Food'"),
    ],
)
def test_guards(tmp_path, cells, words):
    (notice,) = mlrules.load(tagged(tmp_path / "d.csv", cells), TAGS).notices
    assert notice.startswith("warning") and words in notice


def test_a_given_separator_is_the_only_one(tmp_path):
    data = mlrules.load(tagged(tmp_path / "d.csv", ["a, b::c", "c"]), TAGS, tag_separator="::")
    assert label_sets(data) == [{"a, b", "c"}, {"c"}]


@pytest.mark.parametrize(
    ("cells", "labels", "words"),
    [
        (["0", "1"], TAGS, "'names': .'tags'"),
        (["a, b", "b"], {"names": ["tags"]}, "'tag_column': 'tags'"),
        (["[1. 0.]", "[0. 1.]"], TAGS, "0/1 vectors"),
        (["010", "110"], TAGS, "0/1 vectors"),
        (["1;0;0", "0;1;1"], {"last": 1}, "0/1 vectors"),
        (["['a']", "['a', 'b"], TAGS, "line 3: .* cut short"),
        (["1", "-1", "", "1", "1", "1"], {"last": 1}, "line 4: .* is missing"),
        (["maybe", "", "1", "1", "1"], {"last": 1}, "line 2"),
    ],
)
def test_refusals_name_the_remedy(tmp_path, cells, labels, words):
    with pytest.raises(mlrules.InputError, match=words):
        mlrules.load(tagged(tmp_path / "d.csv", cells), labels)


def test_minus_one_is_refused_where_another_label_uses_zero():
    with pytest.raises(mlrules.InputError, match="'b' has the value -1"):
        mlrules.load(pd.DataFrame({"x": [1, 2], "a": [0, 1], "b": [1, -1]}), {"last": 2})


@pytest.mark.parametrize("labels", [{"pattern": "tag*"}, {"names": ["tag1", "tag2"]}, {"tag_column": "tag*"}])
def test_columns_with_one_tag_each(tmp_path, labels):
    path = table(tmp_path / "d.csv", "x,tag1,tag2", [(1, "a, b", "c"), (2, "c", ""), (3, "none", "")])
    data = mlrules.load(path, labels)
    assert (label_sets(data), data.feature_names) == ([{"a, b", "c"}, {"c"}, set()], ("x",))
    assert label_sets(mlrules.load(path, data.schema.labels)) == label_sets(data)
    assert guess_labels(read_source(path, ReadingOptions())).labels == {"names": ["tag1", "tag2"]}


def test_answers_on_a_scale_are_no_tags(tmp_path):
    path = table(tmp_path / "d.csv", "x,q1,q2", [(1, "low", "low"), (2, "high", "low"), (3, "high", "high")])
    with pytest.raises(mlrules.InputError, match="'low'"):
        mlrules.load(path, {"last": 2})


def test_options_in_their_own_words(tmp_path):
    train = table(tmp_path / "a.csv", "x,q1,q2", [(1, "By bus", ""), (2, "", "On foot")])
    test = table(tmp_path / "b.csv", "x,q1,q2", [(3, "By bus", "")])
    assert load_files("d", [train, test], ReadingOptions({"last": 2})).Y.tolist() == [[1, 0], [0, 1], [1, 0]]


def test_rows_of_one_example_need_not_be_adjacent(tmp_path):
    rows = [(1, 7, 2.5, "a"), (2, 3, 2.5, "a"), (3, "", 1, "a"), (4, "", 1, "b"), (5, 7, 2.5, "b")]
    data = mlrules.load(table(tmp_path / "d.csv", "id,post_id,x,tags", rows), TAGS)
    assert label_sets(data) == [{"a", "b"}, {"a"}, {"a"}, {"b"}]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("size,x,tags", [(1, 2, "a"), (1, 2, "b"), (2, 3, "a")]),
        ("user_id,x,tags", [(1, 2, "a"), (1, 5, "b"), (2, 3, "a")]),
        ("id,x,tags", [(1, 2, "a;c"), (1, 2, "b"), (2, 3, "a")]),
        ("shop_id,x,tags", [(1, 2, "a"), (1, 2, "b")] * 5),
    ],
)
def test_rows_that_stay_apart(tmp_path, header, rows):
    assert len(mlrules.load(table(tmp_path / "d.csv", header, rows), TAGS)) == len(rows)


def test_a_test_file_is_divided_and_spelled_as_the_training_file(tmp_path):
    train = tagged(tmp_path / "a.csv", ["red", "big", "old", "red big", "big old", "red old"])
    data = load_files("d", [train, tagged(tmp_path / "b.csv", ["Old big"])], ReadingOptions(TAGS))
    assert label_sets(data)[-1] == {"old", "big"}


@pytest.mark.parametrize(("given_split", "names"), [(True, ("a",)), (False, ("a", "b", "c"))])
def test_test_rows_do_not_decide_which_labels_are_rare(tmp_path, given_split, names):
    paths = [tagged(tmp_path / "a.csv", ["a", "a,b"]), tagged(tmp_path / "b.csv", ["b,c", "c,d"])]
    data = load_files("d", paths, ReadingOptions(TAGS, min_label_rows=2), given_split)
    assert data.label_names == names
    assert "were left out" in data.notices[-1]


def test_rare_labels_are_left_out_and_their_rows_stay(tmp_path):
    path = tagged(tmp_path / "d.csv", ["a", "a,b,b", "c"])
    assert label_sets(mlrules.load(path, TAGS, min_label_rows=2)) == [{"a"}, {"a"}, set()]
    with pytest.raises(mlrules.InputError, match="lower min_label_rows"):
        mlrules.load(path, TAGS, min_label_rows=3)


def test_tags_are_guessed_by_their_cells(tmp_path):
    rows = [("Austin, Texas", "yes", "a, b"), ("Dallas, Texas", "no", "b"), ("Austin, Texas", "no", "b, c")] * 4
    path = table(tmp_path / "d.csv", "place,paid,about", rows)
    assert guess_labels(read_source(path, ReadingOptions())).labels == {"tag_column": "about"}


def test_only_the_training_file_repeats_its_examples(tmp_path):
    train = table(tmp_path / "a.csv", "id,x,tags", [("p", 1, "a"), ("p", 1, "b"), ("q", 2, "a")])
    test = table(tmp_path / "b.csv", "id,x,tags", [("r", 3, "b")])
    data = load_files("d", [train, test], ReadingOptions(TAGS), given_split=True)
    assert (data.n_train, data.feature_names, label_sets(data)) == (2, ("x",), [{"a", "b"}, {"a"}, {"b"}])
