"""Which features scored rules may test, and how."""

import numpy as np

from mlrules.kernels.histograms import ANY_TEST, PRESENCE_ONLY, UNUSABLE
from mlrules.learners.training import Training

# They go with a writer's style, not with a subject, and no reader would accept them as a reason.
_FUNCTION_WORDS = frozenset(
    """
    a an the this that these those such some each both another other own one two three and or but if so than then as
    while of in on at to for from by with into onto about after before through during between against via using based
    up down off out over
    is are was were be been being am has have had do does did will would must can could may might get gets got also
    it its it's he he's she she's they they're them him his her their himself herself itself themselves there
    which who who's whose when where that's
    """.split()  # noqa: SIM905
)
_TELLING = 0.5  # The correlation with a label at which even such a word may be used.


def feature_use(training: Training) -> np.ndarray:
    """For each feature, one of the kernel's codes for what a search may do with it."""
    use = np.full(len(training.table.features), ANY_TEST, np.uint8)
    for index, feature in enumerate(training.table.features):
        if feature.word:
            _, word = feature.word
            is_filler = word in _FUNCTION_WORDS and not feature.is_item and not _is_telling(training, index)
            use[index] = UNUSABLE if is_filler else PRESENCE_ONLY
    return use


def _is_telling(training: Training, index: int) -> bool:
    is_mentioned = training.table.column(index) > 0
    share, frequencies = is_mentioned.mean(), training.Y.mean(axis=0)
    covariances = training.Y[is_mentioned].sum(axis=0) / len(is_mentioned) - share * frequencies
    deviations = np.sqrt(share * (1 - share) * frequencies * (1 - frequencies))
    return bool((np.abs(covariances) > _TELLING * deviations + 1e-12).any())
