"""Carrying a model forward: corrections last, and learned rules keep their numbers."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from msgspec.structs import replace

import mlrules
from mlrules.base.errors import InputError
from mlrules.cli import main
from mlrules.models.changes import changes

FILLER = ["order", "account", "please", "today", "team", "hello", "again", "screen"]
CUES = {"refund": ["money", "returned", "returning", "cancel"], "bug": ["crash", "error", "frozen"]}


def tickets(n_rows, seed):
    """Each label has a few words. `urgent` goes by the days open, or by the plans gold and team."""
    rng = np.random.default_rng(seed)
    rows = []
    for _ in range(n_rows):
        tags = [label for label in CUES if rng.random() < 0.35]
        words = [*rng.choice(FILLER, 3), *(rng.choice(CUES[label]) for label in tags if rng.random() < 0.9)]
        plan, days = rng.choice(["free", "basic", "pro", "gold", "team"]), int(rng.integers(0, 60))
        if (days > 45 or plan in ("gold", "team")) and rng.random() < 0.9:
            tags.append("urgent")
        text = " ".join(rng.permutation(words))
        rows.append(
            {"text": text, "plan": plan, "days": days, "noise": rng.random(), "tags": ", ".join(tags) or "none"}
        )
    return pd.DataFrame(rows)


def load(frame, **options):
    return mlrules.load(frame, {"tag_column": "tags"}, columns={"text": "words"}, **options)


@pytest.fixture(scope="module")
def january():
    return mlrules.fit(load(tickets(600, 0)), holdout=0)


@pytest.fixture(scope="module")
def both_months():
    return pd.concat([tickets(600, 0), tickets(600, 1)], ignore_index=True)


@pytest.fixture
def carry(tmp_path, both_months):
    def carried(earlier, edit=None, data=None, **options):
        path = None
        if edit:
            path, text = tmp_path / "my.rules", mlrules.to_rules(earlier)
            path.write_text(edit(text))
            assert path.read_text() != text
        data = both_months if data is None else data
        return mlrules.fit(data, earlier=earlier, rules=path, **{"holdout": 0} | options)

    return carried


def lines(model, label):
    [section] = model.model_.sections(model.model_.labels.index(label))
    return section.lines


def said(model, label):
    return "\n".join(line.text for line in lines(model, label))


def without_line(word):
    return lambda text: re.sub(rf"(?m)^ +\d+\. .*{word}.*\n", "", text)


def without_word(word):
    return lambda text: re.sub(rf'"{word}[a-z*]*", |, "{word}[a-z*]*"', "", text)


def test_learned_rules_keep_their_numbers_and_the_list_does_not_grow(january, carry):
    later = carry(january)
    for label in january.model_.labels:
        assert {line.number for line in lines(january, label)} <= {line.number for line in lines(later, label)}
    again = carry(carry(later))
    assert again.model_.size() == later.model_.size()
    assert "Against the earlier model" in str(later.summary_)


def test_a_word_taken_out_of_a_group_returns_in_no_form(january, carry):
    assert re.search('any of: .*"return', said(january, "refund"))
    corrected = carry(january, without_word("return"))
    for model in (corrected, carry(corrected), carry(corrected, data=tickets(2000, 5))):
        assert "return" not in said(model, "refund")
        assert '"money"' in said(model, "refund")
        assert 'rejected: text mentions "return' in mlrules.to_rules(model)


def test_a_rejection_can_be_undone(january, carry):
    corrected = carry(january, without_word("return"))
    undone = carry(corrected, lambda text: re.sub(r" +rejected: .*\n", "", text))
    assert "return" in said(undone, "refund")
    assert not undone.origin_.rejected


def test_a_deleted_number_returns_with_no_other_cut_and_its_number_is_not_reused(january, carry):
    gone = {line.number for line in lines(january, "urgent") if "days" in line.text}
    later = carry(carry(january, without_line("days")))
    assert gone
    assert "days" not in said(later, "urgent")
    assert not gone & {line.number for section in later.model_.sections() for line in section.lines}


def test_a_rejected_category_leaves_the_others_to_be_learned(january, carry):
    only = "urgent needs ?\nrejected: plan = gold\n"
    plain = mlrules.fit(load(tickets(600, 0)), mlrules.make_learner("scored_rules", max_conditions=0), holdout=0)
    later = carry(plain, lambda text: only, learner="scored_rules")
    assert "gold" not in said(later, "urgent")
    assert "team" in said(later, "urgent")


def test_rules_and_needs_by_hand_stay_as_written(january, carry):
    def edit(text):
        text = re.sub(r"(?m)^bug needs \d+(.*)\n", 'bug needs 33\\1\nif text mentions "glitch": +41\n', text)
        return text + 'if text mentions "lawyer" then always refund\n'

    later = carry(carry(january, edit))
    [own] = [line for line in lines(later, "bug") if "glitch" in line.text]
    assert (own.points.amount, own.note.startswith("by hand")) == (41, True)
    assert later.model_.needed[later.model_.labels.index("bug")] == 33
    row = pd.DataFrame({"text": ["my lawyer"], "plan": ["free"], "days": [1], "noise": [0.5]})
    assert later.predict_frame(row)["refund"].item() == 1
    released = carry(later, lambda text: text.replace(", by hand", ""))
    assert "glitch" not in said(released, "bug")
    assert not released.origin_.needs_by_hand


def test_other_points_make_a_rule_the_users_and_reject_nothing(january, carry):
    first = lines(january, "bug")[0]
    later = carry(january, lambda text: text.replace(first.text, f"{first.points.premise}: +99"))
    assert (first.number, 99) in [(line.number, line.points.amount) for line in lines(later, "bug")]
    assert not later.origin_.rejected


def test_what_is_forbidden_and_the_precisions_are_kept_until_the_file_drops_them(carry):
    data = load(tickets(600, 0))
    first = mlrules.fit(data, forbid=["plan", "text:crash"], min_precision={"refund": 0.8}, holdout=0)
    later = carry(first)
    assert later.origin_.forbidden == {"text": ("crash",), "plan": ()}
    assert later.origin_.min_precision == {"refund": 0.8}
    assert not re.search("crash|plan", said(later, "bug") + said(later, "urgent"))
    freed = carry(later, lambda text: re.sub(r"(?m)^forbidden.*|, least precision 0.8", "", text))
    assert "crash" in said(freed, "bug")
    assert "plan" in said(freed, "urgent")
    assert not freed.origin_.min_precision


def test_a_newly_forbidden_word_takes_its_learned_rule_along(january, carry):
    assert "crash" not in said(carry(january, forbid="text:crash"), "bug")


def test_a_file_of_another_model_is_refused(january, carry, tmp_path, both_months):
    corrected = carry(january, without_word("return"))
    with pytest.raises(InputError, match="written from another model"):
        mlrules.fit(both_months, earlier=corrected, rules=tmp_path / "my.rules")


def test_rules_do_not_pass_to_another_label_when_their_heading_is_deleted(january, carry):
    with pytest.raises(InputError, match="an empty line parts this"):
        carry(january, lambda text: re.sub(r"(?m)^urgent needs.*\n", "", text))


def test_the_judge_has_not_seen_the_earlier_rules(carry):
    """The earlier model knows each row's label by heart, through a word that no other row has."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"text": [f"word{n}x" for n in range(300)], "tags": rng.choice(["a", "b"], 300)})
    blank = mlrules.fit(load(frame), holdout=0)
    known = [f'{n}. if text mentions "{text}" then {tag} +90' for n, (text, tag) in enumerate(frame.values, 1)]
    by_heart = carry(blank, lambda text: text + "\n".join(known), data=frame)
    assert (by_heart.predict(frame) == load(frame).Y).all()
    rules = [replace(rule, by_hand=()) for rule in by_heart.model_.rules]
    by_heart.model_ = by_heart.model_.with_rules(rules)
    assert carry(by_heart, data=frame, holdout=0.3).summary_.metrics["subset_accuracy"] < 0.7


