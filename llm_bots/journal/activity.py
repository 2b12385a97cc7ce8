"""Says what each seat's calls are doing at the moment, for the console."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import and_, exists, not_, select

from llm_bots.calls.record import HELP, OVERDUE
from llm_bots.journal.tables import calls
from llm_bots.otree_internals.database import execute
from llm_bots.otree_internals.participants import PageProgress

#: From this age on, the console shows that a call has had no reply, and Retry for all gives it up.
SLOW_SECONDS = 10

_other = calls.alias("other")
_FORM_IS_ANSWERED = exists().where(
    and_(
        _other.c.participant_code == calls.c.participant_code,
        _other.c.page_index == calls.c.page_index,
        _other.c.turn == calls.c.turn,
        _other.c.purpose == calls.c.purpose,
        _other.c.outcome == "accepted",
    )
)


@dataclass(frozen=True)
class Activity:
    page: str
    page_index: int
    model: str
    is_for_help: bool
    outcome: str
    error: str
    #: In seconds since the epoch.
    started_at: float
    latency: float

    @property
    def seconds(self) -> float:
        return time.time() - self.started_at

    @property
    def is_overdue(self) -> bool:
        return self.error == OVERDUE

    @property
    def is_slow(self) -> bool:
        return self.is_overdue or self.seconds >= SLOW_SECONDS


def awaited_calls(session_code: str, progress: Mapping[str, PageProgress]) -> dict[str, Activity]:
    """Gives each participant's oldest call with no reply that their open form still needs."""
    is_open = and_(calls.c.outcome == "pending", not_(_FORM_IS_ANSWERED))
    return {
        code: call
        for code, call in reversed(_listed(session_code, is_open))
        if code in progress and progress[code].page_index == call.page_index
    }


def failed_calls(session_code: str) -> dict[str, Activity]:
    """Gives each participant's latest call that went wrong."""
    is_fine = calls.c.outcome.in_(["pending", "answered", "accepted", "superseded"])
    return dict(_listed(session_code, not_(is_fine)))


def failing_calls(session_code: str, progress: Mapping[str, PageProgress]) -> dict[str, Activity]:
    """Gives the latest error of each participant whose open form has met errors for a while."""
    is_open = and_(calls.c.outcome == "error", not_(_FORM_IS_ANSWERED))
    errors = [
        (code, call)
        for code, call in _listed(session_code, is_open)
        if code in progress and progress[code].page_index == call.page_index
    ]
    first, last = dict(reversed(errors)), dict(errors)
    return {
        code: call
        for code, call in last.items()
        if call.started_at + call.latency - first[code].started_at >= SLOW_SECONDS
    }


def _listed(session_code: str, condition: Any) -> list[tuple[str, Activity]]:
    names = ("participant_code", "page", "page_index", "model", "purpose", "outcome", "error")
    query = select(
        [*(calls.c[name] for name in names), calls.c.started_at, calls.c.latency_seconds]
    )
    query = query.where(and_(calls.c.session_code == session_code, condition))
    return [
        (
            code,
            Activity(
                page,
                index,
                model,
                purpose == HELP,
                outcome,
                error,
                datetime.fromisoformat(started_at).timestamp(),
                latency or 0,
            ),
        )
        for code, page, index, model, purpose, outcome, error, started_at, latency in execute(
            query.order_by(calls.c.started_at)
        )
    ]


def abandon_pending_calls(participant_code: str) -> None:
    """Has the seat ask again at once. A reply that still comes counts, if it is the first."""
    is_awaited = and_(calls.c.participant_code == participant_code, calls.c.outcome == "pending")
    execute(calls.update().where(is_awaited).values(outcome="interrupted"))
