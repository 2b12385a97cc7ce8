"""Keeps what a machine's seat has in its browser, and how much virtual time it has spent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from llm_bots.journal import tables


@dataclass(frozen=True)
class Kept:
    participant_code: str
    #: The last page that was opened in the browser, and all that is needed to go on with it.
    page_index: int = 0
    progress: dict[str, Any] = field(default_factory=dict)
    #: What was in its cookies and its storage when a page was last loaded or left.
    storage: dict[str, Any] = field(default_factory=dict)
    seconds: int = 0


_rows = tables.table_of(Kept, "tab", tables.participant_column())


def of_seat(participant_code: str) -> Kept:
    return _rows.first(participant_code=participant_code) or Kept(participant_code)


def update(participant_code: str, **values: Any) -> None:
    if not _rows.change(values, participant_code=participant_code):
        _rows.add(Kept(participant_code, **values))


def is_open(participant_code: str, page_index: int) -> bool:
    return _rows.exist(participant_code=participant_code, page_index=page_index)


def seconds(participant_code: str) -> int:
    return _rows.value("seconds", participant_code=participant_code) or 0


def meet(participant_codes: Sequence[str]) -> int:
    """Moves seats that have waited for each other on to the time of the last, and gives it."""
    latest = max(map(seconds, participant_codes), default=0)
    for code in participant_codes:
        update(code, seconds=latest)
    return latest
