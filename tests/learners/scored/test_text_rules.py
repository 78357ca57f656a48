"""Text as people search it: names, prefixes, phrases, and a word's place."""

import numpy as np
import pandas as pd
import pytest

import mlrules

FILLERS = [f"w{number}" for number in range(100)]


def padded(openings, n_fillers=6):
    rng = np.random.default_rng(0)
    return [" ".join([opening, *rng.choice(FILLERS, n_fillers)]) for opening in openings]


def fit(texts, **labels):
    frame = pd.DataFrame({"text": texts, **labels})
    return mlrules.ScoredRules().fit(mlrules.load(frame, {"last": len(labels)}, columns={"text": "words"}))


def bodies(learner, label=0):
    model = learner.rules_
    return [rule.body_text(model) for rule in model.rules if label in rule.predicted_labels()]


def predicted(learner, *texts):
    return learner.predict(pd.DataFrame({"text": texts}))[:, 0].tolist()


def test_the_forms_of_a_word_are_one_prefix():
    openings = np.tile(["refund", "refunds", "refunded", "refuse", *["order"] * 8], 20)
    learner = fit(padded(openings), y=np.char.startswith(openings, "refund"))
    assert bodies(learner) == ['text mentions "refund*"']
    assert predicted(learner, "Refunding it", "nonrefundable", "refuse") == [1, 0, 0]


def test_two_words_that_matter_only_side_by_side_are_a_phrase():
    openings = np.tile(["credit card", "card credit", "credit note", "gift card", "order"], 50)
    learner = fit(padded(openings), y=openings == "credit card")
    assert bodies(learner) == ['text mentions "credit card"']
    assert predicted(learner, "my Credit  card", "credit my card") == [1, 0]


def test_in_long_texts_a_word_may_count_only_at_the_start():
    rng = np.random.default_rng(0)
    words, places = rng.choice(FILLERS, (600, 40)).astype(object), rng.integers(40, size=600)
    words[np.arange(600), places] = "wheat"
    learner = fit([" ".join(row) for row in words], y=places < 12)
    assert bodies(learner) == ['text mentions "wheat" in its first 12 words']
    assert predicted(learner, "so " * 11 + "wheat", "so " * 12 + "wheat") == [1, 0]


@pytest.mark.parametrize(("n_rows", "n_words", "is_learned"), [(600, 40, True), (200, 40, False), (600, 20, False)])
def test_only_in_many_long_texts_a_word_may_count_when_it_comes_twice(n_rows, n_words, is_learned):
    rng = np.random.default_rng(0)
    words, n_mentions = rng.choice(FILLERS, (n_rows, n_words)).astype(object), np.arange(n_rows) % 3
    words[np.arange(n_words) < n_mentions[:, None]] = "wheat"
    learner = fit([" ".join(row) for row in rng.permuted(words, axis=1)], y=n_mentions == 2)
    if is_learned:
        assert bodies(learner) == ['text mentions "wheat" twice']
        assert predicted(learner, "wheat, more wheat", "wheat") == [1, 0]
    else:
        assert bodies(learner)
        assert "twice" not in str(learner.rules_)


def topics():
    """One row alone is about cocoa, which is too few for any evidence of its own."""
    return np.array(["cocoa", *["copper", "sugar", "rubber", "order", "order"] * 20])


def test_a_name_is_a_rule_from_one_row_where_other_labels_bear_names_out():
    learner = fit(padded(topics()), **{name.title(): topics() == name for name in ("cocoa", "copper", "sugar")})
    assert [bodies(learner, label) for label in range(3)] == [
        ['text mentions "cocoa"'],
        ['text mentions "copper"'],
        ['text mentions "sugar"'],
    ]


def test_names_that_say_nothing_give_no_rules():
    learner = fit(padded(topics()), rubber=topics() == "cocoa", sugar=topics() == "copper", copper=topics() == "sugar")
    assert [bodies(learner, label) for label in range(3)] == [[], ['text mentions "copper"'], ['text mentions "sugar"']]


def test_a_name_is_split_at_and_and_loses_what_all_names_have():
    names = {"Copper & Cocoa News": ["copper", "cocoa"], "Sugar News": ["sugar"], "Rubber News": ["rubber"]}
    labels = {name: np.isin(topics(), words) for name, words in (names | {"Order News": ["order"]}).items()}
    assert bodies(fit(padded(topics()), **labels)) == ['text mentions any of: "copper", "cocoa"']


def test_markup_and_addresses_give_no_rules():
    openings = np.tile(["<ul><li>", "https://example.org/offers", "", "", ""], 40)
    assert bodies(fit(padded(openings), y=openings != "")) == []


def test_a_script_without_spaces_gives_rules():
    texts = np.tile(["我想申请退款", "请尽快退款谢谢", "我想申请发票", "请尽快发货谢谢", "这款很好", "退出登录"], 30)
    assert bodies(fit(texts, y=np.char.find(texts, "退款") >= 0)) == ['text mentions "退款"']
