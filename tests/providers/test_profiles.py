import re

import pytest

from llm_bots.errors import SettingError
from llm_bots.providers import Options, Usage, make_provider
from tests.providers.asking import ask, failure, request
from tests.support.loopback import Loopback, Status
from tests.support.needs import ROOT

pytestmark = pytest.mark.anyio

PAGES = ("docs/how-to/connect-a-model.md", "docs/reference/providers.md")
MANUAL = "".join((ROOT / page).read_text("utf-8") for page in PAGES)
EXAMPLES = "\n".join(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL))
MINE = '[mine]\napi = "openai"\nbase_url = "https://example.org/v1"\n'


@pytest.fixture
def recipes(profiles, server, monkeypatch):
    """The manual's profiles, with only each host replaced by the loopback server."""
    profiles(re.sub(r"https?://[^/]+", server.url, EXAMPLES))
    for variable in re.findall(r'key_variable = "(\w+)"', EXAMPLES):
        monkeypatch.setenv(variable, server.key)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("azure", "/openai/v1"),
        ("vllm", "/v1"),
    ],
)
async def test_each_recipe_in_the_manual_makes_a_call(models, server, recipes, name, path):
    if name == "vllm":
        server.key = None
    await models.check(f"{name}:org/model", Options(200))
    await ask(models, f"{name}:org/model")
    [call] = server.calls
    assert (call.path, call.model) == (f"{path}/chat/completions", "org/model")


async def test_azure_gets_no_bounds_and_its_deployment_is_not_looked_for(models, server, recipes):
    server.look_up = lambda path: Status(404, {"error": {"code": "model_not_found"}})
    await models.check("azure:deployment", Options(200))
    await ask(models, "azure:deployment")
    assert "minimum" not in server.calls[0].schema["properties"]["offer"]


async def test_geminis_word_for_a_bad_key_is_understood(models, server, vendors):
    server.answer = lambda call: Status(400, [{"error": {"message": "API key not valid."}}])
    error = await failure(models, "gemini:model")
    assert (error.kind, "GEMINI_API_KEY" in str(error)) == ("fatal", True)


async def test_openrouter_may_drop_nothing_and_its_host_is_recorded(models, server, vendors):
    body = {"model": "org/model", "provider": "Host", "choices": [{"message": {"content": "{}"}}]}
    server.answer = lambda call: Status(200, body)
    reply = await ask(models, "openrouter:org/model")
    assert reply.sent["provider"] == {"require_parameters": True}
    assert reply.model_version == "org/model via Host"

    unroutable = "No endpoints found that can handle the requested parameters."
    server.answer = lambda call: Status(404, unroutable)
    warm = request(temperature=0.5)
    error = await failure(models, "openrouter:org/model", warm)
    assert error.kind == "fatal"
    assert "llm_temperature" in str(error)


async def test_a_known_address_brings_its_sellers_prices(models, profiles):
    profiles('[router]\napi = "openai"\nbase_url = "https://openrouter.ai/api/v1"')
    assert models.cost_usd("router:openai/gpt-4o", Usage(1000, 10)) > 0


async def test_prices_in_the_file_come_first(models, profiles):
    profiles(
        '[openai.prices."gpt-6-luna"]\ninput = 2\noutput = 10\ncache_read = 0.5\n'
        '[ollama.prices."*"]\ninput = 1\noutput = 1'
    )
    usage = Usage(1000, 50, cache_read_tokens=600, cache_write_tokens=300)
    expected = (400 * 2 + 600 * 0.5 + 50 * 10) / 1e6
    assert models.cost_usd("openai:gpt-6-luna", usage) == pytest.approx(expected)
    assert models.cost_usd("ollama:any", usage) == pytest.approx(1050 / 1e6)


async def test_the_manuals_own_provider_works(models, own_registry):
    [example] = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)

    async def my_model(name, system, messages):
        return f"{name} read {len(messages)}"

    exec(example, {"my_model": my_model})
    assert (await ask(models, "mine:x")).text == "x read 1"