def test_a_file_introduces_a_label(january, carry):
    later = carry(carry(january, lambda text: text + 'if text mentions "screen" then display +10\n'), holdout=0.2)
    new = tickets(100, 9)
    assert later.predict_frame(new)["display"].tolist() == new.text.str.contains("screen").astype(int).tolist()
    assert "display" not in later.origin_.judgement.labels
    assert "display" not in mlrules.evaluate(later, new).labels
    assert later.predict_confidence(new).mean() > 0.5


@pytest.mark.parametrize(
    ("line", "hint"),
    [("if days > 3 then refunds +5", "did you mean 'refund'"), ("if days > 3 then late ?", "cannot be fitted")],
)
def test_a_new_label_is_no_slip(line, hint, january, carry):
    with pytest.raises(InputError, match=hint):
        carry(january, lambda text: text + line)


def test_labels_are_renamed_and_merged_in_the_data():
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "tags": ["a", "b", "a, b", "c"]})
    data = mlrules.load(frame, {"tag_column": "tags"}, rename_labels={"A": "b", "c": "d"}, min_label_rows=3)
    assert (data.label_names, data.Y.ravel().tolist()) == (("b",), [1, 1, 1, 0])
    for renames, hint in [
        ({"aa": "b"}, "unknown label 'aa'"),
        ({"a": "b", "b": "c"}, "final name"),
        ({"a": " "}, "new name"),
    ]:
        with pytest.raises(InputError, match=hint):
            mlrules.load(frame, {"tag_column": "tags"}, rename_labels=renames)


