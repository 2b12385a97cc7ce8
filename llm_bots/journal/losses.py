"""Counts for the console what a session has lost so far."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import and_, exists, or_, select

from llm_bots.calls.record import HELP, RATE_LIMIT
from llm_bots.journal import decisions, helps, messages
from llm_bots.journal.calls import calls
from llm_bots.journal.tables import Rows
from llm_bots.otree_internals.database import fetch

_LATEST_ERRORS = 200

_decision, _help = decisions.rows.table.c, helps.rows.table.c


@dataclass(frozen=True)
class Loss:
    """Says who is affected, by their participant's code, and how often each reason applies."""

    codes: set[str]
    reasons: Counter[str]


def missing_decisions(session_code: str) -> Loss:
    return _counted(
        decisions.rows.where(_decision.decided_by == "missing", _decision.is_decision), session_code
    )


def missing_turns(session_code: str) -> Loss:
    """Counts the turns in a chat or on a live page for which a machine had no answer."""
    sent = messages.rows.table.c
    missing = messages.rows.where(sent.decided_by == "missing", sent.missing_reason != "turn_limit")
    return _counted(missing, session_code)


def failed_help(session_code: str) -> Loss:
    """Counts the help that failed, or that was still under way when the person decided."""
    same_page = (_decision[name] == _help[name] for name in ("participant_code", "page_index"))
    has_decided = exists().where(and_(*same_page))
    is_lost = or_(_help.state == "failed", and_(_help.state == "wanted", has_decided))
    return _counted(helps.rows.where(is_lost), session_code, "reasoning", if_none="late")


def help_errors(session_code: str) -> list[tuple[str, bool, str]]:
    """Lists the errors of help that was not given, with whose it is and if it is still wanted."""
    query = select([_help.participant_code, _help.state, calls.c.model, calls.c.error]).where(
        and_(
            _help.session_code == session_code,
            or_(_help.state == "wanted", _help.state == "failed"),
            calls.c.participant_code == _help.participant_code,
            calls.c.page_index == _help.page_index,
            calls.c.purpose == HELP,
            calls.c.turn == _help.number,
            calls.c.outcome == "error",
            calls.c.error_kind.notin_([RATE_LIMIT, "adapted"]),
        )
    )
    rows = fetch(query.order_by(calls.c.started_at.desc()).limit(_LATEST_ERRORS))
    return [(code, state == "wanted", f"{model}: {error}") for code, state, model, error in rows]


def _counted(
    rows: Rows[Any], session_code: str, reason: str = "missing_reason", if_none: str = "unseen"
) -> Loss:
    loss = Loss(set(), Counter())
    for code, why, count in rows.tally("participant_code", reason, session_code=session_code):
        loss.codes.add(code)
        loss.reasons[why or if_none] += count
    return loss
