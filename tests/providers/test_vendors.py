"""Each vendor's own ways, as its documentation or its users' reports give them."""

import json
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llm_bots.errors import SettingError
from llm_bots.providers import Options, Usage, make_provider
from llm_bots.providers.schemas import respellings
from llm_bots.providers.vendors import FACTS, VENDORS, wait_named_in
from tests.providers.asking import SCHEMA, ask, everything_in, failure, objection, request
from tests.support.loopback import Completion, Status
from tests.support.needs import ROOT

pytestmark = pytest.mark.anyio

GPT, CLAUDE = "openai:gpt-6-luna", "anthropic:claude-haiku-4-5"


def coded(code, message="No."):
    return Status(400, {"error": {"message": message, "code": code}})


def form(**fields):
    return {"type": "object", "properties": fields, "required": [*fields]}


def test_every_fact_has_a_source_and_every_vendor_is_in_the_manual():
    assert all(entry.source for entry in (*FACTS, *VENDORS))
    manual = (ROOT / "docs/reference/providers.md").read_text("utf-8")
    assert all(f"`{each.name}:`" in manual and each.key_variable in manual for each in VENDORS)


@pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)
def test_a_vendor_needs_its_key_and_no_profile(vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another's")
    monkeypatch.setenv(vendor.key_variable or "UNUSED", "its-own")
    provider = make_provider(f"{vendor.name}:model")
    assert provider.address == vendor.base_url
    assert provider.key == ("its-own" if vendor.key_variable else "")


def test_a_users_profile_replaces_a_vendors_or_adjusts_it(profiles):
    profiles('[groq]\napi = "ollama"\nbase_url = "http://localhost:1"\n[xai]\nmax_concurrent = 2')
    groq, xai = make_provider("groq:model"), make_provider("xai:model")
    assert (groq.prefix, groq.address, groq.key_variable) == ("ollama", "http://localhost:1", "")
    assert (xai.address, xai.profile.max_concurrent) == ("https://api.x.ai/v1", 2)


@pytest.mark.parametrize(
    "spec", ["gemini:gemini-3.6-flash", "deepseek:deepseek-chat", "mistral:mistral-large-latest"]
)
async def test_a_vendors_prices_are_known(models, spec):
    assert models.cost_usd(spec, Usage(1000, 10)) > 0


@pytest.mark.parametrize("name", ["deepseek", "mistral", "lmstudio"])
async def test_a_vendor_is_asked_in_its_own_way_from_the_first_call(models, vendors, name):
    assert (await ask(models, f"{name}:model")).stop == "complete"


async def test_anthropics_spending_limit_is_the_accounts(models, server):
    server.answer = lambda call: Status(400, "You have reached your specified API usage limits.")
    error = await failure(models, CLAUDE)
    assert error.kind == "fatal"
    assert "specified API usage limits" in str(error)


async def test_a_key_that_needs_a_workspace_fails_its_check_with_the_fix(
    models, server, monkeypatch
):
    def look_up(path):
        if "anthropic-workspace-id" not in server.requests[-1][2]:
            return Status(400, "anthropic-workspace-id is required for this key.")
        return None

    server.look_up = look_up
    assert "ANTHROPIC_WORKSPACE_ID" in await objection(models, CLAUDE)
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1")
    await models.check(CLAUDE, Options(200))
    await ask(models, CLAUDE)
    assert server.calls[0].headers["anthropic-workspace-id"] == "wrkspc_1"


@pytest.mark.parametrize("api", ["openai", "anthropic", "ollama"])
async def test_a_profile_sends_its_headers_and_their_secrets_are_struck(
    models, server, profiles, monkeypatch, api
):
    profiles(
        f'[mine]\napi = "{api}"\nbase_url = "{server.url}"\n'
        'headers = { X-Team = "Lab" }\nheader_variables = { X-Token = "GATEWAY_TOKEN" }'
    )
    server.key = None
    assert "GATEWAY_TOKEN is not set" in await objection(models, "mine:model")
    monkeypatch.setenv("GATEWAY_TOKEN", secret := "a-gateways-secret")
    server.answer = lambda call: Status(400, f"Bad token {secret}")
    assert secret not in everything_in(await failure(models, "mine:model"))
    assert [server.calls[0].headers[name] for name in ("x-team", "x-token")] == ["Lab", secret]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('headers = { X-Api-Key = "abc" }', "looks like a key"),
        ('headers = { Host = "elsewhere" }', "not a header"),
        ('headers = { X-Team = "a\\nb" }', "one line"),
        ('header_variables = { X-Token = "abc-123" }', "X-Token: Name a variable"),
        ('endpoint = "response"', "responses"),
    ],
)
def test_a_bad_header_or_endpoint_is_named(profiles, line, problem):
    profiles(f"[openai]\n{line}")
    with pytest.raises(SettingError, match=problem):
        make_provider(GPT)


async def test_llama_3s_cap_is_named_before_any_call(models, server):
    said = await objection(models, "bedrock:meta.llama3-8b-instruct-v1:0", max_tokens=4096)
    assert "llm_max_tokens=4096" in said
    assert "2048" in said


async def test_geminis_wait_is_read_from_the_body(models, vendors, server):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "45s"}]
    message = "You exceeded your current quota, please check your plan and billing details."
    body = [{"error": {"code": 429, "message": message, "details": details}}]
    server.answer = lambda call: Status(429, body)
    error = await failure(models, "gemini:model")
    assert (error.is_rate_limit, error.retry_after) == (True, 45)


