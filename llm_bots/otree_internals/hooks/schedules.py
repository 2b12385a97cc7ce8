"""Lets a session have its own number of rounds and its own pages in each."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import otree.lookup
import otree.models.session
import otree.session
from otree import settings
from otree.common import get_constants, get_models_module, get_pages_module, is_noself
from otree.models import Session

from llm_bots.checks import Config
from llm_bots.otree_internals.patching import Hook, around, replace
from llm_bots.settings.games import schedule_of

_being_created: ContextVar[Config | None] = ContextVar("being_created", default=None)


def page_classes(app: str) -> dict[str, Any]:
    return {page.__name__: page for page in get_pages_module(app).page_sequence}


def field_names(app: str) -> list[str]:
    """Every field that a form of the app could have."""
    models = get_models_module(app)
    columns = [*models.Player.__table__.columns, *models.Group.__table__.columns]
    return [column.name for column in columns if hasattr(column, "form_props")]


def field_meanings(app: str) -> dict[str, str]:
    """The `doc` or label that the app gives each field, by the column of oTree's export."""
    models, meanings = get_models_module(app), {}
    for model in (models.Player, models.Group, models.Subsession):
        for column in model.__table__.columns:
            given = getattr(column, "form_props", {})
            parts = [given.get("doc") or given.get("label")]
            parts += [
                f"{choice[0]:d} = {choice[1]}" if isinstance(choice[0], int) else None
                for choice in given.get("choices") or ()
                if isinstance(choice, list | tuple)
            ]
            if text := "; ".join(str(part) for part in parts if part):
                meanings[f"{model.__name__.lower()}.{column.name}"] = text
    return meanings


def mark_page_formats() -> None:
    """oTree does this while it builds its routes, which seats do not need."""
    for app in settings.OTREE_APPS:
        for page in page_classes(app).values():
            page.is_noself = is_noself(app)


def rounds_of(app: str, config: Config) -> list[list[Any]]:
    """The page classes of each round."""
    schedule = schedule_of(app, config)
    if schedule is None:
        count: int = get_constants(app).get_normalized("num_rounds")
        return [get_pages_module(app).page_sequence] * count
    classes = page_classes(app)
    return [[classes[name] for name in names] for names in schedule]


def num_rounds(app: str, config: Config) -> int:
    return len(rounds_of(app, config))


def pages_of(config: Config) -> list[Any]:
    """A session's page classes, in order."""
    rounds = (pages for app in config["app_sequence"] for pages in rounds_of(app, config))
    return [page for pages in rounds for page in pages]


@contextmanager
def creating(config: Config) -> Iterator[None]:
    token = _being_created.set(config)
    try:
        yield
    finally:
        _being_created.reset(token)


@lru_cache(maxsize=256)
def _page_lookups(session_code: str) -> dict[int, otree.lookup.PageLookup]:
    session: Any = Session.objects_get(code=session_code)
    lookups: dict[int, otree.lookup.PageLookup] = {}
    for app in session.config["app_sequence"]:
        model = get_models_module(app).Subsession
        subsession_ids = dict(
            model.objects_filter(session=session).with_entities(model.round_number, model.id)
        )
        name_in_url = get_constants(app).get_normalized("name_in_url")
        for number, pages in enumerate(rounds_of(app, session.config), start=1):
            for page in pages:
                lookups[len(lookups) + 1] = otree.lookup.PageLookup(
                    app, page, number, subsession_ids[number], name_in_url, session.id
                )
    return lookups


def enable() -> None:
    replace(
        otree.lookup, "_get_session_lookups", _page_lookups, Hook("Gives a session its own pages.")
    )
    for module in (otree.session, otree.models.session):

        @around(module, "get_builtin_constant", Hook("Gives a session its own rounds."))
        def constant(original: Callable[[str, str], Any], app: str, name: str) -> Any:
            config = _being_created.get()
            if name == "num_rounds" and config is not None:
                return len(rounds_of(app, config))
            return original(app, name)
