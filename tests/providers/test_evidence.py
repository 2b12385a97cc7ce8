"""What a reply says of its cost, tier, model and thinking counts before what was asked for."""

import asyncio
from contextlib import closing

import pytest

from llm_bots.calls.budget import OverBudget
from llm_bots.calls.caller import Terms
from llm_bots.calls.file import CallFile
from llm_bots.calls.record import Call, messages_of
from llm_bots.errors import LabError
from llm_bots.providers import Options, Usage
from llm_bots.providers.batches import require_batch_apis
from llm_bots.providers.evidence import same_model
from tests.providers.asking import ask, failure, objection, request
from tests.support.loopback import Completion, Status

pytestmark = pytest.mark.anyio

GPT, ROUTED = "openai:gpt-6-luna", "openrouter:openai/gpt-4.1"
A_MILLION_OUT = dict(input_tokens=0, output_tokens=10**6)


async def cost_of(models, spec):
    reply = await ask(models, spec, request("Hi"))
    return models.cost_usd(spec, reply.usage, reply.model_version)


@pytest.mark.parametrize(
    ("spec", "usage", "cost"),
    [
        (ROUTED, {"cost": 0.032}, 0.032),
        (ROUTED, {"cost": 0}, 0),
        ("openrouter:un/listed", {"cost": 0.5}, 0.5),
        (ROUTED, {"cost": 1, "is_byok": True, "cost_details": {"upstream_inference_cost": 20}}, 21),
        (ROUTED, {"cost": 1, "is_byok": False, "cost_details": {"upstream_inference_cost": 1}}, 1),
        ("xai:grok-4", {"cost_in_usd_ticks": 400_000_000}, 0.04),
        (GPT, {"cost": "free"}, 0.5),
        (GPT, {"cost": -1}, 0.5),
    ],
)
async def test_a_stated_cost_comes_before_any_table(models, server, vendors, spec, usage, cost):
    server.answer = lambda call: Completion(**A_MILLION_OUT, extra={"usage": usage})
    assert await cost_of(models, spec) == pytest.approx(cost)


@pytest.mark.parametrize("endpoint", ["chat", "responses"])
@pytest.mark.parametrize(
    ("tier", "cost"), [("default", 0.5), ("priority", 1), ("flex", 0.25), ("ultrafast", None)]
)
async def test_the_tier_that_answered_is_priced(models, server, profiles, endpoint, tier, cost):
    profiles(f'[openai]\nendpoint = "{endpoint}"\noptions = {{ service_tier = "priority" }}')
    assert models.cost_usd(GPT, Usage(0, 10**6)) == 1
    server.answer = lambda call: Completion(**A_MILLION_OUT, extra={"service_tier": tier})
    assert await cost_of(models, GPT) == cost


@pytest.mark.parametrize(
    ("answered", "card", "cost"),
    [
        ("mistral-large-2512", {}, 1.5),
        ("", {"name": "mistral-large-latest", "aliases": ["mistral-large-2512"]}, 1.5),
        ("", {}, None),
    ],
)
async def test_an_alias_is_priced_as_the_model_behind_it(
    models, server, vendors, answered, card, cost
):
    server.look_up = lambda path: card
    server.answer = lambda call: Completion(**A_MILLION_OUT, model=answered)
    assert await cost_of(models, "mistral:mistral-large-latest") == cost


@pytest.mark.parametrize(
    ("spec", "reply"),
    [
        (ROUTED, Completion(input_tokens=400, output_tokens=40, extra={"usage": {"cost": 0.032}})),
        ("xai:grok-4", Completion(reasoning_tokens=2000)),
    ],
    ids=["a stated cost far above the list", "thinking far beyond the cap"],
)
async def test_a_budget_holds_across_starts(models, server, vendors, project, spec, reply):
    server.answer, server.latency = lambda call: reply, 0.02
    asked = request(max_tokens=50)
    for _ in range(3):
        with closing(CallFile(project / "calls.db")) as log:
            caller = log.caller(models, 0.2)
            calls = (Call(spec, messages_of(asked)) for _ in range(20))
            sending = (caller.call(call, asked, Terms(log, 60, 0)) for call in calls)
            results = await asyncio.gather(*sending, return_exceptions=True)
            spent = log.charged_usd()
        assert isinstance(results[-1], OverBudget)
    assert 0.1 < spent <= 0.2
    assert spent > 0.03 * len(server.calls)


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06"),
        ("gpt-4.1-mini", "gpt-4.1-mini-2025-04-14"),
        ("gpt-4-turbo-preview", "gpt-4-0125-preview"),
        ("chatgpt-4o-latest", "gpt-4o-2025-03-26"),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514"),
        ("claude-3-5-haiku-latest", "claude-3-5-haiku-20241022"),
        ("anthropic/claude-sonnet-4.5:nitro", "anthropic/claude-4.5-sonnet-20250929"),
        ("openrouter/auto", "google/gemini-3.6-flash"),
        ("deepseek-chat", "deepseek-v4-flash"),
        ("gemini-flash-latest", "models/gemini-3.6-flash"),
        ("qwen3-32b", "qwen/qwen3-32b:2"),
        ("Qwen3-1.7B", "C:\\models\\Qwen3-1.7B-Q8_0.gguf"),
        ("llama3.2", "llama3.2:latest"),
        ("anything", ""),
    ],
)
def test_a_dated_or_qualified_name_is_the_same_model(asked, answered):
    assert same_model(asked, answered)


