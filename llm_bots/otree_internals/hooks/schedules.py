"""Lets a session have its own number of rounds and its own pages in each."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import otree.checks
import otree.lookup
import otree.session
from otree.common import get_constants, get_models_module, get_pages_module
from otree.lookup import PageLookup
from otree.models import Session
from otree.views.abstract import FormPageOrInGameWaitPage
from sqlalchemy import Boolean

from llm_bots.checks import Config
from llm_bots.errors import LabError
from llm_bots.language import language_of, speak
from llm_bots.otree_internals.patching import Hook, around, replace
from llm_bots.settings.games import current_config, game, in_session


def page_classes(app: str) -> dict[str, Any]:
    """Gives the app's pages, by name."""
    return {page.__name__: page for page in get_pages_module(app).page_sequence}


def field_spans(app: str) -> dict[str, float]:
    """Gives each of the app's fields its largest value less its least or else infinity."""
    models = get_models_module(app)
    tables = (model.__table__ for model in (models.Player, models.Group, models.Subsession))
    columns = (c for table in tables for c in table.columns if hasattr(c, "form_props"))
    return {column.name: _span_of(column) for column in columns}


def _span_of(column: Any) -> float:
    low, high = (column.form_props.get(end) for end in ("min", "max"))
    if low is not None and high is not None:
        return float(high) - float(low)
    return 1 if isinstance(column.type, Boolean) else math.inf


def field_meanings(app: str) -> dict[str, str]:
    """Gives the `doc` or label that the app gives each field, by the column of oTree's export."""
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


def num_rounds(app: str, config: Config) -> int:
    if schedule := game(app).schedule:
        return len(schedule(config))
    with in_session(config):
        return int(get_constants(app).get_normalized("num_rounds"))


def rounds_of(app: str, config: Config) -> list[list[Any]]:
    """Gives the page classes of each round."""
    if schedule := game(app).schedule:
        classes = page_classes(app)
        return [[classes[name] for name in names] for names in schedule(config)]
    sequence = get_pages_module(app).page_sequence
    with in_session(config):
        return [_scheduled(sequence, config, n) for n in range(1, num_rounds(app, config) + 1)]


def is_scheduled(page: Any, config: Config, round_number: int) -> bool:
    """Asks the page if that round has it. One of oTree's own is in every round."""
    return not hasattr(page, "is_scheduled") or bool(page.is_scheduled(config, round_number))


def _scheduled(sequence: Sequence[Any], config: Config, round_number: int) -> list[Any]:
    pages, has_previous = [], False
    for page in sequence:
        may_follow = has_previous or not getattr(page, "goes_with_previous_page", False)
        has_previous = may_follow and is_scheduled(page, config, round_number)
        if has_previous:
            pages.append(page)
    return pages


def pages_of(config: Config) -> list[Any]:
    """Gives a session's page classes, in order."""
    rounds = (pages for app in config["app_sequence"] for pages in rounds_of(app, config))
    return [page for pages in rounds for page in pages]


@lru_cache(maxsize=256)
def _course_of(session_code: str) -> tuple[Config, dict[int, PageLookup]]:
    """Gives a session's config, and its pages by their index."""
    session: Any = Session.objects_get(code=session_code)
    lookups: dict[int, PageLookup] = {}
    for app in session.config["app_sequence"]:
        model = get_models_module(app).Subsession
        subsession_ids = dict(
            model.objects_filter(session=session).with_entities(model.round_number, model.id)
        )
        name_in_url = get_constants(app).get_normalized("name_in_url")
        for number, pages in enumerate(rounds_of(app, session.config), start=1):
            for page in pages:
                lookups[len(lookups) + 1] = PageLookup(
                    app, page, number, subsession_ids[number], name_in_url, session.id
                )
    return session.config, lookups


def _page_lookups(session_code: str) -> dict[int, PageLookup]:
    config, lookups = _course_of(session_code)
    current_config.set(config)  # oTree looks a page up before it runs any of the page's code
    speak(language_of(config))
    return lookups


def keep_extra_seats_to_their_game(is_extra: Callable[[Any], bool]) -> None:
    """Let the seats that a game adds skip the session's other apps, where they are no subjects."""

    @around(FormPageOrInGameWaitPage, "_is_displayed", Hook("Keeps extra seats to their game."))
    def is_displayed(original: Callable[[Any], Any], page: Any) -> Any:
        config = current_config.get() or page.session.config
        adding = [app for app in config["app_sequence"] if game(app).extra_seats]
        is_elsewhere = adding and page._lookup.app_name not in adding
        return not (is_elsewhere and is_extra(page.participant)) and original(page)


def enable() -> None:
    replace(
        otree.lookup, "_get_session_lookups", _page_lookups, Hook("Gives a session its own pages.")
    )
    for module in (otree.session, otree.checks):

        @around(module, "get_builtin_constant", Hook("Lets a session have its own rounds."))
        def constant(original: Callable[[str, str], Any], app: str, name: str) -> Any:
            try:
                return original(app, name)
            except LabError:  # oTree also checks and describes an app, with no session
                return 1
