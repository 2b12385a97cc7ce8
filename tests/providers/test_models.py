"""What `Models` adds to any provider: names, checks, limits, prices and guards."""

import asyncio
import socket
import subprocess
import sys
import threading
import time
from email.utils import formatdate

import pytest

from llm_bots.errors import SettingError
from llm_bots.providers import (
    Options,
    Provider,
    Reply,
    Response,
    Usage,
    limits,
    make_provider,
    register_provider,
)
from llm_bots.providers.limits import Limiter
from llm_bots.providers.pace import Pace
from tests.providers.asking import ask, everything_in, failure, objection, request
from tests.support.loopback import Completion, Hang, Loopback, Status
from tests.support.needs import ROOT

pytestmark = pytest.mark.anyio

GPT, CLAUDE = "openai:gpt-6-luna", "anthropic:claude-haiku-4-5"
KEYED = [(GPT, "OPENAI_API_KEY"), (CLAUDE, "ANTHROPIC_API_KEY")]


@pytest.mark.parametrize(
    ("spec", "hint"),
    [
        ("opnai:x", "Did you mean openai:?"),
        ("OpenAI:x", "Did you mean openai:?"),
        ("gpt-6-luna", "baseline:"),
        ("", "PROVIDER:NAME"),
        ("openai:", "add the model's name"),
    ],
)
def test_a_bad_name_says_what_is_allowed(spec, hint):
    with pytest.raises(SettingError) as raised:
        make_provider(spec)
    assert f"llm_model={spec!r}" in str(raised.value)
    assert hint in str(raised.value)


def test_a_name_may_hold_colons_and_slashes():
    assert make_provider("openai:org/ft:model:1").name == "org/ft:model:1"


@pytest.mark.parametrize("prefix", ["baseline", "replay", "a:b", ""])
def test_some_prefixes_cannot_be_registered(prefix):
    with pytest.raises(ValueError, match="prefix"):
        register_provider(prefix, Provider)


def test_making_a_provider_imports_no_sdk():
    script = (
        "import sys; from llm_bots.providers import make_provider\n"
        "for prefix in 'openai anthropic bedrock ollama local'.split():\n"
        "    make_provider(prefix + ':x')\n"
        "print({'openai', 'anthropic', 'boto3', 'httpx', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"


@pytest.mark.parametrize(("spec", "variable"), KEYED)
@pytest.mark.parametrize("key", ["", "sk-wrong-0123456789", "“sk-quoted-0123456789”"])
async def test_a_missing_or_bad_key_names_its_variable(
    models, server, monkeypatch, spec, variable, key
):
    monkeypatch.setenv(variable, key)
    for message in (await objection(models, spec), str(await failure(models, spec))):
        assert variable in message
        assert ".env" in message
        assert "0123456789" not in message


async def test_a_key_corrected_after_a_failed_check_is_used(models, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    await objection(models, GPT)
    monkeypatch.setenv("OPENAI_API_KEY", f" {server.key}\r\n")
    assert (await ask(models, GPT)).stop == "complete"


async def test_the_ends_of_a_key_that_openai_quotes_are_struck_out(models, server):
    server.answer = lambda call: Status(401, "Incorrect API key provided: sk-proj-********wxyz.")
    assert "wxyz" not in everything_in(await failure(models, GPT))


@pytest.mark.parametrize("spec", [GPT, CLAUDE])
async def test_a_redirect_is_not_followed(models, server, spec):
    with Loopback() as elsewhere:
        server.answer = server.look_up = lambda _: Status(307, {}, {"Location": elsewhere.url})
        assert "redirects" in await objection(models, spec)
        assert (await failure(models, spec)).kind == "fatal"
    assert elsewhere.requests == []


async def test_a_proxy_is_not_asked_for_a_server_on_this_computer(models, server, monkeypatch):
    with Loopback() as proxy:
        for variable in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        for spec in (GPT, CLAUDE, "ollama:model"):
            await ask(models, spec)
    assert (len(server.calls), proxy.requests) == (3, [])


async def test_a_check_gives_up_on_a_server_that_hangs(models, server, monkeypatch):
    monkeypatch.setattr("llm_bots.providers.models.CHECK_SECONDS", 0.2)
    server.look_up = lambda path: Hang()
    assert "did not answer" in await objection(models, GPT)


@pytest.mark.parametrize(
    ("spec", "variable"), [(GPT, "OPENAI_BASE_URL"), ("ollama:model", "OLLAMA_HOST")]
)
async def test_a_server_that_is_not_running_is_named(models, server, monkeypatch, spec, variable):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv(variable, f"http://127.0.0.1:{unheard.getsockname()[1]}")
        assert variable in await objection(models, spec)
        assert (await failure(models, spec)).kind == "transient"


@pytest.mark.parametrize("address", ["localhost:8000", "http://me:hunter2@localhost", "http://["])
async def test_a_malformed_address_is_named_but_not_shown(models, server, monkeypatch, address):
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    message = await objection(models, GPT)
    assert message.startswith("OPENAI_BASE_URL must")
    assert "hunter2" not in message


async def test_two_hundred_seats_all_ask_at_once(models, server):
    everyone = threading.Barrier(200, timeout=60)
    server.answer = lambda call: str(everyone.wait())
    replies = await asyncio.gather(*(ask(models, GPT) for _ in range(200)))
    assert len({reply.text for reply in replies}) == 200


async def test_models_on_one_server_share_its_limit(models, server, monkeypatch):
    monkeypatch.setenv("LLM_LAB_MAX_CONCURRENT", "1")
    order = []

    async def wait_for_a_turn(spec, priority):
        async with models.slot(spec, priority):
            order.append(spec)

    async with models.slot(GPT, 0):
        waiting = [
            asyncio.create_task(wait_for_a_turn(spec, priority))
            for spec, priority in [("openai:idle", 2), ("openai:partner", 1), (CLAUDE, 3)]
        ]
        await waiting[-1]
    await asyncio.gather(*waiting)
    assert order == [CLAUDE, "openai:partner", "openai:idle"]


@pytest.mark.parametrize("value", ["0", "many", "1.5"])
async def test_a_bad_limit_stops_the_session(models, server, monkeypatch, value):
    monkeypatch.setenv("LLM_LAB_REQUESTS_PER_MINUTE", value)
    assert f"LLM_LAB_REQUESTS_PER_MINUTE={value!r}" in await objection(models, GPT)


@pytest.fixture
def clock(monkeypatch):
    """The limiter's time, which passes only when it sleeps."""

    class Clock:
        now = 1000.0

        def monotonic(self):
            return self.now

        async def sleep(self, seconds):
            self.now += seconds

    clock = Clock()
    monkeypatch.setattr(limits, "time", clock)
    monkeypatch.setattr(limits, "asyncio", clock)
    return clock


async def test_a_rate_spaces_calls_evenly(clock):
    limiter, pace, starts = Limiter(10, requests_per_minute=30), Pace(), []
    for _ in range(3):
        async with limiter.slot(0, pace):
            starts.append(clock.now)
    assert starts == [1000, 1002, 1004]


@pytest.mark.parametrize(("asked", "waited"), [(30, 30), (86400, 120)])
async def test_retry_after_pauses_that_server_alone(models, server, clock, asked, waited):
    server.answer = lambda call: Status(429, headers={"Retry-After": asked})
    await failure(models, GPT)
    async with models.slot(CLAUDE, 0):
        assert clock.now == 1000
    async with models.slot("openai:other", 0):
        assert clock.now == 1000 + waited


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "9"}, 1.5),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": "-3"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    assert Response(429, "", headers).retry_after == seconds


