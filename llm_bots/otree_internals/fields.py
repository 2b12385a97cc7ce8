"""Reads what an app declares about its fields, and their values in one session."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any

from otree import settings
from otree.api import WaitPage
from otree.common import get_constants, get_models_module
from otree.database import BaseCurrencyType, DecimalFieldType
from otree.forms.forms import bool_from_form_value
from otree.models import Participant
from sqlalchemy import types
from sqlalchemy.orm import joinedload

from llm_bots.otree_internals.hooks.schedules import page_classes


@dataclass(frozen=True)
class Declared:
    """What an app's model declares about one field."""

    type: str = "text"
    label: str = ""
    #: Each option's value with its label.
    choices: tuple[tuple[Any, str], ...] = ()
    #: The label that participants get. Unlike `label`, it is never the author's `doc`.
    asked: str = ""
    #: Its `min` and `max`, unless a function gives them.
    limits: tuple[float | None, float | None] = (None, None)


@cache
def declared_fields(app: str) -> dict[tuple[str, str], Declared]:
    """Return the app's fields, by `player`, `group` or `subsession` and the field's name."""
    models, fields = get_models_module(app), {}
    for model in (models.Player, models.Group, models.Subsession):
        for column in model.__table__.columns:
            if (given := getattr(column, "form_props", None)) is not None:
                options = given.get("choices") or ()
                pairs = (option for option in options if isinstance(option, list | tuple))
                fields[model.__name__.lower(), column.name] = Declared(
                    _type_of(column.type),
                    str(given.get("label") or given.get("doc") or ""),
                    tuple((_as_stored(column.type, o[0]), str(o[1])) for o in pairs),
                    given["label"] if isinstance(given.get("label"), str) else "",
                    (_limit(app, column, "min"), _limit(app, column, "max")),
                )
    return fields


def _limit(app: str, column: Any, end: str) -> float | None:
    models, limit = get_models_module(app), column.form_props.get(end)
    holders = (models, models.Player, models.Group)
    is_dynamic = any(hasattr(holder, f"{column.name}_{end}") for holder in holders)
    return float(limit) if isinstance(limit, int | float | Decimal) and not is_dynamic else None


def _type_of(stored: Any) -> str:
    if isinstance(stored, types.Boolean):
        return "flag"
    if isinstance(stored, types.Integer):
        return "whole"
    is_number = isinstance(stored, types.Float | BaseCurrencyType | DecimalFieldType)
    return "number" if is_number else "text"


def _as_stored(stored: Any, option: Any) -> Any:
    """Return an option in its field's type: the option 1 of a text field is stored as "1"."""
    readers = {"flag": bool_from_form_value, "whole": int, "number": float, "text": str}
    try:
        return readers[_type_of(stored)](option)
    except (TypeError, ValueError):
        return option


def installed_apps() -> list[str]:
    return list(settings.OTREE_APPS)


def is_installed(app: str) -> bool:
    return app in settings.OTREE_APPS


def participant_fields() -> list[str]:
    return list(settings.PARTICIPANT_FIELDS)


def has_meetings(app: str) -> bool:
    """Say whether players can wait for each other: the app has a wait page or a live page."""
    pages = page_classes(app).values()
    return any(issubclass(page, WaitPage) or page.live_method for page in pages)


def has_group_size(app: str) -> bool:
    return bool(get_constants(app).get_normalized("players_per_group"))


def players_in(app: str, session: Any) -> list[Any]:
    player = get_models_module(app).Player
    related = (joinedload(name) for name in ("participant", "group", "subsession"))
    return list(player.objects_filter(session=session).options(*related))


def values_of(app: str, session: Any, model: str, name: str) -> dict[tuple[str, int], Any]:
    """Return one field's values by participant code and round.

    `model` is `player`, `group`, `subsession` or `participant`.
    """
    models = get_models_module(app)
    if model == "participant":
        people = Participant.objects_filter(session=session)
        rows = people.with_entities(Participant.code, Participant._vars)
        rounds = range(1, models.Subsession.objects_filter(session=session).count() + 1)
        return {(code, number): own.get(name) for code, own in rows for number in rounds}
    holder, player = getattr(models, model.capitalize()), models.Player
    query = player.objects_filter(session=session).join(player.participant)
    query = query if model == "player" else query.join(getattr(player, model))
    columns = (Participant.code, player.round_number, holder.__table__.c[name])
    return {(code, number): value for code, number, value in query.with_entities(*columns)}
