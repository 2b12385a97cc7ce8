"""Calls `anthropic:`, and any server that speaks the Messages API."""

import os
from typing import Any, Literal
from urllib.parse import quote

from llm_bots.errors import SettingError
from llm_bots.providers import claude, settings
from llm_bots.providers.base import CallError, Image, Options, Reply, Request, Usage
from llm_bots.providers.profiles import Profile
from llm_bots.providers.response import Response, count_at, dig, stated_cost, text_at
from llm_bots.providers.schemas import SchemaModes, changes_in, for_claude
from llm_bots.providers.sdk import SdkProvider
from llm_bots.providers.seeing import content_of, without_images

_STOPS: dict[str, Literal["truncated", "refused"]] = {
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "schema_enforcement_failed": "truncated",
    "pause_turn": "truncated",
    "refusal": "refused",
}
_ABOUT_SCHEMA = r"output.(config.)?format|schema|structured.output|grammar"


class AnthropicProvider(SdkProvider):
    prefix = "anthropic"
    client_class = "AsyncAnthropic"
    default_address = "https://api.anthropic.com"
    address_variable = "ANTHROPIC_BASE_URL"
    default_key_variable = "ANTHROPIC_API_KEY"
    seller = "anthropic"

    def configure(self, profile: Profile) -> None:
        super().configure(profile)
        self.refuses_overflow = self.official
        self._modes = SchemaModes(("json_schema", "prompt"), profile.schema_mode)
        self._summary_refused = False
        workspace = "" if profile.api else os.environ.get("ANTHROPIC_WORKSPACE_ID", "").strip()
        if workspace:
            self.headers.setdefault("anthropic-workspace-id", workspace)

    def key_headers(self) -> dict[str, str]:
        return {"x-api-key": self.key}

    async def check(self, options: Options) -> None:
        claude.check_options(options, self.spec)
        response = await self.look_up(f"/v1/models/{quote(self.name, safe='')}")
        if not self.profile.check_model:
            return
        if response.status == 404 and (self.official or response.says(r"\bmodel:")):
            raise self.model_error(f"{self.address} has no such model. Check the name.")
        if text_at(response.body, "lifecycle") == "retired":
            raise self.model_error("this model is retired. Choose another.")
        self._check_capabilities(options, response.body)

    async def complete(self, request: Request) -> Reply:
        claude.check_options(request.options, self.spec)
        mode, summary_refused = self._mode(request), self._summary_refused
        response = await self.post("/v1/messages", self.body_of(request))
        return self._reply(request, response, mode, summary_refused)

    def batch_reply(self, request: Request, response: Response) -> Reply:
        return self._reply(request, response, self._mode(request), self._summary_refused)

    def _mode(self, request: Request) -> str:
        return self._modes.within_limits(request.schema, self.spec)

    def _reply(self, request: Request, response: Response, mode: str, no_summary: bool) -> Reply:
        usage = _usage(dig(response.body, "usage"))
        blocks = dig(response.body, "content")
        if response.failed or not isinstance(blocks, list):
            raise (
                without_images(self, request, response)
                or self._adapt(request, response, mode)
                or self.failure(response, request.options, usage)
            )
        changes = changes_in(mode, request.schema)
        return Reply(
            text="".join(text_at(block, "text") for block in blocks),
            stop=_STOPS.get(text_at(response.body, "stop_reason"), "complete"),
            model_version=text_at(response.body, "model"),
            usage=usage,
            thinking="\n\n".join(filter(None, (text_at(block, "thinking") for block in blocks))),
            refusal_category=text_at(response.body, "stop_details", "category"),
            changes=changes + (("no summary of thinking",) if no_summary else ()),
            **response.for_the_log,
        )

    def _check_capabilities(self, options: Options, model: Any) -> None:
        if (most := count_at(model, "max_tokens")) and options.max_tokens > most:
            problem = f"{self.spec} writes at most {most} tokens."
            raise SettingError.about("llm_max_tokens", options.max_tokens, problem)
        thinking = dig(model, "capabilities", "thinking", "types")
        if dig(thinking, "enabled", "supported") is False:
            settings.refuse_thinking_budget(options, self.spec)
        if levels := dig(model, "capabilities", "effort"):
            efforts = [each for each in claude.EFFORTS if dig(levels, each, "supported")]
            can_stop = dig(thinking, "disabled", "supported") is not False
            settings.check_effort(options, self.spec, ["none", *efforts] if can_stop else efforts)

    def body_of(self, request: Request) -> dict[str, Any]:
        options = request.options
        # An empty message, such as a reply that was all thinking, would be refused.
        messages: list[dict[str, Any]] = [
            {"role": each.role, "content": content_of(self, each, _image_part)}
            for each in request.messages
            if each.text.strip()
        ]
        # The seat's history is sent again with its next page; the newest page alone may not be.
        if earlier := [message for message in messages if message["role"] == "assistant"]:
            earlier[-1]["content"] = _cached(earlier[-1]["content"])
        body = {"model": self.name, "max_tokens": options.max_tokens, "messages": messages}
        body |= claude.thinking_fields(options, self.name)
        if self._summary_refused and _only_for_summary(body, options):
            del body["thinking"]
        if request.system.strip():
            body["system"] = _cached(request.system)
        if options.temperature is not None:
            body["temperature"] = options.temperature
        if request.schema and self._mode(request) == "json_schema":
            answer = {"type": "json_schema", "schema": for_claude(request.schema)}
            body["output_config"] = {**(dig(body, "output_config") or {}), "format": answer}
        return self.with_profile_options(body)

    def _adapt(self, request: Request, response: Response, mode: str) -> CallError | None:
        if response.status not in (400, 422) or response.overflowed:
            return None
        config = response.asked.get("output_config", {})
        whole_config = config.keys() == {"format"} and response.says("output_config")
        if "format" in config and (whole_config or response.says(_ABOUT_SCHEMA)):
            self._modes.refused(request.schema, mode)
            return response.adapted("Now asking by prompt")
        if _only_for_summary(response.asked, request.options) and response.says("thinking"):
            self._summary_refused = True
            return response.adapted("Now asking for no summary of thinking")
        return None


def _only_for_summary(body: dict[str, Any], options: Options) -> bool:
    return "thinking" in body and options.effort is None and options.thinking_budget is None


def _image_part(image: Image) -> dict[str, Any]:
    source = {"type": "base64", "media_type": f"image/{image.format}", "data": image.base64}
    return {"type": "image", "source": source}


def _cached(text: str) -> list[dict[str, Any]]:
    return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]


def _usage(usage: Any) -> Usage:
    fresh = count_at(usage, "input_tokens")
    read = count_at(usage, "cache_read_input_tokens")
    written = count_at(usage, "cache_creation_input_tokens")
    return Usage(
        input_tokens=None if fresh is None else fresh + (read or 0) + (written or 0),
        output_tokens=count_at(usage, "output_tokens"),
        cache_read_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=count_at(usage, "output_tokens_details", "thinking_tokens"),
        cost_usd=stated_cost(usage),
        tier=text_at(usage, "speed"),
    )