@pytest.mark.parametrize(
    ("asked", "answered"),
    [
        ("qwen3-32b", "gemma-3-1b-it-qat:2"),
        ("qwen3-32b", "qwen3-8b"),
        ("qwen3:32b", "qwen3:8b"),
        ("gpt-4o", "gpt-4o-mini-2024-07-18"),
        ("gpt-4o-mini", "gpt-4o"),
        ("gpt-5", "gpt-5.1-2025-11-13"),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06"),
        ("claude-opus-4", "claude-opus-4-1-20250805"),
        ("claude-opus-4-5", "claude-sonnet-4-5-20250929"),
        ("mistral-large-latest", "mistral-small-2603"),
        ("llama-2-7b-chat", "llama-2-13b-chat"),
    ],
)
def test_another_model_is_told_apart(asked, answered):
    assert not same_model(asked, answered)


@pytest.mark.parametrize("prefix", ["lmstudio", "openai", "anthropic", "ollama"])
async def test_another_models_reply_stops_the_run(models, server, vendors, prefix):
    server.answer = lambda call: Completion(model="gemma-3-1b")
    error = await failure(models, f"{prefix}:qwen3-32b")
    assert (error.kind, error.model_version) == ("fatal", "gemma-3-1b")
    assert "gemma-3-1b answered in place of qwen3-32b" in str(error)


async def test_a_deployment_may_answer_under_its_models_name(models, server, profiles):
    profiles("[openai]\ncheck_model = false")
    server.answer = lambda call: Completion(model="gpt-6-luna")
    assert (await ask(models, "openai:our-deployment")).model_version == "gpt-6-luna"


async def test_lm_studio_must_list_the_model(models, server, vendors):
    server.look_up = lambda path: {"data": [{"id": "google/gemma-3-1b"}]}
    assert "google/gemma-3-1b" in await objection(models, "lmstudio:qwen3-32b")
    await models.check("lmstudio:gemma-3-1b", Options(200))


@pytest.mark.parametrize(
    ("spec", "reply"),
    [
        ("lmstudio:qwen3", Completion(reasoning_tokens=400)),
        ("ollama:qwen3", Completion(thinking="Let me see.")),
        ("anthropic:claude-haiku-4-5", Completion(reasoning_tokens=400)),
    ],
)
async def test_thinking_at_effort_none_stops_the_run(models, server, vendors, spec, reply):
    server.answer = lambda call: reply
    error = await failure(models, spec, request(effort="none"))
    assert (error.kind, "llm_effort='none'" in str(error)) == ("fatal", True)
    server.answer = lambda call: Completion(reasoning_tokens=2)
    assert (await ask(models, spec, request(effort="none"))).stop == "complete"


@pytest.mark.parametrize(
    "spec", ["deepseek:deepseek-v4-pro", "openrouter:deepseek/deepseek-v4-pro"]
)
async def test_an_effort_that_runs_as_another_is_refused(models, vendors, spec):
    assert "as another" in await objection(models, spec, effort="medium")
    await models.check(spec, Options(200, effort="high"))


async def test_openai_is_told_to_store_nothing(models, server, vendors):
    assert (await ask(models, GPT)).sent["store"] is False
    assert "store" not in (await ask(models, "mistral:model")).sent
    server.answer = lambda call: (
        Status(400, 'Unknown name "store"') if "store" in call.body else None
    )
    assert (await failure(models, GPT)).kind == "adapted"
    assert "store" not in (await ask(models, GPT)).sent


@pytest.mark.parametrize("status", [413, 429])
async def test_a_call_over_a_minutes_tokens_is_the_accounts_trouble(
    models, server, vendors, status
):
    said = "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 8300"
    server.answer = lambda call: Status(status, said)
    error = await failure(models, "groq:m")
    assert (error.kind, "Lower llm_max_tokens" in str(error)) == ("fatal", True)
    server.answer = lambda call: Status(413, "Request too large")
    assert (await failure(models, "groq:m")).kind == "overflow"


@pytest.mark.parametrize("spec", ["together:org/model", "deepseek:deepseek-v4-pro", "mine:model"])
def test_a_batch_needs_a_vendor_whose_batches_we_know(server, profiles, spec):
    profiles(f'[mine]\napi = "openai"\nbase_url = "{server.url}"')
    require_batch_apis([GPT, "anthropic:claude-haiku-4-5"])
    with pytest.raises(LabError, match="no batch API"):
        require_batch_apis([spec])
