"""Keeps the help that people have asked for or been given, page by page."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import Column, Text

from llm_bots.journal import tables
from llm_bots.journal.tables import AnyText


@dataclass(frozen=True)
class Help:
    participant_code: str
    page_index: int
    session_code: str
    #: A `first_choice` is the person's own, made before they saw the advice.
    kind: Literal["advice", "chat", "delegate", "first_choice"]
    #: Counts a page's questions, or its attempts to delegate, from 0.
    number: int = 0
    state: Literal["wanted", "given", "failed"] = "wanted"
    #: The person's question or instructions.
    asked: AnyText = ""
    model: str = ""
    #: The answer, by field: as a form posts it, and by the page's labels.
    posted: dict[str, str] = field(default_factory=dict)
    answer: dict[str, Any] = field(default_factory=dict)
    #: The model's explanation, or why there is no answer.
    reasoning: AnyText = ""
    shown_at: str = ""
    id: int | None = None


_keys = (
    *tables.many_a_page("help"),
    tables.session_column(index=True),
    Column("state", Text, index=True),
)
rows = tables.table_of(Help, "help", *_keys)
add = rows.add


def update(row: Help, **values: object) -> None:
    rows.change(values, id=row.id)


def of_page(participant_code: str, page_index: int) -> list[Help]:
    return rows.all(participant_code=participant_code, page_index=page_index)


def is_delegating(participant_code: str, page_index: int) -> bool:
    """Tells whether a helper is deciding this page for its person."""
    asked = of_page(participant_code, page_index)
    return any((row.kind, row.state) == ("delegate", "wanted") for row in asked)


def summary(participant_code: str, page_index: int) -> dict[str, Any] | None:
    """Sums up the page's help by the export's columns, or gives `None` if there was none."""
    cells: dict[str, Any] = {}
    tries: list[str] = []
    for row in of_page(participant_code, page_index):
        if row.kind == "first_choice":
            cells["first_choice"] = row.posted
            continue
        cells["help_model"] = row.model
        if row.kind == "delegate":
            tries.append(row.asked)
            cells["help_instructions"] = tries if len(tries) > 1 else row.asked
        elif row.kind == "chat":
            said = {
                "question": row.asked,
                "reply": row.answer.get("reply"),
                "shown_at": row.shown_at,
            }
            cells.setdefault("help_chat", []).append(said)
        else:
            cells |= {"advice": row.posted, "advice_shown": int(bool(row.shown_at))}
            reason = row.reasoning if row.state == "given" else ""
            cells |= {"advice_reason": reason, "advice_shown_at": row.shown_at}
    return cells or None
