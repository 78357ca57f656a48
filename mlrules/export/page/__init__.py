"""A model as one HTML page that works offline."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2

from mlrules.base.text import printable
from mlrules.export.opening import opening_of
from mlrules.export.page.label_menu import labels_of_lines
from mlrules.export.rules_file import file_of
from mlrules.models.file import ModelFile

if TYPE_CHECKING:
    from mlrules.learners.estimator import Learner

_MOST_IN_NOTEBOOK = 1000  # Lines of a model. A notebook keeps all that it shows in its file.


def to_html(model: "Learner", fragment: bool = False) -> str:
    """A fitted built-in learner as one searchable page, as `mlrules show --format html` writes it.

    Returns the page's text. It needs no other file and no network.

    Parameters
    ----------
    model : a fitted estimator, as `fit` and `load_model` return it.
    fragment : give plain HTML to put into another page, without script or style sheet. A notebook shows this.
    """
    file = file_of(model)
    return _fragment(file) if fragment else page_text(file)


def page_text(file: ModelFile, label: int | None = None) -> str:
    """The page; with `label`, only what concerns that label."""
    opening = opening_of(file, label)
    judged_labels = opening.labels.rows if opening.labels and file.origin.judgement else []
    sections = file.model.sections(label)
    return _rendered(
        "page.html",
        opening=opening,
        held_out={name: figures for name, _, *figures in judged_labels},
        labels=[file.model.labels[shown] for shown in file.model.shown_labels(label)],
        sections=sections,
        labels_of=labels_of_lines(file.model, sections) if label is None else None,
        style=asset("page.css"),
        script=asset("page.js"),
    )


def _fragment(file: ModelFile) -> str:
    sections = []
    room = _MOST_IN_NOTEBOOK
    for section in file.model.sections():
        sections.append((section, section.lines[:room]))
        room = max(room - len(section.lines), 0)
    return _rendered("fragment.html", opening=opening_of(file), sections=sections)


def embedded_html(file: ModelFile, most_branches: int) -> str:
    """For a shadow root in a report: the page without its verdict. It needs page.css and page.js."""
    model = file.model
    sections = []
    for section in model.sections():
        is_tree = not any(line.number for line in section.lines)
        if is_tree and len(section.lines) > most_branches:
            title = f"{section.title} (the first {most_branches} of {len(section.lines)} lines)"
            section = section._replace(title=title, lines=section.lines[:most_branches])
        sections.append(section)
    labels_of = labels_of_lines(model, sections)
    opening = opening_of(file)
    return _rendered("embedded.html", opening=opening, labels=model.labels, sections=sections, labels_of=labels_of)


def _rendered(name: str, **values: Any) -> str:
    return _environment().get_template(name).render(**values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["printable"] = printable
    return environment


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
