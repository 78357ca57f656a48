"""An evaluation's tables and remarks, for the terminal and for a notebook."""

import html
import math
from typing import TYPE_CHECKING

from tabulate import tabulate

from mlrules.base.errors import listing
from mlrules.base.text import count, printable
from mlrules.metrics.registry import DEFAULT_METRICS, get_metric
from mlrules.workflow.figures import TextTable, percent, sure_rows_table

if TYPE_CHECKING:
    from mlrules.workflow.evaluating import Evaluation

_TOLERATED_GAP = 0.05  # Between the mean confidence and the share of the rows that are wholly right.


def measures_table(result: "Evaluation") -> TextTable:
    results = [result, result.against] if result.against else [result]
    header = [f"On {count(result.rows, 'row')}", "this model", "the other"][: len(results) + 1]
    rows = [[get_metric(name).title, *(percent(each.metrics[name]) for each in results)] for name in DEFAULT_METRICS]
    return TextTable(header, rows)


def overview(result: "Evaluation") -> list[TextTable | str]:
    """All but the rules, as tables and sentences."""
    parts: list[TextTable | str] = [measures_table(result), _labels_table(result)]
    known = {name: figures for name, figures in result.labels.items() if name not in result.unknown_labels}
    if never := [name for name, figures in known.items() if not figures["predicted"]]:
        parts.append(f"Never predicted for these rows: {listing(never)}.")
    if result.sure_rows:
        parts += [sure_rows_table(result.sure_rows), _confidence_remark(result)]
    return parts


def _labels_table(result: "Evaluation") -> TextTable:
    rows = []
    for name, figures in result.labels.items():
        precision = percent(figures["precision"] if figures["predicted"] else None)
        recall = percent(figures["recall"] if figures["present"] else None)
        shown = f"{name} (unknown to the model)" if name in result.unknown_labels else name
        counts = [figures["present"], figures["predicted"], figures["correct"]]
        rows.append([shown, *counts, precision, recall, percent(figures["f1"])])
    for name, n_predicted in result.unscored_labels.items():
        rows.append([f"{name} (not scored)", "-", n_predicted, "-", "-", "-", "-"])
    return TextTable(["label", "present", "predicted", "correct", "precision", "recall", "F1"], rows)


def _confidence_remark(result: "Evaluation") -> str:
    mean, share_right = result.mean_confidence, result.metrics["subset_accuracy"]
    assert mean is not None
    text = f"The mean confidence is {percent(mean)}, and {percent(share_right)} of the rows are wholly right."
    by_chance = 2 * math.sqrt(mean * (1 - mean) / result.rows)
    if abs(mean - share_right) <= max(_TOLERATED_GAP, by_chance):
        return text
    if mean < share_right:
        return f"{text} These rows are easier than those that it was calibrated on, or the model has learned from them."
    return f"{text} These rows are harder than those that it was calibrated on, so choose a cut-off by this table."


def as_html(result: "Evaluation") -> str:
    blocks = []
    for part in overview(result):
        if isinstance(part, str):
            blocks.append(f"<p>{html.escape(printable(part))}</p>")
        else:
            rows = [[printable(str(cell)) for cell in row] for row in part.rows]
            blocks.append(tabulate(rows, part.header, "html", disable_numparse=True))  # It escapes the cells.
    # Without these classes, a notebook would set what is between two dollar signs as a formula.
    return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(blocks) + "\n</div>"
