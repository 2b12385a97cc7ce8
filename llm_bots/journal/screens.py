"""Keeps the pages that each seat has seen, since oTree cannot show a past page again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from llm_bots.journal import decisions, images, tables, turns
from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import AnyText
from llm_bots.page.view import Block, Field, labels_of
from llm_bots.prompt.memory import Screen

_rows = tables.table(
    "screen",
    *tables.one_a_page(),
    app=str,
    round_number=int,
    page=str,
    title=AnyText,
    blocks=list,
    question=AnyText,
    labels=dict,
    images=list,
    has_turns=bool,
    fields=list,
    field_labels=dict,
)
_in_order = _rows.sorted_by(_rows.table.c.page_index)


def _at(seat: Seat, page_index: int) -> dict[str, Any]:
    return {"participant_code": seat.participant_code, "page_index": page_index}


def as_json(screen: Screen) -> dict[str, Any]:
    """Gives what a screen shows, as it is stored and exported."""
    named = ("page_index", "app", "round_number", "page", "title")
    return {name: getattr(screen, name) for name in named} | {
        "blocks": [[block.text, block.is_instructions] for block in screen.blocks],
        "images": [[image.name, image.mark] for image in screen.images],
        "question": screen.question,
    }


def of_seat(seat: Seat) -> tuple[Screen, ...]:
    return with_exchanges(seat, _stored(seat))


def _stored(seat: Seat) -> list[Screen]:
    rows = _in_order.all(participant_code=seat.participant_code)
    has_answers = any(row.question for row in rows)
    answers = decisions.answers_of(seat.participant_code) if has_answers else {}
    return [
        Screen(
            row.page_index,
            row.app,
            row.round_number,
            row.page,
            row.title,
            tuple(Block(*block) for block in row.blocks),
            row.question,
            # A person's consent, quiz and survey pages have no question, and keep their answers.
            answers.get(row.page_index, "") if row.question else "",
            tuple(images.find(seat.session_code, *image) for image in row.images or ()),
            bool(row.has_turns),
            field_labels=row.field_labels or {f["name"]: f["label"] for f in row.fields or ()},
        )
        for row in rows
    ]


def remember(seat: Seat, screen: Screen) -> tuple[Screen, ...]:
    """Store a screen unless it is stored already, and give all the seat's screens in order."""
    seen = [earlier for earlier in _stored(seat) if earlier.page_index <= screen.page_index]
    if seen and seen[-1].page_index == screen.page_index:
        # A person may have been here first, and was asked in another way.
        stored = seen.pop()
        if (stored.question, stored.has_turns) == (screen.question, screen.has_turns):
            return with_exchanges(seat, [*seen, stored])
        remove(seat, screen.page_index)
    add(seat, screen, ())
    return with_exchanges(seat, [*seen, screen])


def with_exchanges(seat: Seat, seen: Sequence[Screen]) -> tuple[Screen, ...]:
    """Adds to the screens with a chat or a live page all that has been said and done there."""
    if not any(screen.has_turns for screen in seen):
        return tuple(seen)
    by_page = turns.exchanges_of(seat)
    return tuple(replace(s, exchanges=tuple(by_page.get(s.page_index, ()))) for s in seen)


def fields_by_page(seat: Seat) -> dict[int, list[dict[str, Any]]]:
    """Gives the fields of the pages that a person saw, as `Field.as_json` gives them."""
    return dict(_in_order.select("page_index", "fields", participant_code=seat.participant_code))


def option_labels(seat: Seat, page_index: int) -> dict[str, dict[str, str]]:
    """Gives the words of the options on a person's page, by field and posted value."""
    return _rows.value("labels", **_at(seat, page_index)) or {}


def labels_in(session_code: str) -> dict[tuple[str, str], dict[str, str]]:
    """Gives, by app and page, the fields' labels that were the same for every seat and round."""
    seen: dict[tuple[str, str], dict[str, str]] = {}
    for app, page, labels, _ in _rows.tally(
        "app", "page", "field_labels", session_code=session_code
    ):
        own = seen.setdefault((app, page), {})
        for name, label in (labels or {}).items():
            own[name] = label if own.get(name, label) == label else ""
    return seen


def asks_a_decision(seat: Seat, page_index: int) -> bool:
    """Tells whether a page that a person saw is more than a quiz, a consent form or a survey."""
    return bool(_rows.value("question", **_at(seat, page_index)))


def remove(seat: Seat, page_index: int) -> None:
    _rows.delete(**_at(seat, page_index))


def is_stored(seat: Seat, page_index: int) -> bool:
    return _rows.exist(**_at(seat, page_index))


def add(seat: Seat, screen: Screen, fields: Sequence[Field]) -> None:
    """Stores a screen. A person's `fields` give the options' words, and let a twin be asked."""
    labels = {field.name: {c.value: c.label for c in field.choices} for field in fields}
    _rows.insert(
        **as_json(screen),
        participant_code=seat.participant_code,
        session_code=seat.session_code,
        labels=labels,
        fields=[field.as_json() for field in fields],
        has_turns=screen.has_turns,
        field_labels=screen.field_labels or labels_of(fields),
    )
    images.add(seat.session_code, screen.images)
