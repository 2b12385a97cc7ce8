"""Fits an answer's schema to what a server takes."""

import json
import re
from collections.abc import Collection, Sequence
from typing import Any

from llm_bots.providers.vendors import fact_about, pattern_of

Schema = dict[str, Any]

BOUNDS = ("minimum", "maximum", "minLength", "maxLength")

_CHANGES = {
    "json_schema": (),
    "json_schema_without_bounds": ("json_schema without bounds",),
    "json_object": ("json_object in place of json_schema",),
    "prompt": ("prompt only in place of json_schema",),
}


class SchemaModes:
    """Keeps the ways to ask for a schema, best first, and each form's best that is not refused."""

    def __init__(self, modes: Sequence[str], start: str) -> None:
        self._modes = modes
        self._start = (
            start if start in modes else modes[0 if start.startswith("json_schema") else -1]
        )
        self._by_form: dict[str, str] = {}

    def of(self, schema: Schema | None) -> str:
        return self._by_form.get(_form(schema), self._start) if self._by_form else self._start

    def within_limits(self, schema: Schema | None, spec: str) -> str:
        """As `of`, but asks by prompt if the form has more optional fields than `spec` takes."""
        fields = (schema or {}).get("properties", {}).values()
        nullable = sum(isinstance(field.get("type"), list) or "anyOf" in field for field in fields)
        most = fact_about("most_nullable_fields", spec)
        return "prompt" if most and nullable > most.limit else self.of(schema)

    def refused(self, schema: Schema | None, mode: str, skip: Collection[str] = ()) -> str:
        """Steps below `mode`. Of many calls that fail together, only the first moves anything."""
        if mode == self.of(schema):
            lower = self._modes[self._modes.index(mode) + 1 :]
            self._by_form[_form(schema)] = next(each for each in lower if each not in skip)
        return self.of(schema)

    def give_up(self) -> None:
        """Ask for every form by the prompt alone."""
        self._start, self._by_form = self._modes[-1], {}


def _form(schema: Schema | None) -> str:
    """Gives a key for a form, which stays the same when its choices are shuffled."""
    fields = (schema or {}).get("properties", {})
    unordered = {
        name: field | {"enum": sorted(map(repr, field.get("enum", ())))}
        for name, field in fields.items()
    }
    return json.dumps(unordered, sort_keys=True)


def respellings(schema: Schema | None) -> dict[str, str]:
    """Gives a spelling that a strict schema can hold for each choice that it cannot."""
    labels = {label for label in _choices(schema or {}) if isinstance(label, str)}
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        spelling = re.sub(pattern_of("not_in_strict_enum"), _stand_in, label)
        while spelling != label and spelling in (*labels, *spellings.values()):
            spelling += "\N{RIGHT SINGLE QUOTATION MARK}"
        if spelling != label:
            spellings[label] = spelling
    return spellings


def respelled(value: Any, spellings: dict[str, str]) -> Any:
    """Gives a schema or an answer, with these whole strings replaced."""
    if not spellings:
        return value
    if isinstance(value, dict):
        return {key: respelled(inner, spellings) for key, inner in value.items()}
    if isinstance(value, list):
        return [respelled(inner, spellings) for inner in value]
    return spellings.get(value, value) if isinstance(value, str) else value


def _stand_in(found: re.Match[str]) -> str:
    return "\N{RIGHT DOUBLE QUOTATION MARK}" if found[0] == '"' else " "


def _choices(schema: Schema) -> list[Any]:
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    inner += [schema["items"]] if "items" in schema else []
    return [*schema.get("enum", ()), *(label for each in inner for label in _choices(each))]


def changes_in(mode: str, schema: Schema | None) -> tuple[str, ...]:
    return _CHANGES[mode] if schema else ()


def describe_instead(schema: dict[str, Any], keywords: Collection[str]) -> dict[str, Any]:
    """Moves these keywords into the schema's descriptions. Answers are checked anyway."""
    result = {key: value for key, value in schema.items() if key not in keywords}
    if moved := ", ".join(f"{key}: {value}" for key, value in schema.items() if key in keywords):
        result["description"] = f"{schema.get('description', '')} ({moved})".strip()
    if "properties" in schema:
        result["properties"] = {
            name: describe_instead(inner, keywords) for name, inner in schema["properties"].items()
        }
    if "anyOf" in schema:
        result["anyOf"] = [describe_instead(inner, keywords) for inner in schema["anyOf"]]
    if "items" in schema:
        result["items"] = describe_instead(schema["items"], keywords)
    return result


def for_claude(schema: dict[str, Any]) -> dict[str, Any]:
    """Fits a schema to Claude, which takes no bounds, and no enum beside a list of types."""
    result = describe_instead(schema, BOUNDS)
    for field in result.get("properties", {}).values():
        if "enum" in field and isinstance(field.get("type"), list):
            del field["type"]
    return result
