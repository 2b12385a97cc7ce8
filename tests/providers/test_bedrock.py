import asyncio
import json
import sys
import threading

import pytest

from llm_bots.providers import Message, Options, make_provider
from tests.providers.asking import QUESTION, ask, failure, objection, request
from tests.support.loopback import Status

pytestmark = pytest.mark.anyio

CLAUDE = "bedrock:us.anthropic.claude-sonnet-4-6"
LLAMA = "bedrock:meta.llama3-70b-instruct-v1:0"
NOVA = "bedrock:us.amazon.nova-pro-v1:0"


@pytest.mark.parametrize(("spec", "cached"), [(LLAMA, False), (NOVA, True)])
async def test_llama_and_nova_are_asked_by_prompt_and_say_so(models, server, spec, cached):
    reply = await ask(models, spec)
    [call] = server.calls
    assert call.headers["authorization"].startswith("AWS4-HMAC-SHA256")
    assert set(call.body) == {"messages", "system", "inferenceConfig"}
    assert ("cachePoint" in json.dumps(call.body)) == cached
    assert reply.changes == ("prompt only in place of json_schema",)
    assert models.cost_usd(spec, reply.usage) > 0


async def test_claude_gets_its_effort_and_others_refuse_one(models, server):
    await ask(models, CLAUDE, request(effort="low"))
    body = server.calls[0].body
    assert body["outputConfig"]["effort"] == "low"
    assert body["additionalModelRequestFields"]["thinking"]["display"] == "summarized"
    assert "llm_effort='low'" in await objection(models, NOVA, effort="low")


async def test_a_refused_schema_and_cache_are_given_up_and_recorded(models, server):
    def answer(call):
        if call.schema:
            return Status(400, "This model doesn't support the outputConfig field.")
        cached = "cachePoint" in json.dumps(call.body)
        return Status(403, "Your request did not allow prompt caching.") if cached else "{}"

    server.answer = answer
    assert [(await failure(models, CLAUDE)).kind for _ in range(2)] == ["adapted"] * 2
    changes = (await ask(models, CLAUDE)).changes
    assert changes == ("prompt only in place of json_schema", "no prompt caching")


async def test_turns_alternate(models, server):
    await ask(models, LLAMA, request(history=(Message("user", "One"), Message("assistant", ""))))
    content = [{"text": f"One\n\n{QUESTION}"}]
    assert server.calls[0].body["messages"] == [{"role": "user", "content": content}]


async def test_a_guardrails_words_are_not_the_models(models, server):
    output = {"message": {"content": [{"text": "Sorry, blocked."}]}}
    server.answer = lambda call: Status(
        200, {"output": output, "stopReason": "guardrail_intervened"}
    )
    reply = await ask(models, NOVA)
    assert (reply.text, reply.stop) == ("", "refused")


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (Status(424, "The model failed"), "transient"),
        (Status(429, "Too many tokens, please wait"), "transient"),
        (Status(400, "Input is too long for requested model."), "overflow"),
        (Status(400, "Invocation with on-demand throughput isn't supported."), "fatal"),
    ],
)
async def test_bedrocks_own_errors(models, server, fault, kind):
    server.answer = lambda call: fault
    assert (await failure(models, NOVA)).kind == kind


async def test_more_calls_run_at_once_than_boto3_has_connections_by_default(models, server):
    together = threading.Barrier(50, timeout=60)
    server.answer = lambda call: str(together.wait())
    replies = await asyncio.gather(*(ask(models, NOVA) for _ in range(50)))
    assert len({reply.text for reply in replies}) == 50


@pytest.mark.parametrize(
    ("unset", "words"),
    [
        (["AWS_REGION"], "AWS_REGION is not set"),
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "no AWS credentials"),
        (["AWS_SECRET_ACCESS_KEY"], "AWS_SECRET_ACCESS_KEY"),
    ],
)
async def test_missing_settings_are_named(models, server, monkeypatch, unset, words):
    for variable in unset:
        monkeypatch.delenv(variable)
    assert words in await objection(models, NOVA)


async def test_a_bedrock_api_key_counts_as_credentials_and_as_a_secret(server, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "dummy-bedrock-key")
    # No call is made: boto3 sends such a key over HTTPS only.
    provider = make_provider(NOVA)
    await provider.prepare()
    await provider.close()
    assert "dummy-bedrock-key" in provider.secrets


async def test_bad_credentials_stop_the_session_but_narrow_rights_do_not(models, server):
    server.look_up = lambda path: Status(403, "User is not authorized to perform this action")
    await models.check(NOVA, Options(200))
    server.look_up = lambda path: Status(403, "The security token in the request is invalid.")
    assert "refused the credentials" in await objection(models, NOVA)


async def test_without_boto3_the_extra_is_named(models, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert '".[bedrock]"' in await objection(models, NOVA)
