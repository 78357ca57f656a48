"""The exported SQL, run in the real databases and held to `predict`."""

import csv
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import duckdb
import pandas as pd
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import mlrules
from mlrules.base.errors import InputError
from mlrules.data.names import fold
from mlrules.data.schema import Column, Schema
from mlrules.data.table import Feature
from mlrules.data.tokenisers import TOKENISERS, Tokeniser
from mlrules.data.words import word_feature
from mlrules.export.sql import write_select
from mlrules.models.condition import Categories, Flag, HasLabel, Missing, Ramp, Threshold, Words
from mlrules.models.confidence import confidences
from mlrules.models.judgement import Calibration
from mlrules.models.lists.decision_list import MultiLabelDecisionList
from mlrules.models.lists.per_label import BinaryRelevanceModel, StackedModel
from mlrules.models.rule import Rule, RuleList
from mlrules.models.scoreboard import Scoreboard
from mlrules.models.scored_rule import Override, ScoredRule
from mlrules.reading.formats.choice import read_source
from mlrules.reading.new_rows import apply_schema
from mlrules.reading.options import ReadingOptions
from tests.support import FIXTURES, phrases_from, untidy_texts, write

RELEASE = FIXTURES / "release-0.1.0"
DATABASE_ERRORS = (duckdb.Error, psycopg.Error, sqlite3.Error)
OPTIONS = "PRAGMA compile_options"
ID = Column("id", "text", "identifier")
with_patterns = pytest.mark.parametrize("database", ["duckdb", "postgres"], indirect=True)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, dialect, connection, folder):
        self.dialect, self.connection, self.folder = dialect, connection, folder

    def load(self, names, rows, types=None, table="new"):
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        columns = [f"{quoted(name)} {kind}" for name, kind in zip(names, types or ["TEXT"] * len(names), strict=True)]
        self.connection.execute(f"CREATE TEMP TABLE {quoted(table)} ({', '.join(columns)})")
        if self.dialect == "postgres":
            with self.connection.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        elif self.dialect == "duckdb":
            self.connection.from_df(pd.DataFrame(rows, dtype=object)).insert_into(quoted(table))
        else:
            self.connection.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(names))})", rows)

    def run(self, query):
        cursor = self.connection.execute(query)
        return [column[0] for column in cursor.description], [list(row) for row in cursor.fetchall()]

    def check(self, model, columns, rows, table="new", calibration=None):
        """Hold the query to what the model predicts for a file of these rows, and return that."""
        model.check()
        schema = Schema((ID, *columns))
        names = list(dict.fromkeys(column.part_of or column.name for column in schema.columns))
        rows = [[f"r{number}", *row] for number, row in enumerate(rows)]
        path = self.folder / "new.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([names, *rows])
        source = read_source(path, ReadingOptions(encoding="utf-8"), names)
        features = apply_schema(schema, source, model.features, model.used_features())
        prediction = model.predict(features)
        expected = prediction.labels.tolist()
        if calibration:
            for row, confidence in zip(expected, confidences(calibration, model, features, prediction), strict=True):
                row.append(confidence)
        self.load(names, rows, table=table)
        header, result = self.run(write_select(model, schema, self.dialect, quoted(table), calibration))
        assert header == ["id", *model.labels] + ["confidence"] * bool(calibration)
        assert {row[0]: row[1:] for row in result} == {f"r{number}": row for number, row in enumerate(expected)}
        return expected

    def check_or_stop(self, model, columns, rows):
        """Each row alone, as the query may stop at one rather than differ."""
        for row in rows:
            try:
                self.check(model, columns, [row, [None] * len(row)])
            except DATABASE_ERRORS as error:
                assert "cannot read a cell" in str(error)


