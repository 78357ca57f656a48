"""The report for programs."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pandas as pd

from mlrules.report.comparison import Comparison
from mlrules.report.models import models_as_json
from mlrules.report.study import Study
from mlrules.report.verdicts import verdict


def to_json(reports: Sequence[tuple[Study, Sequence[Comparison]]]) -> str:
    """Whatever is not a finite number becomes null."""
    runs = [
        {
            "name": study.manifest.name,
            "evaluation": study.manifest.evaluation,
            "unavailable": list(study.manifest.unavailable),
            "without_scores": study.manifest.without_scores,
            "failures": study.manifest.failures,
            "metrics": {comparison.name: _comparison(study, comparison) for comparison in comparisons},
            "models": models_as_json(study),
        }
        for study, comparisons in reports
    ]
    return msgspec.json.format(msgspec.json.encode({"runs": runs})).decode() + "\n"


def _comparison(study: Study, c: Comparison) -> dict[str, Any]:
    return {
        "higher_is_better": c.metric.higher_is_better,
        "means": _cells(c.means),
        "standard_deviations": _cells(c.spreads),
        "ranks": _cells(c.ranks),
        "ranked_on": c.ranked_on,
        "average_ranks": c.average_ranks.to_dict(),
        "alpha": c.alpha,
        **_decision(c),
        "friedman": c.friedman._asdict() if c.friedman else None,
        "critical_distance": c.critical_distance,
        "test": c.test,
        "p_values": [{"better": a, "worse": b, "p_value": p} for (a, b), p in c.p_values.items()],
        "significant_pairs": c.significant_pairs,
        "verdict": verdict(study, c),
    }


def _decision(c: Comparison) -> dict[str, Any]:
    decision = c.decision
    tested = decision if c.friedman else None  # One data set, or nothing but ties, gets no test.
    return {
        "deciding_test": tested.deciding_test if tested else None,
        "p_value": tested.p_value if tested else None,
        "learners_differ": tested.learners_differ if tested else False,
        "datasets_needed": decision.n_needed if decision else None,
        "too_few_datasets": decision.has_too_few_datasets if decision else None,
    }


def _cells(frame: pd.DataFrame) -> dict[str, dict[str, float]]:
    return {dataset: row.dropna().to_dict() for dataset, row in frame.iterrows()}
