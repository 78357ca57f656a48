"""A paragraph of Markdown stays a paragraph, whatever it starts with."""

import pytest

from mlrules.report.document import Paragraph
from mlrules.report.formats.plain import to_markdown


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("- a", r"\- a"),
        ("+ a", r"\+ a"),
        ("1. a", r"1\. a"),
        ("12) a", r"12\) a"),
        ("10-fold", "10-fold"),
        ("1.5 points", "1.5 points"),
    ],
)
def test_only_what_would_open_a_list_is_escaped(text, written):
    assert to_markdown([Paragraph(text)]).strip() == written
