"""`openai:`, and any server that speaks Chat Completions."""

import re
from datetime import UTC, datetime
from typing import Any, Literal
from urllib.parse import quote

from llm_bots.errors import SettingError, allowed
from llm_bots.providers import settings
from llm_bots.providers.base import CallError, Image, Options, Reply, Request, Usage
from llm_bots.providers.profiles import SCHEMA_MODES, Profile
from llm_bots.providers.remote import adapted, without_messages
from llm_bots.providers.response import Response, count_at, dig, text_at
from llm_bots.providers.schemas import BOUNDS, SchemaModes, changes_in, describe_instead
from llm_bots.providers.sdk import SdkProvider
from llm_bots.providers.seeing import content_of

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

_ABOUT_SCHEMA = r"response.?format|schema|json.?(object|mode)|structured.output|grammar|guided"
_UNSUPPORTED = r"unsupported|not supported|unknown|unrecogni[sz]ed|unexpected|extra|not permitted"
_THINK_BLOCK = re.compile(r"\s*<think>(.*?)</think>\s*", re.DOTALL)


class OpenAIProvider(SdkProvider):
    prefix = "openai"
    client_class = "AsyncOpenAI"
    default_address = "https://api.openai.com/v1"
    address_variable = "OPENAI_BASE_URL"
    default_key_variable = "OPENAI_API_KEY"
    seller = "openai"

    def configure(self, profile: Profile) -> None:
        super().configure(profile)
        self.refuses_overflow = self.official
        self._modes = SchemaModes(SCHEMA_MODES, profile.schema_mode)
        self._cap = "max_completion_tokens"

    def key_headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.key}"}

    async def check(self, options: Options) -> None:
        self._check_options(options)
        response = await self.look_up(f"/models/{quote(self.name, safe='')}")
        if not self.profile.check_model:
            return
        shutdown = text_at(response.body, "shutdown_date")[:10]
        if shutdown and shutdown < datetime.now(UTC).date().isoformat():
            raise self.model_error(f"this model was shut down on {shutdown}. Choose another.")
        if response.status == 404:
            await self._check_listed(response)

    async def complete(self, request: Request) -> Reply:
        self._check_options(request.options)
        mode, cap = self._modes.current, self._cap
        body = self._body(request, mode, cap)
        return self._reply(request, await self.post("/chat/completions", body), body, mode, cap)

    def batch_body(self, request: Request) -> dict[str, Any]:
        return self._body(request, self._modes.current, self._cap)

    def batch_reply(self, request: Request, response: Response) -> Reply:
        body = self.batch_body(request)
        return self._reply(request, response, body, self._modes.current, self._cap)

    def _reply(
        self, request: Request, response: Response, body: dict[str, Any], mode: str, cap: str
    ) -> Reply:
        changes = changes_in(mode) if request.schema else ()
        if cap == "max_tokens":
            changes += ("max_tokens in place of max_completion_tokens",)
        usage = _usage(dig(response.body, "usage"))
        sent = without_messages(body)

        # Azure refuses a prompt with a 400.
        if text_at(response.error, "code") == "content_filter":
            return Reply(
                "", "refused", "", usage, "", "content_filter", sent, response.text, changes
            )
        choice = dig(response.body, "choices", 0)
        finish = text_at(choice, "finish_reason")
        answered = isinstance(dig(choice, "message"), dict) or finish == "content_filter"
        if response.failed or not answered or finish == "error":
            raise (
                self.without_images(request, response, body)
                or self._adapt(response, body, mode, request.options)
                or self.failure(response, body, request.options, usage)
            )
        if cap != "max_tokens" and (usage.output_tokens or 0) > request.options.max_tokens:
            changes += ("the server went over the token cap",)
            if not self.official:
                self._cap = "max_tokens"
        text, thinking = _text_and_thinking(dig(choice, "message"))
        return Reply(
            text=text,
            stop=_stop(choice),
            model_version=self._version(response),
            usage=usage,
            thinking=thinking,
            refusal_category=finish if finish == "content_filter" else "",
            sent=sent,
            raw=response.text,
            changes=changes,
        )

    def _check_options(self, options: Options) -> None:
        settings.check_temperature(options, self.spec, highest=2)
        settings.check_effort(options, self.spec, EFFORTS)
        settings.refuse_thinking_budget(options, self.spec)
        # Whether other models take one depends on their default effort: the trial call tells.
        reasons = options.effort not in (None, "none") and (5, 0) <= self._generation < (7, 0)
        if reasons and options.temperature is not None:
            problem = f"{self.spec} takes a temperature only with llm_effort=none."
            raise SettingError.about("llm_temperature", options.temperature, problem)

    async def _check_listed(self, not_found: Response) -> None:
        """A 404 may mean no such model, or only that the server has no such route."""
        about_model = rf"model_not_found|model\W+{re.escape(self.name)}\W+(does not|not found)"
        unknown = self.official or not_found.says(about_model)
        listed = dig((await self.look_up("/models")).body, "data")
        names = [text_at(each, "id") for each in listed] if isinstance(listed, list) else []
        # vLLM serves just what it lists. Others answer to aliases, or to any name at all.
        if text_at(listed, 0, "owned_by") == "vllm":
            unknown = self.name not in names
        if unknown:
            raise self.model_error(f"{self.address} has no such model. {_offer(names, self.name)}")

    @property
    def _generation(self) -> tuple[int, int]:
        match = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", self.name)
        return (int(match[1]), int(match[2] or 0)) if match else (0, 0)

    def _body(self, request: Request, mode: str, cap: str) -> dict[str, Any]:
        messages: list[dict[str, Any]] = []
        if request.system:
            messages.append({"role": "system", "content": self._system(request.system)})
        messages += [
            {"role": each.role, "content": content_of(self, each, _image_part)}
            for each in request.messages
        ]
        options = request.options
        body: dict[str, Any] = {"model": self.name, "messages": messages, cap: options.max_tokens}
        if options.temperature is not None:
            body["temperature"] = options.temperature
        if options.effort is not None:
            body["reasoning_effort"] = options.effort
        if request.schema and mode == "json_object":
            body["response_format"] = {"type": "json_object"}
        elif request.schema and mode != "prompt":
            moved = ("minLength", "maxLength") if mode == "json_schema" else BOUNDS
            schema = describe_instead(request.schema, moved)
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            }
        return self.with_profile_options(body)

    def _system(self, text: str) -> object:
        if self.official and self._generation >= (5, 6):
            return [{"type": "text", "text": text, "prompt_cache_breakpoint": {"mode": "explicit"}}]
        return text

    def _adapt(
        self, response: Response, body: dict[str, Any], mode: str, options: Options
    ) -> CallError | None:
        """Ask another way next time, if the server refused the way and not the content."""
        if response.overflowed:
            return None
        refused = response.status in (400, 422, 500, 501)
        cap_unknown = response.says("max_completion_tokens") and response.says(_UNSUPPORTED)
        # OpenRouter does not say which parameter it could not place.
        unroutable = response.status == 404 and response.says("handle the requested parameters")
        has_old_cap = "max_tokens" in body
        if ((refused and cap_unknown) or unroutable) and not (has_old_cap or self.official):
            self._cap = "max_tokens"
            return adapted("Now sending max_tokens", response, body)
        schema_alone = options.temperature is None and options.effort is None
        about_schema = refused and response.says(_ABOUT_SCHEMA)
        if "response_format" in body and (about_schema or (unroutable and schema_alone)):
            about_bounds = response.says("minimum|maximum")
            self._modes.refused(mode, skip=() if about_bounds else ("json_schema_without_bounds",))
            return adapted(f"Now asking by {self._modes.current}", response, body)
        return None

    def _version(self, response: Response) -> str:
        # A router names the host that answered, which can change within a run.
        model, host = text_at(response.body, "model"), text_at(response.body, "provider")
        return f"{model} via {host}" if model and host else model


