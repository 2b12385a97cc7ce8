"""Keeps a seat's turns in a chat or on a live page: what it was shown, and what it answered."""

from dataclasses import dataclass, field
from typing import Any, Literal

from llm_bots.journal import images, tables
from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import AnyText
from llm_bots.prompt.memory import Exchange

Kind = Literal[
    "load",  # the messages of a page that loads have been sent
    "open",  # a turn that has been put to the seat
    "taken",
    "notice",  # the page would not let the seat leave
    "end",
]


@dataclass(frozen=True)
class Turn:
    participant_code: str
    page_index: int
    kind: Kind
    #: Counts the turns on this page from 1. Other kinds of row have 0.
    number: int = 0
    #: The lines that were new on the screen, and the last chat message among them so far.
    news: list[str] = field(default_factory=list)
    last_said: int = 0
    #: The request in full, and as it was put: one that repeats is shortened.
    request: AnyText = ""
    question: AnyText = ""
    answer: AnyText = ""
    acted: bool = False
    leaves: bool = False
    stint: int = 0
    #: The name and the mark of each picture that was new on the screen.
    images: list[list[str]] | None = None
    #: Its page has no form and is not live, as with instructions that come step by step.
    only_reads: bool | None = None
    #: The labels of the author's fields that its news shows or its request asks for, by name.
    field_labels: dict[str, str] | None = None
    #: Rises through the whole database.
    id: int = 0


_rows = tables.table_of(Turn, "turn", *tables.many_a_page("turn"))
_received = tables.table("received", *tables.many_a_page("received"), data=Any)
add = _rows.add


def update(turn: Turn, **values: object) -> None:
    _rows.change(values, id=turn.id)


def of_page(participant_code: str, page_index: int) -> list[Turn]:
    return _rows.all(participant_code=participant_code, page_index=page_index)


def exchanges_of(seat: Seat) -> dict[int, list[Exchange]]:
    """Gives the seat's turns, by page. A turn that is still open has its news and no answer."""
    by_page: dict[int, list[Exchange]] = {}
    for row in _rows.all(participant_code=seat.participant_code):
        question = row.question if row.kind == "taken" else ""
        shown = tuple(images.find(seat.session_code, *image) for image in row.images or ())
        only_reads, labels = bool(row.only_reads), row.field_labels or {}
        exchange = Exchange(tuple(row.news), question, row.answer, shown, only_reads, labels)
        by_page.setdefault(row.page_index, []).append(exchange)
    return by_page


def receive(participant_code: str, page_index: int, data: Any) -> None:
    """Keep what a live method sent to a seat, until its next turn."""
    _received.insert(participant_code=participant_code, page_index=page_index, data=data)


def unread(participant_code: str, page_index: int) -> list[Any]:
    return _received.values("data", participant_code=participant_code, page_index=page_index)


def mark_read(participant_code: str, page_index: int) -> None:
    _received.delete(participant_code=participant_code, page_index=page_index)
