"""Keeps the page that each seat was last sent, as drawing it again would run the app's code."""

import json
import zlib

from llm_bots.journal import tables
from llm_bots.otree_internals.hooks.drawing import SentPage

_rows = tables.table(
    "sent_page",
    tables.participant_column(),
    page_index=int,
    seat_kind=str,
    page=bytes,
    forms_received=int,
)


def keep(participant_code: str, seat_kind: str, page: SentPage) -> None:
    packed = zlib.compress(json.dumps(vars(page)).encode(), 1)
    values = {"page_index": page.page_index, "seat_kind": seat_kind, "page": packed}
    if not _rows.change(values, participant_code=participant_code):
        _rows.insert(participant_code=participant_code, **values)


def find(participant_code: str, page_index: int) -> tuple[SentPage, str] | None:
    """Gives the page, if it is the last that they were sent, and the kind of seat it was for."""
    row = _rows.first(participant_code=participant_code, page_index=page_index)
    return row and (SentPage(**json.loads(zlib.decompress(row.page))), row.seat_kind)


def forms_received(participant_code: str) -> int:
    """Counts the numbered forms from this seat's browser, whether taken or returned."""
    return _rows.value("forms_received", participant_code=participant_code) or 0


def note_forms_received(participant_code: str, count: int) -> None:
    _rows.change({"forms_received": count}, participant_code=participant_code)