def test_renamed_labels_keep_their_rules_and_corrections(january, carry, both_months):
    corrected = carry(january, without_word("return"))
    renamed = carry(corrected, data=load(both_months, rename_labels={"refund": "trouble", "bug": "trouble"}))
    later = carry(renamed)  # The file still has the earlier names.
    assert set(later.model_.labels) == {"trouble", "urgent"}
    assert all(word in said(later, "trouble") for word in ("money", "crash"))
    assert "return" not in said(later, "trouble")
    assert mlrules.evaluate(later, both_months).labels["trouble"]["recall"] > 0.5
    assert not any(
        one.is_new or one.is_gone for one in changes(corrected.model_, renamed.model_, renamed.schema_.renamed)
    )


def test_another_learner_keeps_its_settings(carry):
    first = mlrules.fit(load(tickets(200, 0)), mlrules.make_learner("br_pos", pruning=False), forbid="noise", holdout=0)
    later = carry(first)
    assert (later.pruning, later.origin_.forbidden) == (False, {"noise": ()})


def test_no_option_is_typed_twice(tmp_path, both_months, monkeypatch):
    def run(command):
        result = CliRunner().invoke(main, command.split())
        assert result.exit_code == 0, result.output
        return result.output

    monkeypatch.chdir(tmp_path)
    cyrillic = both_months.replace({"plan": {"gold": "золото"}})
    cyrillic[:600].to_csv("old.csv", index=False, encoding="koi8-r")
    cyrillic.to_csv("new.csv", index=False, encoding="koi8-r")
    cyrillic.to_csv("unicode.csv", index=False)
    reading = "--tag-column tags --column text=words --column days=ignore --encoding koi8-r --rename-label bug=fault"
    run(f"fit old.csv {reading} --param max_body=1 --holdout 0 --output old.json")
    for name in ("new", "unicode"):
        assert "--against old.json" in run(f"fit {name}.csv --from old.json --param price=3 --output new.json")
        model = mlrules.load_model("new.json")
        assert (model.max_body, model.price, model.origin_.learner) == (1, 3, "scored_rules")
        assert "золото" in said(model, "urgent")
        assert "days" not in said(model, "urgent")
        assert "crash" in said(model, "fault")
    run("fit new.csv --from new.json --column days=numeric --holdout 0 --output third.json")
    assert re.search(
        r"urgent needs \d+ \(was \d+\)\n +\d+\. added: if days > 45", run("show third.json --against new.json")
    )
    assert CliRunner().invoke(main, ["fit", "new.csv", "--from", "new.json", "--output", "new.json"]).exit_code
