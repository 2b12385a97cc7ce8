"""Finds the spoiled values that exports leave empty."""

from llm_bots.journal import seats, spoiled
from llm_bots.otree_internals.tracing.cells import StoredCell


def cells_in(session_code: str | None) -> set[StoredCell]:
    """Returns the cells to empty. Where people alone have played, all stands, as in oTree."""
    by_session = spoiled.computed_cells(session_code).items()
    return {cell for code, own in by_session if seats.has_machines(code) for cell in own}
