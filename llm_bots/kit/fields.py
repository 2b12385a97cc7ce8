"""Reads a player's stored fields for a tidy export."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from llm_bots._base.apps import app_of
from llm_bots.otree_internals.fields import declared_fields


def stored_values(player: Any, columns: Iterable[str]) -> dict[str, Any]:
    """Gives the values of those columns that are fields of the player, or else of their group."""
    own, shared = _fields_among(app_of(player), tuple(columns))
    group = player.group
    values = {name: group.field_maybe_none(name) for name in shared}
    return values | {name: player.field_maybe_none(name) for name in own}


@cache
def _fields_among(app: str, columns: tuple[str, ...]) -> list[list[str]]:
    fields = declared_fields(app)
    return [[name for name in columns if (model, name) in fields] for model in ("player", "group")]
