"""Saving a fitted estimator, and getting it back."""

from pathlib import Path

from sklearn.utils.validation import check_is_fitted

from mlrules.base.errors import InputError
from mlrules.learners.estimator import Learner
from mlrules.learners.named import LEARNERS
from mlrules.models.file import check_model_output, read_model, write_model


def save_model(estimator: Learner, path: str | Path, *, force: bool = False) -> None:
    """Write a fitted built-in learner as JSON, as `mlrules fit` does.

    Parameters
    ----------
    estimator : a fitted learner of rules or trees, or a `Baseline`. One that is made of other classifiers, such as
        "ecc" or any with a `base_estimator`, cannot be saved.
    path : the file to write. It may hold an earlier model.
    force : replace the file even if it holds something else.
    """
    check_is_fitted(estimator, "model_")
    check_model_output(Path(path), force=force)
    write_model(Path(path), estimator.model_, estimator.origin_, estimator.schema_, estimator.release_)


def load_model(path: str | Path) -> Learner:
    """The fitted estimator in a model file. Loading runs no code from the file.

    Parameters
    ----------
    path : a file that `save_model` or `mlrules fit` has written.
    """
    file = read_model(Path(path))
    estimators = {named.estimator.__name__: named.estimator for named in LEARNERS.values()}
    try:
        estimator = estimators[file.origin.estimator](**file.origin.params)
    except (KeyError, TypeError) as error:
        raise InputError(
            f"{path}: names an estimator or parameter that this release lacks ({error}); upgrade mlrules"
        ) from None
    return estimator.adopt(file.model, file.schema, file.origin, file.mlrules)
