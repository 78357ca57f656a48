"""What a reader is told before a model's rules: what it predicts, how well, and how to read it.

Text, Markdown, the page and a notebook all show this one opening.
"""

from typing import NamedTuple

from mlrules.base.errors import listing
from mlrules.base.text import count
from mlrules.export import provenance
from mlrules.export.example import Example, worked_example
from mlrules.models.file import ModelFile
from mlrules.models.judgement import Judgement, LabelCounts
from mlrules.models.model import Model
from mlrules.models.prior import PriorModel
from mlrules.models.rule import FEW_ROWS
from mlrules.models.scoreboard import Scoreboard

_FEWEST_TO_JUDGE = 10  # Held-out rows with a label.
_ROUGH_BELOW = 100  # Held-out rows. On fewer, chance alone moves a share by up to 10 points.
_LEAST_LEAD = 0.05  # In micro F1, over the baseline.
_STRONG = 0.8
_SAFE = 0.9  # The share of rows with every label right.
_MOST_COLUMNS = 12
_TOO_RARE = "too few rows to judge"
_MEASURES = {
    "micro_precision": "Labels given that are right (precision)",
    "micro_recall": "True labels that are found (recall)",
    "micro_f1": "Both in one figure (micro F1)",
    "macro_f1": "With all labels counting alike (macro F1)",
    "subset_accuracy": "Rows with every label right",
}


class Figures(NamedTuple):
    """A table with names in its first column."""

    header: list[str]
    rows: list[list[str]]


class Opening(NamedTuple):
    title: str
    purpose: str
    verdict: str
    strengths: list[str]
    cautions: list[str]
    measures: Figures | None
    method: str  # How the measures came about, or how to get some.
    labels: Figures | None  # With a remark in the last column, if the model was judged.
    example: Example | None
    how_to_read: list[str]  # Follows any example.
    closing: list[str]  # Follows the rules.


def opening_of(file: ModelFile, label: int | None = None) -> Opening:
    """With `label`, the table of labels and the example keep to that one."""
    model, judgement = file.model, file.origin.judgement
    order = _commonest_first(model, judgement)
    names = [model.labels[position] for position in order]
    shown = order if label is None else [label]
    example = worked_example(model, file.schema, shown) if isinstance(model, Scoreboard) else None
    rows = count(file.origin.n_rows, "training row") if file.origin.n_rows else "training rows"
    records = (
        f"The figures beside the rules are from the {rows}, which flatters them. "
        "'Covers' counts the rows that a rule applies to, and a percentage is a share of those."
    )
    made = provenance.closing(file)
    return Opening(
        title=_title(file, names),
        purpose=_purpose(file, names),
        verdict=_verdict(judgement),
        strengths=_sure_rows(judgement) + _strong_labels(judgement, names) if judgement else [],
        cautions=_cautions(judgement, names) if judgement else [],
        measures=_measures(judgement) if judgement else None,
        method=_method(judgement),
        labels=_label_table(model, judgement, shown),
        example=example,
        how_to_read=[records] if example else [model.how_to_read(), records],
        closing=[model.how_to_read(), *made] if example else made,
    )


def _frequencies(model: Model) -> tuple[float, ...]:
    return model.frequencies if isinstance(model, Scoreboard | PriorModel) else ()


def _commonest_first(model: Model, judgement: Judgement | None) -> list[int]:
    sizes: list[float] = list(_frequencies(model)) or [0] * len(model.labels)
    if judgement:
        sizes = [_counts(judgement, name).n_present for name in model.labels]
    return sorted(range(len(sizes)), key=lambda label: -sizes[label])


def _counts(judgement: Judgement, label: str) -> LabelCounts:
    return judgement.labels.get(label, LabelCounts(0, 0, 0))


def _title(file: ModelFile, labels: list[str]) -> str:
    tag_column = file.schema.labels.get("tag_column")
    return f"Predicting {tag_column if isinstance(tag_column, str) else listing(labels, 3)}"


def _purpose(file: ModelFile, labels: list[str]) -> str:
    model, origin = file.model, file.origin
    names = listing(labels, 5)
    text = f"This model decides for each row which of {len(labels):,} labels apply: {names}."
    if len(labels) == 1:
        text = f"This model decides for each row whether the label {names} applies."
    columns = provenance.most_tested_columns(file)
    text += f" It reads {count(len(columns), 'column')}"
    text += f": {listing(columns, _MOST_COLUMNS)}." if columns else "."
    facts = []
    if n_rules := model.size().get("n_rules"):
        facts.append(f"has {count(n_rules, 'rule')}")
    if origin.n_rows:
        facts.append(f"was fitted on {count(origin.n_rows, 'row')}" + (f" of {origin.data}" if origin.data else ""))
    return f"{text} It {' and '.join(facts)}." if facts else text


