import json

import pytest

from llm_bots.providers import Message
from tests.providers.asking import SCHEMA, ask, failure, objection, request
from tests.support.loopback import Refusal, Status

pytestmark = pytest.mark.anyio

HAIKU, OPUS = "anthropic:claude-haiku-4-5-20251001", "anthropic:claude-opus-5-6"
SUMMARY = {"type": "adaptive", "display": "summarized"}


async def test_bounds_move_into_descriptions_and_the_given_schema_is_untouched(models, server):
    before = json.dumps(SCHEMA)
    await ask(models, HAIKU)
    assert server.calls[0].schema["properties"] == {
        "explanation": {"type": "string", "description": "(maxLength: 60)"},
        "offer": {"type": "integer", "description": "Coins (minimum: 0, maximum: 100)"},
        "mood": {"enum": ["calm", "cross", None]},
    }
    assert json.dumps(SCHEMA) == before


async def test_the_instructions_and_the_history_are_marked_for_the_cache(models, server):
    history = (Message("user", "1"), Message("assistant", "a")) * 2
    await ask(models, HAIKU, request(history=history))
    body = server.calls[0].body
    assert body["system"][0]["cache_control"] == {"type": "ephemeral"}
    marked = ["cache_control" in json.dumps(message) for message in body["messages"]]
    assert marked == [False, False, False, True, False]


async def test_an_empty_turn_is_left_out(models, server):
    await ask(models, HAIKU, request(history=(Message("user", "1"), Message("assistant", " "))))
    assert [message["role"] for message in server.calls[0].body["messages"]] == ["user", "user"]


@pytest.mark.parametrize(
    ("spec", "options", "thinking", "effort"),
    [
        (HAIKU, {}, None, None),
        (HAIKU, {"thinking_budget": 1024}, {"type": "enabled", "budget_tokens": 1024}, None),
        ("anthropic:claude-sonnet-4-6", {}, None, None),
        ("anthropic:claude-sonnet-4-6", {"effort": "low"}, SUMMARY, "low"),
        (OPUS, {}, SUMMARY, None),
        (OPUS, {"effort": "max"}, SUMMARY, "max"),
        (OPUS, {"effort": "none"}, {"type": "disabled"}, None),
    ],
)
async def test_thinking_is_asked_for_as_each_model_takes_it(
    models, server, spec, options, thinking, effort
):
    sent = (await ask(models, spec, request(max_tokens=30_000, **options))).sent
    assert (sent.get("thinking"), sent["output_config"].get("effort")) == (thinking, effort)


async def test_a_refused_summary_is_given_up_but_a_refused_effort_is_not(models, server):
    server.answer = lambda call: Status(400, "thinking: no") if "thinking" in call.body else None
    assert (await failure(models, OPUS)).kind == "adapted"
    assert (await ask(models, OPUS)).changes == ("no summary of thinking",)
    assert (await failure(models, OPUS, request(effort="low"))).kind == "fatal"


async def test_a_refused_schema_is_asked_for_in_the_prompt(models, server):
    server.answer = lambda call: Status(400, "output_config.format: no") if call.schema else "{}"
    assert (await failure(models, HAIKU)).kind == "adapted"
    assert (await ask(models, HAIKU)).changes == ("prompt only in place of json_schema",)
    assert server.calls[1].body["messages"][-1]["role"] == "user"


async def test_a_refusal_keeps_its_category_and_its_cost(models, server):
    server.answer = lambda call: Refusal(category="reasoning_extraction")
    reply = await ask(models, HAIKU)
    assert reply.refusal_category == "reasoning_extraction"
    assert models.cost_usd(HAIKU, reply.usage) > 0


@pytest.mark.parametrize("reason", ["model_context_window_exceeded", "schema_enforcement_failed"])
async def test_other_early_ends_count_as_cut_short(models, server, reason):
    server.answer = lambda call: Status(200, {"content": [{"text": "{}"}], "stop_reason": reason})
    assert (await ask(models, HAIKU)).stop == "truncated"


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (429, {"details": {"error_code": "workspace_spend_limit_reached"}}, "fatal"),
        (429, {"details": {"error_code": "schema_compilation_rate_limit_exceeded"}}, "transient"),
        (400, {"message": "Your credit balance is too low"}, "fatal"),
    ],
)
async def test_an_empty_account_is_not_asked_again(models, server, status, error, kind):
    server.answer = lambda call: Status(status, {"type": "error", "error": error})
    assert (await failure(models, HAIKU)).kind == kind


@pytest.mark.parametrize(
    ("spec", "options", "words"),
    [
        (OPUS, {"temperature": 0.5}, "llm_temperature=0.5"),
        (HAIKU, {"temperature": 1.5}, "from 0 to 1"),
        (HAIKU, {"temperature": 0.5, "thinking_budget": 1024}, "while it thinks"),
        (HAIKU, {"thinking_budget": 1023}, "at least 1024"),
        (HAIKU, {"thinking_budget": 4096}, "below llm_max_tokens"),
        (OPUS, {"thinking_budget": 2000}, "Set llm_effort instead"),
        (OPUS, {"effort": "minimal"}, "llm_effort='minimal'"),
    ],
)
async def test_settings_known_to_be_refused_stop_the_session(models, server, spec, options, words):
    assert words in await objection(models, spec, max_tokens=4096, **options)


async def test_what_the_server_says_of_a_model_is_checked(models, server):
    yes, no = {"supported": True}, {"supported": False}
    abilities = {"effort": {"low": yes, "max": no}, "thinking": {"types": {"disabled": no}}}
    server.look_up = lambda path: {"max_tokens": 8000, "capabilities": abilities}
    assert "Allowed: low." in await objection(models, OPUS, effort="none")
    assert "at most 8000" in await objection(models, OPUS, max_tokens=9000)
    server.look_up = lambda path: {"lifecycle": "retired"}
    assert "retired" in await objection(models, OPUS)
