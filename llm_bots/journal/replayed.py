"""Labels the decisions of a session that was played from a recording."""

from llm_bots.journal.tables import decisions, messages
from llm_bots.otree_internals.database import execute


def mark_replayed() -> None:
    """Call it once play has ended, so that every page reads as it did in the recorded run."""
    for table in (decisions, messages):
        execute(table.update().where(table.c.decided_by == "llm").values(decided_by="replay"))
