"""Keeps the page that each seat was last sent, as drawing it again would run the app's code."""

import json
import zlib

from sqlalchemy import and_, bindparam, select

from llm_bots.journal.tables import sent_pages
from llm_bots.otree_internals.database import execute
from llm_bots.otree_internals.hooks.drawing import SentPage

_is_theirs = sent_pages.c.participant_code == bindparam("code")
_INSERT, _UPDATE = sent_pages.insert(), sent_pages.update().where(_is_theirs)
_FIND = sent_pages.select().where(and_(_is_theirs, sent_pages.c.page_index == bindparam("index")))
_RECEIVED = select([sent_pages.c.forms_received]).where(_is_theirs)


def keep(participant_code: str, seat_kind: str, page: SentPage) -> None:
    packed = zlib.compress(json.dumps(vars(page)).encode(), 1)
    values = {"page_index": page.page_index, "seat_kind": seat_kind, "page": packed}
    if not execute(_UPDATE, code=participant_code, **values).rowcount:
        execute(_INSERT, participant_code=participant_code, **values)


def find(participant_code: str, page_index: int) -> tuple[SentPage, str] | None:
    """Gives the page, if it is the last that they were sent, and the kind of seat it was for."""
    row = execute(_FIND, code=participant_code, index=page_index).first()
    return row and (SentPage(**json.loads(zlib.decompress(row.page))), row.seat_kind)


def forms_received(participant_code: str) -> int:
    """Counts the numbered forms from this seat's browser, whether taken or returned."""
    return execute(_RECEIVED, code=participant_code).scalar() or 0


def note_forms_received(participant_code: str, count: int) -> None:
    execute(_UPDATE, code=participant_code, forms_received=count)