@pytest.fixture(scope="module", params=["duckdb", "postgres", "sqlite"])
def database(request, tmp_path_factory):
    if request.param == "duckdb":
        connection = duckdb.connect(config={"threads": 1})
    elif request.param == "sqlite":
        connection = sqlite3.connect(":memory:")
    elif "MLRULES_POSTGRES" in os.environ:
        connection = psycopg.connect(os.environ["MLRULES_POSTGRES"], autocommit=True)
        connection.execute("SET search_path = pg_temp")  # The tests touch no tables but their own.
    else:
        pytest.skip("set MLRULES_POSTGRES to the connection string of a PostgreSQL server, as .ci/run does")
    with closing(connection):
        yield Database(request.param, connection, tmp_path_factory.mktemp("sql"))


def label_for_each(features, conditions):
    lists = [RuleList((Rule((test,), label, 1),), Rule((), label, 0)) for label, test in enumerate(conditions)]
    return BinaryRelevanceModel(tuple(features), tuple(f"l{n}" for n in range(len(lists))), tuple(lists))


def word_model(words, is_item=False):
    features = [Feature(f"w{n}", "nominal", ("no", "yes"), ("x", word), is_item) for n, word in enumerate(words)]
    return label_for_each(features, [Words((index,)) for index in range(len(words))])


def texts(pieces, most=6):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


PIECES = [
    *"aAcC13 .,'’#+_?!-\n\t\\%\"ßẞΣςİıéﬁ™½²Ａ＿＇´想退款のｶﾞーกิदिन한❤😂🇩🇪Жж",
    *["e\u0301", "\u0301", "\u200d", "\ufe0f", "\u00a0", "\u200b", "++", "c++", "C#", "3.1", "won't", "𝐀", "ss"],
]


@with_patterns
@pytest.mark.parametrize("version", [1, 2, 3])
@settings(max_examples=4)
@given(random=st.randoms(use_true_random=True))
def test_words_are_the_tokenisers(database, version, random):
    pieces = [*PIECES, "<b>", "&amp;", "www.a", "a@b.c"]
    cells = ["".join(random.choices(pieces, k=random.randrange(9))) for _ in range(150 if version == 3 else 6)]
    words = {word for cell in cells[:60] for word in TOKENISERS[Tokeniser("text", version)](cell)}
    check = database.check if version == 3 else database.check_or_stop
    check(word_model(sorted({"a", *words})), [Column("x", "text", tokeniser=version)], [[cell] for cell in cells])


@with_patterns
def test_hand_worked_words(database):
    cells = ["C++, or C?", "abc++", "Ｗon’t pay 1.2.3", "STRASSE", "Straßen", None]
    model = word_model(["c", "c++", "?", "won't", "1.2.3", "strasse"])
    assert database.check(model, [Column("x", "text", tokeniser=3)], [[cell] for cell in cells]) == [
        [1, 1, 1, 0, 0, 0],
        [0, 0, 0, 0, 0, 0],
        [0, 0, 0, 1, 1, 0],
        [0, 0, 0, 0, 0, 1],
        [0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 0],
    ]


def phrase_model(phrases):
    features = [word_feature("x", phrase, place) for phrase, place in phrases]
    return label_for_each(features, [Words((index,)) for index in range(len(features))])


@with_patterns
@pytest.mark.parametrize("seed", range(3))
def test_prefixes_phrases_and_places_in_untidy_texts(database, seed):
    random = Random(seed)
    cells = untidy_texts(random, 80)
    model = phrase_model(phrases_from(random, cells, 60))
    found = database.check(model, [Column("x", "text", tokeniser=3)], [[cell] for cell in cells])
    assert sum(map(any, zip(*found, strict=True))) > 20


