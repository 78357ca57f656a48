"""The table that scored rules are searched in: the columns, and after them a 0/1 feature for each useful phrase."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from scipy import sparse

from mlrules.data.mentions import PREFIX_MARK
from mlrules.data.table import Feature, Table, side_by_side
from mlrules.data.tokenisers import Tokeniser
from mlrules.data.words import may_be_same
from mlrules.kernels.columns import sort_columns
from mlrules.kernels.histograms import ANY_TEST, PRESENCE_ONLY, UNUSABLE, make_histograms
from mlrules.learners.evidence import telling_words
from mlrules.learners.scored.phrases import Phrase, Texts
from mlrules.learners.scored.screen import Screen
from mlrules.learners.training import Training
from mlrules.models.condition import AnyCondition, Body, Words

# The shares of false discoveries that are accepted for each label.
_LEVEL, _LEVEL_OF_WORDS = 0.1, 0.05
_MOST_TEXTS = 3  # More could not be read in one condition.
_TELLING = 0.5  # The correlation with a label at which even a function word may be used.


class SearchFeatures:
    def __init__(self, training: Training, further: Iterable[Phrase] = ()) -> None:
        """`further` phrases get a feature whatever they tell, since earlier rules have them."""
        self.training, cells = training, training.cells
        self.n_columns = len(self.training.plain.features)
        self.texts = _grouped(cells, training.schema.tokenisers)
        self.phrases: list[Phrase] = []
        self._blocks: list[sparse.csc_array] = []
        self._telling = self._add_telling()
        self._positions = {phrase: position for position, phrase in enumerate(self.phrases, self.n_columns)}
        self.names = self._names()
        for phrase in [*(phrase for name in self.names for phrase in name), *further]:
            self._add(phrase)
        self.table = self._table()
        if not cells.texts:
            self.bins = training.shared("histograms", lambda: make_histograms(sort_columns(cells)))
        else:
            self.bins = make_histograms(sort_columns(self.table))
        screen = Screen(self.bins, self.n_columns)
        self._of_columns = [screen.use(truth, _LEVEL) for truth in training.Y.T]

    def _add_telling(self) -> list[np.ndarray]:
        """Keep the phrases that tell of some label, and return each label's as features."""
        Y = self.training.Y
        found: list[list[np.ndarray]] = [[np.zeros(0, np.intp)] for _ in Y.T]
        for texts in self.texts:
            kinds = list(texts.candidates())
            phrases = [phrase for of_kind, _ in kinds for phrase in of_kind]
            matrix = sparse.hstack([block for _, block in kinds], format="csc")
            by_label = telling_words(matrix, Y, _LEVEL_OF_WORDS)
            features = np.full(len(phrases), -1)
            # On a tie the earlier feature wins, and that should not be a function word.
            order = sorted(np.unique(np.concatenate(by_label)).tolist(), key=lambda index: phrases[index].is_filler)
            for index in order:
                rows = matrix.indices[matrix.indptr[index] : matrix.indptr[index + 1]]
                if self._is_allowed(phrases[index]) and (not phrases[index].is_filler or _is_telling(rows, Y)):
                    features[index] = self.n_columns + len(self.phrases)
                    self.phrases.append(phrases[index])
            self._blocks.append(matrix[:, [index for index in order if features[index] >= 0]])
            for of_label, passing in zip(found, by_label, strict=True):
                of_label.append(features[passing][features[passing] >= 0])
        return list(map(np.concatenate, found))

    def _is_allowed(self, phrase: Phrase) -> bool:
        data = self.training.data
        return not data.forbidden or not any(map(data.forbids, phrase.features()))

    def _names(self) -> list[list[Phrase]]:
        labels = self.training.labels
        for texts in self.texts:
            if texts.mentions.has_order:
                return [list(filter(self._is_allowed, name)) for name in texts.names_of(labels)]
        return [[] for _ in labels]

    def _add(self, phrase: Phrase) -> None:
        if phrase in self._positions:
            return
        of_column = {column: texts for texts in self.texts for column in texts.columns}
        rows = np.unique(np.concatenate([of_column[column].rows_with(phrase, column) for column in phrase.columns]))
        shape = (len(self.training.plain), 1)
        self._blocks.append(sparse.csc_array((np.ones(len(rows), np.float32), rows, [0, len(rows)]), shape=shape))
        self._positions[phrase] = self.n_columns + len(self.phrases)
        self.phrases.append(phrase)

    def _table(self) -> Table:
        if not self.phrases:
            return self.training.plain
        features = tuple(phrase.features()[0] for phrase in self.phrases)
        return side_by_side(
            self.training.plain, Table(sparse.hstack(self._blocks, format="csc", dtype=float), features)
        )

    def use(self, label: int, is_screened: bool) -> np.ndarray:
        """The kernel's codes for what the label's rules may do with each feature. Words are always screened."""
        use = np.full(len(self.table.features), UNUSABLE, np.uint8)
        use[self._telling[label]] = PRESENCE_ONLY
        use[: self.n_columns] = self._of_columns[label] if is_screened else ANY_TEST
        return use

    def n_telling(self, label: int) -> int:
        return len(self._telling[label])

    def phrase(self, feature: int) -> Phrase:
        return self.phrases[feature - self.n_columns]

    def any_of(self, phrases: Sequence[Phrase]) -> Words:
        return Words(tuple(self._positions[phrase] for phrase in phrases))

    def alike(self, feature: int) -> list[int]:
        """The features of the same word or phrase in the same place: as it stands or as a prefix, in any column."""
        phrase = self.phrase(feature)
        words = phrase.text.split(" ")
        stem, by_opening = words[0].removesuffix(PREFIX_MARK), self._by_opening
        openings = {words[0], *(stem[:length] + PREFIX_MARK for length in range(1, len(stem) + 1))}
        if stem != words[0]:
            ordered = self._openings
            openings.update(ordered[bisect_left(ordered, stem) : bisect_left(ordered, stem + "\U0010ffff")])
        found = []
        for position in (position for opening in openings for position in by_opening.get(opening, ())):
            other = self.phrase(position)
            others = other.text.split(" ")
            if (other.place, len(others)) == (phrase.place, len(words)) and all(map(may_be_same, words, others)):
                found.append(position)
        return sorted(found)

    @cached_property
    def _by_opening(self) -> dict[str, list[int]]:
        """The features by their first word."""
        found = defaultdict(list)
        for phrase, position in self._positions.items():
            found[phrase.text.split(" ")[0]].append(position)
        return found

    @cached_property
    def _openings(self) -> list[str]:
        return sorted(self._by_opening)

    def for_model(self, body: Body, features: dict[Feature, int]) -> Body:
        """The body on a model's features, by their positions. It adds the words that those lack."""

        def moved(condition: AnyCondition) -> AnyCondition:
            if not isinstance(condition, Words):
                return condition
            phrases = list(map(self.phrase, condition.words))
            words = [features.setdefault(one, len(features)) for phrase in phrases for one in phrase.features()]
            return replace(condition, words=tuple(words), n_texts=len(phrases[0].columns))

        return tuple(map(moved, body))


def _is_telling(rows: np.ndarray, Y: np.ndarray) -> bool:
    share, frequencies = len(rows) / len(Y), Y.mean(axis=0)
    covariances = Y[rows].sum(axis=0) / len(Y) - share * frequencies
    deviations = np.sqrt(share * (1 - share) * frequencies * (1 - frequencies))
    return bool((np.abs(covariances) > _TELLING * deviations + 1e-12).any())


def _grouped(cells: Table, tokenisers: dict[str, Tokeniser]) -> list[Texts]:
    """A few texts are searched together too. Each list stands alone."""
    texts = {name: column for name, column in cells.texts.items() if tokenisers[name].kind == "text"}
    are_joined = len(texts) <= _MOST_TEXTS and len({tokenisers[name] for name in texts}) == 1
    groups = [texts] if are_joined else []
    groups += [{name: column} for name, column in cells.texts.items() if not (are_joined and name in texts)]
    return [Texts(group, tokenisers[next(iter(group))]) for group in groups]
