"""Counts for the console what a session has lost so far."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import and_, exists, func, or_, select

from llm_bots.calls.record import HELP, RATE_LIMIT
from llm_bots.journal.tables import calls, decisions, helps, messages
from llm_bots.otree_internals.database import fetch

_LATEST_ERRORS = 200


@dataclass(frozen=True)
class Loss:
    """Says who is affected, by their participant's code, and how often each reason applies."""

    codes: set[str]
    reasons: Counter[str]


def missing_decisions(session_code: str) -> Loss:
    is_missing = and_(decisions.c.decided_by == "missing", decisions.c.is_decision)
    return _counted(decisions.c.missing_reason, session_code, is_missing)


def missing_turns(session_code: str) -> Loss:
    """Counts the turns in a chat or on a live page for which a machine had no answer."""
    is_missing = and_(messages.c.decided_by == "missing", messages.c.missing_reason != "turn_limit")
    return _counted(messages.c.missing_reason, session_code, is_missing)


def failed_help(session_code: str) -> Loss:
    """Counts the help that failed, or that was still under way when the person decided."""
    has_decided = exists().where(
        and_(
            decisions.c.participant_code == helps.c.participant_code,
            decisions.c.page_index == helps.c.page_index,
        )
    )
    is_lost = or_(helps.c.state == "failed", and_(helps.c.state == "wanted", has_decided))
    return _counted(helps.c.reasoning, session_code, is_lost, if_none="late")


def help_errors(session_code: str) -> list[tuple[str, bool, str]]:
    """Lists the errors of help that was not given, with whose it is and if it is still wanted."""
    query = select([helps.c.participant_code, helps.c.state, calls.c.model, calls.c.error]).where(
        and_(
            helps.c.session_code == session_code,
            or_(helps.c.state == "wanted", helps.c.state == "failed"),
            calls.c.participant_code == helps.c.participant_code,
            calls.c.page_index == helps.c.page_index,
            calls.c.purpose == HELP,
            calls.c.turn == helps.c.number,
            calls.c.outcome == "error",
            calls.c.error_kind.notin_([RATE_LIMIT, "adapted"]),
        )
    )
    rows = fetch(query.order_by(calls.c.started_at.desc()).limit(_LATEST_ERRORS))
    return [(code, state == "wanted", f"{model}: {error}") for code, state, model, error in rows]


def _counted(reason: Any, session_code: str, condition: Any, if_none: str = "unseen") -> Loss:
    columns = reason.table.c
    alike = [columns.participant_code, reason]
    query = select([*alike, func.count()]).where(columns.session_code == session_code)
    loss = Loss(set(), Counter())
    for code, why, count in fetch(query.where(condition).group_by(*alike)):
        loss.codes.add(code)
        loss.reasons[why or if_none] += count
    return loss
