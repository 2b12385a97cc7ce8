"""Logs who sent each chat and live message, and the turns in which a machine sent none."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import and_, bindparam, func, select

from llm_bots.calls.record import now
from llm_bots.journal.seats import Seat, codes_in_cohort
from llm_bots.journal.tables import messages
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
    reasoning: str = ""
    missing_reason: str = ""
    fallback: str = ""
    #: What the live method raised.
    error: str = ""
    sent_at: str = field(default_factory=now)


_INSERT = messages.insert()
_COLUMNS = messages.select().with_only_columns([c for c in messages.c if c.name != "id"])
_OF_PAGE = _COLUMNS.where(
    and_(
        messages.c.participant_code == bindparam("code"),
        messages.c.page_index == bindparam("index"),
    )
).order_by(messages.c.id)


def add(where: Whereabouts, kind: str, channel: str, content: Any, **sender: Any) -> None:
    name = channel_name(channel)
    execute(
        _INSERT,
        vars(SentMessage(**vars(where), kind=kind, channel=name, content=content, **sender)),
    )


def of_page(participant_code: str, page_index: int) -> list[SentMessage]:
    return [
        SentMessage(**row) for row in execute(_OF_PAGE, code=participant_code, index=page_index)
    ]


def chat_of(participant_codes: list[str], app: str | None = None) -> list[SentMessage]:
    theirs = and_(messages.c.participant_code.in_(participant_codes), messages.c.kind == "chat")
    query = _COLUMNS.where(theirs if app is None else and_(theirs, messages.c.app == app))
    return [SentMessage(**row) for row in execute(query.order_by(messages.c.id))]


def any_in_cohort_up_to(seat: Seat, page_index: int) -> bool:
    """Tells whether a seat of this one's cohort has sent something on that page or before it."""
    theirs = messages.c.participant_code.in_(codes_in_cohort(seat))
    query = select([messages.c.id]).where(and_(theirs, messages.c.page_index <= page_index))
    return execute(query.limit(1)).first() is not None


def of_session(session_code: str) -> list[SentMessage]:
    """Gives a session's messages a conversation at a time, each in its order."""
    query = _COLUMNS.where(messages.c.session_code == session_code).order_by(messages.c.id)
    sent = [SentMessage(**row) for row in execute(query)]
    first_page: dict[str, int] = {}
    for each in sent:
        first_page[each.app] = min(each.page_index, first_page.get(each.app, each.page_index))

    def conversation(each: SentMessage) -> tuple[int, int, int, str]:
        where = each.channel or str(each.group)
        return first_page[each.app], each.round_number, len(where), where

    return sorted(sent, key=conversation)


def last_time(where: Whereabouts) -> float:
    """Gives the time, since the epoch, when this group last sent anything from this page."""
    on_page = (
        messages.c[name] == getattr(where, name) for name in ("session_code", "page_index", "group")
    )
    query = select([func.max(messages.c.sent_at)]).where(
        and_(messages.c.kind != "nothing", *on_page)
    )
    latest = execute(query).scalar()
    return datetime.fromisoformat(latest).timestamp() if latest else 0
