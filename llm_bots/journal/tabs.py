"""Keeps what a machine's seat has in its browser, and how much virtual time it has spent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import bindparam, select

from llm_bots.journal.tables import tabs
from llm_bots.otree_internals.database import execute


@dataclass(frozen=True)
class Kept:
    participant_code: str
    #: The last page that was opened in the browser, and all that is needed to go on with it.
    page_index: int = 0
    progress: dict[str, Any] = field(default_factory=dict)
    #: What was in its cookies and its storage when a page was last loaded or left.
    storage: dict[str, Any] = field(default_factory=dict)
    seconds: int = 0


_is_this_seat = tabs.c.participant_code == bindparam("code")
_INSERT = tabs.insert()
_UPDATE = tabs.update().where(_is_this_seat)
_FIND = tabs.select().where(_is_this_seat)
_SECONDS = select([tabs.c.seconds]).where(_is_this_seat)
_PAGE = select([tabs.c.page_index]).where(_is_this_seat)


def of_seat(participant_code: str) -> Kept:
    row = execute(_FIND, code=participant_code).first()
    return Kept(**row) if row else Kept(participant_code)


def update(participant_code: str, **values: Any) -> None:
    if not execute(_UPDATE, code=participant_code, **values).rowcount:
        execute(_INSERT, vars(Kept(participant_code, **values)))


def is_open(participant_code: str, page_index: int) -> bool:
    return bool(execute(_PAGE, code=participant_code).scalar() == page_index)


def seconds(participant_code: str) -> int:
    return execute(_SECONDS, code=participant_code).scalar() or 0


def meet(participant_codes: Sequence[str]) -> int:
    """Moves seats that have waited for each other on to the time of the last, and gives it."""
    latest = max(map(seconds, participant_codes), default=0)
    for code in participant_codes:
        update(code, seconds=latest)
    return latest
