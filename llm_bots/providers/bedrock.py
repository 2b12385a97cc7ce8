"""Calls `bedrock:` through Converse, the one API that Claude, Llama and Nova all have there."""

import json
import os
from base64 import b64decode
from typing import Any, Literal

from llm_bots.providers import claude, settings
from llm_bots.providers.base import CallError, Image, Options, Provider, Reply, Request, Usage
from llm_bots.providers.boto import BotoClient
from llm_bots.providers.profiles import PROFILES_FILE, Profile
from llm_bots.providers.remote import RemoteProvider
from llm_bots.providers.response import Response, count_at, dig, text_at
from llm_bots.providers.schemas import SchemaModes, changes_in, for_claude
from llm_bots.providers.seeing import parts_of, without_images

_STOPS: dict[str, Literal["complete", "truncated", "refused"]] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "malformed_model_output": "truncated",
    "content_filtered": "refused",
    "guardrail_intervened": "refused",
    "refusal": "refused",
}
_KEY_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
)
_BAD_CREDENTIALS = r"security token|signature|authentication failed|api key"
_ABOUT_SCHEMA = r"output.?config|text.?format|schema|structured.output|grammar"


class BedrockProvider(RemoteProvider):
    prefix = "bedrock"
    # For messages only: boto3 works out the address from the region.
    default_address = "https://bedrock-runtime.REGION.amazonaws.com"
    address_variable = "AWS_REGION"
    seller = "aws"
    refuses_overflow = True

    def configure(self, profile: Profile) -> None:
        super().configure(profile)
        if self.headers:
            raise self.model_error(f"Bedrock takes no headers. Remove them from {PROFILES_FILE}.")
        self.secrets = tuple(os.environ.get(variable, "") for variable in _KEY_VARIABLES)
        self._claude = "claude" in self.name
        # Llama and Nova take no schema, and cannot be relied on to take a forced tool.
        start = profile.schema_mode if self._claude else "prompt"
        self._modes = SchemaModes(("json_schema", "prompt"), start)
        self._caches = self._claude or "nova" in self.name
        self._cache_refused = False

    def address_from_environment(self) -> str:
        variables = ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL")
        return next(filter(None, map(os.environ.get, variables)), self.default_address)

    def make_client(self) -> BotoClient:
        return BotoClient(self.spec)

    async def send(self, path: str, body: dict[str, Any] | None = None) -> Response:
        """Calls the boto3 method that `path` names."""
        client: BotoClient = await self.client()
        self.secrets = tuple({*self.secrets, *client.secrets})
        return await client.call(path, body or {})

    async def check(self, options: Options) -> None:
        self._check_options(options)
        if self.name.startswith("arn:") or not self.profile.check_model:
            return
        # An inference profile is a model's id after a region's: us.amazon.nova-pro-v1:0.
        if self.name.count(".") >= 2 and len(self.name.partition(".")[0]) <= len("global"):
            found = await self.look_up(
                "get_inference_profile", {"inferenceProfileIdentifier": self.name}
            )
        else:
            found = await self.look_up("get_foundation_model", {"modelIdentifier": self.name})
        if found.status == 403 and found.says(_BAD_CREDENTIALS):
            raise self.model_error(
                "AWS refused the credentials. Those in the shell override those in .env. "
                f"AWS said: {found.message}"
            )
        if found.status in (400, 404) and found.says("model|profile"):
            raise self.model_error(
                "Bedrock has no such model in this region. Copy its id from the AWS console, "
                f"and check AWS_REGION. AWS said: {found.message}"
            )

    async def complete(self, request: Request) -> Reply:
        self._check_options(request.options)
        mode = self._modes.within_limits(request.schema, self.spec)
        cache_refused = self._cache_refused
        response = await self.post("converse", self._body(request, mode))
        usage = _usage(dig(response.body, "usage"), text_at(response.body, "serviceTier", "type"))
        blocks = dig(response.body, "output", "message", "content")
        if response.failed or not isinstance(blocks, list):
            error = without_images(self, request, response)
            error = error or self._adapt(request, response, mode, cache_refused)
            error = error or self.failure(response, request.options, usage)
            if response.status == 424:  # the model itself failed
                error.kind = "transient"
            elif response.says("on-demand throughput"):  # it needs an inference profile's id
                error.kind = "fatal"
            raise error
        reason = text_at(response.body, "stopReason")
        stop = _STOPS.get(reason, "complete")
        thoughts = (text_at(each, "reasoningContent", "reasoningText", "text") for each in blocks)
        changes = changes_in(mode, request.schema)
        return Reply(
            # A guardrail puts its own words where the model's would be.
            text="" if stop == "refused" else "".join(text_at(each, "text") for each in blocks),
            stop=stop,
            model_version=self.name,
            usage=usage,
            thinking="\n\n".join(filter(None, thoughts)),
            refusal_category=reason if stop == "refused" else "",
            changes=changes + (("no prompt caching",) if cache_refused else ()),
            **response.for_the_log,
        )

    def _check_options(self, options: Options) -> None:
        if self._claude:
            claude.check_options(options, self.spec)
            return
        settings.check_max_tokens(options, self.spec)
        settings.check_temperature(options, self.spec, highest=1)
        settings.check_effort(options, self.spec, ())
        settings.refuse_thinking_budget(options, self.spec)

    def _body(self, request: Request, mode: str) -> dict[str, Any]:
        options = request.options
        body: dict[str, Any] = {
            "modelId": self.name,
            "messages": _alternating(self, request),
            "inferenceConfig": {"maxTokens": options.max_tokens},
        }
        if request.system.strip():
            body["system"] = [{"text": request.system}]
            if self._caches and not self._cache_refused:
                body["system"].append({"cachePoint": {"type": "default"}})
        if options.temperature is not None:
            body["inferenceConfig"]["temperature"] = options.temperature
        thinking = claude.thinking_fields(options, self.name)
        if "thinking" in thinking:
            body["additionalModelRequestFields"] = {"thinking": thinking["thinking"]}
        output = thinking.get("output_config", {})
        if request.schema and mode == "json_schema":
            schema = {"name": "answer", "schema": json.dumps(for_claude(request.schema))}
            output["textFormat"] = {"type": "json_schema", "structure": {"jsonSchema": schema}}
        if output:
            body["outputConfig"] = output
        return self.with_profile_options(body)

    def _adapt(
        self, request: Request, response: Response, mode: str, cache_refused: bool
    ) -> CallError | None:
        if response.status not in (400, 403) or response.overflowed:
            return None
        if self._caches and not cache_refused and response.says(r"caching|cache.?point"):
            self._cache_refused = True
            return response.adapted("Now asking without prompt caching")
        about_schema = response.says(_ABOUT_SCHEMA) and not response.says("effort")
        if dig(response.asked, "outputConfig", "textFormat") and about_schema:
            self._modes.refused(request.schema, mode)
            return response.adapted("Now asking by prompt")
        return None


def _alternating(provider: Provider, request: Request) -> list[dict[str, Any]]:
    """Tidies the messages, since Converse refuses an empty one and two in a row from one side."""
    messages: list[dict[str, Any]] = []
    for message in request.messages:
        if not message.text.strip():
            continue
        parts = parts_of(provider, message, lambda text: {"text": text}, _image_part)
        if messages and messages[-1]["role"] == message.role:
            messages[-1]["content"][-1]["text"] += f"\n\n{parts[0]['text']}"
            messages[-1]["content"] += parts[1:]
        else:
            messages.append({"role": message.role, "content": parts})
    return messages


def _image_part(image: Image) -> dict[str, Any]:
    return {"image": {"format": image.format, "source": {"bytes": b64decode(image.base64)}}}


def _usage(usage: Any, tier: str) -> Usage:
    fresh = count_at(usage, "inputTokens")
    read = count_at(usage, "cacheReadInputTokens")
    written = count_at(usage, "cacheWriteInputTokens")
    return Usage(
        input_tokens=None if fresh is None else fresh + (read or 0) + (written or 0),
        output_tokens=count_at(usage, "outputTokens"),
        cache_read_tokens=read,
        cache_write_tokens=written,
        tier=tier,
    )