def _image_part(image: Image) -> dict[str, Any]:
    url = f"data:image/{image.format};base64,{image.base64}"
    return {"type": "image_url", "image_url": {"url": url}}


def _offer(names: list[str], given: str) -> str:
    if not names:
        return "Check the name."
    sentence = allowed(sorted(names), given)
    return sentence if len(sentence) < 500 else sentence[:500].rpartition(",")[0] + " and more."


def _stop(choice: Any) -> Literal["complete", "truncated", "refused"]:
    finish = text_at(choice, "finish_reason")
    if text_at(choice, "message", "refusal") or finish == "content_filter":
        return "refused"
    cut_short = ("length", "model_length", "abort", "insufficient_system_resource")
    return "truncated" if finish in cut_short else "complete"


def _text_and_thinking(message: Any) -> tuple[str, str]:
    content = dig(message, "content")
    if isinstance(content, list):
        content = "".join(text_at(part, "text") for part in content)
    text = text_at(content)
    if inline := _THINK_BLOCK.match(text):
        return text[inline.end() :], inline[1].strip()
    return text, text_at(message, "reasoning_content") or text_at(message, "reasoning")


def _usage(usage: Any) -> Usage:
    read, written = count_at(usage, "prompt_tokens"), count_at(usage, "completion_tokens")
    reasoning = count_at(usage, "completion_tokens_details", "reasoning_tokens")
    # Some servers bill thinking but count it in the total alone.
    total = count_at(usage, "total_tokens") or 0
    if read is not None and written is not None and total > read + written:
        reasoning, written = reasoning or total - read - written, total - read
    return Usage(
        input_tokens=read,
        output_tokens=written,
        cache_read_tokens=count_at(usage, "prompt_tokens_details", "cached_tokens"),
        cache_write_tokens=count_at(usage, "prompt_tokens_details", "cache_write_tokens"),
        reasoning_tokens=reasoning,
    )
