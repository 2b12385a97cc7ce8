"""Against the loopback server. The contract suite also runs a real Ollama."""

import pytest

from llm_bots.providers import make_provider
from tests.providers.asking import ask, failure, objection, request
from tests.support.loopback import Completion, Status

pytestmark = pytest.mark.anyio

SPEC = "ollama:llama3.2"
TOO_LONG = Status(400, "the input length exceeds the context length")


def windows(server):
    return [call.body["options"]["num_ctx"] for call in server.calls]


def facts(architecture="llama", window=16384, abilities=()):
    about = {"general.architecture": architecture, f"{architecture}.context_length": window}
    return lambda path: {"model_info": about, "capabilities": ["completion", *abilities]}


async def test_nothing_may_be_cut_and_the_seed_is_sent(models, server):
    await ask(models, SPEC, request(seed=2**40 + 5))
    body = server.calls[0].body
    assert (body["truncate"], body["shift"], body["options"]["seed"]) == (False, False, 5)


async def test_the_window_grows_to_fit_and_never_shrinks(models, server):
    for text in ("short", "word " * 5000, "short"):
        await ask(models, SPEC, request(text))
    assert windows(server) == [4096, 16384, 16384]


@pytest.mark.parametrize("filled", [False, True], ids=["refused", "filled by the reply"])
async def test_a_window_too_small_is_widened_up_to_the_models_own(models, server, filled):
    server.look_up = facts()
    server.answer = lambda call: (
        Completion(input_tokens=call.body["options"]["num_ctx"] - 1) if filled else TOO_LONG
    )
    kinds = [(await failure(models, SPEC)).kind for _ in range(3)]
    assert (kinds, windows(server)) == (["adapted", "adapted", "overflow"], [4096, 8192, 16384])


async def test_a_profile_can_fix_the_window_and_the_sampling(models, server, profiles):
    profiles("[ollama.options]\noptions = { num_ctx = 2048, top_k = 0 }")
    server.answer = lambda call: TOO_LONG
    error = await failure(models, SPEC)
    assert error.kind == "overflow"
    assert error.sent["options"] == {"num_ctx": 2048, "top_k": 0, "num_predict": 200, "seed": 1}


@pytest.mark.parametrize(
    ("architecture", "effort", "think", "changed"),
    [
        ("gptoss", "low", "low", False),
        ("qwen3", "high", True, True),
        ("qwen3", "none", False, False),
    ],
)
async def test_an_effort_that_is_only_a_switch_is_recorded(
    models, server, architecture, effort, think, changed
):
    server.look_up = facts(architecture, abilities=["thinking"])
    reply = await ask(models, SPEC, request(effort=effort))
    assert (reply.sent["think"], bool(reply.changes)) == (think, changed)


async def test_two_efforts_that_would_both_be_on_are_refused(models, server):
    server.look_up = facts("qwen3", abilities=["thinking"])
    assert "llm_effort='low'" in await objection(models, SPEC, effort="low")


async def test_a_model_that_cannot_think_takes_no_effort(models, server):
    assert "llm_effort='high'" in await objection(models, SPEC, effort="high")


async def test_a_missing_model_comes_with_its_command(models, server):
    assert "ollama pull no-such" in await objection(models, "ollama:no-such")


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("lab.example:8080", "http://lab.example:8080"),
        ("[::1]", "http://[::1]:11434"),
        ("https://lab.example/", "https://lab.example"),
    ],
)
def test_the_host_is_read_as_ollama_reads_it(monkeypatch, host, address):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert make_provider(SPEC).address == address
