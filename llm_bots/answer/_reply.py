"""Finds the JSON objects in a reply, and sets its thinking aside."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal

from llm_bots.answer._numbers import has_decimal_comma
from llm_bots.answer._unreadable import UnreadableAnswer, excerpt
from llm_bots.language import Phrase, gettext, translated

MAX_REPLY_CHARACTERS = 500_000
MAX_OBJECTS = 100

_THINKING = "think|thinking|thought|reasoning"
_END_OF_THINKING = re.compile(rf"</(?:{_THINKING})>", re.IGNORECASE)
# A brace counts when it begins like an object, well-formed or not. That of \frac{2}{3} does not.
_LANDMARK = re.compile(
    rf"(?P<open><(?:{_THINKING})>)|(?P<close></(?:{_THINKING})>)"
    r"""|\{\s*+(?:["'“]|\Z|//|/\*|```|[^\W\d]\w*+\s*+:)""",
    re.IGNORECASE,
)
_CUT_SHORT = Phrase("Your reply was cut short. Send one complete, shorter JSON object.")


@dataclass(frozen=True)
class FoundObject:
    """One JSON object in a reply."""

    members: dict[str, object]
    #: The prose between this object and the next, or the end of the reply.
    followed_by: str


def split_reply(text: str) -> tuple[str, list[FoundObject]]:
    """Give the prose before the first object, and the objects. No number in them is rounded."""
    if len(text) > MAX_REPLY_CHARACTERS:
        raise UnreadableAnswer(gettext("Your reply is too long. Send one short JSON object."))
    objects: list[dict[str, object]] = []
    prose: list[list[str]] = [[]]
    position = decoded = 0
    while landmark := _LANDMARK.search(text, position):
        prose[-1].append(text[position : landmark.start()])
        if landmark["open"]:
            end = _END_OF_THINKING.search(text, landmark.end())
            if not end:
                raise UnreadableAnswer(translated(_CUT_SHORT))
            position = end.end()
        elif landmark["close"]:
            # Some servers put the opening tag in the prompt: all so far was thinking.
            objects, prose, position = [], [[]], landmark.end()
        else:
            try:
                members, position = _decode(text, landmark.start())
            except UnreadableAnswer:
                end = _END_OF_THINKING.search(text, landmark.start())
                if not end:
                    raise
                # A broken draft. Counting it bounds the work that a flood of them can cause.
                members, position = {}, end.start()
            objects.append(members)
            prose.append([])
            if (decoded := decoded + 1) > MAX_OBJECTS:
                raise UnreadableAnswer(
                    gettext("Your reply holds many JSON objects. Send exactly one.")
                )
    prose[-1].append(text[position:])
    preface, *rest = (" ".join(parts) for parts in prose)
    if objects and preface.rstrip().endswith("[") and not rest[-1].lstrip().startswith("]"):
        raise UnreadableAnswer(translated(_CUT_SHORT))
    return preface, list(map(FoundObject, objects, rest))


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        if key in members:
            raise UnreadableAnswer(
                gettext("The key {key} appears twice. Give each key once.", key=excerpt(key))
            )
        members[key] = value
    return members


_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats,
    parse_float=Decimal,
    parse_int=Decimal,
    parse_constant=Decimal,
    strict=False,  # a raw line break inside a string has only one meaning
)


def _decode(text: str, start: int) -> tuple[dict[str, object], int]:
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        if "}" not in text[error.pos :] or error.msg.startswith("Unterminated"):
            raise UnreadableAnswer(translated(_CUT_SHORT)) from None
        near = excerpt(text[error.pos : error.pos + 41])
        # Translators: {near} quotes the reply from the place where it goes wrong.
        problem = gettext(
            "Your reply is not valid JSON at {near}. Send one valid JSON object.", near=near
        )
        if has_decimal_comma() and re.match("[0-9],[0-9]", text[error.pos - 2 :]):
            problem += " " + gettext("A number in JSON has a decimal point, and never a comma.")
        raise UnreadableAnswer(problem) from None
    except RecursionError:
        raise UnreadableAnswer(
            gettext("Your reply is nested. Send one flat JSON object.")
        ) from None
    except ArithmeticError:
        raise UnreadableAnswer(gettext("Your reply holds a number with too many digits.")) from None
