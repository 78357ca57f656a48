"""Finding words, prefixes and phrases, against a search of each text by itself."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlrules.base.errors import InputError
from mlrules.data.mentions import Mentions, Search
from mlrules.data.tokenisers import TOKENISERS, Tokeniser, other_words, plain_text, spaced_words
from mlrules.data.words import as_phrase, is_forbidden
from tests.support import phrases_from, seeds, untidy_texts

NEWEST = Tokeniser("text", 3)


def is_mentioned(text, phrase, place):
    plain, wanted = plain_text(text), phrase.split(" ")
    words = spaced_words(plain)[: 12 if place == "start" else None]
    if not place and not spaced_words(phrase):
        return phrase in other_words(plain)

    def fits(word, pattern):
        return word.startswith(pattern[:-1]) if pattern.endswith("*") else word == pattern

    starts = [start for start in range(len(words) - len(wanted) + 1) if all(map(fits, words[start:], wanted))]
    return bool(starts) and (place != "twice" or starts[-1] - starts[0] >= len(wanted))


def check(texts, phrases):
    mentions = Mentions(texts, NEWEST)
    for phrase, place in phrases:
        expected = [row for row, text in enumerate(texts) if is_mentioned(text, phrase, place)]
        assert mentions.rows_with(phrase, place).tolist() == expected, (phrase, place)


@given(seeds, st.integers(0, 12))
def test_each_text_is_searched_as_if_alone(seed, n_rows):
    rng = random.Random(seed)
    texts = untidy_texts(rng, n_rows)
    check(texts, [*phrases_from(rng, texts, 20), ("?", ""), ("退款", ""), ("absent", ""), ("no absent*", "twice")])


def test_many_texts_are_cut_as_few_are():
    rng = random.Random(0)
    texts = untidy_texts(rng, 520)
    check(texts, phrases_from(rng, texts, 10))


def nearly_plain_texts(rng, n_rows):
    """Mostly single words between spaces, amid all that could make one count as none or as two."""
    words = ["no", "NO", "not", "note", "won't", "won", "t", "a", "c", "www", "WwW", "http", "amp", "k", "\u212a", "é"]
    edges = [*[""] * 25, *"-.,:;'\"()[]*?!#&@<>/_’1", "..", "++", "''", "?!", "://", "\u0301", "\n"]
    return [
        " ".join(rng.choice(edges) + rng.choice(words) + rng.choice(edges) for _ in range(rng.randrange(18)))
        for _ in range(n_rows)
    ]


@settings(max_examples=25)
@given(seeds, st.sampled_from([1, 2, 3, 3, 3]), st.sampled_from([1, 3, 40]), st.booleans())
def test_a_search_finds_what_the_tokeniser_does_in_each_text(seed, version, n_rows, in_bulk):
    rng, tokeniser = random.Random(seed), Tokeniser("text", version)
    texts = nearly_plain_texts(rng, n_rows) + untidy_texts(rng, n_rows // 3)
    wanted = phrases_from(rng, texts, rng.choice([2, 6, 40])) + rng.sample([("?", ""), ("!", ""), ("退款", "")], 2)
    if version < 3:
        wanted = [(phrase, "") for phrase, _ in wanted]

    def has(text, phrase, place):
        return is_mentioned(text, phrase, place) if version == 3 else phrase in TOKENISERS[tokeniser](text)

    expected = [[row for row, text in enumerate(texts) if has(text, *one)] for one in wanted]
    found = Search(wanted).within(texts + [""] * 500 * in_bulk, tokeniser)
    assert {index: rows.tolist() for index, rows in found} == {i: rows for i, rows in enumerate(expected) if rows}


@pytest.mark.parametrize("first", ["other", "www..", "won''t", "other!", "\u212a"])
def test_only_a_word_that_is_not_sought_stands_for_the_others(first):
    texts = [first, "no more note", "no www.. note", "No, (NOTES)", "more!", "k", *[""] * 500]
    wanted = [("no note*", ""), ("!", ""), ("k", ""), ("t", "")]
    found = {index: [row for row in rows.tolist() if row] for index, rows in Search(wanted).within(texts, NEWEST)}
    assert [found.get(index, []) for index in range(4)] == [[2, 3], [4], [5], []]


def test_more_words_than_sixteen_bits_can_number():
    mentions = Mentions([" ".join(f"w{n:05}" for n in range(2**16 + 2)), "w65537 w00001"], NEWEST)
    found = [mentions.rows_with(phrase).tolist() for phrase in ("w00000", "w00001", "w65536", "w65537 w00001")]
    assert found == [[0], [0, 1], [0], [1]]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_the_words_are_those_of_the_whole_text(version):
    tokeniser = Tokeniser("text", version)
    texts = untidy_texts(random.Random(version), 200)
    mentions = Mentions(texts, tokeniser)
    for text, counts in zip(texts, mentions.counts().toarray(), strict=True):
        found = {word: n for word, n in zip(mentions.words, counts, strict=True) if n}
        assert found.keys() == set(TOKENISERS[tokeniser](text))
        if version == 3:
            assert Counter(spaced_words(plain_text(text))).items() <= found.items()


def test_an_item_is_no_prefix_and_no_phrase():
    mentions = Mentions(['["A*", "b c"]', '["ab", "b", "c"]', ""], Tokeniser("list", 1))
    assert [mentions.rows_with(item).tolist() for item in ("a*", "b c", "b")] == [[0], [0], [1]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<ul class="a b"><LI>one</LI><li>two<br/></ul><!-- a note -->', "one two"),
        ("fish&amp;chips&nbsp;&#39;", "fish chips"),
        ("see https://example.org/a?b=c#d, or WWW.example.org/x", "see or"),
        ("write to Help.Desk+eu@example.co.uk today", "write to today"),
        ('<a href="https://example.org">here</a>', "here"),
        ("https://example.org/a退款", "款 退 退款"),
        ("if a < b and c > d, R&D @ 5", "if a b and c d r d 5"),
    ],
)
def test_markup_and_addresses_give_no_words(text, words):
    assert TOKENISERS[NEWEST](text) == words.split()
    assert Mentions([text], NEWEST).words == sorted(set(words.split()))


@pytest.mark.parametrize(
    ("typed", "phrase"), [("Refund*", "refund*"), (" New  York", "new york"), ("E-Mail* me", "e mail* me"), ("?", "?")]
)
def test_a_typed_phrase_is_spelled_as_the_texts_are(typed, phrase):
    assert as_phrase(typed, NEWEST) == phrase


@pytest.mark.parametrize("typed", ["*", "*fund", "re*fund", "a *", "why?", "退款*", "<ul>", "https://example.org", ""])
def test_what_could_never_be_found_is_refused(typed):
    with pytest.raises(InputError, match=r"ends no word|no word or phrase"):
        as_phrase(typed, NEWEST)


@pytest.mark.parametrize(
    ("forbidden", "barred", "allowed"),
    [
        ("refund", ["refund", "ref*", "refund*", "no refund"], ["refunds", "refunds*"]),
        ("refund*", ["refund", "refunded", "ref*", "refunde*", "no refunds"], ["ref", "refuse*"]),
        ("new york", ["new york", "new yo*", "in new york"], ["new", "york", "york new"]),
    ],
)
def test_what_is_forbidden_is_not_reached_in_another_form(forbidden, barred, allowed):
    assert [phrase for phrase in barred + allowed if is_forbidden(phrase, [forbidden])] == barred
