"""Multi-label classification with models that people can read.

The names in ``__all__`` are the public interface; everything else may change between releases.
"""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Loaded on first use, so that the command line starts without NumPy, scikit-learn or Numba.
_HOMES = {
    "Baseline": "learners.baselines.prior",
    "BinaryRelevance": "learners.ripper.binary_relevance",
    "Dataset": "data.dataset",
    "InputError": "base.errors",
    "MultiLabelSeCo": "learners.ripper.seco",
    "PredictiveClusteringRules": "learners.trees.clustering_rules",
    "PredictiveClusteringTrees": "learners.trees.forest",
    "ScoredRules": "learners.scored.scored_rules",
    "StackedBinaryRelevance": "learners.ripper.stacking",
    "evaluate": "workflow.evaluating",
    "fit": "workflow.fitting",
    "load": "reading.loading",
    "load_results": "report.results",
    "load_model": "learners.saving",
    "make_learner": "learners.named",
    "rank_features": "learners.trees.ranking",
    "run": "experiment.runner",
    "save_model": "learners.saving",
    "to_html": "export.page",
    "to_rules": "export.rules_file",
    "to_sql": "export.sql",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mlrules' has no attribute {name!r}")
    return getattr(import_module(f"mlrules.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
