"""A model as one HTML page that works offline."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2

from mlrules.base.errors import InputError
from mlrules.base.text import printable
from mlrules.export import provenance
from mlrules.models.file import AnyModel, ModelFile
from mlrules.models.model import Model

if TYPE_CHECKING:
    from mlrules.learners.estimator import Learner


def to_html(model: "Learner") -> str:
    """A fitted built-in learner as one searchable page, as `mlrules show --format html` writes it.

    Returns the page's text. It needs no other file and no network.

    Parameters
    ----------
    model : a fitted estimator, as `fit` and `load_model` return it.
    """
    from sklearn.utils.validation import check_is_fitted

    check_is_fitted(model, "model_")
    if not isinstance(model.model_, AnyModel):
        raise InputError("only models of the built-in learners can be shown as a page")
    return page_text(ModelFile(mlrules=model.release_, origin=model.origin_, schema=model.schema_, model=model.model_))


def page_text(file: ModelFile, label: int | None = None) -> str:
    """The page; with `label`, only what concerns that label."""
    return _rendered(
        "page.html",
        title=provenance.title(file),
        how_made=provenance.how_made(file),
        columns=provenance.needed_columns(file),
        how_to_read=how_to_read(file.model),
        rules=rules_html(file.model, label),
        style=asset("page.css"),
        script=asset("page.js"),
    )


def how_to_read(model: Model) -> str:
    return model.how_to_read().replace("In brackets is", "On the right is")


def rules_html(model: Model, label: int | None = None, most_branches: int | None = None) -> str:
    """The model's sections with their controls, which page.css styles and page.js brings to life."""
    sections = []
    for section in model.sections(label):
        is_tree = not any(line.number for line in section.lines)
        if is_tree and most_branches and len(section.lines) > most_branches:
            title = f"{section.title} (the first {most_branches} of {len(section.lines)} lines)"
            section = section._replace(title=title, lines=section.lines[:most_branches])
        sections.append(section)
    return _rendered(
        "rules.html", labels=[model.labels[shown] for shown in model.shown_labels(label)], sections=sections
    )


def _rendered(name: str, **values: Any) -> str:
    return _template(name).render(**values)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["printable"] = printable
    return environment.from_string(asset(name))


def asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
