"""Says what a field accepts, in words and as JSON Schema. Neither gives an example answer."""

import json
import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from llm_bots.answer._unreadable import quoted
from llm_bots.language import Phrase, fill, gettext, ngettext, pgettext, translated
from llm_bots.page.view import Field, numbered_option

_JSON_TYPES = {
    "integer": "integer",
    "decimal": "number",
    "text": "string",
    "choice": "string",
    "checkbox": "boolean",
}
#: By whether there is a minimum, and whether there is a maximum.
_NUMBERS = {
    (False, False): (Phrase("a whole number"), Phrase("a number")),
    (True, False): (
        Phrase("a whole number of at least {min}"),
        Phrase("a number of at least {min}"),
    ),
    (False, True): (Phrase("a whole number of at most {max}"), Phrase("a number of at most {max}")),
    (True, True): (
        Phrase("a whole number from {min} to {max}"),
        Phrase("a number from {min} to {max}"),
    ),
}
_QUOTED = r'"(?:[^"\\]|\\.)*"'


def plain(number: Decimal) -> str:
    """Write a number as a person would type it, with no exponent and no trailing zeros."""
    digits = format(number, "f")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) if number else "0"


def json_number(number: Decimal) -> int | float:
    return int(number) if number == number.to_integral_value() else float(number)


def accepted(field: Field) -> str:
    """Say what a field accepts, in words that complete "It must be …"."""
    if field.kind == "checkbox":
        if field.required:
            # Translators: Keep true, false and null as they are everywhere. They are JSON.
            return gettext("true (the page cannot be sent with this box unticked)")
        # Translators: Keep true and false, which are JSON.
        return gettext("true (ticked) or false")
    if field.kind == "choice":
        options = ", ".join(quoted(choice.label) for choice in field.choices)
        # Translators: What a field accepts. {options} is a list of texts in quotes.
        words = gettext("one of {options}", options=options)
    elif field.kind == "text" and (most := field.max_length):
        words = ngettext(
            "text of at most {count} characters", "text of at most {count} characters", most
        )
    elif field.kind == "text":
        words = pgettext("what a field accepts", "text")
    else:
        words = _accepted_number(field)
    if field.required:
        return words
    # Translators: {accepted} is such as "a whole number". Keep null, which is JSON.
    return gettext("{accepted}, or null to leave it blank", accepted=words)


def _accepted_number(field: Field) -> str:
    """Say it with decimal points in every language, since the reply is JSON."""
    low, high = ("" if one is None else plain(one) for one in (field.minimum, field.maximum))
    whole, decimal = _NUMBERS[bool(low), bool(high)]
    words = fill(
        translated(whole if field.kind == "integer" else decimal), {"min": low, "max": high}
    )
    if field.unit:
        words += f" ({field.unit})"
    if field.step and not (field.kind == "integer" and field.step == 1):
        # Translators: {accepted} is such as "a number from 0 to 10".
        words = gettext("{accepted}, in steps of {step}", accepted=words, step=plain(field.step))
    return words


def field_schema(field: Field) -> dict[str, Any]:
    """Return a field's JSON Schema.

    Steps and lengths are left to `accepted`, since several providers refuse their keywords.
    """
    nullable = not field.required and field.kind != "checkbox"
    json_type = _JSON_TYPES[field.kind]
    schema: dict[str, Any] = {"type": [json_type, "null"] if nullable else json_type}
    if field.kind == "choice":
        labels = [choice.label for choice in field.choices]
        schema["enum"] = [*labels, None] if nullable else labels
    for keyword, limit in (("minimum", field.minimum), ("maximum", field.maximum)):
        if limit is not None:
            schema[keyword] = json_number(limit)
    return schema


def as_asked(field: Field, key: str, prompt: str) -> Field:
    """Give a field an earlier prompt's labels, if the new only add to them (Lot 135, Lot 1 35)."""
    one_of = re.escape(accepted(field).partition('"')[0])
    line = rf"^{re.escape(quoted(key))}(?: \(.*\))?: {one_of}((?:{_QUOTED}(?:, )?)+)"
    listed = re.findall(line, prompt, re.MULTILINE) if field.choices else []
    old = [json.loads(one) for one in re.findall(_QUOTED, listed[-1])] if listed else []
    if len(old) != len(field.choices):
        return field
    pairs = list(zip(old, field.choices, strict=True))
    if not all(_is_within(label, choice.label) for label, choice in pairs):
        return field
    # With the same labels in another order, a label says more than its place does.
    if set(old) == {choice.label for choice in field.choices}:
        return field
    return replace(field, choices=tuple(replace(choice, label=label) for label, choice in pairs))


def _is_within(old: str, new: str) -> bool:
    rest, option = iter(new), re.escape(numbered_option(0)).replace("0", r"\d+")
    unnumbered = re.sub(rf"\(?{option}\)?$| \(\d+\)$", "", old)
    return all(letter in rest for letter in unnumbered if letter.isalnum())
