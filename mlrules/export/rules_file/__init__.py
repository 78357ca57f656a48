"""A model as a text file that a person can edit, and the way back. docs/rules-file.md describes the format."""

from pathlib import Path
from typing import TYPE_CHECKING

from mlrules.base.errors import InputError
from mlrules.export.rules_file.writing import rules_text
from mlrules.models.file import AnyModel, ModelFile

if TYPE_CHECKING:
    from mlrules.learners.estimator import Learner

__all__ = ["learner_with_rules", "rules_text", "to_rules"]


def to_rules(model: "Learner") -> str:
    """A fitted model as the text of a rules file, which a person can edit and `fit(rules=...)` reads back.

    Parameters
    ----------
    model : a fitted estimator, as `fit` and `load_model` return it: scored rules, binary relevance or SeCo.
    """
    if not hasattr(model, "model_"):
        raise InputError("expected a fitted model, as from mlrules.fit or mlrules.load_model")
    if not isinstance(model.model_, AnyModel):
        raise InputError("a model with a base_estimator has no rules to write; fit it without one")
    return rules_text(ModelFile(mlrules=model.release_, origin=model.origin_, schema=model.schema_, model=model.model_))


def learner_with_rules(path: str | Path, learner: "Learner", extend: bool = False) -> "Learner":
    """An unfitted learner that makes the file's model. `learner` has the settings for whatever is left to learn."""
    from mlrules.export.rules_file.learner import GivenRules  # It loads scikit-learn.

    return GivenRules.of(Path(path), learner, extend)
