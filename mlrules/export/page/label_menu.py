"""Which lines of a model the page's menu of labels shows for each label."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from mlrules.models.model import Line, Model, Section
from mlrules.models.tree import TreeModel

# The positions of the labels that a line decides; None if it holds for all.
LabelsOf = Callable[[Line], list[int] | None]


def labels_of_lines(model: Model, sections: Sequence[Section]) -> LabelsOf:
    """For lines in sections that mix labels. A rule that only tests a label is not one of that label's."""
    if isinstance(model, TreeModel):
        return _named_in_tree(model.labels)
    labels_of: defaultdict[int | str, list[int]] = defaultdict(list)
    if any(section.label is None for section in sections):
        for label in range(len(model.labels)):
            for section in model.sections(label):
                for line in section.lines:
                    labels_of[line.number or line.text].append(label)
    return lambda line: labels_of[line.number or line.text]


def _named_in_tree(labels: Sequence[str]) -> LabelsOf:
    """Asked for one label, a tree still gives every leaf, so here the labels are read from the lines."""
    positions = {name: position for position, name in enumerate(labels)}
    names = "|".join(map(re.escape, labels))
    in_leaf = re.compile(rf"(?:: |%, )({names}) \d+(?=%(?:, |$))")
    # A line of the scores needed, or of the label hierarchy.
    alone = re.compile(rf"^({names})(?: needs \S+%| is never predicted)?$")

    def labels_of(line: Line) -> list[int] | None:
        if line.text.startswith("every label "):
            return None
        pattern = in_leaf if line.note else alone
        return [positions[name] for name in pattern.findall(line.text)]

    return labels_of
