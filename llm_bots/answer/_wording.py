"""Says what a field accepts, in words and as JSON Schema. Neither gives an example answer."""

from decimal import Decimal
from typing import Any

from llm_bots.answer._unreadable import quoted
from llm_bots.page.view import Field

_JSON_TYPES = {
    "integer": "integer",
    "decimal": "number",
    "text": "string",
    "choice": "string",
    "checkbox": "boolean",
}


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
            return "true (the page cannot be sent with this box unticked)"
        return "true (ticked) or false"
    if field.kind == "choice":
        words = "one of " + ", ".join(quoted(choice.label) for choice in field.choices)
    elif field.kind == "text":
        words = f"text of at most {field.max_length} characters" if field.max_length else "text"
    else:
        words = _accepted_number(field)
    return words if field.required else f"{words}, or null to leave it blank"


def _accepted_number(field: Field) -> str:
    words = "a whole number" if field.kind == "integer" else "a number"
    if field.minimum is not None and field.maximum is not None:
        words += f" from {plain(field.minimum)} to {plain(field.maximum)}"
    elif field.minimum is not None:
        words += f" of at least {plain(field.minimum)}"
    elif field.maximum is not None:
        words += f" of at most {plain(field.maximum)}"
    if field.unit:
        words += f" ({field.unit})"
    if field.step and not (field.kind == "integer" and field.step == 1):
        words += f", in steps of {plain(field.step)}"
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
