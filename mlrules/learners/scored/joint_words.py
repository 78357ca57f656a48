"""Words that may stand in any of several texts, such as a title and a description."""

import numpy as np
from scipy import sparse

from mlrules.data.table import Feature, Table, side_by_side
from mlrules.kernels.histograms import PRESENCE_ONLY
from mlrules.learners.training import Training
from mlrules.models.condition import AnyCondition, Categories, HasLabel, Words

_MOST_TEXTS = 3  # More could not be read in one condition.


class JointWords:
    """The training rows with a further feature for each word that all texts use: that any of them mentions it."""

    def __init__(self, training: Training, use: np.ndarray) -> None:
        table = training.table
        self.n_features = len(table.features)
        by_word: dict[str, list[int]] = {}
        texts = set()
        for index, feature in enumerate(table.features):
            if feature.word and not feature.is_item and use[index] == PRESENCE_ONLY:
                column, word = feature.word
                by_word.setdefault(word, []).append(index)
                texts.add(column)
        self.members: dict[str, list[int]] = {}  # Each joint word's feature in each text.
        if 1 < len(texts) <= _MOST_TEXTS:
            self.members = {word: found for word, found in by_word.items() if len(found) == len(texts)}
        self.training = training
        self.use = np.append(use, np.full(len(self.members), PRESENCE_ONLY, np.uint8))
        if self.members:
            self.training = Training.of(side_by_side(table, self._joint_table(table)), training.Y, training.labels)

    def _joint_table(self, table: Table) -> Table:
        members = np.array(list(self.members.values()))
        n_mentions = sum(sparse.csc_array(table.by_column[:, of_text]) for of_text in members.T)
        features = tuple(Feature(word, "nominal", ("no", "yes"), ("\0any text", word)) for word in self.members)
        return Table(sparse.csr_array(n_mentions).sign(), features)

    def on_original_features(self, condition: AnyCondition) -> AnyCondition:
        """A condition on the joint features as one on the texts' own words. Features past those stand for labels."""
        first_label = self.n_features + len(self.members)
        if condition.features[0] < self.n_features:
            return condition
        if isinstance(condition, Categories):
            return HasLabel(condition.index - first_label, 1 if condition.values[0] else 0)
        members = list(self.members.values())
        words = [members[feature - self.n_features] for feature in condition.features]
        return Words(tuple(feature for word in words for feature in word), n_texts=len(words[0]))