@with_patterns
@pytest.mark.parametrize(
    ("phrase", "place", "having", "lacking"),
    [
        ("refund*", "", ["REFUND", "(refunded)"], ["prefund", "refun", "www.a.org/refunds"]),
        ("e*", "", ["Ｅ"], ["é", "Ｅ\u0301"]),
        ("credit card", "", ["Credit-card", "credit <b class='a'>card", "credit?\ncard"], ["credit cards", "card"]),
        ("кред* карт*", "", ["КРЕДИТНАЯ КАРТА"], ["кредит и карта"]),
        ("late", "start", ["a " * 11 + "late", "<p> ! 😂 " * 12 + "late", "ℹ️ " * 11 + "late"], ["a " * 12 + "late"]),
        ("too late", "start", ["a " * 10 + "too late"], ["a " * 11 + "too late"]),
        (" ".join("a" * 13), "start", [], ["a " * 13]),
        ("late*", "twice", ["late later", "Late,\nso late"], ["late", "late slate"]),
        ("no no", "twice", ["no no no no"], ["no no no"]),
        ("ℹ", "twice", ["ℹ️ ℹ️"], ["ℹ️"]),  # The one emoji that is a letter too.
        ("ℹ", "", ["ℹ️"], ["aℹ"]),
    ],
)
def test_hand_worked_phrases(database, phrase, place, having, lacking):
    rows = [[cell] for cell in [*having, *lacking, None]]
    found = database.check(phrase_model([(phrase, place)]), [Column("x", "text", tokeniser=3)], rows)
    assert found == [[1]] * len(having) + [[0]] * (len(lacking) + 1)


def test_a_flag_says_yes_or_no_and_neither_where_it_is_missing(database):
    model = label_for_each([Feature("x")], [Flag(0, True), Flag(0, False)])
    found = database.check(model, [Column("x")], [["1"], ["1.0"], ["0"], ["2"], [None]])
    assert found == [[1, 0], [1, 0], [0, 1], [0, 0], [0, 0]]


@with_patterns
@pytest.mark.parametrize("separators", [";|\n；", ";|\n；,，、"])
def test_lists(database, separators):
    cells = ["Ä b, c;d", "a\u0308_B |C", "x (c, d), d", "['c', \"it's\"]", json.dumps(["Ä b", "c;d"]), "[]", "?", None]
    cells += ["c :(, d", "c\nd,Ä  b", "['', ' c ']"]
    model = word_model(["Ä b", "c", "d", "x (c, d)", "it's", "c;d", "?"], is_item=True)
    column = Column("x", "list", tokeniser=1, separators=separators)
    database.check(model, [column], [[cell] for cell in cells])
    database.load(["id", "x"], [["r", "{c,d}"]])
    with pytest.raises(DATABASE_ERRORS, match="cannot read a cell"):
        database.run(write_select(model, Schema((column,)), database.dialect, "new"))


@pytest.mark.parametrize(
    "categories", [("Inc.", "TV Show", "Éé", "Straße", "it's", "NA", "#N/A"), ("No", "Yes"), ("a", "A", "b.", "B")]
)
def test_categories(database, categories):
    cells = [None, "?", "other", "TRUE", "0", "✓", "tv_ show", "STRASSE", "inc", "Inc..", "a .", "b"]
    for category in categories:
        cells += [category, f" {category}\u00a0", category.upper(), f"{category}.", category.lower()]
    column = Column("x", "nominal", categories=categories)
    tests = [Missing(0), *(Categories(0, (position,)) for position in range(len(categories)))]
    check = database.check_or_stop if "A" in categories else database.check
    check(label_for_each([column.feature], tests), [column], [[cell] for cell in cells])
    database.check_or_stop(label_for_each([column.feature], tests), [column], [["ＴＶ_ show"], ["E\u0301É"]])


def test_categories_that_the_database_has_typed(database):
    columns = [Column("x", "nominal", categories=("007", "1.50", "2")), Column("y", "nominal", categories=("yes",))]
    model = label_for_each(
        [column.feature for column in columns], [Categories(0, (0,)), Categories(0, (1,)), Categories(1, (0,))]
    )
    truth = "yes" if database.dialect == "sqlite" else True  # SQLite has no such type.
    database.load(["x", "y"], [[7.0, truth], [1.5, None], [None, None]], ["DOUBLE PRECISION", "BOOLEAN"])
    _, result = database.run(write_select(model, Schema(tuple(columns)), database.dialect, "new"))
    assert result == [[1, 0, 1], [0, 1, 0], [0, 0, 0]]


