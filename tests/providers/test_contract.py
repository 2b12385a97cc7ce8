"""What every provider owes a seat, whatever its server says."""

import asyncio
import json
import re

import pytest

from llm_bots.providers import Message, Options, register_provider
from llm_bots.providers.vendors import VENDORS
from tests.providers.asking import (
    QUESTION,
    SCHEMA,
    SYSTEM,
    ask,
    everything_in,
    failure,
    objection,
    request,
)
from tests.providers.homemade import Homemade
from tests.support.loopback import (
    BreakOff,
    Completion,
    Drip,
    Drop,
    Endless,
    Garbage,
    Hang,
    Refusal,
    Status,
    Truncated,
    valid_answer,
)
from tests.support.real_models import LOCAL_SPEC, OLLAMA_SPEC, real_ollama

pytestmark = pytest.mark.anyio

SPECS = [
    "openai:gpt-6-luna",
    "anthropic:claude-haiku-4-5",
    "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0",
    "ollama:llama3.2:3b",
    "openai-profile:org/model",
    "anthropic-profile:model",
    "ollama-profile:model",
    "responses-profile:model",
    "homemade:model",
    *(f"{vendor.name}:{vendor.name}-chat" for vendor in VENDORS),
]
#: It takes no schema, only a request for JSON.
SCHEMALESS = "deepseek"


@pytest.fixture
def all_providers(project, server, vendors, monkeypatch, own_registry):
    register_provider("homemade", lambda name: Homemade(name, server))
    monkeypatch.setenv("PROFILE_KEY", server.key)
    # A window that Ollama cannot widen.
    server.look_up = lambda path: {
        "model_info": {"general.architecture": "llama", "llama.context_length": 4096}
    }
    (project / "llm_profiles.toml").write_text(
        "".join(
            f'[{api}-profile]\napi = "{api}"\nbase_url = "{server.url}"\n'
            'key_variable = "PROFILE_KEY"\n'
            for api in ("openai", "anthropic", "ollama")
        )
        + f'[responses-profile]\napi = "openai"\nbase_url = "{server.url}"\n'
        'key_variable = "PROFILE_KEY"\nendpoint = "responses"'
    )


@pytest.fixture(params=SPECS)
def spec(request, all_providers):
    """Each provider that talks to a server, where a test can make that server misbehave."""
    return request.param


@pytest.fixture(scope="module")
def ollama_address(tmp_path_factory):
    with real_ollama(tmp_path_factory.mktemp("ollama")) as address:
        yield address


@pytest.fixture(params=[*SPECS, LOCAL_SPEC, OLLAMA_SPEC])
def any_spec(request, all_providers, server, monkeypatch):
    """The same, and a real model under `local:` and under a real Ollama."""

    def like_a_model(call):
        if len(call.text) > 50_000:
            return Status(400, "the input length exceeds the context length")
        if re.search(r'(okens|predict)": 3\b', json.dumps(call.body)):
            return Truncated()
        return None if call.schema or SCHEMALESS not in call.path else valid_answer(SCHEMA)

    server.answer = like_a_model
    if request.param == LOCAL_SPEC:
        request.getfixturevalue("local_model")
    if request.param == OLLAMA_SPEC:
        monkeypatch.setenv("OLLAMA_HOST", request.getfixturevalue("ollama_address"))
    return request.param


# One test, so that a parallel run starts each real model once.
async def test_an_answer_fits_the_schema_or_says_why_not(models, any_spec):
    await models.check(any_spec, Options(200))
    reply = await ask(models, any_spec)
    answer = json.loads(reply.text)
    assert (reply.stop, list(answer)) == ("complete", ["explanation", "offer", "mood"])
    assert answer["offer"] in range(101)
    assert answer["mood"] in ("calm", "cross", None)
    assert min(reply.usage.input_tokens, reply.usage.output_tokens) > 10
    assert reply.model_version

    assert (await ask(models, any_spec, request(max_tokens=3))).stop == "truncated"

    old_rounds = (Message("user", "Round 17: 40 coins. " * 4000), Message("assistant", "{}"))
    assert (await failure(models, any_spec, request(history=old_rounds))).kind == "overflow"

    prefix = any_spec.partition(":")[0]
    assert f"llm_model='{prefix}:no-such-model'" in await objection(
        models, f"{prefix}:no-such-model"
    )


async def test_a_check_spends_no_tokens(models, spec, server):
    await models.check(spec, Options(200))
    assert server.calls == []


async def test_one_request_carries_the_whole_conversation_in_order(models, spec, server):
    history = (Message("user", "Round 1: größer?"), Message("assistant", '{"offer": 7}'))
    await ask(models, spec, request(history=history))
    [call] = server.calls
    assert call.text == "\n\n".join([SYSTEM, "Round 1: größer?", '{"offer": 7}', QUESTION])
    if SCHEMALESS not in spec:
        assert list(call.schema["properties"]) == ["explanation", "offer", "mood"]


async def test_a_reply_holds_what_the_log_needs(models, spec, server):
    server.answer = lambda call: Completion(
        {"offer": 40}, thinking="Be fair.", input_tokens=120, output_tokens=30
    )
    reply = await ask(models, spec)
    assert (json.loads(reply.text), reply.stop) == ({"offer": 40}, "complete")
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (120, 30)
    changes = ("json_object in place of json_schema",) if SCHEMALESS in spec else ()
    assert (reply.thinking, reply.changes) == ("Be fair.", changes)
    assert reply.model_version == spec.partition(":")[2]
    assert "Be fair." in reply.raw
    assert "200" in json.dumps(reply.sent)
    assert QUESTION not in json.dumps(reply.sent)


