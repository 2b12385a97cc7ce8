"""A small request, and the way that a seat sends one."""

import pytest

from llm_bots.errors import SettingError
from llm_bots.providers import CallError, Message, Options, Request

SCHEMA = {
    "type": "object",
    "properties": {
        "explanation": {"type": "string", "maxLength": 60},
        "offer": {"type": "integer", "minimum": 0, "maximum": 100, "description": "Coins"},
        "mood": {"type": ["string", "null"], "enum": ["calm", "cross", None]},
    },
    "required": ["explanation", "offer", "mood"],
    "additionalProperties": False,
}
SYSTEM = "You take part in a study."
QUESTION = "How many of 100 coins do you offer? Answer in JSON."


def request(text=QUESTION, *, schema=SCHEMA, seed=1, history=(), max_tokens=200, **options):
    messages = (*history, Message("user", text))
    return Request(SYSTEM, messages, schema, Options(max_tokens, **options), seed)


async def ask(models, spec, asked=None, deadline=120):
    async with models.slot(spec, 0):
        return await models.complete(spec, asked or request(), deadline)


async def failure(models, spec, asked=None, deadline=120):
    with pytest.raises(CallError) as raised:
        await ask(models, spec, asked, deadline)
    return raised.value


async def objection(models, spec, max_tokens=200, **options):
    """The message with which `check` stops a session."""
    with pytest.raises(SettingError) as raised:
        await models.check(spec, Options(max_tokens, **options))
    return str(raised.value)


def everything_in(error):
    return f"{error} {error.raw} {error.sent} {error.__cause__} {error.__context__}"
