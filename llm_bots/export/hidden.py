"""The spoiled values that exports leave empty."""

from llm_bots.journal import seats, spoiled
from llm_bots.otree_internals.tracing.cells import Cell


def cells_in(session_code: str | None) -> set[Cell]:
    """Where people alone have played, what was computed stands, as it does in oTree."""
    by_session = spoiled.computed_cells(session_code).items()
    return {cell for code, own in by_session if seats.has_machines(code) for cell in own}
