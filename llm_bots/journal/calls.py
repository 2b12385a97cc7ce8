"""The call log. A call is stored before it is sent, and its reply as soon as it arrives."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any, Literal

from sqlalchemy import and_, bindparam, func, select, tuple_

from llm_bots._base.pieces import last_message_alone
from llm_bots.journal import prompts
from llm_bots.journal.tables import calls
from llm_bots.otree_internals.database import execute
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


#: The calls for one form are a series. Those for a page's own form count from 1, and those for its
#: third turn from 3001, so that a call that is still on its way cannot take a later one's number.
ATTEMPTS_A_SERIES = 1000
#: Stands for the question to a pre-tester, beyond any real turn.
PRETEST_SERIES = 999
#: Stands for the calls that test whether a failure is the prompt's.
PROBE_SERIES = 998
#: Help for a person: their first request on a page has this series, and the next has the next.
HELP_SERIES = 900

# The log's error kinds beyond a provider's own. `sending/blame.py` assigns the last two.
RATE_LIMIT = "rate_limit"  # uses up no retry
DOUBTFUL = "doubtful"  # would have been final, but the model answers: the seat asks once more
OUTAGE = "outage"  # the account's or the service's

#: Among a call's `changes`, if its reply is used for a prompt that is no longer the same.
REWORDED = "the page has changed since this prompt was sent"
#: The `error` of a pending call for which the console raises the alarm. Its result replaces it.
OVERDUE = "The reply is overdue."


def is_for_help(series: int) -> bool:
    return HELP_SERIES <= series < PROBE_SERIES


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass
class Call:
    """One attempt. A trial call, made while a session is created, has no participant."""

    model: str
    messages: list[dict[str, Any]]
    session_code: str = ""
    participant_code: str = ""
    page_index: int = 0
    app: str = ""
    round_number: int | None = None
    page: str = ""
    attempt: int = 1
    #: The seat's stint when the call was made.
    stint: int = 0
    is_fallback: bool = False
    started_at: str = field(default_factory=now)
    #: Which explanations were asked for: `none`, `once` or `each`.
    explain: str = "none"
    #: The key under which each field was asked for, unless that was its own name.
    answer_keys: dict[str, str] | None = None
    outcome: Outcome = "pending"
    error_kind: str = ""
    error: str = ""
    sent: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    reply: str = ""
    thinking: str = ""
    raw: str = ""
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

    @property
    def key(self) -> tuple[str, int, int]:
        return self.participant_code, self.page_index, self.attempt

    @property
    def series(self) -> int:
        return self.attempt // ATTEMPTS_A_SERIES

    @property
    def purpose(self) -> str:
        if is_for_help(self.series):
            return "help"
        names = {0: "form" if self.participant_code else "trial", PRETEST_SERIES: "pretest"}
        return (names | {PROBE_SERIES: "probe"}).get(self.series, f"turn {self.series}")

    def note(self, result: Reply | CallError) -> None:
        """Take in what the provider gave. A complete reply counts as `answered` until read."""
        self.sent, self.raw = result.sent, result.raw
        for name, tokens in vars(result.usage).items():
            setattr(self, name, tokens)
        if isinstance(result, CallError):
            self.outcome, self.error = "error", str(result)
            self.error_kind = RATE_LIMIT if result.is_rate_limit else result.kind
            return
        self.outcome = "answered" if result.stop == "complete" else result.stop
        self.error = result.refusal_category
        self.reply, self.thinking = result.text, result.thinking
        self.model_version = result.model_version
        self.changes = [*self.changes, *result.changes]


def messages_of(request: Request) -> list[dict[str, Any]]:
    """An image is logged by its name. Its content is kept once, apart from the calls."""
    logged: list[dict[str, Any]] = [{"role": "system", "content": request.system}]
    for message in request.messages:
        logged.append({"role": message.role, "content": message.text})
        if message.images:
            logged[-1]["images"] = [{"name": i.name, "mark": i.mark} for i in message.images]
    return logged


_is_this_page = and_(
    calls.c.participant_code == bindparam("code"), calls.c.page_index == bindparam("index")
)
_INSERT = calls.insert()
_UPDATE = calls.update().where(and_(_is_this_page, calls.c.attempt == bindparam("number")))
_OF_PAGE = calls.select().where(_is_this_page).order_by(calls.c.attempt)
_TOO_LATE = (
    calls.update().where(and_(_is_this_page, calls.c.outcome == "answered")).values(outcome="late")
)
_LEFT_OVER = (
    calls.update()
    .where(and_(calls.c.participant_code == bindparam("code"), calls.c.outcome == "answered"))
    .values(outcome="late")
)
_TOTALS = [
    func.count().label("calls"),
    func.count(calls.c.cost_usd).label("priced"),
    *(
        func.coalesce(func.sum(calls.c[name]), 0).label(name)
        for name in ("input_tokens", "output_tokens", "cost_usd")
    ),
]
_BATCH_CALLS, _BATCH_BYTES = 200, 2_000_000
_KEY = (calls.c.participant_code, calls.c.page_index, calls.c.attempt)


def add(call: Call) -> None:
    execute(_INSERT, vars(call) | prompts.store(call.participant_code, json.dumps(call.messages)))


def save(call: Call, *only: str) -> None:
    """Store what has changed since `add`, or only the named fields."""
    names = only or [name for name in vars(call) if name != "messages"]
    values = {name: getattr(call, name) for name in names}
    execute(
        _UPDATE, code=call.participant_code, index=call.page_index, number=call.attempt, **values
    )


def of_page(participant_code: str, page_index: int, series: int = 0) -> list[Call]:
    rows = execute(_OF_PAGE, code=participant_code, index=page_index).fetchall()
    return list(_calls_in((row for row in rows if row.attempt // ATTEMPTS_A_SERIES == series), {}))


def _calls_in(rows: Iterable[Any], known: dict[str, str], *, whole: bool = True) -> Iterator[Call]:
    for row in rows:
        fields = dict(row)
        name, _ = fields.pop("prompt_name"), fields.pop("prompt_length")
        text = prompts.load(row.participant_code, name, known) if name else row.messages
        fields["messages"] = json.loads(text if whole else last_message_alone(text))
        yield Call(**fields)


def mark_late(participant_code: str, page_index: int) -> None:
    execute(_TOO_LATE, code=participant_code, index=page_index)


def mark_left_over(participant_code: str) -> None:
    """For a seat that has finished: no reply that it still holds will be submitted."""
    execute(_LEFT_OVER, code=participant_code)


def mark_interrupted(only: Call | None = None) -> None:
    """Mark this call as cut off if it is pending, or every such call, as a server starts."""
    names = ("participant_code", "page_index", "attempt", "stint") if only else ()
    is_meant = and_(calls.c.outcome == "pending", *(calls.c[n] == getattr(only, n) for n in names))
    execute(calls.update().where(is_meant).values(outcome="interrupted"))


def mark_overdue(call: Call) -> None:
    _change_if(call, ["pending"], error=OVERDUE)


def mark_superseded(call: Call) -> None:
    _change_if(call, ["answered", "late"], outcome="superseded")


def _change_if(call: Call, outcomes: list[Outcome], **values: str) -> None:
    is_meant = (column == value for column, value in zip(_KEY, call.key, strict=True))
    execute(calls.update().where(and_(*is_meant, calls.c.outcome.in_(outcomes))).values(**values))


def charged_usd(session_code: str) -> float:
    total = select([func.sum(calls.c.charged_usd)]).where(calls.c.session_code == session_code)
    return float(execute(total).scalar() or 0)


def count_rate_limited(session_code: str) -> int:
    refused = and_(calls.c.session_code == session_code, calls.c.error_kind == RATE_LIMIT)
    return int(execute(select([func.count()]).where(refused)).scalar())


def batch(after: Call | None, **of: str | None) -> list[Call]:
    """The next calls of a `session_code` or a `participant_code`, in a fixed order.

    They are few enough that a log of any length can be read in little memory.
    """
    return list(_calls_in(_next_rows(after, of), {}))


def _next_rows(after: Call | None, of: Mapping[str, str | None]) -> list[Any]:
    prompt = func.coalesce(calls.c.prompt_length, func.length(calls.c.messages))
    size = prompt + func.length(calls.c.raw)
    wanted = [calls.c[name] == value for name, value in of.items() if value]
    if after:
        last = tuple_(*after.key)
        wanted.append(tuple_(*_KEY) > last)
    sizes = execute(select([size]).where(and_(*wanted)).order_by(*_KEY).limit(_BATCH_CALLS))
    count = sum(total <= _BATCH_BYTES for total in accumulate(one for (one,) in sizes.fetchall()))
    query = calls.select().where(and_(*wanted)).order_by(*_KEY).limit(max(count, 1))
    return list(execute(query))


def totals(session_code: str) -> dict[str, Any]:
    """Counts of `calls` and of `priced` ones, and sums of tokens and known cost."""
    query = select(_TOTALS).where(calls.c.session_code == session_code)
    return dict(execute(query).first())


def last_error(session_code: str) -> str:
    """The provider's words on the session's latest failed call."""
    failed = and_(
        calls.c.session_code == session_code,
        calls.c.error_kind.in_(["transient", "overflow", "invalid", DOUBTFUL]),
    )
    query = select([calls.c.error]).where(failed).order_by(calls.c.started_at.desc()).limit(1)
    return str(execute(query).scalar() or "")


def by_seat(session_code: str) -> dict[str, dict[str, Any]]:
    """`totals` for each participant."""
    query = select([calls.c.participant_code, *_TOTALS]).where(calls.c.session_code == session_code)
    rows = execute(query.group_by(calls.c.participant_code))
    names = rows.keys()
    return {row[0]: dict(zip(names, row, strict=True)) for row in rows.fetchall()}


def of_seat(participant_code: str) -> Iterator[Call]:
    """Each has only the last message of its prompt."""
    last = None
    known: dict[str, str] = {}
    while rows := _next_rows(last, {"participant_code": participant_code}):
        for last in _calls_in(rows, known, whole=False):
            yield last
