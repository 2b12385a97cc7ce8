import os
from dataclasses import replace

import pytest

from llm_bots.providers import Models, registry
from llm_bots.providers.local.process import stop_workers
from llm_bots.providers.vendors import VENDORS
from tests.support.loopback import Loopback
from tests.support.real_models import LOCAL_SPEC, LOCAL_VENV, local_weights

PROVIDER_VARIABLES = ("OPENAI_", "ANTHROPIC_", "OLLAMA_", "AWS_", "LLM_LAB_MAX", "LLM_LAB_REQUESTS")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty project folder, with none of this machine's keys or servers."""
    for variable in [name for name in os.environ if name.startswith(PROVIDER_VARIABLES)]:
        monkeypatch.delenv(variable)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def server(project, monkeypatch):
    with Loopback() as loopback:
        variables = {
            **loopback.env,
            "OLLAMA_HOST": loopback.url,
            "AWS_ENDPOINT_URL": loopback.url,
            "AWS_ACCESS_KEY_ID": "AKIALOOPBACKLOOPBACK",
            "AWS_SECRET_ACCESS_KEY": loopback.key,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(project / "aws-config"),
            "AWS_SHARED_CREDENTIALS_FILE": str(project / "aws-credentials"),
        }
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        yield loopback


@pytest.fixture
def vendors(server, monkeypatch):
    """Each known vendor's prefix leads to the loopback server, which has that vendor's ways."""
    moved = [replace(each, base_url=f"{server.url}/{each.name}") for each in VENDORS]
    monkeypatch.setattr("llm_bots.providers.profiles.VENDORS", moved)
    for vendor in VENDORS:
        if vendor.key_variable:
            monkeypatch.setenv(vendor.key_variable, server.key)


@pytest.fixture
async def models():
    models = Models()
    yield models
    await models.close()


@pytest.fixture
def own_registry(monkeypatch):
    """Providers that a test registers are forgotten after it."""
    monkeypatch.setattr(registry, "_factories", dict(registry._factories))


@pytest.fixture
def profiles(project):
    """Writes llm_profiles.toml."""
    return (project / "llm_profiles.toml").write_text


@pytest.fixture(scope="session")
def _workers():
    yield
    stop_workers()


@pytest.fixture
def local_model(monkeypatch, _workers):
    local_weights()
    monkeypatch.setenv("LLM_LAB_LOCAL_VENV", str(LOCAL_VENV))
    monkeypatch.setenv("LLM_LAB_LOCAL_THREADS", "1")  # other tests keep every core busy
    return LOCAL_SPEC