def _verdict(judgement: Judgement | None) -> str:
    if judgement is None:
        return "This model was not judged on unseen rows, so nothing here says how far to trust it."
    rows, labels = count(judgement.n_rows, "unseen row"), judgement.labels.values()
    n_present = sum(counts.n_present for counts in labels)
    n_predicted = sum(counts.n_predicted for counts in labels)
    n_right = sum(counts.n_right for counts in labels)
    if not n_present:
        return f"None of the {rows} has a label, so they cannot tell how far to trust this model."
    if not n_predicted:
        return f"On {rows}, it gave no label at all."
    return (
        f"On {rows}, {_share(n_right, n_predicted)} of the labels that it gave were right, and it found "
        f"{_share(n_right, n_present)} of the true ones. "
        f"It got every label right in {judgement.metrics['subset_accuracy']:.0%} of the rows."
    )


def _strong_labels(judgement: Judgement, labels: list[str]) -> list[str]:
    strong = []
    for label in labels:
        counts = _counts(judgement, label)
        if not _remark(counts) and counts.n_right >= _STRONG * max(counts.n_present, counts.n_predicted):
            strong.append(label)
    return [f"Precision and recall both reach {_STRONG:.0%} for {_some_of(strong, labels)}."] if strong else []


def _sure_rows(judgement: Judgement) -> list[str]:
    """The lowest confidence that was safe; if none was, the highest that enough rows reach."""
    levels = [level for level in judgement.sure_rows if FEW_ROWS <= level.n_rows < judgement.n_rows]
    # Where the sure rows fare no better than all, sorting by confidence is no advice.
    levels = [level for level in levels if level.n_right / level.n_rows > judgement.metrics["subset_accuracy"]]
    if not levels:
        return []
    safe = [level for level in levels if level.n_right >= _SAFE * level.n_rows]
    level = safe[-1] if safe else levels[0]
    return [
        f"It had a confidence of {level.confidence:g} or more in {level.n_rows / judgement.n_rows:.0%} of the rows, "
        f"and got every label right in {level.n_right / level.n_rows:.0%} of those. The others can go to a person."
    ]


def _cautions(judgement: Judgement, labels: list[str]) -> list[str]:
    cautions = []
    lead = judgement.metrics.get("micro_f1", 0) - judgement.baseline.get("micro_f1", 0)
    if "micro_f1" in judgement.metrics and lead < _LEAST_LEAD:
        how_much = "little" if lead > 0 else "no"
        cautions.append(f"It does {how_much} better than the baseline, which reads no column at all.")
    elif judgement.metrics.get("subset_accuracy", 1) <= judgement.baseline.get("subset_accuracy", 0):
        cautions.append("It gets no more rows wholly right than the baseline, so take its labels as suggestions.")
    if judgement.n_rows < _ROUGH_BELOW:
        cautions.append("So few rows give only rough figures.")
    remarks = {label: _remark(_counts(judgement, label)) for label in labels}
    weak = [label for label, remark in remarks.items() if remark not in ("", _TOO_RARE)]
    rare = [label for label, remark in remarks.items() if remark == _TOO_RARE]
    if weak:
        cautions.append(f"It is weak on {_some_of(weak, labels)}.")
    if rare:
        cautions.append(f"There are too few rows to judge {_some_of(rare, labels)}.")
    return cautions


def _some_of(some: list[str], labels: list[str]) -> str:
    return f"{len(some):,} of {count(len(labels), 'label')}: {listing(some, 4)}"


def _remark(counts: LabelCounts) -> str:
    # A rare label that is given often can still be seen to be wrong.
    is_mostly_wrong = 2 * counts.n_right < counts.n_predicted
    if counts.n_present < _FEWEST_TO_JUDGE:
        return "mostly wrong" if is_mostly_wrong and counts.n_predicted >= _FEWEST_TO_JUDGE else _TOO_RARE
    if not counts.n_right:
        return "never found"
    if 2 * counts.n_right < counts.n_present:
        return "mostly missed and wrong" if is_mostly_wrong else "mostly missed"
    return "mostly wrong" if is_mostly_wrong else ""


def _measures(judgement: Judgement) -> Figures:
    rows = []
    for name, title in _MEASURES.items():
        if name in judgement.metrics:
            rows.append([title, f"{judgement.metrics[name]:.1%}", f"{judgement.baseline[name]:.1%}"])
    return Figures(["On unseen rows", "Model", "Baseline"], rows)


def _method(judgement: Judgement | None) -> str:
    if judgement is None:
        return "To find out, evaluate it on rows that it has not seen and whose labels are known."
    return (
        f"These figures, also for each label, are from a second fit that did not see the rows ({judgement.about}). "
        "The baseline gives every row the same labels, those that suit the measure best."
    )


def _label_table(model: Model, judgement: Judgement | None, shown: list[int]) -> Figures | None:
    if judgement is None:
        frequencies = _frequencies(model)
        if not frequencies:
            return None
        rows = [[model.labels[label], f"{frequencies[label]:.1%}"] for label in shown]
        return Figures(["Label", "Share of training rows"], rows)
    rows = []
    for label in shown:
        counts = _counts(judgement, model.labels[label])
        precision, recall = _share(counts.n_right, counts.n_predicted), _share(counts.n_right, counts.n_present)
        rows.append([model.labels[label], f"{counts.n_present:,}", precision, recall, _remark(counts)])
    return Figures(["Label", "Rows", "Precision", "Recall", "Remark"], rows)


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "–"
