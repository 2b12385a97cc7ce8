"""Recovers how an earlier prompt worded a form's options, so that its reply can still be read."""

import json
import re
from dataclasses import replace

from llm_bots.answer._unreadable import quoted
from llm_bots.answer._wording import accepted
from llm_bots.page.view import Field, numbered_option

_QUOTED = r'"(?:[^"\\]|\\.)*"'


def as_asked(field: Field, key: str, prompt: str) -> Field:
    """Give a field the prompt's labels, if the new only add to them ("Lot 135", "Lot 1 35")."""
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
