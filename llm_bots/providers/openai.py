"""Calls `openai:`, and any server that speaks Chat Completions or the Responses API."""

import json
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from llm_bots.errors import SettingError, allowed
from llm_bots.providers import chat_completions, probabilities, responses_api, settings
from llm_bots.providers.base import CallError, Options, Reply, Request
from llm_bots.providers.evidence import same_model
from llm_bots.providers.profiles import SCHEMA_MODES, Profile
from llm_bots.providers.response import Response, dig, text_at
from llm_bots.providers.schemas import (
    BOUNDS,
    SchemaModes,
    changes_in,
    describe_instead,
    respelled,
    respellings,
)
from llm_bots.providers.sdk import SdkProvider
from llm_bots.providers.seeing import without_images
from llm_bots.providers.vendors import VENDORS, fact_about, vendor_at

EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")

_ABOUT_SCHEMA = (
    r"response.?format|text\.format|schema|json.?(object|mode)|structured.output|grammar|guided"
)
_UNSUPPORTED = r"unsupported|not supported|unknown|unrecogni[sz]ed|unexpected|extra|not permitted"


@dataclass(frozen=True)
class _Way:
    """Says how one request was made, as the provider may adapt before its response comes."""

    mode: str
    cap: str
    by_responses: bool
    wants_summary: bool


