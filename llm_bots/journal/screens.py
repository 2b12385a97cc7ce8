"""The pages that each seat has seen. oTree cannot show a past page again."""

from sqlalchemy import and_, bindparam, select

from llm_bots.journal import decisions
from llm_bots.journal.seats import Seat
from llm_bots.journal.tables import screens
from llm_bots.otree_internals.database import execute
from llm_bots.page.view import Block
from llm_bots.prompt.memory import Screen

_is_this_page = and_(
    screens.c.participant_code == bindparam("code"), screens.c.page_index == bindparam("index")
)
_INSERT = screens.insert()
_DELETE = screens.delete().where(_is_this_page)
_EXISTS = select([screens.c.page_index]).where(_is_this_page)
_OF_SEAT = (
    screens.select()
    .where(screens.c.participant_code == bindparam("code"))
    .order_by(screens.c.page_index)
)


def remember(seat: Seat, screen: Screen) -> list[Screen]:
    """Store a screen unless it is stored already, and give all the seat's screens in order."""
    rows = execute(_OF_SEAT, code=seat.participant_code).fetchall()
    has_answers = any(row.question for row in rows)
    answers = decisions.answers_of(seat.participant_code) if has_answers else {}
    seen = [
        Screen(
            row.page_index,
            row.app,
            row.round_number,
            row.page,
            row.title,
            tuple(Block(*block) for block in row.blocks),
            row.question,
            answers.get(row.page_index, ""),
        )
        for row in rows
    ]
    seen = [earlier for earlier in seen if earlier.page_index <= screen.page_index]
    if seen and seen[-1].page_index == screen.page_index:
        # A person may have been here first, and was asked in another way.
        if (stored := seen.pop()).question == screen.question:
            return [*seen, stored]
        execute(_DELETE, code=seat.participant_code, index=screen.page_index)
    add(seat, screen, {})
    return [*seen, screen]


def is_stored(seat: Seat, page_index: int) -> bool:
    return execute(_EXISTS, code=seat.participant_code, index=page_index).first() is not None


def add(seat: Seat, screen: Screen, labels: dict[str, dict[str, str]]) -> None:
    """`labels` turns a person's posted values into the words that they saw."""
    execute(
        _INSERT,
        participant_code=seat.participant_code,
        session_code=seat.session_code,
        page_index=screen.page_index,
        app=screen.app,
        round_number=screen.round_number,
        page=screen.page,
        title=screen.title,
        blocks=[[block.text, block.is_instructions] for block in screen.blocks],
        question=screen.question,
        labels=labels,
    )
