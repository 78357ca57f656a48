"""How a model's learner did on rows that it had not seen. The model file keeps it."""

from mlrules.models.model import Plain


class LabelCounts(Plain, frozen=True):
    """Of the held-out rows."""

    n_present: int
    n_predicted: int
    n_right: int  # Both present and predicted.


class Calibration(Plain, frozen=True):
    """The confidence has the log-odds `low` × ln p − `high` × ln (1 − p) + `intercept`, for a plain product p.

    With a slope for each end, it can level off below 1, as it must where the given labels are noisy.
    """

    low: float
    high: float
    intercept: float


class SureRows(Plain, frozen=True):
    """The rows with at least some confidence."""

    confidence: float
    n_rows: int
    n_right: int  # With every label right.


class Judgement(Plain, frozen=True):
    n_rows: int
    about: str  # How they were chosen, such as "drawn at random".
    metrics: dict[str, float]  # Without those that are undefined, as F1 is where no row has a label or gets one.
    baseline: dict[str, float]  # The same measures, without features.
    labels: dict[str, LabelCounts]  # A label that the data lacks has none.
    calibration: Calibration | None = None
    sure_rows: tuple[SureRows, ...] = ()  # From the highest confidence down to 0.
