import numpy as np
import pandas as pd
import pytest

import mlrules
from mlrules.learners import vocabulary
from mlrules.learners.training import Training


def words_of(frame):
    data = mlrules.load(frame, {"last": 1}, columns={"text": "words"})
    return {feature.word[1] for feature in Training(data).table.features}


def with_rare_words():
    """Four rows have the label and "quince". "medlar" is in as many, which lack it."""
    rows = np.arange(300)
    rare = np.select([rows < 4, rows >= 296], [" quince", " medlar"], "")
    common = np.random.default_rng(0).choice(["apple pear", "pear plum", "plum apple"], 300)
    return pd.DataFrame({"text": np.char.add(common, rare), "y": rows < 4})


def test_beyond_the_commonest_words_only_those_that_tell_of_a_label_are_kept(monkeypatch):
    assert words_of(with_rare_words()) == {"apple", "pear", "plum", "quince", "medlar"}
    monkeypatch.setattr(vocabulary, "MOST_COMMON", 3)
    assert words_of(with_rare_words()) == {"apple", "pear", "plum", "quince"}


@pytest.mark.parametrize("name", ["scored_rules", "tree_flat"])
def test_a_rare_word_among_thousands_gives_its_label(name):
    rng = np.random.default_rng(0)
    common = [f"w{number}" for number in range(vocabulary.MOST_COMMON + 100)]
    rows = np.concatenate([rng.permutation(common) for _ in range(6)]).reshape(600, -1)
    frame = pd.DataFrame({"text": [" ".join(words) for words in rows], "y": np.arange(600) < 4})
    frame.loc[frame.y, "text"] += " quince"
    data = mlrules.load(frame, {"last": 1}, columns={"text": "words"})
    learner = mlrules.make_learner(name, **({"min_leaf": 1} if name == "tree_flat" else {})).fit(data)
    assert learner.predict(pd.DataFrame({"text": ["a quince", "a medlar"]})).tolist() == [[1], [0]]


def test_a_word_of_one_row_and_an_ideograph_that_is_always_in_one_pair_are_left_out():
    frame = pd.DataFrame({"text": ["葡萄 tea", "葡萄 tea", "葡 once", "tea"], "y": [1, 1, 0, 0]})
    assert words_of(frame) == {"葡萄", "葡", "tea"}


def test_of_equally_common_words_the_earlier_is_taken():
    n_rows = np.array([2, 5, 1, 2, 9])
    assert vocabulary.commonest(n_rows, most=3, least=1).tolist() == [0, 1, 4]
    assert vocabulary.commonest(n_rows, most=9, least=2).tolist() == [0, 1, 3, 4]
