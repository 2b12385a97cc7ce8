"""Reads a server's response without trusting its shape, and says what each failure means."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

from llm_bots._base.environment import how_to_correct
from llm_bots.providers.base import CallError, ErrorKind, Options
from llm_bots.providers.vendors import Topic, pattern_of, wait_named_in

_ABOUT_THE_CAP = r"max(imum)?.?(completion.|output.|new.)?tokens"
_NO_KEY = "Check its credentials. A profile sends a key only if it has a key_variable."
_NO_WORKSPACE = (
    "This key needs its workspace named. Put ANTHROPIC_WORKSPACE_ID=wrkspc_... in .env, with the "
    "id from Anthropic's console. A profile sends it by header_variables."
)


def dig(value: Any, *path: str | int) -> Any:
    """Gives `value[a][b]...`, or None where any step is missing or of another type."""
    for step in path:
        if isinstance(step, str) and isinstance(value, dict):
            value = value.get(step)
        elif isinstance(step, int) and isinstance(value, list) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def text_at(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def count_at(value: Any, *path: str | int) -> int | None:
    found = dig(value, *path)
    return found if type(found) is int and 0 <= found < 2**31 else None


def stated_cost(usage: Any) -> float | None:
    """Gives the dollars that a reply's `usage` says were billed, as OpenRouter's and xAI's do."""

    def amount(*path: str) -> float | None:
        found = dig(usage, *path)
        return float(found) if type(found) in (int, float) and 0 <= found < 1e18 else None

    if (ticks := amount("cost_in_usd_ticks")) is not None:
        return ticks / 1e10
    if (cost := amount("cost")) is None or not dig(usage, "is_byok"):
        return cost
    # With the user's own key at the host, `cost` is only the router's fee.
    upstream = amount("cost_details", "upstream_inference_cost")
    return None if upstream is None else cost + upstream


@dataclass(frozen=True)
class Response:
    http_status: int
    text: str
    #: With lower-case names.
    headers: Mapping[str, str] = field(default_factory=dict)
    #: The body of the call that it answers.
    asked: dict[str, Any] = field(default_factory=dict)

    @property
    def for_the_log(self) -> dict[str, Any]:
        """Gives the `sent` and the `raw` of the `Reply` or `CallError` that is made of it."""
        return {"sent": without_messages(self.asked), "raw": self.text}

    def adapted(self, change: str) -> CallError:
        """Makes the error which says that the provider will now ask in another way."""
        message = f"{change}. HTTP {self.status}: {self.message}"
        return CallError("adapted", message, **self.for_the_log)

    @cached_property
    def body(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            return None

    @cached_property
    def error(self) -> Any:
        """Finds the error object. Gemini wraps it in a list, and OpenRouter may use a choice."""
        places: list[tuple[str | int, ...]] = [("error",), (0, "error"), ("choices", 0, "error")]
        return next(filter(None, (dig(self.body, *place) for place in places)), None)

    @property
    def failed(self) -> bool:
        return self.http_status != 200 or self.error is not None

    @property
    def status(self) -> int:
        """Gives the HTTP status, or the one that an error inside a 200 stands for."""
        if self.http_status != 200 or self.error is None:
            return self.http_status
        if 400 <= (code := count_at(self.error, "code") or 0) < 600:
            return code
        return 400 if text_at(self.error, "type") == "invalid_request_error" else 502

    @cached_property
    def message(self) -> str:
        stated = text_at(self.error) or text_at(self.error, "message")
        return " ".join((stated or text_at(self.body, "message") or self.text).split())

    def says(self, pattern: str) -> bool:
        """Tells whether the error's message or one of its codes matches."""
        codes = [text_at(self.error, key) for key in ("type", "code", "param", "error_code")]
        codes += [text_at(self.error, "details", "error_code")]
        codes += [text_at(self.error, "metadata", "raw")]  # OpenRouter's upstream error
        return bool(re.search(pattern, " ".join([*codes, self.message[:2000]]), re.IGNORECASE))

    def is_about(self, topic: Topic) -> bool:
        """Tells whether the error has a vendor's known wording for this."""
        return self.failed and self.says(pattern_of(topic))

    @property
    def key_refused(self) -> bool:
        return self.status == 401 or (self.status in (400, 403) and self.is_about("bad_key"))

    @property
    def overflowed(self) -> bool:
        if self.status == 413:
            return not self.is_about("over_a_minutes_tokens")
        return self.status in (400, 422, 500) and self.is_about("overflow")

    @property
    def retry_after(self) -> float | None:
        for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            seconds = _seconds(self.headers.get(header, ""), unit)
            if seconds is not None and math.isfinite(seconds):
                return max(seconds, 0.0)
        return wait_named_in(self.text[:10_000]) if self.failed else None

    def refused_setting(self, options: Options) -> str:
        """Gives the session's setting that this error is about, with its value."""
        settings = (
            ("llm_temperature", options.temperature, "temperature"),
            ("llm_effort", options.effort, r"effort|think|reasoning(?!.model)"),
            ("llm_thinking_budget", options.thinking_budget, "think|budget"),
            ("llm_probabilities", options.probabilities or None, r"log.?prob"),
            ("llm_max_tokens", options.max_tokens, _ABOUT_THE_CAP),
        )
        for key, value, pattern in settings:
            if self.status in (400, 422) and value is not None and self.says(pattern):
                return f"{key}={value!r}"
        return ""

    def verdict(self, options: Options, key_variable: str = "") -> tuple[ErrorKind, str]:
        """Says what kind of failure this is, with a message that has the fix."""
        said = f"HTTP {self.status}: {self.message}"
        if self.key_refused:
            fix = how_to_correct(key_variable) if key_variable else _NO_KEY
            return "fatal", f"The server refused the key. {fix} {said}"
        if self.status == 402 or (self.status < 500 and self.is_about("empty_account")):
            return "fatal", f"The account has no credit left, or is at its limit. {said}"
        if self.status < 500 and self.is_about("needs_workspace"):
            return "fatal", f"{_NO_WORKSPACE} {said}"
        if self.overflowed:
            return "overflow", f"The prompt does not fit the model. Shorten llm_memory. {said}"
        if self.status in (413, 429) and self.is_about("over_a_minutes_tokens"):
            return "fatal", (
                f"One prompt and llm_max_tokens={options.max_tokens} together are more than the "
                "account's limit of tokens a minute. Lower llm_max_tokens, or have the vendor "
                f"raise the limit. {said}"
            )
        if self.status in (408, 409, 429) or self.status >= 500:
            return "transient", said
        if 300 <= self.status < 400:
            return "fatal", (
                f"The server redirects to {self.headers.get('location', 'another address')}, "
                "and a key is never sent on. If you trust that address, set it as the base URL."
            )
        if setting := self.refused_setting(options):
            return "fatal", f"{setting}: the model refuses this. Change it, or unset it. {said}"
        if self.is_about("unroutable"):
            return "fatal", f"No host takes this llm_temperature, llm_effort or schema_mode. {said}"
        # OpenRouter answers 403 to a single prompt that its moderation flags.
        denied = self.status == 403 and not self.is_about("flagged")
        if denied or self.status in (404, 405, 410) or self.is_about("unknown_model"):
            return "fatal", f"Check llm_model, the address and the key's rights. {said}"
        return "invalid", said


def without_messages(body: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in body.items() if key not in ("messages", "system", "input")}


def _seconds(value: str, unit: float) -> float | None:
    try:
        return float(value) * unit
    except ValueError:
        pass
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
