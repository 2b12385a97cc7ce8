"""The options of a form as an earlier prompt worded them, so that its reply is still understood."""

import json
import re
from dataclasses import replace

from llm_bots.answer._unreadable import quoted
from llm_bots.page.view import Field

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_NUMBERING = re.compile(r"\(?option \d+\)?$| \(\d+\)$")


def as_asked(field: Field, key: str, prompt: str) -> Field:
    """Options that only say more now, as "Lot 1 35" for "Lot 135", get their old labels."""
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
