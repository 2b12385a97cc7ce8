import os

import pytest

from llm_bots.providers import Models
from tests.support.loopback import Loopback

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
async def models():
    models = Models()
    yield models
    await models.close()
