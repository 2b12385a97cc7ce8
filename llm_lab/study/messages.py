"""Defines what the run and its workers say. Workers play pages, and the run makes every call."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from llm_bots.calls.record import Call
from llm_bots.providers.base import Image, Message, Options, Request

Json = dict[str, Any]

#: The fields of a `Call` that come from making it.
RESULT_FIELDS = (
    *("started_at", "outcome", "error_kind", "error", "sent", "changes", "reply", "thinking"),
    *("raw", "model_version", "input_tokens", "output_tokens", "cache_read_tokens"),
    *("cache_write_tokens", "reasoning_tokens", "cost_usd", "latency_seconds"),
    *("probabilities", "valid_share"),
)
_PLACE = ("session_code", "id_in_session", "page_index", "purpose", "turn", "attempt")


@dataclass(frozen=True)
class SessionJob:
    session_code: str
    config: str
    changes: Json
    participants: int
    seed: int
    prompt_hash: str
    #: The session's SQLite file. Empty keeps it in memory.
    database: str
    is_replay: bool
    #: Only to check stored replies against today's pages.
    is_rehearsal: bool = False


@dataclass(frozen=True)
class Ask:
    """Describes one attempt of one seat. Two seats never share a reply, whatever they ask."""

    #: The fields of the `Call`, before it is made.
    fields: Json
    schema: Json | None
    options: Json
    seed: int
    seconds: float
    retries: int
    #: The content of the images that the messages name.
    images: dict[str, str] = field(default_factory=dict)
    has_timer: bool = False
    #: The error kind of each of the seat's earlier calls to this model on the page.
    earlier_errors: list[str] = field(default_factory=list)

    @property
    def model(self) -> str:
        return str(self.fields["model"])

    @cached_property
    def digest(self) -> str:
        asked = [self.model, self.fields["messages"], self.schema, self.options]
        return hashlib.sha256(json.dumps(asked).encode()).hexdigest()

    def call(self) -> Call:
        return replace(Call(**self.fields), digest=self.digest)

    def call_for_later(self) -> Call:
        """Gives the call with all that a later start needs to send it and read its result."""
        request = {k: v for k, v in self.as_json().items() if k not in ("fields", "images")}
        return replace(self.call(), request=request)

    def request(self) -> Request:
        system, *messages = self.fields["messages"]
        messages = tuple(Message(t["role"], t["content"], self._images_in(t)) for t in messages)
        return Request(system["content"], messages, self.schema, Options(**self.options), self.seed)

    def image_names(self) -> list[str]:
        return [image["name"] for m in self.fields["messages"] for image in m.get("images", ())]

    def _images_in(self, message: Json) -> tuple[Image, ...]:
        named = message.get("images", ())
        return tuple(Image(each["name"], self.images[each["name"]], each["mark"]) for each in named)

    def as_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if name != "digest"}


@dataclass(frozen=True)
class Delivery:
    #: The call's `RESULT_FIELDS`, or `None` if the page is to time out.
    result: Json | None = None
    #: How long to pause after a passing error. `None` leaves it to the seat.
    retry_after: float | None = 0
    #: The reply will come in a batch, so the seat can go no further for now.
    is_deferred: bool = False


def place_of(call: Mapping[str, Any]) -> Json:
    """Gives the fields that tell a call from all others of its study, whatever it asks."""
    return {name: call[name] for name in _PLACE}


def result_of(call: Call) -> Json:
    return {name: getattr(call, name) for name in RESULT_FIELDS}