class OpenAIProvider(SdkProvider):
    prefix = "openai"
    client_class = "AsyncOpenAI"
    default_address = "https://api.openai.com/v1"
    address_variable = "OPENAI_BASE_URL"
    default_key_variable = "OPENAI_API_KEY"
    seller = "openai"
    gives_probabilities = True

    def configure(self, profile: Profile) -> None:
        super().configure(profile)
        self.refuses_overflow = self.official
        named = next((vendor for vendor in VENDORS if vendor.name == profile.name), None)
        self._vendor = named or vendor_at(self.address)
        self._takes_any_name = bool(self._vendor and self._vendor.takes_any_name)
        if self._vendor:
            self.seller = self._vendor.seller
        self._modes = SchemaModes(SCHEMA_MODES, profile.schema_mode)
        self._cap = self._usual_cap = self._vendor.cap if self._vendor else "max_completion_tokens"
        needs_responses = self.official and fact_about("responses_api_only", self.spec) is not None
        self._by_responses = (
            profile.endpoint == "responses" if profile.endpoint else needs_responses
        )
        self._wants_summary = True
        # Any other server may lead to OpenAI, which stores what it is not told to forget.
        self._forbids_storing = self._vendor is None
        #: The model that the name stands for, if it is an alias that the replies repeat.
        self._behind_alias = ""

    @property
    def path(self) -> str:
        return responses_api.PATH if self._by_responses else chat_completions.PATH

    async def check(self, options: Options) -> None:
        self._check_options(options)
        response = await self.look_up(f"/models/{quote(self.name, safe='')}")
        if not self.profile.check_model:
            return
        shutdown = text_at(response.body, "shutdown_date")[:10]
        if shutdown and shutdown < datetime.now(UTC).date().isoformat():
            raise self.model_error(f"this model was shut down on {shutdown}. Choose another.")
        if response.status == 404 or self._takes_any_name:
            await self._check_listed(response)

    async def complete(self, request: Request) -> Reply:
        self._check_options(request.options)
        aliases = self._vendor.alias_endings if self._vendor else ()
        if self.name.endswith(aliases) and not self._behind_alias:
            card = (await self.send(f"/models/{quote(self.name, safe='')}")).body
            names = [text_at(card, "name"), *(text_at(card, "aliases", n) for n in range(5))]
            dated = (name for name in names if name and not name.endswith(aliases))
            self._behind_alias = next(dated, self.name)
        way = self._way(request)
        return self._reply(request, await self.post(self.path, self.body_of(request)), way)

    def batch_reply(self, request: Request, response: Response) -> Reply:
        return self._reply(request, response, self._way(request))

    def _way(self, request: Request) -> _Way:
        mode = self._modes.within_limits(request.schema, self.spec)
        return _Way(mode, self._cap, self._by_responses, self._wants_summary)

    def _reply(self, request: Request, response: Response, way: _Way) -> Reply:
        api = responses_api if way.by_responses else chat_completions
        usage = api.usage_in(response)
        reply: Reply | None = _reply_in_error(response) or api.reply_in(response)
        if reply is None:
            raise (
                without_images(self, request, response)
                or self._adapt(request, response, way)
                or self.failure(response, request.options, usage)
            )
        if _answered_in_its_thinking(reply) and _format(request, way.mode):
            self._modes.give_up()
            problem = "Now asking by prompt. The schema was applied to the model's thinking."
            raise CallError(
                "adapted", problem, usage=usage, may_be_billed=True, **response.for_the_log
            )
        text, changes = reply.text, changes_in(way.mode, request.schema)
        spellings = respellings(request.schema) if way.mode.startswith("json_schema") else {}
        if spellings:
            text = _spelled_as_on_the_page(text, spellings)
            changes += ("quotes and line breaks in choices respelled in the schema",)
        if way.by_responses and not way.wants_summary:
            changes += ("no summary of thinking",)
        elif not way.by_responses and way.cap != self._usual_cap:
            changes += ("max_tokens in place of max_completion_tokens",)
        if way.cap != "max_tokens" and (usage.output_tokens or 0) > request.options.max_tokens:
            changes += ("the server went over the token cap",)
            if not self.official:
                self._cap = "max_tokens"
        reply = replace(
            reply,
            text=text,
            model_version=self._version(response),
            usage=usage,
            changes=changes,
            **response.for_the_log,
        )
        tokens = dig(response.body, "choices", 0, "logprobs", "content")
        return probabilities.drawn_from(tokens, reply, request, spellings)

    def _check_options(self, options: Options) -> None:
        settings.check_temperature(options, self.spec, highest=2)
        settings.check_effort(options, self.spec, EFFORTS)
        settings.refuse_thinking_budget(options, self.spec)
        probabilities.check_for_a_server(options, self.spec)
        if options.probabilities and self._by_responses:
            raise probabilities.refusal(self.spec, "is called by the Responses API")
        switched_off = dig(self.profile.options, "thinking", "type") == "disabled"
        spec = f"{self._vendor.name}:{self.name}" if self._vendor else self.spec
        thinks = options.effort != "none" and not switched_off
        settings.refuse_ignored_temperature(options, spec, thinks=thinks)
        settings.refuse_merged_effort(options, spec, EFFORTS, kind=spec)
        # Whether other models take one depends on their default effort: the trial call tells.
        reasons = options.effort not in (None, "none") and (5, 0) <= self._generation < (7, 0)
        if reasons and options.temperature is not None:
            problem = f"{self.spec} takes a temperature only with llm_effort=none."
            raise SettingError.about("llm_temperature", options.temperature, problem)

    async def _check_listed(self, not_found: Response) -> None:
        """Checks a 404, which may mean no such model, or only that the server has no such route."""
        about_model = rf"model_not_found|model\W+{re.escape(self.name)}\W+(does not|not found)"
        unknown = self.official or not_found.says(about_model)
        listed = dig((await self.look_up("/models")).body, "data")
        names = [text_at(each, "id") for each in listed] if isinstance(listed, list) else []
        # vLLM serves just what it lists. Others answer to aliases, or to any name at all.
        if text_at(listed, 0, "owned_by") == "vllm":
            unknown = self.name not in names
        elif self._takes_any_name:
            unknown |= bool(names) and not any(same_model(self.name, name) for name in names)
        if unknown:
            raise self.model_error(f"{self.address} has no such model. {_offer(names, self.name)}")

    @property
    def _generation(self) -> tuple[int, int]:
        match = re.match(r"gpt-(\d)(?:\.(\d+))?(?!\d)", self.name)
        return (int(match[1]), int(match[2] or 0)) if match else (0, 0)

    def body_of(self, request: Request) -> dict[str, Any]:
        way = self._way(request)
        answer = _format(request, way.mode)
        if way.by_responses:
            body = responses_api.body_of(self, request, answer, wants_summary=way.wants_summary)
            return self.with_profile_options(body)
        system: object = request.system
        if self.official and self._generation >= (5, 6):
            cached = {"prompt_cache_breakpoint": {"mode": "explicit"}}
            system = [{"type": "text", "text": request.system, **cached}]
        body = chat_completions.body_of(self, request, system, way.cap, answer)
        if request.options.effort == "none" and self._vendor and self._vendor.no_thinking:
            del body["reasoning_effort"]
            body |= self._vendor.no_thinking
        if self._forbids_storing:
            body["store"] = False
        return self.with_profile_options(body)

    def _adapt(self, request: Request, response: Response, way: _Way) -> CallError | None:
        """Ask another way next time, if the server refused the way and not the content."""
        if response.overflowed:
            return None
        if response.is_about("needs_responses_api") and not way.by_responses:
            self._by_responses = True
            return response.adapted("Now asking by the Responses API")
        body, refused = response.asked, response.status in (400, 422, 500, 501)
        if refused and dig(body, "reasoning", "summary") and way.by_responses:
            unasked = request.options.effort is None and response.says(r"\breasoning\b")
            if way.wants_summary and (unasked or response.says("summar")):
                self._wants_summary = False
                return response.adapted("Now asking for no summary of thinking")
        if refused and "messages" in body and "store" in body and response.says(r"\bstore\b"):
            self._forbids_storing = self.official
            return response.adapted("Now leaving out store")
        cap_unknown = response.says("max_completion_tokens") and response.says(_UNSUPPORTED)
        # OpenRouter does not say which parameter it could not place.
        unroutable = response.status == 404 and response.is_about("unroutable")
        has_new_cap = "max_completion_tokens" in body and not self.official
        if ((refused and cap_unknown) or unroutable) and has_new_cap:
            self._cap = "max_tokens"
            return response.adapted("Now sending max_tokens")
        schema_alone = request.options.temperature is None and request.options.effort is None
        about_schema = refused and response.says(_ABOUT_SCHEMA)
        if _format(request, way.mode) and (about_schema or (unroutable and schema_alone)):
            skip = () if response.says("minimum|maximum") else ("json_schema_without_bounds",)
            lower = self._modes.refused(request.schema, way.mode, skip)
            return response.adapted(f"Now asking by {lower}")
        return None

    def _version(self, response: Response) -> str:
        # A router names the host that answered, which can change within a run.
        model, host = text_at(response.body, "model"), text_at(response.body, "provider")
        model = self._behind_alias if self._behind_alias and model == self.name else model
        return f"{model} via {host}" if model and host else model


