"""Calls `ollama:` by Ollama's own API, as its /v1 cannot set the window and cuts prompts unsaid."""

from typing import Any

from llm_bots.providers import probabilities, settings
from llm_bots.providers.base import (
    TOKENS_AN_IMAGE,
    CallError,
    Message,
    Options,
    Reply,
    Request,
    Usage,
)
from llm_bots.providers.limits import positive_variable
from llm_bots.providers.profiles import Profile
from llm_bots.providers.remote import (
    CONNECT_SECONDS,
    RemoteProvider,
    response_from,
    stop_reading_if_huge,
)
from llm_bots.providers.response import Response, count_at, dig, text_at
from llm_bots.providers.schemas import SchemaModes, changes_in

EFFORTS = ("none", "low", "medium", "high")
SMALLEST_WINDOW = 4096
# Few, since tables of numbers take far more tokens than prose.
BYTES_PER_TOKEN = 2


class OllamaProvider(RemoteProvider):
    prefix = "ollama"
    default_address = "http://127.0.0.1:11434"
    address_variable = "OLLAMA_HOST"
    gives_probabilities = True

    def configure(self, profile: Profile) -> None:
        super().configure(profile)
        self.free = not self.key_variable and not self.name.endswith(("-cloud", ":cloud"))
        # Ollama queues the rest, and their deadlines would run meanwhile.
        self.max_concurrent = positive_variable("OLLAMA_NUM_PARALLEL", unset="0") or 1
        self._modes = SchemaModes(("json_schema", "json_object", "prompt"), profile.schema_mode)
        self._window = SMALLEST_WINDOW
        self._facts: Any = None

    def address_from_environment(self) -> str:
        """Reads OLLAMA_HOST. That is also the server's own setting, so it may be just `0.0.0.0`."""
        address = super().address_from_environment().rstrip("/")
        if "://" not in address:
            host, slash, path = address.partition("/")
            host = f"127.0.0.1{host}" if host.startswith(":") else host
            port = "" if host.rpartition(":")[2].isdecimal() and ":" in host else ":11434"
            address = f"http://{host}{port}{slash}{path}"
        return address.replace("//0.0.0.0", "//127.0.0.1")

    def make_client(self) -> Any:
        import httpx

        return httpx.AsyncClient(
            base_url=self.address,
            headers=(self.key_headers() if self.key else {}) | self.headers,
            event_hooks={"response": [stop_reading_if_huge]},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
            trust_env=not self.on_this_computer,
        )

    async def send(self, path: str, body: dict[str, Any] | None = None) -> Response:
        client = await self.client()
        import httpx

        try:
            response = await client.request("GET" if body is None else "POST", path, json=body)
        except httpx.RequestError as error:
            raise self.lost_connection(error) from None
        return response_from(response)

    async def check(self, options: Options) -> None:
        self._check_options(options)
        response = await self._describe_model()
        if response.status == 404 and self.profile.check_model:
            if not response.says("model"):
                raise self.model_error(f"{self.address} is not Ollama's address. Leave out /v1.")
            raise self.model_error(f"Ollama has no such model. Run: ollama pull {self.name}")
        abilities = dig(self._facts, "capabilities")
        if isinstance(abilities, list) and "thinking" not in abilities:
            settings.check_effort(options, self.spec, ["none"])
        settings.refuse_merged_effort(options, self.spec, EFFORTS, f"ollama/{self._architecture}")

    async def complete(self, request: Request) -> Reply:
        self._check_options(request.options)
        if self._facts is None:
            await self._describe_model(must_answer=False)
        mode = self._modes.of(request.schema)
        body = self._body(request, mode)
        window = body["options"]["num_ctx"]
        response = await self.post("/api/chat", body)
        read = count_at(response.body, "prompt_eval_count")
        usage = Usage(read, count_at(response.body, "eval_count"))
        if response.failed or dig(response.body, "done") is not True:
            adapted = self._adapt(request, response, mode)
            raise adapted or self.failure(response, request.options, usage)
        if (read or 0) + (usage.output_tokens or 0) >= window:
            # The reply ran into the window's end, and an older Ollama forgets the start.
            raise CallError(
                "adapted" if self._widen(window) else "overflow",
                f"The prompt and the reply filled the window of {window:,} tokens.",
                usage=usage,
                **response.for_the_log,
            )
        changes = changes_in(mode, request.schema)
        if body.get("think") is True:
            changes += ("thinking on, in place of an effort level",)
        reply = Reply(
            text=text_at(response.body, "message", "content"),
            stop="truncated" if text_at(response.body, "done_reason") == "length" else "complete",
            model_version=text_at(response.body, "model"),
            usage=usage,
            thinking=text_at(response.body, "message", "thinking"),
            changes=changes,
            **response.for_the_log,
        )
        return probabilities.drawn_from(dig(response.body, "logprobs"), reply, request, {})

    def _check_options(self, options: Options) -> None:
        settings.check_temperature(options, self.spec, highest=2)
        settings.check_effort(options, self.spec, EFFORTS)
        settings.refuse_thinking_budget(options, self.spec)
        probabilities.check_for_a_server(options, self.spec)

    async def _describe_model(self, must_answer: bool = True) -> Response:
        ask = self.look_up if must_answer else self.send
        response = await ask("/api/show", {"model": self.name})
        if not response.failed:
            # The rest is the licence and a list of tensors.
            self._facts = {key: dig(response.body, key) for key in ("model_info", "capabilities")}
        # Ollama drops an image without a word if the model cannot see.
        abilities = dig(self._facts, "capabilities") or ()
        self.sees_images = self.profile.images and "vision" in abilities
        return response

    @property
    def _architecture(self) -> str:
        return text_at(self._facts, "model_info", "general.architecture")

    @property
    def _largest_window(self) -> int:
        return count_at(self._facts, "model_info", f"{self._architecture}.context_length") or 2**17

    @property
    def _fixed_window(self) -> int | None:
        return count_at(self.profile.options, "options", "num_ctx")

    def _window_for(self, request: Request) -> int:
        """Chooses the window. Each change reloads the model, so it only grows, and by doubling."""
        texts = (request.system, *(message.text for message in request.messages))
        needed = sum(len(text.encode()) for text in texts) // BYTES_PER_TOKEN
        needed += TOKENS_AN_IMAGE * len(request.images) * self.sees_images
        while self._window < min(needed + request.options.max_tokens, self._largest_window):
            self._window *= 2
        return min(self._fixed_window or self._window, self._largest_window)

    def _widen(self, too_small: int) -> bool:
        if self._fixed_window or too_small >= self._largest_window:
            return False
        self._window = max(self._window, 2 * too_small)
        return True

    def _body(self, request: Request, mode: str) -> dict[str, Any]:
        options = request.options
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [self._message(each) for each in request.messages]
        body: dict[str, Any] = {
            "model": self.name,
            "messages": messages,
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {
                "num_ctx": self._window_for(request),
                "num_predict": options.max_tokens,
                "seed": request.seed % 2**31,
            },
        }
        temperature, further = probabilities.asked_of_a_server(request)
        body |= further
        if temperature is not None:
            body["options"]["temperature"] = temperature
        if options.effort is not None:
            has_levels = self._architecture == "gptoss"
            body["think"] = options.effort != "none" and (options.effort if has_levels else True)
        if request.schema and mode != "prompt":
            body["format"] = request.schema if mode == "json_schema" else "json"
        return self.with_profile_options(body)

    def _message(self, message: Message) -> dict[str, Any]:
        if not (self.sees_images and message.images):
            return {"role": message.role, "content": message.text}
        # Ollama takes the images as a list beside the text, so their marks come in that order.
        text = "\n".join([*(image.mark for image in message.images), "", message.text])
        return {"role": message.role, "content": text, "images": [i.base64 for i in message.images]}

    def _adapt(self, request: Request, response: Response, mode: str) -> CallError | None:
        if response.overflowed:
            widened = self._widen(response.asked["options"]["num_ctx"])
            return response.adapted("Now asking for a larger window") if widened else None
        about_schema = response.status in (400, 500) and response.says(r"\bformat|schema|grammar")
        if "format" in response.asked and about_schema:
            lower = self._modes.refused(request.schema, mode)
            return response.adapted(f"Now asking by {lower}")
        return None
