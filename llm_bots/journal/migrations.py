"""The journal's format versions, and the step from each to the next."""

from collections.abc import Callable

from sqlalchemy import func, select

from llm_bots.errors import LabError
from llm_bots.journal.tables import formats
from llm_bots.otree_internals.database import execute
from llm_bots.otree_internals.schema import add_missing_columns


def first_format() -> None:
    """Version 1 has nothing before it to convert."""


# Append only: a step's version is its position. New tables and columns exist before it runs.
MIGRATIONS: list[Callable[[], None]] = [first_format]


def require_readable(stored: int | None) -> None:
    if stored is not None and stored > len(MIGRATIONS):
        raise LabError(
            f"The database holds journal format {stored}, and this release reads up to "
            f"{len(MIGRATIONS)}. Install the newer otree-llm-lab that wrote it."
        )


def migrate() -> None:
    stored: int | None = execute(select([func.max(formats.c.version)])).scalar()
    require_readable(stored)
    add_missing_columns()
    for version, step in enumerate(MIGRATIONS, start=1):
        if version > (stored or 0):
            # With no version stored, the tables are new and already in today's format.
            if stored is not None:
                step()
            execute(formats.insert(), version=version, name=step.__name__)