def _format(request: Request, mode: str) -> dict[str, Any]:
    """Gives the answer's format for the Responses API. It is empty if the prompt alone asks."""
    if not request.schema or mode == "prompt":
        return {}
    if mode == "json_object":
        return {"type": "json_object"}
    moved = ("minLength", "maxLength") if mode == "json_schema" else BOUNDS
    schema = respelled(describe_instead(request.schema, moved), respellings(request.schema))
    return {"type": "json_schema", "name": "answer", "strict": True, "schema": schema}


def _reply_in_error(response: Response) -> Reply | None:
    """Finds the refusal or the broken reply that some servers send as an error."""
    if not response.failed or response.status not in (400, 502):
        return None
    if response.is_about("prompt_refused"):
        return Reply("", "refused", refusal_category=text_at(response.error, "code"))
    if response.is_about("reply_cut_short"):
        return Reply("", "truncated")
    if response.is_about("reply_not_json"):
        # What the server rejected stays in `raw`: it is no answer, even if it could be read.
        return Reply("")
    return None


def _answered_in_its_thinking(reply: Reply) -> bool:
    """Tells whether the answer came as thinking, as in lmstudio-ai/lmstudio-bug-tracker#1773."""
    is_empty = reply.stop == "complete" and not reply.text.strip()
    return is_empty and reply.thinking.lstrip().startswith("{")


def _spelled_as_on_the_page(text: str, spellings: dict[str, str]) -> str:
    try:
        answer = json.loads(text)
        restored = respelled(answer, {sent: label for label, sent in spellings.items()})
    except (ValueError, RecursionError):
        return text
    return text if restored == answer else json.dumps(restored, ensure_ascii=False)


def _offer(names: list[str], given: str) -> str:
    if not names:
        return "Check the name."
    sentence = allowed(sorted(names), given)
    return sentence if len(sentence) < 500 else sentence[:500].rpartition(",")[0] + " and more."
