"""OpenAI's and Anthropic's batch APIs. A call's body and its reading are those of a live call."""

import asyncio
import copy
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from llm_bots.errors import LabError
from llm_bots.providers.anthropic import AnthropicProvider
from llm_bots.providers.base import CallError, Options, Provider, Reply, Request
from llm_bots.providers.evidence import as_labelled
from llm_bots.providers.openai import OpenAIProvider
from llm_bots.providers.registry import make_provider
from llm_bots.providers.response import Response, count_at, dig, text_at
from llm_bots.providers.scrub import LONGEST_MESSAGE, Scrubber
from llm_bots.providers.seeing import noting_unsent_images
from llm_bots.providers.vendors import vendor_at

PRICE_SHARE = 0.5

_SECONDS = 900
_CLOCKS_MAY_DIFFER = timedelta(minutes=10)
_ANTHROPIC_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}

Body = dict[str, Any]


class BatchRefused(LabError):
    """The provider has said no, so trying again will not help."""


@dataclass(frozen=True)
class Ending:
    #: By the name of each call that was made. One that expired or was cancelled has none.
    responses: dict[str, Response]
    #: Why the batch as a whole was not run.
    problem: str = ""


class BatchApi(ABC):
    """Sends batches. It raises `CallError` for a passing failure, and `BatchRefused` for others."""

    def __init__(self, provider: OpenAIProvider | AnthropicProvider) -> None:
        self.provider = provider
        self._scrubber = Scrubber(provider.secrets)

    def read(self, request: Request, response: Response) -> Reply | CallError:
        # A live provider learns from a refusal how to ask next. These were all asked alike.
        reader = copy.copy(self.provider)
        reader.configure(reader.profile)
        response = replace(response, asked=reader.body_of(request))
        try:
            reply = as_labelled(reader, request, reader.batch_reply(request, response))
            return self._scrubber.reply(noting_unsent_images(self.provider, request, reply))
        except CallError as error:
            return self._scrubber.error(error)

    @abstractmethod
    async def submit(self, bodies: dict[str, Body], label: str) -> str:
        """Send the calls under their names, and give the provider's id of the batch."""

    @abstractmethod
    async def find(self, label: str, started_at: str, size: int, known: Collection[str]) -> str:
        """Gives the id of a batch whose submission got no answer, if it has arrived."""

    @abstractmethod
    async def ending(self, batch_id: str) -> Ending | None:
        """Gives the batch's results, or `None` while it is under way."""

    async def _send(self, path: str, body: Body | None = None) -> Response:
        try:
            async with asyncio.timeout(_SECONDS):
                response = await self.provider.send(path, body)
        except TimeoutError:
            raise CallError("transient", f"No reply within {_SECONDS} s.") from None
        return self._checked(response)

    def _checked(self, response: Response) -> Response:
        if response.http_status == 200:
            return response
        kind, message = response.verdict(Options(1), self.provider.key_variable)
        message = self._scrubber.text(message, LONGEST_MESSAGE)
        if kind == "transient":
            raise CallError(kind, message)
        raise BatchRefused(
            f"{self.provider.spec}: the batch API at {self.provider.address}: {message}"
        )

    def _field(self, response: Response, name: str) -> Any:
        if (value := dig(response.body, name)) is None:
            raise CallError("transient", f"The server's answer has no {name}.")
        return value

    async def _lines(self, path: str) -> Iterator[Any]:
        text = (await self._send(path)).text
        try:
            return iter([json.loads(line) for line in text.split("\n") if line.strip()])
        except ValueError:
            raise CallError("transient", "The batch's results came incomplete.") from None