@pytest.mark.parametrize("api", ["openai", "anthropic", "ollama"])
@pytest.mark.parametrize("own_key", [None, "key-for-the-profile"])
async def test_a_server_gets_its_own_key_and_nothing_else(
    models, server, profiles, monkeypatch, api, own_key
):
    for variable in (
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "OPENAI_ADMIN_KEY",
        "ANTHROPIC_AUTH_TOKEN",
    ):
        monkeypatch.setenv(variable, "private")
    for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, "X-Gateway: private\nAuthorization: Bearer private")
    monkeypatch.setenv("MINE_KEY", own_key or "")
    with Loopback(key=own_key) as other:
        key_line = 'key_variable = "MINE_KEY"' if own_key else ""
        profiles(f'[mine]\napi = "{api}"\nbase_url = "{other.url}"\n{key_line}')
        await models.check("mine:model", Options(200))
        await ask(models, "mine:model")
    received = str(other.requests)
    assert "private" not in received
    assert server.key not in received
    assert ("key-for-the-profile" in received) == bool(own_key)
    assert server.requests == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_is_read(project, encoding):
    text = f"# Zürich\n{MINE}".replace("\n", "\r\n")
    (project / "llm_profiles.toml").write_bytes(text.encode(encoding))
    assert make_provider("mine:x").address == "https://example.org/v1"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[mine", "not valid TOML"),
        ('api = "openai"', "under a heading"),
        ("[Mine]", "lower-case"),
        ("[baseline]", "neither baseline"),
        ("[mine]", "api=''"),
        ('[mine]\napi = "opnai"', "Did you mean openai?"),
        ('[mine]\napi = "openai"\nbase_url = "example.org"', "base_url must"),
        ('[openai]\nbase_url = "https://example.org"', "another name"),
        (MINE + "max_concurent = 2", "Did you mean max_concurrent?"),
        (MINE + "max_concurrent = true", "whole number"),
        (MINE + "requests_per_minute = 0", "above 0"),
        (MINE + 'check_model = "no"', "true or false"),
        (MINE + 'schema_mode = "json"', "json_object"),
        (MINE + "options = 3", "must be a table"),
        (MINE + "options = { temperature = 1 }", "llm_temperature"),
        (MINE + "options = { when = 2026-01-01 }", "JSON"),
        (MINE + "prices = { input = 1, output = 2 }", '[mine.prices."MODEL"]'),
        (MINE + "[mine.prices.gpt-6.1]\ninput = 1\noutput = 2", '[mine.prices."MODEL"]'),
        (MINE + "[mine.prices.x]\ninput = -1\noutput = 2", "prices.x.input=-1: Allowed: dollars"),
        (MINE + "[mine.prices.x]\ninput = 1\nouput = 2", "Did you mean output?"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_fix(profiles, text, words):
    profiles(text)
    with pytest.raises(SettingError, match=r"^llm_profiles\.toml") as raised:
        make_provider("mine:x")
    assert words in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        MINE + 'api_key = "hunter2"',
        MINE + 'header_variables = { X-Token = "hunter2" }',
        MINE + 'key_variable = "sk-hunter2-0123456789"',
        MINE + 'key_variable = "hunter2"',
        MINE + 'options = { headers = { Authorization = "hunter2" } }',
        MINE.replace("//", "//me:hunter2@"),
        MINE.replace("/v1", "/v1?key=hunter2"),
    ],
)
def test_a_key_in_the_file_is_refused_and_not_shown(profiles, text):
    profiles(text)
    with pytest.raises(SettingError, match=r"\.env") as raised:
        make_provider("mine:x")
    assert "hunter2" not in str(raised.value)


def test_a_line_that_is_not_toml_is_not_shown_either(profiles):
    profiles(MINE + "api_key = hunter2")
    with pytest.raises(SettingError, match="Put quotes round text") as raised:
        make_provider("mine:x")
    assert "hunter2" not in str(raised.value)
