"""From the text of a rules file to a draft."""

import math
import re
from pathlib import Path
from typing import Any

from mlrules.base.errors import InputError, place, unknown
from mlrules.data.mentions import FIRST_WORDS
from mlrules.data.names import NO, YES, fold
from mlrules.data.table import Place
from mlrules.export.rules_file.draft import (
    DECISION_LIST,
    LISTS,
    SCORED,
    Clause,
    Draft,
    Effect,
    Need,
    Rejection,
    Splitting,
    WrittenRule,
)
from mlrules.export.rules_file.names import MaskedLine, Name
from mlrules.models.scored_rule import BY_HAND, MOST_POINTS
from mlrules.reading.content import decode_typed, read_bytes

_AMOUNT = r"(?:up to )?(?P<amount>[-+−–] ?[\d.]+|[-+]?\?)"
# They come along when a line is copied from `show`.
_RECORD = re.compile(
    r" \((?:learned; |by hand; |covers \d|present in |so it is |out of its |no training row )[^()]*\)$"
)
_SETTINGS = {
    "model": "kind",
    "written from": "written_from",
    "log-odds per point": "point",
    "at least one label": "at_least_one",
    "a label needs a reason": "needs_reason",
}
_LATER = "later rules"
_COMPARISONS = ("<", "<=", ">", ">=", "=", "!=")
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "==": "=", "=<": "<=", "=>": ">="}
_FORMS = "'x > 3', 'x = a', 'x is one of: a, b', 'x is missing', 'x from 3 to 5' or 'x mentions \"word\"'"


def read_draft(path: Path) -> Draft:
    with place(path):
        text = decode_typed(read_bytes(path), path)
        if re.match(r'\s*\{\s*"format"', text):
            raise InputError("is a model, not a rules file; write its rules to a file first")
    draft = parse_draft(text, str(path))
    if draft == Draft(str(path)):
        raise InputError(f"{path}: has no rules; add one, such as 'if x > 3 then LABEL +5'")
    return draft


def parse_draft(text: str, path: str = "") -> Draft:
    """Without a `path` it is a model's own text, whose lines nobody has seen."""
    parser = _Parser(Draft(path))
    for position, line in enumerate(text.split("\n"), 1):
        line_number = position if path else 0
        if not line.strip():
            parser.follows_blank = True
            continue
        with place(parser.draft.place(line_number)):
            parser.read(MaskedLine(line), line_number)
    return parser.draft


def _match(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text.strip(), re.IGNORECASE)


def _split(word: str, text: str) -> list[str]:
    return re.split(f" {word} ", text, flags=re.IGNORECASE)


def number(text: str) -> float:
    try:
        value = float(re.sub("[−–]", "-", text))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"expected a number, not {text!r}; write it like 1250.5, with no unit or comma")
    return value


def _points(text: str) -> int | None:
    """None for a question mark."""
    if text.endswith("?"):
        return None
    value = number(text.replace(" ", ""))
    if not value.is_integer() or abs(value) >= MOST_POINTS:
        raise InputError(f"points are whole numbers below {MOST_POINTS:,}, not {text}; round them, or write ?")
    return int(value)


