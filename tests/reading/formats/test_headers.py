"""Header rows, separators and quotes."""

import pytest

from mlrules.base.errors import InputError
from mlrules.reading.content import Content
from mlrules.reading.formats.sheets.delimited import read_delimited
from mlrules.reading.options import ReadingOptions

ANSWERS = "1,mail,a\n2,chat,b\n3,mail,a\n4,chat,b\n"


def read(text, **options):
    return read_delimited(Content(text.encode(), options=ReadingOptions(**options)))


@pytest.mark.parametrize(
    ("text", "names", "first_line"),
    [
        ("Q1,Q2,Q3\nHow long?,By what?,Topic\n" + ANSWERS, ["Q1", "Q2", "Q3"], 3),
        ("Q1,Q2\nName,Topic\n{'ImportId': 'QID1'},{'ImportId': 'QID2'}\nx,y\n", ["Q1", "Q2"], 4),
        (
            "ID,How?,Topics,\n,Response,bill,outage\n1,mail,bill,\n2,chat,bill,outage",
            ["ID", "How?", "bill", "outage"],
            3,
        ),
        ("n,by,tag\nunknown,post,c\n" + ANSWERS, ["n", "by", "tag"], 2),
        ("n,by,m\n$,,-\n1,a,2\n2,b,3\n3,a,4\n", ["n", "by", "m"], 3),
        ("No,text,tag\n1,hello,a\n2,bye,b\n", ["No", "text", "tag"], 2),
        ("Name of the land,2019,2020\nPeru,3,4\nChad,5,6\n", ["Name of the land", "2019", "2020"], 2),
        ("text,0,1\nhello,0,1\nbye,1,0\n", ["text", "0", "1"], 2),
        ("land,2020,2019\nPeru,3,4\nChad,5,6\n", ["land", "2020", "2019"], 2),
        ("text,bill\nhello,bill\nbye,\n", ["text", "bill"], 2),
        ("By:,me\nOn:,Monday\nFor:,you\nAt:,home\na,b,c\n1,2,3\n4,5,6\n", ["a", "b", "c"], 6),
    ],
)
def test_where_the_data_starts(text, names, first_line):
    source = read(text)
    assert (source.names, source.lines[0]) == (names, first_line)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ANSWERS, "line 1 holds values"),
        ("my bill is wrong,0,1\nit is down,1,0\n", "line 1 holds values"),
        ("too dear,bill\nit is down,outage\npaid twice,bill\n", "line 1 holds values"),
        ("text,tag\nwell, hello,a\nbye,b\nsee you,a\n", "line 2: expected 2 values, found 3"),
        ("text;tag\nhello;a\nbye;b\nsee; you;a\n", "line 4: expected 2 values, found 3"),
    ],
)
def test_a_missing_header_and_a_stray_separator_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("written", "cells"),
    [
        (['"Pro', "plain", '24"'], ['"Pro', "plain", '24"']),
        (['"', "plain", '"'], ['"', "plain", '"']),
        (['"a ""b"""', '"c\n""d"" e"', "f"], ['a "b"', 'c\n"d" e', "f"]),
    ],
)
def test_quotes_in_tsv(written, cells):
    text = "item\tn\n" + "".join(f"{cell}\t{row}\n" for row, cell in enumerate(written))
    assert read(text).cells("item").strings().tolist() == cells


def test_the_user_names_the_separator():
    assert read("a;b:c\nx;y:1\n", separator=":").names == ["a;b", "c"]
