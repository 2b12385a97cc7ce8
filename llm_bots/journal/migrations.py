"""Lists the journal's format versions, and the step from each to the next."""

import json
import logging
import time
from collections.abc import Callable

from sqlalchemy import Column, Integer, and_, func, or_, select, text

from llm_bots.calls import earlier
from llm_bots.calls.record import Call
from llm_bots.errors import LabError
from llm_bots.journal import calls, decisions, seats, tables, visitors
from llm_bots.otree_internals import sessions
from llm_bots.otree_internals.database import execute
from llm_bots.otree_internals.schema import add_missing_columns, has_table

logger = logging.getLogger("llm_bots")

_formats = tables.table(
    "format", Column("version", Integer, primary_key=True, autoincrement=False), name=str
)


def first_format() -> None:
    """Does nothing, since version 1 has nothing before it to convert."""


def record_of_each_person() -> None:
    """Notes when each person came and was replaced, which format 1 did not keep."""
    seat, decision = seats.rows.table.c, decisions.rows.table.c
    has_begun = or_(and_(seat.kind == "human", seat.state != "open"), seat.replaces == "dropout")
    seats.rows.where(has_begun).change({"came_at": time.time()})
    last_own = select([func.coalesce(func.max(decision.page_index), 0) + 1]).where(
        and_(decision.participant_code == seat.participant_code, decision.seat == "human")
    )
    replaced = seats.rows.table.update().where(seat.replaces == "dropout")
    execute(replaced.values(handed_over_on_page=last_own.as_scalar()))
    for room, session_code in sessions.by_room().items():
        visitors.rows.change({"room": room}, session_code=session_code)


def long_prompts_in_pieces() -> None:
    """Leaves the long prompts of format 2 to `one_table_of_calls`, which cuts them as it goes."""


def sessions_stored_whole() -> None:
    """Deletes any session that format 3 had begun to store in pieces, and had not finished."""
    if has_table("llm_bots_unfinished"):
        listed = execute(text("SELECT session_code FROM llm_bots_unfinished")).fetchall()
        execute(text("DROP TABLE llm_bots_unfinished"))
        for (code,) in listed:
            sessions.delete(code)
            logger.warning("Session %s was never finished, and is deleted. Create it again.", code)


def one_table_of_calls() -> None:
    """Moves all calls into one table. Format 4 kept trials apart, and had no `purpose` column."""
    earlier.move_old_table(calls.store)
    listed = execute(text("SELECT session_code, trial_calls FROM llm_bots_session")).fetchall()
    for code, trials in listed:
        calls.add_trials(code, (Call.from_row(earlier.upgraded(row)) for row in json.loads(trials)))
    execute(text("UPDATE llm_bots_session SET trial_calls = NULL"))


# Append only: a step's version is its position. New tables and columns exist before it runs.
MIGRATIONS: list[Callable[[], None]] = [
    first_format,
    record_of_each_person,
    long_prompts_in_pieces,
    sessions_stored_whole,
    one_table_of_calls,
]


def require_readable(stored: int | None) -> None:
    if stored is not None and stored > len(MIGRATIONS):
        raise LabError(
            f"The database holds journal format {stored}, and this release reads up to "
            f"{len(MIGRATIONS)}. Install the newer otree-llm-lab that wrote it."
        )


def migrate() -> None:
    stored: int | None = max(_formats.values("version"), default=None)
    require_readable(stored)
    add_missing_columns()
    for version, step in enumerate(MIGRATIONS, start=1):
        if version > (stored or 0):
            # With no version stored, the tables are new and already in today's format.
            if stored is not None:
                step()
            _formats.insert(version=version, name=step.__name__)
