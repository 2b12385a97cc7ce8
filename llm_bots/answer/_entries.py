"""Checks one value against its field, and turns it into what the form posts."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from llm_bots.answer._unreadable import UNSTORABLE, UnreadableAnswer, excerpt, quoted
from llm_bots.answer._wording import accepted, json_number, plain
from llm_bots.page.view import Choice, Field

Value = str | int | float | bool | None

MAX_WHOLE_DIGITS = 15  # a float holds these exactly
MAX_DECIMAL_PLACES = 30
MAX_TEXT_CHARACTERS = 10_000  # the length of oTree's StringField column

_NUMBER = re.compile(r"[$€£]? ?([-+]?(?:[0-9]{1,40}(?:\.[0-9]{1,40})?|\.[0-9]{1,40}))")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_LOOKS = re.compile(r" \[[^\[\]]*\]$")
_TRUTHS = {"true": True, "false": False}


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
    return _entry(field, given)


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
            f"{quoted(field.name)} holds a character that cannot be stored. Use plain text."
        )
    text = _LINE_BREAK.sub("\n" if field.is_multiline else " ", text)
    limit = field.max_length or MAX_TEXT_CHARACTERS
    if len(text) > limit:
        raise UnreadableAnswer(
            f"{quoted(field.name)} must have at most {limit} characters, not {len(text)}."
        )
    return CheckedValue(text, text.replace("\n", "\r\n"))


def _number_entry(field: Field, given: object) -> CheckedValue:
    number = _number(given, field.unit)
    if number is None or not _fits(field, number):
        raise _refusal(field, given)
    # In much of Europe "1.250" is a thousand and more.
    if (
        isinstance(given, str)
        and _MAYBE_THOUSANDS.fullmatch(str(number))
        and _fits(field, number * 1000)
    ):
        raise UnreadableAnswer(
            f"{_shown(given)} can be read in two ways. Give {quoted(field.name)} as a JSON "
            "number, with no quotation marks and no thousands separator."
        )
    return CheckedValue(json_number(number), plain(number))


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
        written = given.strip().replace("−", "-").removeprefix(unit).removesuffix(unit).strip()
        match = _NUMBER.fullmatch(written)
        number = Decimal(match[1]) if match else None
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
    elif (number := _number(given)) is not None:
        matches = [choice for choice in field.choices if _names_number(choice, number)]
    if not matches and (truth := _truth(given)) is not None and len(field.choices) == 2:
        # What the page calls true outranks what the form stores as true.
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
    is_unclear = _MAYBE_THOUSANDS.fullmatch(str(_number(_bare(choice))))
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
    return " ".join(text.replace("’", "'").casefold().split())


def _truth(given: object) -> bool | None:
    if isinstance(given, str):
        return _TRUTHS.get(given.strip().lower())
    return given if isinstance(given, bool) else None


def _is_blank(given: object) -> bool:
    return given is None or (isinstance(given, str) and not given.strip())


def _refusal(field: Field, given: object) -> UnreadableAnswer:
    return UnreadableAnswer(f"{quoted(field.name)} must be {accepted(field)}, not {_shown(given)}.")


def _shown(given: object) -> str:
    if given is None:
        return "null"
    if isinstance(given, bool):
        return str(given).lower()
    if isinstance(given, str):
        return excerpt(given)
    if isinstance(given, int | float | Decimal):
        return excerpt(str(given if isinstance(given, float) else Decimal(given))).strip('"')
    return "an object" if isinstance(given, dict) else f"a {type(given).__name__}"
