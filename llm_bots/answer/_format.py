"""Describes the answer that one form calls for, and reads replies into it."""

import json
import random
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal

from llm_bots.answer._entries import (
    CheckedValue,
    Value,
    choice_by_label,
    entry_from_model,
    entry_from_rule,
)
from llm_bots.answer._numbers import as_prose, in_prose, letter
from llm_bots.answer._random import random_value
from llm_bots.answer._reply import FoundObject, split_reply
from llm_bots.answer._unreadable import UnreadableAnswer, excerpt, quoted, storable
from llm_bots.answer._wording import accepted, as_asked, field_schema
from llm_bots.language import gettext, in_english
from llm_bots.page.view import Field

Explain = Literal["none", "once", "each"]

_FENCED = re.compile(r"```(?:\w*\n)?(.*)```", re.DOTALL)
_WRAPPERS = ("[]", "**", "__", '""', "''", "``", "“”")
_WRAPPERS_ELSEWHERE = (*_WRAPPERS, "„“", "«»", "»«", "「」", "『』")
_MAX_BARE_CHARACTERS = 1000
_MAX_REASONS = 10


@dataclass(frozen=True)
class Answer:
    """A checked answer to a whole form."""

    #: Each field's value as a model would write it, so a choice is its label.
    values: dict[str, Value]
    #: What a browser would post.
    form: dict[str, str]
    explanation: str
    #: Each field's explanation, if each was asked for one of its own.
    explanations: dict[str, str]
    _reply: dict[str, Value]

    def as_json(self) -> str:
        """Write the reply as the JSON that was asked for, whatever form it came in."""
        return json.dumps(self._reply, ensure_ascii=False)


