"""A model as one HTML page that works offline."""

from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2

from mlrules.base.errors import InputError
from mlrules.base.text import printable
from mlrules.export import provenance
from mlrules.models.file import AnyModel, ModelFile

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
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["printable"] = printable
    model = file.model
    return environment.from_string(_asset("page.html")).render(
        title=provenance.title(file),
        how_made=provenance.how_made(file),
        columns=provenance.needed_columns(file),
        how_to_read=model.how_to_read().replace("In brackets is", "On the right is"),
        labels=[model.labels[shown] for shown in model.shown_labels(label)],
        sections=model.sections(label),
        style=_asset("page.css"),
        script=_asset("page.js"),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
