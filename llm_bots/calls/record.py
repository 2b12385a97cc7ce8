"""Defines the record of one call to a model, as every log keeps it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from llm_bots.providers.base import CallError, Reply, Request

Outcome = Literal[
    "pending",  # sent, and no reply yet
    "interrupted",  # the lab stopped waiting before the reply came
    "error",  # no reply: see `error_kind`
    "refused",
    "truncated",
    "unreadable",
    "answered",  # readable, and not yet submitted
    "rejected",  # by the page's own validation
    "late",  # the page had moved on
    "superseded",  # another call for the same form was answered first
    "accepted",
]
NO_REPLY = ("pending", "interrupted", "error")
UNUSABLE = ("refused", "truncated", "unreadable", "rejected")

#: What a study does with a call, beyond logging it.
State = Literal[
    "",
    "queued",  # for the next batch, and not yet sent
    "batched",
    "reusable",  # the seat gets this result whenever it asks the same again
]

# The log's error kinds beyond a provider's own. `blame.py` assigns the last two.
RATE_LIMIT = "rate_limit"  # uses up no retry
DOUBTFUL = "doubtful"  # would have been final, but the model answers: the seat asks once more
OUTAGE = "outage"  # the account's or the service's

#: Among a call's `changes`, if its reply is used for a prompt that is no longer the same.
REWORDED = "the page has changed since this prompt was sent"
#: The `error` of a pending call for which the console raises the alarm. Its result replaces it.
OVERDUE = "The reply is overdue."


class Series(NamedTuple):
    """Says what some calls on a page are for. The attempts of each series count from 1."""

    purpose: str
    #: The number of a turn, or of a person's request for help.
    turn: int = 0

    @classmethod
    def of_turn(cls, number: int) -> "Series":
        """Gives the series of a turn, or for 0 that of the page's own form."""
        return cls(f"turn {number}", number) if number else FORM

    @classmethod
    def of_help(cls, number: int) -> "Series":
        return cls(HELP, number)


HELP = "help"
FORM = Series("form")
PRETEST = Series("pretest")
JUDGE = Series("judge")
#: Finds out whether a model takes the settings, before a session is created.
TRIAL = Series("trial")
#: Finds out whether a failure is the prompt's.
PROBE = Series("probe")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass
class Call:
    """Records one request to a provider. A trial's or a judge's call has no participant."""

    model: str
    messages: list[dict[str, Any]]
    id: str = field(default_factory=lambda: uuid4().hex)
    session_code: str = ""
    participant_code: str = ""
    id_in_session: int | None = None
    page_index: int = 0
    app: str = ""
    round_number: int | None = None
    page: str = ""
    purpose: str = FORM.purpose
    turn: int = 0
    attempt: int = 1
    #: The seat's stint when the call was made.
    stint: int = 0
    is_fallback: bool = False
    started_at: str = field(default_factory=now)
    #: Which explanations were asked for: `none`, `once` or `each`.
    explain: str = "none"
    #: The key under which each field was asked for, unless that was its own name.
    answer_keys: dict[str, str] | None = None
    #: Names the question, so that a later start can find its reply.
    digest: str = ""
    #: The request's schema, options and seed, where a later start or a reader needs them.
    request: dict[str, Any] | None = None
    state: State = ""
    batch: int | None = None
    outcome: Outcome = "pending"
    error_kind: str = ""
    error: str = ""
    sent: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    reply: str = ""
    thinking: str = ""
    raw: str = ""
    probabilities: list[list[Any]] | None = None
    valid_share: float | None = None
    model_version: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    #: What counts against the budget: the cost, or the most it could be while that is unknown.
    charged_usd: float = 0.0
    latency_seconds: float | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Call":
        """Reads a row of a log, which may have fewer columns or more."""
        return cls(**{name: row[name] for name in FIELDS if name in row})

    @property
    def series(self) -> Series:
        return Series(self.purpose, self.turn)

    @property
    def is_test(self) -> bool:
        """Tells whether the call only finds out if the model answers, whatever it may say."""
        return self.series in (TRIAL, PROBE)

    def note(self, result: Reply | CallError) -> None:
        """Takes in what the provider gave. A complete reply counts as `answered` until read."""
        self.sent, self.raw = result.sent, result.raw
        self.model_version = result.model_version
        for name, tokens in vars(result.usage).items():
            if name.endswith("_tokens"):
                setattr(self, name, tokens)
        if isinstance(result, CallError):
            self.outcome, self.error = "error", str(result)
            self.error_kind = RATE_LIMIT if result.is_rate_limit else result.kind
            return
        self.outcome = "answered" if result.stop == "complete" else result.stop
        if self.is_test:
            self.outcome = "accepted"
        self.error = result.refusal_category
        self.reply, self.thinking = result.text, result.thinking
        self.probabilities, self.valid_share = result.probabilities, result.valid_share
        self.changes = [*self.changes, *result.changes]


FIELDS = tuple(each.name for each in fields(Call))


def messages_of(request: Request) -> list[dict[str, Any]]:
    """Gives a request's prompt as it is logged. An image is named, and its content kept apart."""
    logged: list[dict[str, Any]] = [{"role": "system", "content": request.system}]
    for message in request.messages:
        logged.append({"role": message.role, "content": message.text})
        if message.images:
            logged[-1]["images"] = [{"name": i.name, "mark": i.mark} for i in message.images]
    return logged


def beside_prompt(request: Request) -> dict[str, Any]:
    """Gives the rest of a request, for `Call.request`."""
    return {"schema": request.schema, "options": request.options.as_json(), "seed": request.seed}
