"""A model as a text file that a person can edit, and the way back. docs/rules-file.md describes the format."""

from typing import TYPE_CHECKING

from mlrules.base.errors import InputError
from mlrules.export.rules_file.writing import rules_text
from mlrules.models.file import AnyModel, ModelFile

if TYPE_CHECKING:
    from mlrules.learners.estimator import Learner

__all__ = ["file_of", "rules_text", "to_rules"]


def to_rules(model: "Learner") -> str:
    """A fitted model as the text of a rules file, which a person can edit and `fit(rules=...)` reads back.

    Parameters
    ----------
    model : a fitted estimator, as `fit` and `load_model` return it: scored rules, binary relevance or SeCo.
    """
    if hasattr(model, "model_") and not isinstance(model.model_, AnyModel):
        raise InputError("a model with a base_estimator has no rules to write; fit it without one")
    return rules_text(file_of(model))


def file_of(model: "Learner") -> ModelFile:
    """A fitted estimator as it would be stored."""
    if not isinstance(getattr(model, "model_", None), AnyModel):
        raise InputError("expected a fitted model of rules or trees, as from mlrules.fit or mlrules.load_model")
    assert isinstance(model.model_, AnyModel)
    return ModelFile(mlrules=model.release_, origin=model.origin_, schema=model.schema_, model=model.model_)