DAY = 1712275200.0  # 5 April 2024.
FORMS = [
    (Column("x"), 1.5, ["1.5", "1.50001", " -2 ", "1e3", "NA", "?", ".5"], []),
    (Column("x", style="decimal_point", unit="$"), 1000, ["1000.00", "1000.50", "12"], ["$1,000.50", "1,200"]),
    (Column("x", style="decimal_comma"), 19, ["19", "20"], ["19,5", "1.200"]),
    (
        Column("x", "date"),
        DAY,
        ["2024-04-05", "2024-04-05 00:00:00.0004", "2024-04-05T02:00:00+02:00"],
        ["Apr 6, 2024"],
    ),
    (Column("x", "date", style="day_first"), DAY, ["2024-04-05", "2024-04-06"], ["05/04/2024"]),
]


@pytest.mark.parametrize(("column", "cut", "cells", "unread"), FORMS)
def test_numbers_and_dates_are_what_cast_reads(database, column, cut, cells, unread):
    tests = [Missing(0), *(Threshold(0, operator, cut) for operator in ("<", "<=", ">=", ">", "="))]
    model = label_for_each([column.feature], tests)
    database.check(model, [column], [[cell] for cell in [*cells, None]])
    for cell in [*unread, "12 apples"]:
        database.load(["x"], [[cell]])
        with pytest.raises(DATABASE_ERRORS, match=re.escape(cell.lstrip("$"))):
            database.run(write_select(model, Schema((column,)), database.dialect, "new"))


@with_patterns
def test_typed_dates_do_not_depend_on_the_servers_style(database):
    column = Column("x", "date", style="month_first")
    if database.dialect == "postgres":
        database.connection.execute("SET DateStyle = 'SQL, DMY'")
    database.load(["x"], [["2024-04-05"], ["2024-05-04"]], ["DATE"])
    query = write_select(
        label_for_each([column.feature], [Threshold(0, ">", DAY)]), Schema((column,)), database.dialect, "new"
    )
    assert database.run(query)[1] == [[0], [1]]


@pytest.mark.parametrize("database", ["duckdb", "sqlite"], indirect=True)
def test_a_columns_collation_changes_nothing(database):
    column = Column("x", "nominal", categories=("a", "A"))
    database.load(["x"], [["a"], ["A"]], ["TEXT COLLATE NOCASE"])
    query = write_select(
        label_for_each([column.feature], [Categories(0, (0,))]), Schema((column,)), database.dialect, "new"
    )
    assert database.run(query)[1] == [[1], [0]]


def test_columns_are_named_as_the_file_does(database, cli):
    write("d.csv", "unit  price ,y\n" + "".join(f"{row * 7 % 30},{int(row * 7 % 30 > 15)}\n" for row in range(30)))
    cli("fit", "d.csv", "--labels", "y", "--output", "m.json")
    database.load(["unit  price "], [["3"], ["25"]])
    assert database.run(cli("export", "m.json", "--dialect", database.dialect, "--table", "new").stdout)[1] == [
        [0],
        [1],
    ]


@pytest.mark.parametrize(
    ("names", "words"), [(["x" * 63 + "a", "x" * 63 + "b"], "for one"), ([f"x{n}" for n in range(1700)], "1,664")]
)
def test_what_postgresql_cannot_hold_is_refused(names, words):
    columns = tuple(map(Column, names))
    model = label_for_each([column.feature for column in columns], [Threshold(n, ">", 0) for n in range(len(names))])
    with pytest.raises(InputError, match=words):
        write_select(model, Schema(columns), "postgres", "new")


def test_the_tutorials_query_is_short(cli):
    cli("datasets", "sample")
    cli("fit", "tickets.csv", "--tag-column", "tags", "--holdout", "0", "--output", "m.json")
    query = cli("export", "m.json", "--dialect", "duckdb", "--table", "tickets").stdout
    assert len(query.encode()) < 7000
    assert max(map(len, query.splitlines())) <= 200