class _Parser:
    """Adds line after line to its draft."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.is_later = False
        self.heading: Name | None = None  # The label of rules in the form "if x > 3: +5".
        self.settings: set[str] = set()
        self.follows_blank = False
        # Of the line at hand.
        self.number, self.is_by_hand = 0, False

    def read(self, line: MaskedLine, line_number: int) -> None:
        parts = _match(rf"(?:([0-9]{{1,9}})\. )?(.*?)( ?, ?{BY_HAND})?", _RECORD.sub("", line.text))
        assert parts  # Every part is optional.
        self.number, text, self.is_by_hand = int(parts[1] or 0), parts[2], bool(parts[3])
        if text:
            self._read_text(line, line_number, text)
            self.follows_blank = False

    def _read_text(self, line: MaskedLine, line_number: int, text: str) -> None:
        if _match(f"{_LATER} ?:?", text):
            self.is_later, self.heading = True, None
        elif match := _match(r"rejected(?: for (.+?))? ?: ?(.+)", text):
            label = line.name(match[1]) if match[1] else self._label_of_heading(is_written_by_us=True)
            premise = re.sub(rf"(?i) ?: ?{_AMOUNT}$", "", match[2])  # A rule may be rejected as it stands.
            self.draft.rejections.append(Rejection(line_number, label, _premise(line, premise)[0]))
        elif match := _match(r"forbidden(?: in (.+?))? ?: ?(.+)", text):
            self._forbid(match[1] and line.name(match[1]).text, [line.name(part).text for part in match[2].split(",")])
        elif match := _match(r"(.+?),? then (.+)", text):
            self._add_rule(line, line_number, match[1], match[2])
        elif match := _match(r"otherwise,? (.+)|((?:always|never) .+)", text):
            self._add_rule(line, line_number, "", match[1] or match[2])
        elif match := _match(rf"((?:if|unless|.+ from) .+?) ?: ?(?:{_AMOUNT}|(?P<verb>always|never))", text):
            self._add_under_heading(line, line_number, match)
        elif _match(r"(if|unless) .*", text):
            raise InputError("a rule needs 'then' and a label, as in 'if x > 3 then LABEL +5'; keep it on one line")
        elif match := _match(
            r"(?!a label needs a reason)(.+?)(?: starts with (\S+)(?: points?)? and)? needs (.+)", text
        ):
            need = _need(line, line_number, match)._replace(is_by_hand=self.is_by_hand)
            self.draft.needs.append(need)
            self.heading = need.label
        elif match := _match(r"words of (.+): ?version ([0-9]+)", text):
            self.draft.splittings.append(Splitting(line_number, line.name(match[1]), int(match[2])))
        elif match := _match(r"([^:\0]+): ?(.*)", text):
            self._set(fold(match[1]), fold(match[2]))
        else:
            raise InputError(
                f"cannot read {line.shown(text)}; expected 'if x > 3 then LABEL +5', 'LABEL needs 5' or a # comment"
            )

    def _add_rule(self, line: MaskedLine, line_number: int, premise: str, head: str) -> None:
        stopping = _match(r"(.+?),? and stop", head)
        effects = tuple(_effect(line, part) for part in (stopping[1] if stopping else head).split(","))
        self._add(line_number, *_premise(line, premise), effects, stops=bool(stopping))

    def _add_under_heading(self, line: MaskedLine, line_number: int, match: re.Match[str]) -> None:
        effect = _effect_on(self._label_of_heading(is_written_by_us=bool(self.number)), match)
        self._add(line_number, *_premise(line, match[1]), (effect,))

    def _add(
        self, line: int, clauses: tuple[Clause, ...], is_negated: bool, effects: tuple[Effect, ...], stops: bool = False
    ) -> None:
        effects = tuple(effect._replace(is_by_hand=self.is_by_hand) for effect in effects)
        self.draft.rules.append(WrittenRule(line, clauses, effects, is_negated, stops, self.is_later, self.number))

    def _label_of_heading(self, is_written_by_us: bool) -> Name:
        """If a heading were deleted, its rules would otherwise pass to the label before."""
        if self.heading is None:
            raise InputError("this rule names no label; end it with 'then LABEL +5', or put it under 'LABEL needs 5'")
        if self.follows_blank and is_written_by_us:
            raise InputError(
                f"an empty line parts this from the rules of {self.heading.text!r}; remove it, "
                "or if this is for another label, put 'LABEL needs ?' above"
            )
        return self.heading

    def _forbid(self, column: str | None, names: list[str]) -> None:
        forbidden = self.draft.forbidden
        if column is None:
            forbidden |= dict.fromkeys(names, ())
        elif forbidden.get(column) != ():
            forbidden[column] = (*forbidden.get(column, ()), *names)

    def _set(self, key: str, value: str) -> None:
        if key not in _SETTINGS:
            raise unknown("setting", key, [*_SETTINGS, _LATER])
        if key in self.settings:
            raise InputError(f"{key!r} is set twice; remove one of the lines")
        self.settings.add(key)
        setattr(self.draft, _SETTINGS[key], _setting(key, value))


def _setting(key: str, value: str) -> str | bool | float:
    if key == "written from":
        return value
    if key == "model":
        if value not in (SCORED, LISTS, DECISION_LIST):
            raise unknown("kind of model", value, (SCORED, LISTS, DECISION_LIST))
        return value
    if key in ("at least one label", "a label needs a reason"):
        if value not in YES | NO:
            raise unknown("answer", value, ("yes", "no"))
        return value in YES
    if number(value) <= 0:
        raise InputError(f"the log-odds per point must be above 0, not {value}; remove the line for the usual ones")
    return number(value)


def _need(line: MaskedLine, line_number: int, match: re.Match[str]) -> Need:
    start = _points(match[2] or "0") or 0

    def from_zero(text: str) -> int | None:
        points = _points(re.sub(r"(?i) points?$", "", text.strip()))
        return None if points is None else points - start

    first, *parts = match[3].split(",")
    need = Need(line_number, line.name(match[1]), from_zero(first))
    for part in parts:
        if found := _match(r"provisionally (.+)", part):
            need = need._replace(provisional=from_zero(found[1]))
        elif found := _match(r"log-odds (.+)", part):
            need = need._replace(intercept=None if found[1] == "?" else number(found[1]))
        elif found := _match(r"usually (.+)|or (.+) to count as the closest", part):
            need = need._replace(usual=from_zero(found[1] or found[2]), is_strict=True)
        elif found := _match(r"least precision (.+)", part):
            need = need._replace(precision=number(found[1]))
        elif _match(BY_HAND, part):
            raise InputError(f"'{BY_HAND}' ends a line; move it there")
        elif _match("even without a reason", part):
            need = need._replace(needs_reason=False)
        elif _match("strictly", part):
            need = need._replace(is_strict=True)
        else:
            raise InputError(f"cannot read {line.shown(part)}; expected 'strictly', 'provisionally 5' or 'log-odds -2'")
    return need


def _effect(line: MaskedLine, text: str) -> Effect:
    match = _match(rf"(?:(?P<verb>not|always|never) )?(?P<label>.*?)(?: {_AMOUNT})?", text)
    assert match  # Every part is optional.
    if match["verb"] and match["amount"]:
        raise InputError(f"{match['verb']!r} takes no points; remove one or the other")
    return _effect_on(line.name(match["label"]), match)


def _effect_on(label: Name, match: re.Match[str]) -> Effect:
    verb: Any = (match["verb"] or "").lower()
    return Effect(label, verb, _points(match["amount"] or "?"))


def _premise(line: MaskedLine, text: str) -> tuple[tuple[Clause, ...], bool]:
    """The conditions, and whether "unless" stands before them."""
    if not text:
        return (), False
    opening = _match(r"(if|unless) (.+)", text)
    is_negated = opening is not None and opening[1].lower() == "unless"
    parts = _split("and", opening[2] if opening else text)
    if gated := _match(r"(.+), ?([^,]+ from .+ to .+)", parts[-1]):
        parts[-1:] = gated.groups()
    clauses = sorted((_clause(line, part) for part in parts), key=lambda clause: clause.operator == "ramp")
    if len(clauses) > 1 and clauses[-2].operator == "ramp":
        raise InputError("a rule can have only one 'from ... to'; make two rules, or use > and <= for the other")
    return tuple(clauses), is_negated


def _clause(line: MaskedLine, text: str) -> Clause:
    def names(parts: list[str]) -> tuple[Name, ...]:
        return tuple(map(line.name, parts))

    if _match(r".*(?:[<>=≤≥≠\]]| mentions | includes | missing| in |one of).* or .+", text):
        raise InputError(
            "conditions cannot be joined by 'or'; write a rule for each, or use 'x is one of: a, b' "
            "or 'x mentions any of: a, b'. A name with 'or' in it needs quotes"
        )
    if match := _match(r"\[ ?(not )?(.+)\]", text):
        return Clause(names([match[2]]), "label", is_negated=bool(match[1]))
    if match := _match(r"(.+?) (does not )?(mention|include)s? (?:(any|none) of\b ?:? ?)?(.+)", text):
        words, where = _words_and_place(match[5])
        if where and match[3].lower() == "include":  # The end of an item's name.
            words, where = match[5], ""
        is_negated = bool(match[2]) != ((match[4] or "").lower() == "none")
        subjects, operator = names(_split("or", match[1])), f"{match[3].lower()}s"
        return Clause(subjects, operator, names(words.split(",")), is_negated, place=where)
    if match := _match(r"(.+?) is (n)?one of\b ?:? ?(.+)", text):
        return Clause(names([match[1]]), "in", names(match[3].split(",")), bool(match[2]))
    if match := _match(r"(.+?)([<>=!≤≥≠]+)(.*)", text):
        operator = _SPELLINGS.get(match[2], match[2])
        if operator not in _COMPARISONS:
            raise unknown("comparison", match[2], _COMPARISONS)
        if operator == "!=":
            return Clause(names([match[1]]), "=", names([match[3]]), is_negated=True)
        return Clause(names([match[1]]), operator, names([match[3]]))
    if match := _match(r"(.+?) (not )?in ?\{(.*)\}", text):
        return Clause(names([match[1]]), "in", names(match[3].split(",")), bool(match[2]))
    if match := _match(r"(.+) is missing", text):
        return Clause(names([match[1]]), "missing")
    if match := _match(r"(.+) from (.+?) (down )?to (.+)", text):
        return Clause(names([match[1]]), "ramp", names([match[2], match[4]]), says_down=bool(match[3]))
    raise InputError(f"cannot read the condition {line.shown(text)}; write it like {_FORMS}, and quote unusual names")


def _words_and_place(text: str) -> tuple[str, Place]:
    if match := _match(r"(.*[^,]) twice", text):
        return match[1], "twice"
    if match := _match(r"(.+?),? (?:in|among) (?:its|the) first (\S+) words", text):
        if match[2] != str(FIRST_WORDS):
            raise InputError(f"the start of a text is its first {FIRST_WORDS} words, not {match[2]}; write that")
        return match[1], "start"
    return text, ""
