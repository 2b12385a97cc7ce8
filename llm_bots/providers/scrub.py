"""Makes what a server said fit to store: no keys, and not huge."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from llm_bots.providers.base import CallError, Reply

LONGEST_TEXT = 200_000
LONGEST_RAW = 500_000
LONGEST_MESSAGE = 1_000
# Anything shorter is a placeholder such as "none", and striking it would damage replies.
SHORTEST_KEY = 8

# OpenAI quotes both ends of a wrong key.
_MASKED_KEY = re.compile(r"\bsk-[\w-]{0,20}\*{3,}[\w-]{0,8}")


class Scrubber:
    def __init__(self, secrets: Iterable[str]) -> None:
        keys = {secret for secret in secrets if len(secret) >= SHORTEST_KEY}
        escaped_in_json = {key.replace("/", "\\/") for key in keys}
        self._secrets = sorted(keys | escaped_in_json, key=len, reverse=True)

    def text(self, text: str, longest: int = LONGEST_TEXT) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        if len(text) > longest:
            text = text[:longest] + "…"
        return _MASKED_KEY.sub("[key]", text) if "***" in text else text

    def reply(self, reply: Reply) -> Reply:
        if len(reply.text) > LONGEST_TEXT:
            cut = f"reply cut at {LONGEST_TEXT:,} characters"
            reply = replace(reply, stop="truncated", changes=(*reply.changes, cut))
        return replace(
            reply,
            text=self.text(reply.text),
            thinking=self.text(reply.thinking),
            model_version=self.text(reply.model_version, 200),
            refusal_category=self.text(reply.refusal_category, 200),
            sent=self._nested(reply.sent),
            raw=self.text(reply.raw, LONGEST_RAW),
        )

    def error(self, error: CallError) -> CallError:
        return CallError(
            error.kind,
            self.text(str(error), LONGEST_MESSAGE),
            retry_after=error.retry_after,
            sent=self._nested(error.sent),
            raw=self.text(error.raw, LONGEST_RAW),
            usage=error.usage,
            status=error.status,
            may_be_billed=error.may_be_billed,
            model_version=self.text(error.model_version, 200),
        )

    def _nested(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._nested(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._nested(inner) for inner in value]
        if value is None or isinstance(value, int | float):
            return value
        return self.text(str(value))