def test_retry_after_may_be_a_date():
    tomorrow = {"retry-after": formatdate(time.time() + 86400, usegmt=True)}
    assert Response(429, "", tomorrow).retry_after == pytest.approx(86400, rel=0.01)


async def test_a_server_that_read_part_of_a_prompt_gives_no_decision(models, server):
    server.answer = lambda call: Completion(input_tokens=2050)
    error = await failure(models, GPT, request("They offered forty coins. " * 1250))
    assert (error.kind, error.usage.input_tokens) == ("overflow", 2050)


@pytest.mark.parametrize(
    ("prompts", "tokens"),
    [
        (["word " * 1000, "word " * 5000], 10),
        (["word " * 5000], 0),
        (["word " * 5000], 5000),
        ([("a" + " " * 40 + "-" * 40) * 500], 1500),
    ],
    ids=["a fixed count", "no count", "a true count", "padding"],
)
async def test_a_low_count_is_not_always_a_partial_read(models, server, prompts, tokens):
    server.answer = lambda call: Completion(input_tokens=tokens)
    for prompt in prompts:
        assert (await ask(models, GPT, request(prompt))).stop == "complete"


async def test_a_huge_reply_is_cut_and_is_no_answer(models, server):
    server.answer = lambda call: Completion("9" * 2_000_000, output_tokens=1)
    reply = await ask(models, GPT)
    assert reply.stop == "truncated"
    assert len(reply.text) + len(reply.raw) < 800_000


@pytest.mark.parametrize(("error", "kind"), [(KeyError, "invalid"), (ConnectionError, "transient")])
async def test_any_exception_becomes_a_call_error(models, own_registry, error, kind):
    class Broken(Provider):
        secrets = ("my-secret-key",)

        async def complete(self, request) -> Reply:
            raise error("my-secret-key")

    register_provider("broken", Broken)
    failed = await failure(models, "broken:x")
    assert (failed.kind, error.__name__ in str(failed)) == (kind, True)
    assert "my-secret-key" not in everything_in(failed)


@pytest.mark.parametrize(
    "spec", [CLAUDE, "bedrock:us.anthropic.claude-haiku-4-5-20251001-v1:0", GPT]
)
async def test_cached_tokens_are_part_of_the_input(models, server, spec):
    server.answer = lambda call: Completion(
        input_tokens=1000, cache_read_tokens=600, cache_write_tokens=300
    )
    usage = (await ask(models, spec)).usage
    assert (usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens) == (
        1000,
        600,
        300,
    )
    assert (
        0 < models.cost_usd(spec, usage) < models.cost_usd(spec, Usage(1000, usage.output_tokens))
    )


async def test_cache_reads_and_writes_have_their_own_prices(models, server):
    await models.check(CLAUDE, Options(200))
    usage = Usage(1000, 50, cache_read_tokens=600, cache_write_tokens=300)
    expected = (100 * 1 + 600 * 0.1 + 300 * 1.25 + 50 * 5) / 1e6
    assert models.cost_usd(CLAUDE, usage) == pytest.approx(expected)
    assert models.cost_usd("anthropic:alias", usage, "claude-haiku-4-5") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "usage", "cost"),
    [
        ("openai:unheard-of", Usage(10, 10), None),
        (GPT, Usage(), None),
        (GPT, Usage(10), None),
        ("ollama:gpt-oss:120b-cloud", Usage(10, 10), None),
        ("ollama:llama3.2", Usage(10, 10), 0),
        ("local:", Usage(), 0),
    ],
)
async def test_an_unknown_cost_is_never_zero(models, spec, usage, cost):
    assert models.cost_usd(spec, usage) == cost