@pytest.mark.parametrize(
    ("words", "seconds"),
    [("try again in 20ms.", 0.02), ("try again in 1m2.5s", 62.5), ("retry in 1.2.3s", None)],
)
def test_a_wait_is_read_from_a_message(words, seconds):
    assert wait_named_in(words) == seconds


@pytest.mark.parametrize(
    ("fault", "stop"),
    [
        (
            Status(400, "Could not finish because max_tokens or model output limit was reached."),
            "truncated",
        ),
        (coded("invalid_prompt"), "refused"),
        (coded("json_validate_failed"), "complete"),
    ],
)
async def test_an_error_that_stands_for_a_bad_reply_is_an_empty_reply(models, server, fault, stop):
    server.answer = lambda call: fault
    reply = await ask(models, GPT)
    assert (reply.text, reply.stop) == ("", stop)


async def test_an_answer_inside_the_thinking_is_asked_for_without_a_schema(models, vendors, server):
    misplaced = Completion("", thinking='{"offer": 40}')
    server.answer = lambda call: misplaced if call.schema else {"offer": 40}
    assert (await failure(models, "lmstudio:qwen")).kind == "adapted"
    reply = await ask(models, "lmstudio:qwen")
    assert (reply.text, reply.changes) == (
        '{"offer": 40}',
        ("prompt only in place of json_schema",),
    )


async def test_a_choice_with_quotes_is_respelled_and_comes_back_as_on_the_page(models, server):
    schema = form(pick={"type": "string", "enum": ['Say "yes"', "No"]})
    reply = await ask(models, GPT, request(schema=schema))
    assert '"' not in server.calls[0].schema["properties"]["pick"]["enum"][0]
    assert json.loads(reply.text) == {"pick": 'Say "yes"'}


@given(st.sets(st.text('a "\n”’', max_size=3), max_size=8))
def test_respelled_choices_stay_distinct(labels):
    spellings = respellings(form(pick={"enum": sorted(labels)}))
    sent = {spellings.get(label, label) for label in labels}
    assert len(sent) == len(labels)
    assert not set("".join(sent)) & set('"\n')


async def test_claude_gets_a_form_with_17_optional_fields_by_prompt_alone(models, server):
    for size in (17, 16):
        fields = {f"f{number}": {"type": ["integer", "null"]} for number in range(size)}
        await ask(models, CLAUDE, request(schema=form(**fields)))
    assert [bool(call.schema) for call in server.calls] == [False, True]


@pytest.mark.parametrize("spec", [GPT, CLAUDE])
async def test_a_refused_schema_is_given_up_for_that_form_alone(models, server, spec):
    odd = request(schema=form(odd={"type": "integer"}))
    server.answer = lambda call: Status(400, "Invalid schema") if call.schema else None
    assert (await failure(models, spec, odd)).kind == "adapted"
    server.answer = None
    assert (await ask(models, spec, odd)).changes
    assert not (await ask(models, spec, request(schema=SCHEMA))).changes


@pytest.mark.parametrize(
    "spec",
    ["gemini:gemini-3.6-flash", "openrouter:google/gemini-3.6-flash", "deepseek:deepseek-v4-pro"],
)
async def test_a_temperature_that_would_be_ignored_is_refused(models, vendors, spec):
    assert "ignores" in await objection(models, spec, temperature=0.5)


async def test_deepseek_takes_a_temperature_once_it_does_not_think(models, vendors):
    reply = await ask(models, "deepseek:deepseek-v4-pro", request(temperature=0.5, effort="none"))
    assert (reply.sent["temperature"], reply.sent["thinking"]) == (0.5, {"type": "disabled"})


async def test_a_model_that_needs_the_responses_api_gets_it_and_its_summary_is_kept(models, server):
    def answer(call):
        if call.api != "responses":
            return Status(404, "This model is only supported in v1/responses.")
        return Completion(thinking="A summary.")

    server.answer = answer
    assert (await failure(models, GPT)).kind == "adapted"
    reply = await ask(models, GPT, request(effort="high"))
    assert reply.thinking == "A summary."
    assert reply.sent["reasoning"] == {"effort": "high", "summary": "auto"}
    assert reply.sent["store"] is False


def test_openais_pro_models_are_asked_by_the_responses_api_from_the_start():
    assert make_provider("openai:gpt-5-pro").path == "/responses"
    assert make_provider(GPT).path == "/chat/completions"


async def test_an_account_that_may_not_have_summaries_goes_on_without(models, server, profiles):
    profiles('[openai]\nendpoint = "responses"')
    refusal = Status(400, "Your organization must be verified to generate reasoning summaries.")
    server.answer = lambda call: refusal if "reasoning" in call.body else None
    assert (await failure(models, GPT)).kind == "adapted"
    assert (await ask(models, GPT)).changes == ("no summary of thinking",)


@pytest.mark.parametrize("path", sorted(ROOT.glob("studies/*.toml")), ids=lambda path: path.stem)
async def test_the_models_that_a_study_suggests_take_its_temperatures(models, server, path):
    text = path.read_text("utf-8")
    study = tomllib.loads(text)
    fixed = study.get("settings", {}).get("llm_temperature")
    for spec in re.findall(r'"((?:openai|anthropic):[^"]+)"', text):
        for temperature in study.get("factors", {}).get("llm_temperature", [fixed]):
            await models.check(spec, Options(200, temperature))
    assert server.calls == []
