"""Says what each seat's calls are doing at the moment, for the console."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import and_, exists, not_

from llm_bots.calls.record import OVERDUE
from llm_bots.journal.calls import calls
from llm_bots.journal.tables import Rows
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


class Activity(NamedTuple):
    page: str
    page_index: int
    model: str
    purpose: str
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
    return dict(reversed(_on_open_forms(session_code, progress, "pending")))


def failed_calls(session_code: str) -> dict[str, Activity]:
    """Gives each participant's latest call that went wrong."""
    is_fine = calls.c.outcome.in_(["pending", "answered", "accepted", "superseded"])
    return dict(_listed(session_code, not_(is_fine)))


def failing_calls(session_code: str, progress: Mapping[str, PageProgress]) -> dict[str, Activity]:
    """Gives the latest error of each participant whose open form has met errors for a while."""
    errors = _on_open_forms(session_code, progress, "error")
    first, last = dict(reversed(errors)), dict(errors)
    return {
        code: call
        for code, call in last.items()
        if call.started_at + call.latency - first[code].started_at >= SLOW_SECONDS
    }


def _listed(session_code: str, condition: Any) -> list[tuple[str, Activity]]:
    names = ("participant_code", "page", "page_index", "model", "purpose", "outcome", "error")
    rows = Rows[Any](calls, order_by=calls.c.started_at).where(condition)
    found = rows.select(*names, "started_at", "latency_seconds", session_code=session_code)
    return [
        (code, Activity._make([*more, datetime.fromisoformat(at).timestamp(), latency or 0]))
        for code, *more, at, latency in found
    ]


def _on_open_forms(
    session_code: str, progress: Mapping[str, PageProgress], outcome: str
) -> list[tuple[str, Activity]]:
    """Lists the calls with this outcome whose form is still open and unanswered, oldest first."""
    found = _listed(session_code, and_(calls.c.outcome == outcome, not_(_FORM_IS_ANSWERED)))
    return [
        (c, call)
        for c, call in found
        if c in progress and progress[c].page_index == call.page_index
    ]
