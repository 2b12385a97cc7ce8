"""Checks one value against its field, and turns it into what the form posts."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from llm_bots.answer._numbers import has_decimal_comma, may_be_thousands, narrow, number_in
from llm_bots.answer._unreadable import UNSTORABLE, UnreadableAnswer, excerpt, quoted
from llm_bots.answer._wording import accepted, json_number, plain
from llm_bots.language import Phrase, gettext, in_english, is_listed, ngettext
from llm_bots.page.view import Choice, Field

Value = str | int | float | bool | None

MAX_WHOLE_DIGITS = 15  # a float holds these exactly
MAX_DECIMAL_PLACES = 30
MAX_TEXT_CHARACTERS = 10_000  # the length of oTree's StringField column

_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_LOOKS = re.compile(r" \[[^\[\]]*\]$")
_TRUTHS = {"true": True, "false": False}
# Translators: No translation, but the plain words for this answer, with commas between them.
_YES, _NO = Phrase("yes, true"), Phrase("no, false")


@dataclass(frozen=True)
class CheckedValue:
    """One field's value after it has been checked."""

    #: The value as a model would write it.
    value: Value
    #: The value as a browser would post it, or `None` if a browser would leave it out.
    posted: str | None


def entry_from_model(field: Field, given: object) -> CheckedValue:
    """Check a model's value for a field. A model names a choice by its label."""
    if field.kind == "choice" and given is not None:
        if choice := choice_by_label(field, given):
            return CheckedValue(choice.label, choice.value)
        if not _is_blank(given):
            raise _refusal(field, given)
    if field.kind == "checkbox" and isinstance(given, str):
        given = given if (meant := _yes_or_no(given)) is None else meant
    if field.kind in ("integer", "decimal") and _is_in_doubt(field, given):
        raise _two_ways(field, given)
    return _entry(field, given)


def _is_in_doubt(field: Field, given: object) -> bool:
    """Say whether a number may have a thousands separator, on a page with a decimal comma."""
    number = _number(given, field.unit)
    if number is None or not (has_decimal_comma() and may_be_thousands(number)):
        return False
    # JSON has no such separator, but neither has it any need of the zeros in 2.500.
    return isinstance(given, str) or (str(number).endswith("0") and _fits(field, number * 1000))


def entry_from_rule(field: Field, given: object) -> CheckedValue:
    """Check a rule's value for a field. A rule names a choice by the value that is stored."""
    if field.kind == "choice" and not _is_blank(given):
        if choice := _choice_by_value(field, given):
            return CheckedValue(choice.label, choice.value)
        values = ", ".join(quoted(choice.value) for choice in field.choices)
        raise UnreadableAnswer(
            f"{quoted(field.name)} must be one of the values {values}, not {_shown(given)}."
        )
    return _entry(field, given)


def _entry(field: Field, given: object) -> CheckedValue:
    if field.kind == "checkbox":
        ticked = _truth(given)
        if ticked is None or (field.required and not ticked):
            raise _refusal(field, given)
        return CheckedValue(ticked, field.ticked_value if ticked else None)
    if _is_blank(given):
        if field.required:
            raise _refusal(field, given)
        return CheckedValue(None, None if field.kind == "choice" and not field.is_dropdown else "")
    return _text_entry(field, given) if field.kind == "text" else _number_entry(field, given)


def _text_entry(field: Field, given: object) -> CheckedValue:
    if isinstance(given, str):
        text = given.strip()
    elif (number := _number(given)) is not None:
        text = format(number, "f")
    else:
        raise _refusal(field, given)
    if UNSTORABLE.search(text):
        raise UnreadableAnswer(
            gettext(
                "{key} holds a character that cannot be stored. Use plain text.",
                key=quoted(field.name),
            )
        )
    text = _LINE_BREAK.sub("\n" if field.is_multiline else " ", text)
    limit = field.max_length or MAX_TEXT_CHARACTERS
    if len(text) > limit:
        raise UnreadableAnswer(
            ngettext(
                "{key} must have at most {count} characters, not {length}.",
                "{key} must have at most {count} characters, not {length}.",
                limit,
                key=quoted(field.name),
                length=len(text),
            )
        )
    return CheckedValue(text, text.replace("\n", "\r\n"))


def _number_entry(field: Field, given: object) -> CheckedValue:
    number = _number(given, field.unit)
    if number is None or not _fits(field, number):
        raise _refusal(field, given)
    if isinstance(given, str) and may_be_thousands(number) and _fits(field, number * 1000):
        raise _two_ways(field, given)
    return CheckedValue(json_number(number), plain(number))


def _two_ways(field: Field, given: object) -> UnreadableAnswer:
    return UnreadableAnswer(
        gettext(
            "{given} can be read in two ways. Give {key} as a JSON "
            "number, with no quotation marks and no thousands separator.",
            given=_shown(given),
            key=quoted(field.name),
        )
    )


def _fits(field: Field, number: Decimal) -> bool:
    if field.minimum is not None and number < field.minimum:
        return False
    if field.maximum is not None and number > field.maximum:
        return False
    if field.kind == "integer" and number != number.to_integral_value():
        return False
    # As in a browser, steps are counted from the minimum.
    above_minimum = Fraction(number) - Fraction(field.minimum or 0)
    return not field.step or above_minimum % Fraction(field.step) == 0