class AnswerFormat:
    """Says what to reply for these fields, and reads replies without ever guessing."""

    def __init__(self, fields: Sequence[Field], explain: Explain) -> None:
        self.fields = tuple(fields)
        self.explain = explain
        # The keys of a reply, in order. An explanation comes before what it explains.
        self._keys: dict[str, Field | None] = {}
        self._explained_field: dict[str, str] = {}
        self._names = {field.name for field in self.fields}
        if explain == "once":
            self._keys[self._free_key("explanation")] = None
        for field in self.fields:
            if explain == "each":
                key = self._free_key(f"{field.name}_explanation")
                self._keys[key] = None
                self._explained_field[key] = field.name
            self._keys[field.name] = field

    @property
    def names(self) -> list[str]:
        """Name the fields and the explanations of a reply."""
        return list(self._keys)

    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {
                key: field_schema(field) if field else {"type": "string"}
                for key, field in self._keys.items()
            },
            "required": list(self._keys),
            "additionalProperties": False,
        }

    def describe(self) -> str:
        """Describe the reply to a model, in one line for each key."""
        lines = []
        for key, field in self._keys.items():
            if field:
                label = f" ({field.label})" if field.label else ""
                lines.append(f"{quoted(key)}{label}: {accepted(field)}")
            elif name := self._explained_field.get(key):
                # Translators: What a key of the reply is to hold. {key} is another key, in quotes.
                words = gettext("a short explanation of {key}", key=quoted(name))
                lines.append(f"{quoted(key)}: {words}")
            else:
                # Translators: What a key of the reply is to hold.
                lines.append(f"{quoted(key)}: {gettext('a short explanation of your answer')}")
        return "\n".join(lines)

    def read(self, text: str) -> Answer:
        """Read a model's reply, or raise `UnreadableAnswer` with the reason to send back."""
        preface, objects = split_reply(text)
        if not objects:
            return self._read_bare(preface.strip())
        candidates = [found for found in objects if self._names & found.members.keys()]
        first, *others = candidates or objects[:1]
        if any(not _same(first.members, other.members) for other in others):
            raise UnreadableAnswer(
                gettext("Your reply holds different answers. Send one JSON object.")
            )
        if missing := [f.name for f in self.fields if f.name not in first.members]:
            keys = ", ".join(map(quoted, missing))
            raise UnreadableAnswer(
                gettext("Your JSON object lacks {keys}. Give every key.", keys=keys)
            )
        answer = self._answer(first.members, entry_from_model)
        for found in objects:
            self._refuse_stray_values(found)
        afterword = " ".join(found.followed_by for found in objects)
        if any(self._names_another_value(field, answer, afterword) for field in self.fields):
            raise UnreadableAnswer(
                gettext(
                    "The text after your JSON object names another value. "
                    "Send one JSON object, with nothing after it."
                )
            )
        return answer

    def under(self, keys: Mapping[str, str]) -> "AnswerFormat":
        """Return this format with each field and explanation renamed to its key in `keys`."""
        fields = [replace(one, name=keys.get(one.name, one.name)) for one in self.fields]
        asked = AnswerFormat(fields, self.explain)
        said = {key: keys.get(own, key) for own, key in zip(self._keys, asked._keys, strict=True)}
        asked._keys = {said[key]: field for key, field in asked._keys.items()}
        asked._explained_field = {said[key]: name for key, name in asked._explained_field.items()}
        return asked

    def read_as_asked(self, text: str, keys: Mapping[str, str], prompt: str = "") -> Answer:
        """Read a reply that uses `keys`, and return it in this form's own names and labels.

        Give the `prompt` if it is an earlier one, which may have worded the options otherwise.
        """
        fields = list(self.fields)
        if prompt:
            fields = [as_asked(one, keys.get(one.name, one.name), prompt) for one in fields]
        asked = AnswerFormat(fields, self.explain).under(keys)
        answer, given = asked.read(text), dict[str, object]()
        for (own, field), key in zip(self._keys.items(), asked._keys, strict=True):
            given[own] = answer._reply.get(key)
            if field and field.kind in ("choice", "decimal") and given[own] is not None:
                posted = answer.form[key]  # exact, which a float is not
                given[own] = Decimal(posted) if field.kind == "decimal" else posted
        return self._answer(given, entry_from_rule)

    def from_values(self, values: Mapping[str, object]) -> Answer:
        """Make an answer from a rule's form values. An omitted optional field is left blank."""
        if unknown := [name for name in values if name not in self._names]:
            names = ", ".join(field.name for field in self.fields)
            raise UnreadableAnswer(f"The form has no field {excerpt(unknown[0])}. It has: {names}.")
        unticked = {field.name: False for field in self.fields if field.kind == "checkbox"}
        return self._answer({**unticked, **values}, entry_from_rule)

    def random(self, rng: random.Random) -> Answer:
        return self.from_values({field.name: random_value(field, rng) for field in self.fields})

    def _free_key(self, key: str) -> str:
        while key in self._names or key in self._keys:
            key += "_"
        return key

    def _answer(
        self, given: Mapping[str, object], make_entry: Callable[[Field, object], CheckedValue]
    ) -> Answer:
        values: dict[str, Value] = {}
        form: dict[str, str] = {}
        reply: dict[str, Value] = {}
        explained: dict[str, str] = {}
        reasons = []
        for key, field in self._keys.items():
            value = given.get(key)
            if field is None:
                if isinstance(value, str) and value.strip():
                    reply[key] = explained[key] = storable(value.strip())
                continue
            try:
                entry = make_entry(field, value)
            except UnreadableAnswer as reason:
                reasons.append(str(reason))
                continue
            reply[key] = values[key] = entry.value
            if entry.posted is not None:
                form[key] = entry.posted
        if reasons:
            raise UnreadableAnswer(" ".join(reasons[:_MAX_REASONS]))
        if self.explain != "each":
            return Answer(values, form, "".join(explained.values()), {}, reply)
        by_field = {self._explained_field[key]: text for key, text in explained.items()}
        joined = "\n".join(f"{name}: {text}" for name, text in by_field.items())
        return Answer(values, form, joined, by_field, reply)

    def _read_bare(self, text: str) -> Answer:
        """Read a reply that is only a value. Free text is not read so, as a refusal is text too."""
        if not text:
            raise UnreadableAnswer(gettext("Your reply is empty. Send one JSON object."))
        keys = ", ".join(map(quoted, self._keys))
        reason = gettext(
            "Your reply holds no JSON object. Send one with the keys {keys}.", keys=keys
        )
        if len(self.fields) == 1 and self.fields[0].kind != "text":
            field = self.fields[0]
            for spelling in _unwrappings(text):
                with suppress(UnreadableAnswer):
                    return self._answer({field.name: spelling}, entry_from_model)
            values = {"key": quoted(field.name), "accepted": accepted(field)}
            # Translators: {accepted} is such as "a number from 0 to 10". It is not inflected.
            reason += " " + gettext("{key} must be {accepted}.", **values)
        raise UnreadableAnswer(reason)

    def _refuse_stray_values(self, found: FoundObject) -> None:
        """Refuse a value under an unknown key, as it may be the real answer. Prose may stay."""
        for key, value in found.members.items():
            if key in self._keys or value is None:
                continue
            is_prose = isinstance(value, str) and not in_prose().fullmatch(as_prose(value).strip())
            if not is_prose or any(choice_by_label(field, value) for field in self.fields):
                keys = ", ".join(map(quoted, self._keys))
                raise UnreadableAnswer(
                    gettext("{key} is not a key. Use only {keys}.", key=excerpt(key), keys=keys)
                )

    @staticmethod
    def _names_another_value(field: Field, answer: Answer, prose: str) -> bool:
        """Say whether the prose has second thoughts, as in `{"offer": 40} No, make that 50.`"""
        if field.kind in ("integer", "decimal"):
            given = {Decimal(str(v)) for v in answer.values.values() if type(v) in (int, float)}
            return any(Decimal(m[0]) not in given for m in in_prose().finditer(as_prose(prose)))
        prose, own = prose.casefold(), str(answer.values[field.name]).casefold()
        for choice in field.choices:
            label = choice.label.casefold()
            if choice.label != answer.values[field.name] and label in prose:
                # No space tells 接受 from the end of 不接受.
                rest = prose.replace(own, " ") if label in own and not in_english() else prose
                if re.search(rf"(?<!{letter()}){re.escape(label)}(?!{letter()})", rest):
                    return True
        return False


def _same(first: dict[str, object], second: dict[str, object]) -> bool:
    # Types are compared because True == 1, and containers are never valid values.
    return first.keys() == second.keys() and all(
        type(value) is type(second[key])
        and not isinstance(value, list | dict)
        and value == second[key]
        for key, value in first.items()
    )


def _unwrappings(text: str) -> list[str]:
    """List the text, and what is left as each fence, bracket, quote or full stop comes off."""
    spellings = []
    wrappers, stops = (_WRAPPERS, ".!") if in_english() else (_WRAPPERS_ELSEWHERE, ".!。！")
    while text and len(text) <= _MAX_BARE_CHARACTERS:
        spellings.append(text)
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1].strip()
        elif len(text) > 1 and text[0] + text[-1] in wrappers:
            text = text[1:-1].strip()
        elif text[-1] in stops and not text.endswith(".."):
            text = text[:-1]
        else:
            break
    return spellings
