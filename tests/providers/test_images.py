import json
from dataclasses import replace

import pytest

from llm_bots.providers import Image, Message
from tests.providers.asking import ask, failure, request
from tests.support.loopback import Status

pytestmark = pytest.mark.anyio

DATA, MARK, TEXT = "iVBORw0KGgo=", "[image: An urn]", "Look: [image: An urn]"
WITH_IMAGE = replace(request(), messages=(Message("user", TEXT, (Image("a.png", DATA, MARK),)),))
UNSENT = "alt text in place of images"
OPENAI = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{DATA}"}}
CLAUDE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
BEDROCK = {"image": {"format": "png", "source": {"bytes": DATA}}}
PARTS = {
    "openai:gpt-6-luna": OPENAI,
    "anthropic:claude-haiku-4-5": CLAUDE,
    "bedrock:us.amazon.nova-pro-v1:0": BEDROCK,
}


@pytest.mark.parametrize("spec", PARTS)
async def test_an_image_follows_its_mark_until_the_server_says_it_takes_none(server, models, spec):
    reply = await ask(models, spec, WITH_IMAGE)
    mark, image, text = server.calls[-1].body["messages"][-1]["content"]
    assert (mark["text"], image, text["text"]) == (MARK, PARTS[spec], TEXT)
    assert UNSENT not in reply.changes

    server.answer = lambda _: Status(400, "Could not process image")
    assert (await failure(models, spec, WITH_IMAGE)).kind == "invalid"
    server.answer = lambda _: Status(400, "This model doesn't support the image content block.")
    assert (await failure(models, spec, WITH_IMAGE)).kind == "adapted"
    server.answer = None
    assert UNSENT in (await ask(models, spec, WITH_IMAGE)).changes
    assert DATA not in json.dumps(server.calls[-1].body)


@pytest.mark.parametrize("sees", [True, False])
async def test_ollama_is_asked_whether_its_model_can_see(server, models, sees):
    server.look_up = lambda _: {"capabilities": ["completion", *["vision"] * sees]}
    reply = await ask(models, "ollama:gemma3", WITH_IMAGE)
    assert server.calls[-1].body["messages"][-1].get("images") == ([DATA] if sees else None)
    assert (UNSENT in reply.changes) is not sees


async def test_a_profile_can_say_that_its_models_cannot_see(server, models, profiles):
    profiles("[openai]\nimages = false\n")
    assert UNSENT in (await ask(models, "openai:gpt-6-luna", WITH_IMAGE)).changes
    assert server.calls[-1].body["messages"][-1]["content"] == TEXT
