"""The report for programs."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pandas as pd

from mlrules.report.sections.caveats import leaks, merge_caveats, silent_learners, threshold_caveats
from mlrules.report.sections.conclusion import conclusion
from mlrules.report.sections.contents import Report
from mlrules.report.sections.label_frequency import frequency_bands
from mlrules.report.sections.models import models_as_json
from mlrules.report.sections.verdicts import verdict
from mlrules.report.statistics.comparison import Comparison
from mlrules.report.statistics.pairs import PairResult, pair_results
from mlrules.report.study.loading import Study


def to_json(reports: Sequence[Report]) -> str:
    """The report as JSON, in which whatever is not a finite number becomes null."""
    runs = [
        {
            "name": study.manifest.name,
            "conclusion": conclusion(study, comparisons),
            "evaluation": study.manifest.evaluation,
            "unavailable": list(study.manifest.unavailable),
            "without_scores": study.manifest.without_scores,
            "failures": study.manifest.failures,
            "metrics": {comparison.name: _comparison(study, comparison) for comparison in comparisons},
            "models": models_as_json(study),
            "datasets": study.manifest.datasets,
            "chosen": [choice._asdict() for choice in study.choices],
            "notes": [
                *threshold_caveats(study),
                *merge_caveats(study),
                *study.notes,
                *silent_learners(study),
                *leaks(study),
            ],
            "label_frequency": {
                dataset: {learner: bands.to_dict("index") for learner, bands in learners.items()}
                for dataset, learners in frequency_bands(study).items()
            },
            "legend": {name: about for name, about in study.abouts.items() if name in study.manifest.learners},
            "titles": {learner: study.title(learner) for learner in study.manifest.learners},
            "published": study.published_learners,
            "merged": study.evaluations,
            "mismatches": study.mismatches,
        }
        for study, comparisons, _ in reports
    ]
    return msgspec.json.format(msgspec.json.encode({"runs": runs})).decode() + "\n"


def _comparison(study: Study, comparison: Comparison) -> dict[str, Any]:
    return {
        "higher_is_better": comparison.metric.higher_is_better,
        "means": _cells(comparison.means),
        "standard_deviations": _cells(comparison.spreads),
        "ranks": _cells(comparison.ranks),
        "ranked_on": comparison.ranked_on,
        "average_ranks": comparison.average_ranks.to_dict(),
        "alpha": comparison.alpha,
        **_decision(comparison),
        "friedman": comparison.friedman._asdict() if comparison.friedman else None,
        "critical_distance": comparison.critical_distance,
        "test": comparison.test,
        "control": comparison.control,
        "rope": comparison.rope if comparison.test == "bayes" else None,
        "pairs": list(map(_pair, pair_results(comparison))),
        "significant_pairs": comparison.significant_pairs,
        "verdict": verdict(study, comparison),
    }


def _pair(pair: PairResult) -> dict[str, Any]:
    return pair._asdict() | {"posterior": pair.posterior._asdict() if pair.posterior else None}


def _decision(comparison: Comparison) -> dict[str, Any]:
    """The keys that say whether the learners differ. They are there even without a test."""
    decision = comparison.decision
    tested = decision if comparison.has_test else None
    return {
        "deciding_test": tested.deciding_test if tested else None,
        "p_value": tested.p_value if tested else None,
        "learners_differ": tested.learners_differ if tested else False,
        "datasets_needed": decision.n_needed if decision else None,
        "too_few_datasets": decision.has_too_few_datasets if decision else None,
    }


def _cells(frame: pd.DataFrame) -> dict[str, dict[str, float]]:
    """The values by data set, then by learner, without the missing ones."""
    return {dataset: row.dropna().to_dict() for dataset, row in frame.iterrows()}
