import asyncio
import json
import threading

import pytest

from llm_bots.providers import CallError, Options
from llm_bots.providers.openai import OpenAIProvider
from tests.providers.asking import SYSTEM, ask, failure, objection, request
from tests.support.loopback import Completion, Drop, Garbage, Status

pytestmark = pytest.mark.anyio

SPEC = "openai:gpt-6-luna"


def mode_of(call):
    return call.body.get("response_format", {}).get("type", "prompt")


async def test_the_request_is_strict_and_holds_nothing_unasked(models, server):
    await ask(models, SPEC)
    [call] = server.calls
    assert set(call.body) - {"model", "messages"} == {
        "max_completion_tokens",
        "response_format",
        "store",
    }
    assert call.body["response_format"]["json_schema"]["strict"] is True
    assert call.schema["properties"]["offer"]["maximum"] == 100
    assert call.schema["properties"]["explanation"]["description"] == "(maxLength: 60)"


@pytest.mark.parametrize(("name", "marked"), [("gpt-6-luna", True), ("gpt-5.5", False)])
async def test_the_stable_prefix_is_marked_where_openai_takes_that(
    models, server, monkeypatch, name, marked
):
    monkeypatch.setattr(OpenAIProvider, "default_address", server.env["OPENAI_BASE_URL"])
    await ask(models, f"openai:{name}")
    part = {"type": "text", "text": SYSTEM, "prompt_cache_breakpoint": {"mode": "explicit"}}
    assert server.calls[0].body["messages"][0]["content"] == ([part] if marked else SYSTEM)


async def test_a_refused_schema_steps_down_and_every_later_reply_says_so(models, server):
    server.answer = lambda call: (
        "{}" if mode_of(call) == "prompt" else Status(400, "response_format is not supported")
    )
    assert [(await failure(models, SPEC)).kind for _ in range(2)] == ["adapted"] * 2
    for _ in range(2):
        assert (await ask(models, SPEC)).changes == ("prompt only in place of json_schema",)
    assert list(map(mode_of, server.calls)) == ["json_schema", "json_object", "prompt", "prompt"]


async def test_calls_that_fail_together_step_down_once(models, server):
    together = threading.Barrier(10, timeout=60)

    def answer(call):
        if mode_of(call) != "json_schema":
            return "{}"
        together.wait()
        return Status(400, "json_schema is not supported")

    server.answer = answer
    errors = await asyncio.gather(*(failure(models, SPEC) for _ in range(10)))
    assert {error.kind for error in errors} == {"adapted"}
    assert (await ask(models, SPEC)).changes == ("json_object in place of json_schema",)


async def test_refused_bounds_keep_the_rest_of_the_schema(models, server):
    refusal = Status(400, "Invalid schema for response_format: 'minimum' is not permitted.")
    server.answer = lambda call: (
        refusal if "minimum" in call.schema["properties"]["offer"] else None
    )
    assert (await failure(models, SPEC)).kind == "adapted"
    assert (await ask(models, SPEC)).changes == ("json_schema without bounds",)
    offer = server.calls[1].schema["properties"]["offer"]
    assert offer == {"type": "integer", "description": "Coins (minimum: 0, maximum: 100)"}


async def test_adapting_comes_to_an_end(models, server):
    server.answer = lambda call: Status(400, "Unknown: response_format, max_completion_tokens")
    kinds = [(await failure(models, SPEC)).kind for _ in range(4)]
    assert kinds == ["adapted", "adapted", "adapted", "fatal"]


async def test_an_older_server_gets_max_tokens(models, server):
    refusal = Status(400, "Unrecognized request argument supplied: max_completion_tokens")
    server.answer = lambda call: None if "max_tokens" in call.body else refusal
    assert (await failure(models, SPEC)).kind == "adapted"
    assert (await ask(models, SPEC)).changes == ("max_tokens in place of max_completion_tokens",)


async def test_a_cap_that_was_ignored_is_recorded_and_sent_the_old_way(models, server):
    server.answer = lambda call: Completion(output_tokens=900)
    assert (await ask(models, SPEC)).changes == ("the server went over the token cap",)
    assert (await ask(models, SPEC)).sent["max_tokens"] == 200