@with_patterns
def test_a_column_with_several_units(database):
    columns = [Column(f"x ({unit})", unit=unit, part_of="x") for unit in ("min", "Seasons")]
    tests = [Threshold(0, ">", 60), Threshold(1, "<=", 1), Missing(1)]
    rows = [["90 min"], ["1 Season"], ["2 seasons"], ["61 Minutes"], [None]]
    expected = database.check(label_for_each([column.feature for column in columns], tests), columns, rows)
    assert expected == [[1, 0, 1], [0, 1, 0], [0, 0, 0], [1, 0, 1], [0, 0, 1]]


AWKWARD = [*"a'\"\\;%$?é想.", "--", "/*", "*/", "\n", "\r", "\u2028", "'); DROP TABLE new; --"]
NUMBERS = [-1.5, 0.0, 0.1, 0.25, 0.30000000000000004, 1.0, 2.0, 1e20]


def awkward_names(n, pieces=AWKWARD):
    return st.lists(texts(pieces, 2).map("n{}n".format), min_size=n, max_size=n, unique_by=fold)


@st.composite
def generated_models(draw, has_words):
    """A model of any kind, with its columns and some rows."""
    random = draw(st.randoms(use_true_random=True))
    number, kind, first_text, second_text = draw(awkward_names(4, [p for p in AWKWARD if not p.isspace()]))
    labels, categories = tuple(draw(awkward_names(3))), tuple(draw(awkward_names(3)))
    columns = [Column(number), Column(kind, "nominal", categories=categories)]
    features = [column.feature for column in columns]
    tests = [Threshold(0, operator, cut) for operator in ("<=", ">=", ">") for cut in random.sample(NUMBERS, 2)]
    tests += [Flag(0, True), Flag(0, False), Missing(0), Missing(1), Categories(1, (0,)), Categories(1, (1, 2))]
    choices = [[*map(repr, NUMBERS), None], [*categories, "other", None]]
    if has_words:
        for word in ("won't", "?"):
            for name in (first_text, second_text):
                features.append(Feature(f"{name} {word}", "nominal", ("no", "yes"), (name, word)))
        columns += [Column(name, "text", tokeniser=3) for name in (first_text, second_text)]
        tests += [Words((2, 3, 4, 5), n_texts=2), Words((2, 4)), Words((3,), negated=True)]
        choices += [["Won't", "why?", "wont", None]] * 2
    model = random_model(random, draw(st.integers(0, 4)), tuple(features), labels, tests)
    return model, columns, [[random.choice(cells) for cells in choices] for _ in range(40)]


def random_model(random, kind, features, labels, tests):
    on_labels = [HasLabel(label, value) for label in range(3) for value in (0, 1)]

    def body(pool):
        return tuple(random.sample(pool, random.randint(1, 2)))

    def rule_lists(pool):
        return tuple(
            RuleList(
                tuple(Rule(body(pool), n, random.randrange(2)) for _ in range(2)), Rule((), n, random.randrange(2))
            )
            for n in range(3)
        )

    def scored_rule(pool):
        points = tuple((label, random.randint(-6, 6)) for label in random.sample(range(3), 2))
        if random.random() < 0.5:
            return ScoredRule(body(pool), points, 0, (0, 0), negated=random.random() < 0.3)
        foot, top = random.sample(NUMBERS, 2)
        return ScoredRule((*body(pool)[1:], Ramp(0, foot, top)), points, 0, (0, 0))

    if kind == 3:
        start = random.choice(["abstain", "default"])
        return StackedModel(features, labels, rule_lists(tests), rule_lists(tests + on_labels), start, 3)
    if kind == 4:
        heads = [(random.randrange(3), random.randrange(2)) for _ in range(8)]
        rules = tuple(Rule(body(tests + on_labels), *head, stops=random.random() < 0.3) for head in heads)
        return MultiLabelDecisionList(features, labels, rules, tuple(Rule((), label, 0) for label in range(3)))
    return Scoreboard(
        features,
        labels,
        rules=tuple(scored_rule(tests) for _ in range(5)),
        needed=tuple(random.randint(-1, 5) for _ in labels),
        intercepts=(0.0, -2.0, 2.0),
        point=1.0,
        later_rules=(scored_rule(on_labels), scored_rule(tests + on_labels)),
        provisional=(0, 1, 2),
        at_least_one=kind > 0,
        needs_reason=tuple(random.sample(range(3), random.randrange(4))),
        strict=tuple(random.sample(range(3), random.choice([0, 0, 1, 2, 3]))),
        overrides=tuple(Override(body(tests), random.randrange(3), random.randrange(2)) for _ in range(2 * kind)),
    )


