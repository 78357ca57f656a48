"""Words in any script, lists, several units, and row counters."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import mlrules
from mlrules.data.tokenisers import TOKENISERS
from mlrules.reading.columns.typed import type_leniently
from mlrules.reading.formats.frame import read_frame
from tests.support import FIXTURES, write, write_config

LAST = {"last": 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C, C++ and c#!", "c c++ and c# !"),
        ("c++11 a++b billing#outage 5++", "c++ 11 a b billing outage 5"),
        ("Won’t STRASSE Straße ﬁle snake_case", "won't strasse file snake case"),
        ("pay 1,200.50. Next", "pay 1,200.50 next"),
        ("आज दिन, दान", "आज दिन दान"),
        ("cafe\u0301 می\u200cخواهم", "café می\u200cخواهم"),
        ("ok👍🏽❤️🇯🇵？", "ok 👍 ❤ 🇯🇵 ?"),
        ("退款iPhone を", "退 款 退款 iphone を"),
        ("サーバー", "サー ーバ バー"),
        ("ที่นี่", "ที่นี่"),
        ("한국어 단어", "한국어 단어"),
    ],
)
def test_words(text, words):
    assert TOKENISERS["text", 2](text) == set(words.split())


def test_a_stored_model_keeps_its_tokeniser():
    model = mlrules.load_model(FIXTURES / "release-0.1.0" / "models" / "forest_complete.json")
    rows = pd.read_csv(FIXTURES / "release-0.1.0" / "frame-new.csv").head(1)
    assert ("note", "c") in [feature.word for feature in model.model_.features]
    assert model.schema_.tokenisers == {"note": ("text", 1)}
    np.testing.assert_array_equal(*(model.predict_proba(rows.assign(note=note)) for note in ("C++", "c")))


@pytest.mark.parametrize(("name", "column"), [("symbols", "title"), ("no_spaces", "text"), ("vowel_signs", "text")])
def test_each_tag_is_learned_by_its_one_word(name, column):
    data = mlrules.load(FIXTURES / f"{name}.csv", {"tag_column": "tags"}, columns={column: "words"})
    learner = mlrules.make_learner("br_pos", random_state=1).fit(data)
    assert learner.score(data) == 1
    assert learner.model_.size()["n_conditions"] == len(data.label_names)


def test_sentences_without_spaces_are_free_text_not_identifiers():
    frame = pd.DataFrame({"text": [f"我想问第{row}号的退款" for row in range(30)], "y": [0, 1] * 15})
    assert mlrules.load(frame, LAST, text="ignore").left_out == {"text": "free text"}
    assert mlrules.load(frame, LAST).feature_names == ("text",)


FILMS = (
    "country,y\n" + '"Japan, United States",1\nUnited Kingdom,0\njapan,1\nJapan,1\n,0\n"United States, Peru",0\n' * 4
)


def test_a_list_gives_a_feature_for_each_item(cli):
    write("d.csv", FILMS)
    cli("fit", "d.csv", "--labels", "y", "--column", "country=list", "--learner", "br_pos", "--output", "m.json")
    assert 'if country includes "Japan" then y' in cli("show", "m.json").stdout
    cells = ["Peru,JAPAN", "Japan Sea", "['Chile', 'Japan']", "Chile; Japan", None]
    pd.DataFrame({"id": list("abcde"), "country": cells}).to_csv("new.csv", index=False)
    assert pd.read_csv(io.StringIO(cli("predict", "m.json", "new.csv").stdout)).y.tolist() == [1, 0, 1, 1, 0]
    as_lists = pd.DataFrame({"country": [["Peru", "Japan"], ["Japan, Sea of"], []]})
    assert mlrules.load_model("m.json").predict(as_lists).ravel().tolist() == [1, 0, 0]


def test_lists_survive_the_way_through_frames(tmp_path):
    data = mlrules.load(write(tmp_path / "d.csv", FILMS), LAST, columns={"country": "list"})
    from_data, from_frames = (mlrules.make_learner("tree_flat").fit(*given) for given in ([data], data.to_frames()))
    assert str(from_data.model_) == str(from_frames.model_)
    assert from_data.score(data) == 1


def test_intervals_are_no_lists_and_unnamed_lists_are_found():
    rng = np.random.default_rng(0)
    cast = [", ".join(f"Actor {n}" for n in rng.integers(40, size=3)) for _ in range(40)]
    data = mlrules.load(pd.DataFrame({"age": ["[0, 10]", "[10, 20]"] * 20, "cast": cast, "y": [0, 1] * 20}), LAST)
    assert data.table.features[0].kind == "nominal"
    assert "'cast' is read as a list" in "".join(data.notices)
    clauses = [f"hello, my parcel {n} is late, please help" for n in range(40)]
    frame = pd.DataFrame({"cast": cast, "note": clauses, "y": [0, 1] * 20})
    assert [column.kind for column in mlrules.load(frame, LAST, text="words").schema.columns] == ["list", "text"]


def frame_of(cells):
    return pd.DataFrame({"length": cells, "y": np.arange(len(cells)) % 2})


def test_each_unit_gets_a_feature():
    data = mlrules.load(frame_of(["90 min", "2 Seasons", "1 Season", "", "100min", "3 seasons", "4 Seasons"]), LAST)
    X, _ = data.to_frames()
    assert X.fillna(0).to_dict("list") == {
        "length (Seasons)": [0, 2, 1, 0, 0, 3, 4],
        "length (min)": [90, 0, 0, 0, 100, 0, 0],
    }
    assert "several units" in data.notices[0]


def test_singular_and_plural_are_one_unit():
    data = mlrules.load(frame_of(["1 day", "2 days", "10 days"]), LAST)
    assert (data.feature_names, data.X.ravel().tolist()) == (("length",), [1, 2, 10])
    learner = mlrules.make_learner("tree_flat", min_leaf=1).fit(data)
    assert learner.predict(frame_of(["1 day", "2 days"])).tolist() == [[0], [1]]
    assert learner.predict(frame_of(["1 day"])).tolist() == [[0]]


@pytest.mark.parametrize("units", [("g", "kg"), ("days", "weeks"), ("min", "hrs")])
def test_units_of_one_quantity_get_a_warning(units):
    data = mlrules.load(frame_of([f"{n} {unit}" for n in (2, 3, 4) for unit in units]), LAST)
    assert len(data.feature_names) == 2
    assert all(unit in data.notices[0] for unit in (*units, "mixes units"))


@pytest.mark.parametrize(
    "cells", [["1 low", "2 medium", "3 high"], ["4K", "8K", "2D", "3D"], ["5 or more", "6 or more"]]
)
def test_names_with_numbers_stay_categories(cells):
    assert mlrules.load(frame_of(cells * 2), LAST).table.features[0].kind == "nominal"


def test_new_rows_are_taken_apart_by_the_units_of_training():
    frame = pd.DataFrame({"length": [f"{n} min" for n in range(80, 120)] + ["1 Season", "2 Seasons"] * 10})
    frame["y"] = (frame.index >= 20) & (frame.index < 40)
    data = mlrules.load(frame, LAST)
    learner = mlrules.make_learner("br_pos", random_state=1).fit(data)
    assert learner.score(data) == learner.score(frame, frame[["y"]]) == 1
    for cell, expected in {"110 minutes": 1, "110 Seasons": 0, "90 min": 0}.items():
        assert learner.predict(pd.DataFrame({"Length": [cell]})).tolist() == [[expected]]
    with pytest.raises(mlrules.InputError, match="has '2 h', but its numbers are in min or Season"):
        learner.predict(pd.DataFrame({"length": ["2 h"]}))


@pytest.mark.parametrize(
    ("name", "values", "is_first", "counts"),
    [
        ("UDI", np.arange(1, 31), True, True),
        ("UDI", np.arange(500, 800, 2), True, False),
        ("line", np.arange(150), False, True),
        ("x", np.arange(150), True, False),
        ("year", np.arange(1990, 2020), True, False),
        ("price", np.arange(150) + 0.5, True, False),
        ("stamp", np.arange(150) * 3600, True, False),
    ],
)
def test_row_counters_are_identifiers(name, values, is_first, counts):
    frame = pd.DataFrame({"other": values % 7, "y": np.arange(len(values)) % 2})
    frame.insert(0 if is_first else 1, name, values)
    assert (name in mlrules.load(frame, LAST).left_out) == counts


def test_any_column_can_be_named_an_identifier(cli):
    write("d.csv", "shop,size,y\n" + "007,1,1\n008,2,0\n" * 5)
    cli("fit", "d.csv", "--labels", "y", "--column", "shop=identifier", "--learner", "tree_flat", "--output", "m.json")
    assert cli("predict", "m.json", "d.csv").stdout.split()[:3] == ["shop,y", "007,1", "008,0"]


def test_free_text_is_used_everywhere(cli):
    write("d.csv", "n,note,y\n" + "".join(f"{row % 3},this is note {row},{row % 2}\n" for row in range(30)))
    assert "left out" not in cli("describe", "d.csv", "--labels", "y").output
    assert "left out" in cli("describe", "d.csv", "--labels", "y", "--text", "ignore").output
    config = write_config("baseline", "{path: d.csv, labels: {last: 1}}")
    assert "left out" not in cli("run", config, "--dry-run").stderr
    assert "note" in mlrules.load("d.csv", LAST).feature_names


def test_describe_suggests_labels_counts_blanks_and_points_out_useless_labels(cli):
    rows = [f"T{row},{'' if row < 3 else f'this is note {row}'},{'a;b' if row else 'a;c'}\n" for row in range(30)]
    write("d.csv", "ticket_id,note,tags\n" + "".join(rows))
    assert "--tag-column tags" in cli("describe", "d.csv").stdout
    for text in ("words", "ignore"):
        described = json.loads(cli("describe", "d.csv", "--tag-column", "tags", "--text", text, "--json").stdout)
        assert {column["name"]: column["missing"] for column in described["columns"]}["note"] == 3
    constant, rare = described["advice"]
    assert "constant" in constant and "'a'" in constant
    assert "'c'. --min-label-rows 10" in rare


def test_predict_reads_fasttext_without_labels_and_writes_json_lines(cli):
    write("train.txt", "__label__bill my invoice is wrong\n__label__down the site is down\n" * 6)
    cli("fit", "train.txt", "--learner", "br_pos", "--output", "m.json")
    cli("predict", "m.json", write("new.txt", "wrong invoice, my friend\nthe site is down\n"), "--output", "p.jsonl")
    assert pd.read_json("p.jsonl", lines=True).to_dict("list") == {"bill": [1, 0], "down": [0, 1]}


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1", "2", "x"], "row 2: column 'a;b' has 'x' where numbers in one style are expected"),
        (["1/2/2020", "3/4/2020"], "row 0: column 'a;b' has '1/2/2020', which can be read in two ways"),
    ],
)
def test_a_doubtful_column_with_a_semicolon_in_its_name_gets_a_whole_notice(cells, cause):
    source = read_frame(pd.DataFrame({"a;b": cells}))
    type_leniently(source, source.names, {})
    assert str(source.notices[0]).startswith(f"warning: {cause}")
