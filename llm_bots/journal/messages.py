"""Logs who sent each chat and live message, and the turns in which a machine sent none."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import and_, func, select

from llm_bots.calls.record import now
from llm_bots.journal import tables
from llm_bots.journal.seats import Seat, codes_in_cohort
from llm_bots.journal.tables import AnyText
from llm_bots.otree_internals.database import execute
from llm_bots.otree_internals.hooks.messaging import Whereabouts, channel_name


@dataclass(frozen=True)
class SentMessage(Whereabouts):
    #: `chat`, `live`, or `nothing`.
    kind: str
    channel: str
    content: Any
    decided_by: str
    turn: int | None = None
    model: str = ""
    reasoning: AnyText = ""
    missing_reason: str = ""
    fallback: str = ""
    #: What the live method raised.
    error: AnyText = ""
    sent_at: str = field(default_factory=now)


rows = tables.table_of(
    SentMessage, "message", *tables.many_a_page("message"), tables.session_column(index=True)
)
_sent = rows.table.c


def add(where: Whereabouts, kind: str, channel: str, content: Any, **sender: Any) -> None:
    name = channel_name(channel)
    rows.add(SentMessage(**vars(where), kind=kind, channel=name, content=content, **sender))


def of_page(participant_code: str, page_index: int) -> list[SentMessage]:
    return rows.all(participant_code=participant_code, page_index=page_index)


def chat_of(participant_codes: list[str], app: str | None = None) -> list[SentMessage]:
    theirs = rows.where(_sent.participant_code.in_(participant_codes))
    return theirs.all(kind="chat") if app is None else theirs.all(kind="chat", app=app)


def any_in_cohort_up_to(seat: Seat, page_index: int) -> bool:
    """Tells whether a seat of this one's cohort has sent something on that page or before it."""
    is_theirs = _sent.participant_code.in_(codes_in_cohort(seat))
    return rows.where(is_theirs, _sent.page_index <= page_index).exist()


def of_session(session_code: str) -> list[SentMessage]:
    """Gives a session's messages a conversation at a time, each in its order."""
    sent = rows.all(session_code=session_code)
    first_page: dict[str, int] = {}
    for each in sent:
        first_page[each.app] = min(each.page_index, first_page.get(each.app, each.page_index))

    def conversation(each: SentMessage) -> tuple[int, int, int, str]:
        where = each.channel or str(each.group)
        return first_page[each.app], each.round_number, len(where), where

    return sorted(sent, key=conversation)


def last_time(where: Whereabouts) -> float:
    """Gives the time, since the epoch, when this group last sent anything from this page."""
    on_page = (_sent[n] == getattr(where, n) for n in ("session_code", "page_index", "group"))
    query = select([func.max(_sent.sent_at)]).where(and_(_sent.kind != "nothing", *on_page))
    latest = execute(query).scalar()
    return datetime.fromisoformat(latest).timestamp() if latest else 0
