"""Keeps a stored database in step with the code, and adds the indexes that oTree lacks."""

import logging
from collections.abc import Iterator
from typing import Any

import otree.database
import sqlalchemy
from otree import settings
from otree.common import get_models_module
from otree.database import db, engine
from otree.models_concrete import CompletedGroupWaitPage

from llm_bots._base.stored_columns import add_columns_of
from llm_bots.otree_internals.database import metadata

logger = logging.getLogger("llm_bots")


def has_table(name: str) -> bool:
    return name in sqlalchemy.inspect(db._db.connection()).get_table_names()


def add_missing_columns() -> None:
    """Add new columns to stored tables. By itself, oTree says to delete the database."""
    for table in metadata.tables.values():
        for name in add_columns_of(table, db._db.connection()):
            logger.info("Added %s.%s, empty in earlier sessions", table.name, name)


def add_indexes() -> None:
    """Add indexes, without which every request scans the rows of every session."""
    quote = engine.dialect.identifier_preparer.quote
    for table, suffix, indexed in _wanted_indexes():
        db._db.execute(
            f"CREATE INDEX IF NOT EXISTS {quote(f'lab_{table.name}_{suffix}')} "
            f"ON {quote(table.name)} {indexed}"
        )


def _wanted_indexes() -> Iterator[tuple[Any, str, str]]:
    yield CompletedGroupWaitPage.__table__, "group", "(group_id, page_index)"
    yield metadata.tables["otree_participant"], "session", "(session_id)"
    yield metadata.tables["otree_participant"], "label", "(_session_code, label)"
    # The console's sums would otherwise read past every prompt, which is stored before them.
    summed = "participant_code, outcome, input_tokens, output_tokens, cost_usd"
    yield metadata.tables["llm_bots_call_log"], "usage", f"(session_code, {summed})"
    yield metadata.tables["llm_bots_call_log"], "outcome", "(session_code, outcome)"
    # Each page asks whether anyone has been replaced or has left, and mostly nobody has.
    seats, in_order = metadata.tables["llm_bots_seat"], "(session_code, cohort, id_in_session)"
    yield seats, "replaced", f"{in_order} WHERE kind != first_kind"
    yield seats, "ended", f"{in_order} WHERE ending IS NOT NULL"
    for app in settings.OTREE_APPS:
        models = get_models_module(app)
        yield models.Player.__table__, "round", "(participant_id, round_number)"
        yield models.Player.__table__, "group", "(group_id)"
        yield models.Player.__table__, "sub", "(subsession_id)"
        yield models.Group.__table__, "sub", "(subsession_id)"


def stamp_sqlite_version() -> None:
    """Stamp an SQLite file with oTree's version, or `devserver` would ask to delete it."""
    if engine.name == "sqlite" and not db._db.execute("PRAGMA user_version").scalar():
        db._db.execute(f"PRAGMA user_version = {otree.database.version_for_pragma()}")
