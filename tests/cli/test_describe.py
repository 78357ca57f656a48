"""What `describe` suggests runs as it stands."""

import json
import re
import shlex

import pytest

from tests.support import write


def survey(header, slip=None):
    rows = [[20 + row * 3, row % 2, int(row % 3 == 0), int(row % 5 < 2)] for row in range(30)]
    if slip is not None:
        rows[5][2] = slip
    write("d.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def follow(cli):
    advice = cli("describe", "d.csv").stdout
    flags = shlex.split(re.search(r"pass (--labels .*?) \(in Python", advice)[1])
    columns = json.loads(cli("describe", "d.csv", *flags, "--json").stdout)["columns"]
    return advice, [column["name"] for column in columns if column["role"] == "label"]


def test_a_label_may_have_a_comma_or_a_quote(cli):
    survey('age,Pay,"Courses, coaching",Men\'s hours')
    assert follow(cli)[1] == ["Pay", "Courses, coaching", "Men's hours"]


@pytest.mark.parametrize("slip", ["maybe", "", "2"])
def test_a_label_column_with_one_bad_cell_is_named(cli, slip):
    survey("age,a,b,c", slip)
    advice, labels = follow(cli)
    assert labels == ["a", "c"]
    assert "line 7: label 'b'" in advice