class _OpenAIBatches(BatchApi):
    async def submit(self, bodies: dict[str, Body], label: str) -> str:
        assert isinstance(self.provider, OpenAIProvider)
        endpoint = f"/v1{self.provider.path}"
        lines = (
            json.dumps({"custom_id": name, "method": "POST", "url": endpoint, "body": body}) + "\n"
            for name, body in bodies.items()
        )
        batch = {
            "input_file_id": await self._upload(f"{label}.jsonl", "".join(lines).encode()),
            "endpoint": endpoint,
            "completion_window": "24h",
            "metadata": {"llm_lab": label},
        }
        return str(self._field(await self._send("/batches", batch), "id"))

    async def _upload(self, name: str, content: bytes) -> str:
        client = await self.provider.client()
        import openai

        try:
            upload = client.files.with_raw_response.create
            got = (
                await upload(file=(name, content), purpose="batch", timeout=_SECONDS)
            ).http_response
        except openai.APIStatusError as error:
            got = error.response
        except openai.APIConnectionError as error:
            raise self.provider.lost_connection(error.__cause__ or error) from None
        return str(self._field(self._checked(Response(got.status_code, got.text)), "id"))

    async def find(self, label: str, started_at: str, size: int, known: Collection[str]) -> str:
        listed = self._field(await self._send("/batches?limit=100"), "data")
        ours = (each for each in listed if text_at(each, "metadata", "llm_lab") == label)
        return text_at(next(ours, None), "id")

    async def ending(self, batch_id: str) -> Ending | None:
        batch = await self._send(f"/batches/{quote(batch_id, safe='')}")
        status = self._field(batch, "status")
        if status == "failed":
            said = self._scrubber.text(text_at(batch.body, "errors", "data", 0, "message"))
            return Ending({}, f"{said} If it was too large, give a smaller --batch-size.")
        if status not in ("completed", "expired", "cancelled"):
            return None
        responses = {}
        for key in ("output_file_id", "error_file_id"):
            if file := text_at(batch.body, key):
                for line in await self._lines(f"/files/{quote(file, safe='')}/content"):
                    if code := count_at(line, "response", "status_code"):
                        body = json.dumps(dig(line, "response", "body"))
                        responses[text_at(line, "custom_id")] = Response(code, body)
        return Ending(responses, "It was cancelled." if status == "cancelled" else "")


class _AnthropicBatches(BatchApi):
    _PATH = "/v1/messages/batches"

    async def submit(self, bodies: dict[str, Body], label: str) -> str:
        requests = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        return str(self._field(await self._send(self._PATH, {"requests": requests}), "id"))

    async def find(self, label: str, started_at: str, size: int, known: Collection[str]) -> str:
        """Finds a batch by its size and time. In a stranger's, no reply would have our names."""
        started = datetime.fromisoformat(started_at)
        distances = {}
        for each in self._field(await self._send(f"{self._PATH}?limit=100"), "data"):
            since = datetime.fromisoformat(each["created_at"]) - started
            is_alike = sum(each["request_counts"].values()) == size
            if is_alike and since > -_CLOCKS_MAY_DIFFER and each["id"] not in known:
                distances[str(each["id"])] = abs(since)
        return min(distances, key=distances.__getitem__, default="")

    async def ending(self, batch_id: str) -> Ending | None:
        path = f"{self._PATH}/{quote(batch_id, safe='')}"
        batch = await self._send(path)
        if self._field(batch, "processing_status") != "ended":
            return None
        responses = {}
        # Not by the batch's results_url: the key goes to the configured address alone.
        for line in await self._lines(f"{path}/results"):
            name, result = text_at(line, "custom_id"), dig(line, "result")
            if text_at(result, "type") == "succeeded":
                responses[name] = Response(200, json.dumps(dig(result, "message")))
            elif text_at(result, "type") == "errored":
                status = _ANTHROPIC_STATUSES.get(text_at(result, "error", "error", "type"), 500)
                responses[name] = Response(status, json.dumps(dig(result, "error")))
        was_cancelled = text_at(batch.body, "cancel_initiated_at")
        return Ending(responses, "It was cancelled." if was_cancelled else "")


def batch_api(model: str, provider: Provider) -> BatchApi:
    if isinstance(provider, OpenAIProvider | AnthropicProvider):
        is_anothers = provider.profile.api or vendor_at(provider.address)
        if provider.official or not is_anothers:
            is_openai = isinstance(provider, OpenAIProvider)
            return _OpenAIBatches(provider) if is_openai else _AnthropicBatches(provider)
    raise LabError(
        f"--batch: the lab knows no batch API for {model}, nor its price. Only openai: and "
        "anthropic: have one. Leave out --batch."
    )


def require_batch_apis(models: list[str]) -> None:
    for model in models:
        batch_api(model, make_provider(model))
