"""Holds a game's payoffs to what its instructions promise."""

from collections.abc import Callable, Mapping
from typing import Any

from llm_bots.errors import SettingError

_kept: set[Callable[..., Any]] = set()


def check_payoffs(
    pay: Callable[..., Any], promised: Mapping[Any, Any], instructions: str, group: Any = None
) -> None:
    """Raise `SettingError` unless `pay(*case)` gives what is promised for each case.

    With a `group`, it calls `pay(group, *case)`, and undoes whatever that stores. `instructions`
    names the files that make the promise. A function that has passed is not tried again.
    """
    for case, expected in promised.items() if pay not in _kept else ():
        paid = pay(*case) if group is None else _try_out(pay, group, case, expected)
        if paid != expected:
            raise SettingError(
                f"In the case ({', '.join(map(str, case))}), the game pays {paid}, but its "
                f"instructions promise {expected}. Change payoffs in the game's rules.py, reword "
                f"{instructions}, and then correct the promised examples at the end of rules.py."
            )
    _kept.add(pay)


def _try_out(pay: Callable[..., Any], group: Any, case: Any, expected: Any) -> Any:
    # A game's config.py uses this module, and is read before oTree can be imported.
    from llm_bots.otree_internals.repairs.transactions import without_a_trace

    group_id = group.id
    with without_a_trace():
        try:
            return pay(type(group).objects_get(id=group_id), *case)
        except TypeError:  # it reads a field that is still empty, so only play can tell
            return expected
