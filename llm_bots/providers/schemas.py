"""Fits an answer's schema to what a server takes."""

from collections.abc import Collection, Sequence
from typing import Any

BOUNDS = ("minimum", "maximum", "minLength", "maxLength")

_CHANGES = {
    "json_schema": (),
    "json_schema_without_bounds": ("json_schema without bounds",),
    "json_object": ("json_object in place of json_schema",),
    "prompt": ("prompt only in place of json_schema",),
}


class SchemaModes:
    """The ways to ask for a schema, best first, and the best that has not been refused."""

    def __init__(self, modes: Sequence[str], start: str = "json_schema") -> None:
        self._modes = modes
        self.current = start if start in modes else self._nearest(start)

    def refused(self, mode: str, skip: Collection[str] = ()) -> None:
        """Step below `mode`. Of many calls that fail together, only the first moves anything."""
        if mode == self.current:
            lower = self._modes[self._modes.index(mode) + 1 :]
            self.current = next(each for each in lower if each not in skip)

    def _nearest(self, mode: str) -> str:
        return self._modes[0] if mode.startswith("json_schema") else self._modes[-1]


def changes_in(mode: str) -> tuple[str, ...]:
    return _CHANGES[mode]


def describe_instead(schema: dict[str, Any], keywords: Collection[str]) -> dict[str, Any]:
    """The schema with these keywords moved into the descriptions. Answers are checked anyway."""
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
    """Claude takes no bounds, and no enum beside a list of types."""
    result = describe_instead(schema, BOUNDS)
    for field in result.get("properties", {}).values():
        if "enum" in field and isinstance(field.get("type"), list):
            del field["type"]
    return result
