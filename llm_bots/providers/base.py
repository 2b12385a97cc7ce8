"""Defines the contract between a seat and a provider."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal

#: More than the usual models count for one image.
TOKENS_AN_IMAGE = 5000


@dataclass(frozen=True)
class Image:
    #: Its file's name in the exports: a digest, then `.png` or `.jpeg`.
    name: str
    base64: str = field(repr=False)
    #: What stands for it in the message's text.
    mark: str = ""

    @property
    def format(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    text: str
    #: A provider that cannot see ignores them: the text has their alt text.
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Options:
    """Says how a model is asked. `None` is not sent."""

    max_tokens: int
    temperature: float | None = None
    effort: str | None = None
    thinking_budget: int | None = None
    #: Whether a closed question's reply is to come with the probability of every answer.
    probabilities: bool = False

    def as_json(self) -> dict[str, Any]:
        """Gives the options as they are stored, and hashed to find a stored reply."""
        return {key: value for key, value in vars(self).items() if value is not False}


@dataclass(frozen=True)
class Request:
    system: str
    messages: tuple[Message, ...]
    #: JSON Schema of the answer. The messages describe it too, for servers that take none.
    schema: dict[str, Any] | None
    options: Options
    #: Drawn from the session's seed for this seat, page and attempt.
    seed: int

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]


@dataclass(frozen=True)
class Usage:
    """Counts tokens, where reported. Input includes the cached, and output the reasoning."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    #: What the server says that the call has cost. It comes before any list of prices.
    cost_usd: float | None = None
    #: The speed of service that it says it gave, such as `priority`, which has prices of its own.
    tier: str = ""


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Literal["complete", "truncated", "refused"] = "complete"
    model_version: str = ""
    usage: Usage = Usage()
    #: The provider's summary of the model's thinking.
    thinking: str = ""
    refusal_category: str = ""
    #: The request's body as it was sent, less the messages.
    sent: dict[str, Any] = field(default_factory=dict)
    #: The response's body.
    raw: str = ""
    #: Each way in which the call differs from what was asked for, in a few words.
    changes: tuple[str, ...] = ()
    #: Pairs of a possible answer and its probability, from which `text` was drawn.
    probabilities: list[list[Any]] | None = None
    #: How much of the model's probability, at temperature 1, fell on valid answers.
    valid_share: float | None = None


ErrorKind = Literal[
    "transient",  # worth trying again after a pause
    "adapted",  # the provider has changed how it asks: try again at once
    "overflow",  # the prompt does not fit the model's window
    "invalid",  # the server will not take this request
    "fatal",  # no request can succeed: a bad key, an empty account, an unknown model
]


class CallError(Exception):
    """Says why a call gave no reply.

    `status` is the HTTP status, if there was one: 429 makes the lab slow down and wait.
    `may_be_billed` makes a budget count the call at its most, unless `usage` gives its cost.
    By default that holds for a `transient` error with no status, such as a broken connection.
    """

    def __init__(
        self,
        kind: ErrorKind,
        message: str,
        *,
        retry_after: float | None = None,
        sent: dict[str, Any] | None = None,
        raw: str = "",
        usage: Usage | None = None,
        status: int | None = None,
        may_be_billed: bool | None = None,
        model_version: str = "",
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        self.sent = sent or {}
        self.raw = raw
        self.usage = usage or Usage()
        self.status = status
        self.model_version = model_version
        was_lost = kind == "transient" and status is None and retry_after is None
        self.may_be_billed = was_lost if may_be_billed is None else may_be_billed

    @classmethod
    def of_reply(cls, reply: Reply, message: str) -> "CallError":
        """Makes the error for a reply which shows that none of this model's can be used."""
        return cls(
            "fatal",
            message,
            sent=reply.sent,
            raw=reply.raw,
            usage=reply.usage,
            may_be_billed=True,
            model_version=reply.model_version,
        )

    @property
    def is_rate_limit(self) -> bool:
        return self.kind == "transient" and self.status == 429


class Provider(ABC):
    """Calls one model on one server. Making one is cheap, and touches neither network nor SDK."""

    #: Whether a trial call is needed to learn if the model takes a temperature or an effort.
    needs_trial_call = True
    #: Simultaneous calls to this server, unless the user sets a limit.
    max_concurrent = 250
    #: Whether calls cost nothing.
    free = False
    #: Whether the server is known to refuse a prompt that is too long, and never to cut it.
    refuses_overflow = False
    #: Whether `complete` sends the messages' images.
    sees_images = False
    #: Whether `complete` heeds `Options.probabilities`.
    gives_probabilities = False
    #: The server's address. Models with the same prefix and address share their limits.
    address = ""
    #: The seller's id in genai-prices, such as `openai`.
    seller = ""
    #: Keys, to be struck from all that is logged or shown.
    secrets: tuple[str, ...] = ()

    def __init__(self, name: str) -> None:
        self.name = name

    async def prepare(self) -> None:
        """Do slow set-up, such as loading weights. It precedes every call and has no deadline."""
        return

    async def check(self, options: Options) -> None:  # noqa: B027
        """Raise `SettingError` if the key, the model or an option is wrong. Spend no tokens."""

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Send exactly one request, or raise `CallError`."""

    async def complete_within(self, request: Request, seconds: float) -> Reply:
        """Send one request, or raise `TimeoutError` once it has taken so long."""
        async with asyncio.timeout(seconds):
            return await self.complete(request)

    def activity(self) -> str:
        """Says what work is being done between replies, in words for a progress line."""
        return ""

    async def close(self) -> None:  # noqa: B027
        """Release connections."""
