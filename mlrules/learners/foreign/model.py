"""The model of every learner that is made of other people's classifiers."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol, Self

import numpy as np
from scipy.special import logit

from mlrules.base.errors import InputError
from mlrules.data.table import Table
from mlrules.learners.foreign.classifiers import gives_margins, gives_scores, is_regressor
from mlrules.learners.foreign.encoding import Encoding
from mlrules.learners.training import Training
from mlrules.models.model import Model, Prediction, Reason, Section

# Below every margin that a classifier gives. It is finite, because measures subtract scores.
_FAR = 1e30


def _with_constants_outermost(prediction: Prediction, frequencies: np.ndarray) -> Prediction:
    """Among margins, rank a label last if no training row had it, and first if all did.

    Estimators give such labels a stand-in like 0, which is above every negative margin.
    """
    scores = prediction.scores.copy()
    scores[(frequencies == 0) & (prediction.labels == 0)] = -_FAR
    scores[(frequencies == 1) & (prediction.labels == 1)] = _FAR
    return Prediction(prediction.labels, scores)


class Predictor(Protocol):
    """Whatever was fitted. It works on encoded rows."""

    def predict(self, X: Any) -> Prediction: ...


class ForeignModel(Model, frozen=True):
    """Holds live objects, so it is never stored."""

    predictor: Predictor
    encoding: Encoding | None  # None for a predictor that takes the table as it is.
    scorers: Sequence[Any]  # The fitted estimators whose scores it hands on as they are, which may be margins.
    frequencies: np.ndarray  # Of the labels in training.
    has_scores: bool = True
    figures: Any = {}  # noqa: RUF012  # What an estimator records of itself.

    @classmethod
    def of(
        cls,
        training: Training,
        predictor: Predictor,
        encoding: Encoding | None,
        scorers: Sequence[Any] = (),
        **more: Any,
    ) -> Self:
        features, frequencies = training.table.features, training.Y.mean(axis=0)
        return cls(features, training.labels, predictor, encoding, scorers, frequencies, **more)

    def _predict(self, table: Table) -> Prediction:
        prediction = self.predictor.predict(table if self.encoding is None else self.encoding.apply(table))
        if any(map(gives_margins, self.scorers)):
            return _with_constants_outermost(prediction, self.frequencies)
        return prediction

    def size(self) -> dict[str, Any]:
        return self.figures

    def gives_scores(self) -> bool:
        return self.has_scores and all(map(gives_scores, self.scorers))

    def score_for(self, probability: float) -> float:
        """Margins are read as log-odds, so 0.5 is a margin of 0. A regressor estimates the 0 or 1 itself."""
        if any(gives_margins(scorer) and not is_regressor(scorer) for scorer in self.scorers):
            return float(logit(probability))
        return probability

    def _reasons(self, table: Table, wanted: np.ndarray) -> Iterator[Reason]:
        raise InputError("this model has no rules to explain by; use a learner such as scored_rules")

    def _how_to_read(self) -> str:
        return "This model is made of other classifiers, and has no rules to read."

    def sections(self, label: int | None = None) -> list[Section]:
        return []