@settings(max_examples=25)
@given(data=st.data())
def test_generated_models_with_awkward_names(database, data):
    model, columns, rows = data.draw(generated_models(has_words=database.dialect != "sqlite"))
    database.check(model, columns, rows, table=data.draw(st.sampled_from(["input", "points", "a.b'; --"])))


@pytest.mark.parametrize("kind", range(5))
def test_the_confidence_of_generated_models(database, kind):
    if database.dialect == "sqlite" and ("ENABLE_MATH_FUNCTIONS",) not in database.connection.execute(OPTIONS):
        pytest.skip("this SQLite was built without its mathematical functions")
    columns = [Column("x"), Column("y")]
    tests = [Threshold(index, operator, cut) for index in (0, 1) for operator in ("<=", ">") for cut in NUMBERS[1:6]]
    seen = set()
    for random in map(Random, range(3)):
        model = random_model(random, kind, (Feature("x"), Feature("y")), ("a", "b", "c"), [*tests, Missing(0)])
        rules = model.all_rules()
        model = model.with_rules(
            [replace(r, covered=40, correct=random.randint(20, 40)) if isinstance(r, Rule) else r for r in rules]
        )
        rows = [random.choices([*map(repr, NUMBERS), None], k=2) for _ in range(40)]
        seen.update(row[-1] for row in database.check(model, columns, rows, calibration=Calibration(0.8, 0.4, -0.3)))
    assert len(seen) > 8


@with_patterns
def test_the_confidence_of_extreme_points_without_a_label_that_training_lacked(database):
    rules = (ScoredRule((Threshold(0, ">", 0),), ((0, 9000), (1, 1)), 0, (0, 0)),)
    model = Scoreboard((Feature("x"),), ("a", "new"), rules, (1, 1), (-3000.0, 0.0), 1.0, frequencies=(0.5, 0.0))
    for needed, expected in [(1, [1, 1, 0.999]), (9001, [0, 1, 0.0])]:
        changed = replace(model, needed=(needed, 1))
        found = database.check(changed, [Column("x")], [["1"], ["0"]], calibration=Calibration(1, 1, 0))
        assert found == [expected, [0, 0, 0.999]]


@with_patterns
@pytest.mark.parametrize("name", ["baseline", "pcr"])
def test_the_confidence_of_fitted_models_beside_a_label_of_that_name(database, name):
    rows = pd.DataFrame([[n % 7, n % 5, int(n % 7 > 3), int(n % 15 < 4)] for n in range(100)])
    rows.columns = ["x", "y", "a", "confidence"]
    model = mlrules.fit(mlrules.load(rows, {"names": ["a", "confidence"]}), name)
    database.load(list(rows), rows.to_numpy().tolist(), ["INTEGER"] * 4)
    header, result = database.run(mlrules.to_sql(model, database.dialect, "new", confidence=True))
    expected = model.predict_frame(rows, confidence=True)
    assert header == list(expected) == ["a", "confidence", "confidence_"]
    assert result == expected.to_numpy().tolist()


