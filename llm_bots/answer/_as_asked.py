"""Recovers how an earlier prompt worded a form's options, so that its reply can still be read."""

import json
import re
from dataclasses import replace

from llm_bots.answer._unreadable import quoted
from llm_bots.page.view import Field

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NUMBERING = re.compile(r"\(?option \d+\)?$| \(\d+\)$")


def as_asked(field: Field, key: str, prompt: str) -> Field:
    """Give a field the prompt's labels, if the new only add to them ("Lot 135", "Lot 1 35")."""
    line = rf"^{re.escape(quoted(key))}(?: \(.*\))?: one of ((?:{_QUOTED}(?:, )?)+)"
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
    rest = iter(new)
    return all(letter in rest for letter in _NUMBERING.sub("", old) if letter.isalnum())