def _number(given: object, unit: str = "") -> Decimal | None:
    if isinstance(given, str):
        number = number_in(given, unit)
    elif isinstance(given, float):
        number = Decimal(repr(float(given)))
    elif isinstance(given, int | Decimal) and not isinstance(given, bool):
        number = Decimal(given)
    else:
        number = None
    if number is None or not number.is_finite() or number.adjusted() >= MAX_WHOLE_DIGITS:
        return None
    return number if -int(number.as_tuple().exponent) <= MAX_DECIMAL_PLACES else None


def choice_by_label(field: Field, given: object) -> Choice | None:
    """Find the one option that `given` names, by the closest kind of match that finds any."""
    matches: list[Choice] = []
    if isinstance(given, str):
        matches = [choice for choice in field.choices if choice.label == given]
        folded = _folded(given)
        matches = matches or [c for c in field.choices if _folded(c.label) == folded]
        matches = matches or [c for c in field.choices if _folded(_bare(c)) == folded]
    number = None if matches or (isinstance(given, str) and in_english()) else _number(given)
    if number is not None and not (isinstance(given, str) and may_be_thousands(number)):
        matches = [choice for choice in field.choices if _names_number(choice, number)]
    if not matches and (truth := _truth(given)) is not None and len(field.choices) == 2:
        # What the page calls true outranks what the form stores as true.
        meant = [_yes_or_no(choice.label) for choice in field.choices]
        if set(meant) == {True, False}:
            return field.choices[meant.index(truth)]
        for names in (
            [_folded(choice.label) for choice in field.choices],
            [choice.value.lower() for choice in field.choices],
        ):
            for yes, no in (("true", "false"), ("yes", "no")):
                if set(names) == {yes, no}:
                    return field.choices[names.index(yes if truth else no)]
    return matches[0] if len(matches) == 1 else None


def _bare(choice: Choice) -> str:
    """Return an option's label without its looks, such as "Accept" for "Accept [on green]"."""
    return _LOOKS.sub("", choice.label)


def _names_number(choice: Choice, number: Decimal) -> bool:
    """Say whether an option's label is this number. On a German page, "1.000" is not 1."""
    is_unclear = may_be_thousands(_number(_bare(choice)))
    return _number(_bare(choice)) == number and (not is_unclear or _number(choice.value) == number)


def _choice_by_value(field: Field, given: object) -> Choice | None:
    if isinstance(given, bool):
        truths = {c: {"1": True, "0": False}.get(c.value, _truth(c.value)) for c in field.choices}
        is_two_way = None not in truths.values()
        return next((c for c, truth in truths.items() if is_two_way and truth == given), None)
    if isinstance(given, str):
        return next((choice for choice in field.choices if choice.value == given), None)
    number = _number(given)
    if number is None:
        return None
    return next((choice for choice in field.choices if _number(choice.value) == number), None)


def _folded(text: str) -> str:
    return " ".join(narrow(text).replace("’", "'").casefold().split())


def _truth(given: object) -> bool | None:
    if isinstance(given, str):
        return _TRUTHS.get(given.strip().lower())
    return given if isinstance(given, bool) else None


def _yes_or_no(text: str) -> bool | None:
    return True if is_listed(text, _YES) else False if is_listed(text, _NO) else None


def _is_blank(given: object) -> bool:
    return given is None or (isinstance(given, str) and not given.strip())


def _refusal(field: Field, given: object) -> UnreadableAnswer:
    values = {"key": quoted(field.name), "accepted": accepted(field), "given": _shown(given)}
    # Translators: {accepted} is such as "a whole number from 0 to 10". It is not inflected.
    return UnreadableAnswer(gettext("{key} must be {accepted}, not {given}.", **values))


def _shown(given: object) -> str:
    if given is None:
        return "null"
    if isinstance(given, bool):
        return str(given).lower()
    if isinstance(given, str):
        return excerpt(given)
    if isinstance(given, int | float | Decimal):
        return excerpt(str(given if isinstance(given, float) else Decimal(given))).strip('"')
    if isinstance(given, dict | list):
        # Translators: A kind of JSON value, for {given} in "{key} must be {accepted}, not {given}."
        return gettext("an object") if isinstance(given, dict) else gettext("a list")
    return f"a {type(given).__name__}"


def by_posted_value(field: Field, pairs: Sequence[Sequence[Any]]) -> tuple[dict[str, float], float]:
    """Turn a model's answers, each with its probability, into the values that the form posts.

    Also return the share that the field takes: a schema has no steps, and allows an unticked box.
    """
    chances: dict[str, float] = {}
    for answer, chance in pairs:
        with suppress(UnreadableAnswer):
            posted = entry_from_model(field, answer).posted
            chances[str(answer) if field.kind == "checkbox" else posted or ""] = chance
    kept = sum(chances.values()) / sum(chance for _, chance in pairs)
    return {value: float(f"{chance / kept:.6g}") for value, chance in chances.items()}, kept
