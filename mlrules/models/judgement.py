"""How a model's learner did on rows that it had not seen. The model file keeps it."""

from mlrules.models.model import Plain


class LabelCounts(Plain, frozen=True):
    """Of the held-out rows."""

    n_present: int
    n_predicted: int
    n_right: int  # Both present and predicted.


class Judgement(Plain, frozen=True):
    n_rows: int
    about: str  # How they were chosen, such as "drawn at random".
    metrics: dict[str, float]
    baseline: dict[str, float]  # The same measures, without features.
    labels: dict[str, LabelCounts]  # A label that the data lacks has none.
