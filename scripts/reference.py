"""Write docs/commands.md and docs/python.md from the commands' help and the docstrings. A test holds them current."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import mlrules
from mlrules.cli import main
from mlrules.learners.estimator import Learner
from mlrules.report.results import Results
from mlrules.workflow.evaluating import Evaluation

DOCS = Path(__file__).parents[1] / "docs"
NOTICE = "`make docs` writes this page from the code; do not edit it."
SECTIONS = {
    "Data": ["load", "Dataset", "InputError"],
    "Fitting and applying": [
        "fit",
        "make_learner",
        "evaluate",
        "save_model",
        "load_model",
        "to_rules",
        "to_sql",
        "to_html",
        "rank_features",
    ],
    "Studies": ["run", "load_results"],
    "Estimators": [
        "ScoredRules",
        "BinaryRelevance",
        "StackedBinaryRelevance",
        "MultiLabelSeCo",
        "PredictiveClusteringRules",
        "PredictiveClusteringTrees",
        "Baseline",
    ],
}
# The objects that those return, and their public members.
MEMBERS = {
    "Every estimator": (Learner, "fit predict predict_proba predict_frame predict_confidence explain score"),
    "What `evaluate` returns": (Evaluation, "rules as_dict label_frame errors rule_rows differences"),
    "What `load_results` returns": (Results, "scores means predictions model save_model chosen datasets failures"),
}


def _commands(command: click.Command, context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}"
    yield f"```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for name, inner in command.commands.items():
            yield from _commands(inner, click.Context(inner, context, name))


def commands_page() -> str:
    context = click.Context(main, info_name="mlrules", terminal_width=110, **main.context_settings)
    introduction = f"What `--help` prints. {NOTICE}"
    status = "Exit status: 0 done, 1 some work failed, 2 bad input, 130 stopped with Ctrl-C."
    return "\n\n".join(["# Commands", introduction, status, *_commands(main, context)]) + "\n"


def _signature(name: str, member: Any) -> str:
    """Without annotations, which the docstring puts into words."""
    is_record = member in (mlrules.Dataset, mlrules.InputError)
    if is_record or not callable(member):
        return name
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(member).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def _entry(name: str, member: Any) -> Iterator[str]:
    yield f"### {name}"
    signature = _signature(name, member)
    if signature != name:
        yield f"`{signature}`"
    description, *sections = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(member) or "")
    yield description
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Parameters":
            entries = (" ".join(entry.split()).partition(" : ") for entry in re.split(r"\n(?=\S)", text))
            yield "\n".join(f"- `{names}`: {meaning}" for names, _, meaning in entries)
        else:
            yield f"```pycon\n{text}\n```" if title == "Examples" else text


def python_page() -> str:
    parts = [
        "# The Python interface",
        f"These are the public names of the package `mlrules`. {NOTICE}",
        "[Using a model](models.md#in-python) and [Reports](reports.md#in-python-and-json) have examples.",
    ]
    for title, names in SECTIONS.items():
        parts.append(f"## {title}")
        for name in names:
            parts += _entry(name, getattr(mlrules, name))
    for title, (owner, members) in MEMBERS.items():
        parts.append(f"## {title}")
        for name in members.split():
            parts += _entry(name, getattr(owner, name))
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands_page, "python.md": python_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), "utf-8")