async def test_a_temperature_is_sent_only_when_set(models, spec, server):
    await ask(models, spec)
    reply = await ask(models, spec, request(temperature=0.0))
    assert "temperature" not in json.dumps(server.calls[0].body)
    assert '"temperature": 0.0' in json.dumps(server.calls[1].body)
    assert '"temperature": 0.0' in json.dumps(reply.sent)


async def test_a_refused_temperature_is_fatal_and_never_dropped(models, spec, server):
    server.answer = lambda call: Status(400, "Unsupported value: 'temperature'")
    for _ in range(2):
        error = await failure(models, spec, request(temperature=0.5))
        assert error.kind == "fatal"
        assert "llm_temperature=0.5" in str(error)
    assert server.calls[0].body == server.calls[1].body


async def test_a_temperature_out_of_range_stops_the_session(models, spec):
    assert "llm_temperature=2.5" in await objection(models, spec, temperature=2.5)


async def test_a_reply_cut_short_says_so(models, spec, server):
    server.answer = lambda call: Truncated('{"offer": 4')
    reply = await ask(models, spec)
    assert (reply.text, reply.stop) == ('{"offer": 4', "truncated")


async def test_a_refusal_gives_no_text(models, spec, server):
    server.answer = lambda call: Refusal()
    reply = await ask(models, spec)
    # Ollama has no way to mark one.
    assert (reply.text, reply.stop) == ("", "complete" if "ollama" in spec else "refused")


FAULTS = [
    *[(Status(code), "transient") for code in (408, 409, 500, 503, 529)],
    *[(Status(code), "fatal") for code in (401, 402, 403, 404)],
    (Status(400), "invalid"),
    (Status(400, "prompt is too long: 300000 tokens > 200000 maximum"), "overflow"),
    (Status(413), "overflow"),
    (Status(200, {"error": {"message": "Upstream failed"}}), "transient"),
    (Status(200, {}), "transient"),
    (Status(200, [1]), "transient"),
    (Garbage(), "transient"),
    (Garbage(b'{"choices": [\xff', "application/json"), "transient"),
    (Drop(), "transient"),
    (Status(429), "transient"),  # last, as it slows the calls that follow
]


async def test_a_failure_is_one_request_and_never_a_reply(models, spec, server):
    for number, (fault, kind) in enumerate(FAULTS, 1):
        server.answer = lambda call, fault=fault: fault
        error = await failure(models, spec)
        assert (error.kind, len(server.calls)) == (kind, number), fault
        assert error.sent


async def test_a_reply_that_breaks_off_may_be_billed(models, spec, server):
    server.answer = lambda call: BreakOff()
    error = await failure(models, spec)
    assert (error.kind, error.may_be_billed) == ("transient", True)


@pytest.mark.parametrize("spec", SPECS[:4])
async def test_a_huge_response_is_cut_off(models, all_providers, spec, server):
    server.answer = lambda call: Endless()
    error = await failure(models, spec)
    assert (str(error), error.may_be_billed) == ("The response was cut off at 10 MB.", True)


@pytest.mark.parametrize("fault", [Hang, Drip])
async def test_the_deadline_covers_the_whole_call(models, spec, server, fault):
    await ask(models, spec)
    server.answer = lambda call: fault()
    error = await failure(models, spec, deadline=0.3)
    assert (error.kind, str(error)) == ("transient", "No reply within 0.3 s.")


async def test_retry_after_is_passed_on(models, spec, server):
    server.answer = lambda call: Status(429, headers={"Retry-After": "7"})
    assert (await failure(models, spec)).retry_after == 7


async def test_a_key_that_the_server_repeats_is_struck_out(models, spec, server):
    if spec.startswith(("ollama:", "lmstudio:")):
        await ask(models, "openai:model")  # it has no key, but must not repeat another's either
    server.answer = lambda call: Status(400, f"Bad header {server.key}")
    error = await failure(models, spec)
    assert "Bad header [key]" in str(error)
    assert server.key not in everything_in(error)
    server.answer = lambda call: f"Your key is {server.key}"
    assert server.key not in repr(await ask(models, spec))


async def test_odd_characters_are_kept_for_the_log(models, spec, server):
    server.answer = lambda call: "a\x00b\ud800c"
    assert (await ask(models, spec)).text == "a\x00b\ud800c"


async def test_an_unknown_model_is_fatal(models, spec):
    assert (await failure(models, spec.partition(":")[0] + ":no-such-model")).kind == "fatal"


async def test_simultaneous_calls_each_get_their_own_reply(models, spec, server):
    server.answer = lambda call: call.last_message
    texts = [f"Seat {number}" for number in range(20)]
    replies = await asyncio.gather(*(ask(models, spec, request(text)) for text in texts))
    assert [reply.text for reply in replies] == texts


async def test_a_real_ollama_gives_probabilities_like_those_of_local(
    models, local_model, ollama_address, monkeypatch
):
    monkeypatch.setenv("OLLAMA_HOST", ollama_address)
    schema = {**SCHEMA, "properties": {"pet": {"enum": ["cat", "dog"]}}, "required": ["pet"]}
    question = 'Choose a dog or a cat. Reply in JSON, with the key "pet".'
    asked = request(question, schema=schema, probabilities=True)
    ours, theirs = [await ask(models, spec, asked) for spec in (local_model, OLLAMA_SPEC)]
    # They differ in the spaces before the value, which a model this small minds.
    assert all(0.1 < dict(reply.probabilities)["cat"] < 0.45 for reply in (ours, theirs))
    assert 0.1 < theirs.valid_share < 1