@with_patterns
@pytest.mark.parametrize("name", ["baseline", "br_both", "pcr", "sbr_pos_abstain", "scored_rules", "seco_both"])
def test_models_of_the_release(database, name):
    rows = pd.read_csv(RELEASE / "new.csv", sep=";", dtype=str, keep_default_na=False)
    rows["weight"] = rows.weight.str.replace(",", ".").str.removesuffix(" kg").replace("", None).astype(float)
    rows["sent"] = pd.to_datetime(rows.sent, dayfirst=True).dt.strftime("%Y-%m-%d")
    types = ["DOUBLE PRECISION" if name == "weight" else "TEXT" for name in rows]
    rows = rows.astype(object).where(rows.notna(), None)
    database.load(list(rows), rows.to_numpy().tolist(), types)
    model = mlrules.load_model(RELEASE / "models" / f"{name}.json")
    header, result = database.run(mlrules.to_sql(model, dialect=database.dialect, table="new"))
    assert result == pd.read_csv(RELEASE / "models" / f"{name}.csv")[header].to_numpy().tolist()


def test_the_command(cli):
    model = RELEASE / "models" / "scored_rules.json"
    command = ["export", model, "--format", "sql", "--dialect", "postgres", "--table", 'sales."new.rows"']
    query = cli(*command).stdout
    assert 'FROM "sales"."new.rows"' in query
    assert '--   "weight": a number in kg' in query
    assert "-- Rule 1, " in query
    for _ in range(2):
        cli(*command, "--output", "model.sql")
    assert Path("model.sql").read_text(encoding="utf-8") == query
    Path("mine.sql").write_text("SELECT 1")
    assert "--force" in cli(*command, "--output", "mine.sql", status=2).output


@pytest.mark.parametrize(
    ("name", "dialect", "table", "reason"),
    [
        ("scored_rules", "sqlite", "new", "no regular expressions"),
        ("sbr_gibbs", "duckdb", "new", "random numbers"),
        ("forest_complete", "duckdb", "new", "averages over its branches"),
        ("br_pos", "postgresql", "new", "did you mean 'postgres'"),
        ("br_pos", "duckdb", "sales..new", "no table name"),
    ],
)
def test_refusals(name, dialect, table, reason):
    with pytest.raises(InputError, match=reason):
        mlrules.to_sql(mlrules.load_model(RELEASE / "models" / f"{name}.json"), dialect, table)


TABLES = {
    "ai4i": ["--labels", "TWF,HDF,PWF,OSF,RNF"],
    "netflix": ["--tag-column", "listed_in", *(f"--column={name}=list" for name in ("country", "cast", "director"))],
    "mwml": ["--tag-column", "tags"],
    "goemotions": ["--tag-column", "tags"],
}


@pytest.mark.parametrize("name", TABLES)
def test_every_test_row_of_the_tables(database, name, cli, tmp_path_factory):
    if "MLRULES_TABLES" not in os.environ:
        pytest.skip("set MLRULES_TABLES to the folder of the tables, as .ci/run does")
    if database.dialect == "sqlite" and name != "ai4i":
        pytest.skip("SQLite cannot find whole words")
    folder = Path(os.environ["MLRULES_TABLES"]) / name
    model = tmp_path_factory.getbasetemp() / f"{name}.json"  # One for all dialects.
    if not model.exists():
        pd.read_csv(folder / "train.csv", dtype=str, keep_default_na=False)[:1000].to_csv("train.csv", index=False)
        cli("fit", "train.csv", *TABLES[name], "--holdout", "0", "--output", model)
    cli("predict", model, folder / "test.csv", "--output", "predicted.csv")
    expected = pd.read_csv("predicted.csv", dtype=str, keep_default_na=False)
    loaded = duckdb.read_csv(str(folder / "test.csv"))
    types = [str(kind).replace("DOUBLE", "DOUBLE PRECISION") for kind in loaded.types]
    database.load(loaded.columns, loaded.fetchall(), types)
    header, result = database.run(cli("export", model, "--dialect", database.dialect, "--table", "new").stdout)
    assert header == list(expected)
    assert sorted(list(map(str, row)) for row in result) == sorted(expected.to_numpy().tolist())