@pytest.mark.parametrize(
    ("status", "error", "kind", "words"),
    [
        (429, {"type": "insufficient_quota", "message": "Quota"}, "fatal", "no credit"),
        (429, {"code": "slow_down", "message": "Slow down"}, "transient", "Slow down"),
        (429, {"message": "Request too large for gpt-6-luna"}, "fatal", "a minute"),
        (400, {"code": "context_length_exceeded", "message": "Long"}, "overflow", "llm_memory"),
        (400, {"param": "reasoning_effort", "message": "Unsupported"}, "fatal", "llm_effort='low'"),
        (400, {"message": "max_completion_tokens is too large"}, "fatal", "llm_max_tokens=200"),
        (200, {"code": 402, "message": "Insufficient credits"}, "fatal", "no credit"),
        (403, {"message": "Your input was flagged by moderation"}, "invalid", "flagged"),
    ],
)
async def test_errors_are_sorted_by_what_can_be_done(models, server, status, error, kind, words):
    server.answer = lambda call: Status(status, {"error": error})
    failed = await failure(models, SPEC, request(effort="low"))
    assert (failed.kind, words in str(failed)) == (kind, True)


async def test_an_error_inside_a_choice_is_no_reply(models, server):
    choice = {"message": {"content": "Half a"}, "error": {"code": 502, "message": "Host died"}}
    server.answer = lambda call: Status(200, {"choices": [choice]})
    with pytest.raises(CallError, match="Host died"):
        await ask(models, SPEC)


async def test_a_content_filter_is_a_refusal(models, server):
    server.answer = lambda call: Status(400, {"error": {"code": "content_filter", "message": "No"}})
    reply = await ask(models, SPEC)
    assert (reply.text, reply.stop, reply.refusal_category) == ("", "refused", "content_filter")


async def test_thinking_inside_the_text_is_kept_apart(models, server):
    server.answer = lambda call: '<think>30 or 50?</think>\n{"offer": 40}'
    reply = await ask(models, SPEC)
    assert (reply.text, reply.thinking) == ('{"offer": 40}', "30 or 50?")


@pytest.mark.parametrize(
    "usage",
    [
        {"completion_tokens": 2050, "completion_tokens_details": {"reasoning_tokens": 2000}},
        {"completion_tokens": 50, "total_tokens": 2150},
    ],
)
async def test_reasoning_counts_as_output(models, server, usage):
    body = {"choices": [{"message": {"content": "{}"}}], "usage": {"prompt_tokens": 100, **usage}}
    server.answer = lambda call: Status(200, body)
    counted = (await ask(models, SPEC, request(max_tokens=4000))).usage
    assert (counted.output_tokens, counted.reasoning_tokens) == (2050, 2000)


async def test_usage_that_is_not_reported_stays_unknown(models, server):
    body = {"choices": [{"message": {"content": "{}"}}], "usage": {"prompt_tokens": "many"}}
    server.answer = lambda call: Status(200, body)
    assert models.cost_usd(SPEC, (await ask(models, SPEC)).usage) is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"temperature": 0.5, "effort": "high"}, "only with llm_effort=none"),
        ({"temperature": float("nan")}, "from 0 to 2"),
        ({"effort": "hihg"}, "Did you mean high?"),
        ({"thinking_budget": 2000}, "llm_thinking_budget=2000"),
    ],
)
async def test_settings_known_to_be_refused_stop_the_session(models, server, options, words):
    assert words in await objection(models, SPEC, **options)


async def test_a_model_past_its_shutdown_stops_the_session(models, server):
    server.look_up = lambda path: {"shutdown_date": "2999-01-01"}
    await models.check(SPEC, Options(200))
    server.look_up = lambda path: {"shutdown_date": "2020-01-01"}
    assert "2020-01-01" in await objection(models, SPEC)


@pytest.mark.parametrize(
    "fault",
    [
        Status(404, "No route /v1/models/gpt-6-luna"),
        Status(405),
        Status(501),
        Status(401, "Missing scopes: api.model.read"),
        Garbage(),
        Drop(),
    ],
)
async def test_a_server_that_cannot_describe_its_models_is_still_used(models, server, fault):
    server.look_up = lambda path: fault
    await models.check(SPEC, Options(200))
    assert json.loads((await ask(models, SPEC)).text)["offer"] == 50


async def test_only_a_server_that_keeps_to_its_list_is_held_to_it(models, server):
    listed = {"id": "Qwen/Qwen3-8B", "owned_by": "llamacpp"}
    server.look_up = lambda path: {"data": [listed]} if path == "/v1/models" else Status(404)
    await models.check("openai:Qwen3-8B", Options(200))
    listed["owned_by"] = "vllm"
    await models.check("openai:Qwen/Qwen3-8B", Options(200))
    assert "Did you mean Qwen/Qwen3-8B?" in await objection(models, "openai:Qwen3-8B")
