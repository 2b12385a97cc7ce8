"""Lets a game that keeps its code in modules be written as oTree's manual shows.

The manual is about single-file apps. In any other, oTree ignores a function such as `offer_max`
that is not a method, and calls a page's hooks with no player.
"""

import inspect
import re
import sys
from types import ModuleType
from typing import Any

from otree import settings
from otree.common import get_constants, get_models_module, get_pages_module, is_noself

from llm_bots.errors import LabError
from llm_bots.otree_internals.hooks.schedules import page_classes
from llm_bots.otree_internals.pages import InAGame
from llm_bots.settings.games import PerSession, game, is_plain

_OF_A_FIELD = re.compile("(.+?)_(?:choices|min|max|error_message)")
_OF_A_SUBSESSION = ("creating_session", "group_by_arrival_time_method", "vars_for_admin_report")
_OF_A_PAGE = (
    *("is_displayed", "vars_for_template", "js_vars", "get_form_fields", "error_message"),
    *("get_timeout_seconds", "before_next_page", "app_after_this_page"),
)


def enable() -> None:
    for app in settings.OTREE_APPS:
        for page in page_classes(app).values():
            # oTree does this while it builds its routes, which seats do not need.
            page.is_noself = is_noself(app)
        if not is_plain(app):
            _adopt_pages(app)
            _count_scheduled_rounds(app)
            if not is_noself(app):
                _adopt_functions(app)


def _adopt_pages(app: str) -> None:
    """Make the pages that derive from oTree's own classes pages of the game."""
    # Parents go first, so that their children inherit it.
    for page in sorted(page_classes(app).values(), key=lambda page: len(page.__mro__)):
        if not issubclass(page, InAGame):
            page.__bases__ = (InAGame, *page.__bases__)
            page._has_static_hooks = is_noself(app) or not _has_methods(page)


def _has_methods(page: Any) -> bool:
    """Say whether the page's own hooks take `self`, as they did before oTree 5."""
    hooks = [getattr(page, name, None) for name in _OF_A_PAGE]
    own = [hook for hook in hooks if hook and not hook.__module__.startswith("otree.")]
    return any("self" in inspect.signature(hook).parameters for hook in own)


def _count_scheduled_rounds(app: str) -> None:
    """Let `C.NUM_ROUNDS` read as the length of the game's `schedule`, if it has one."""
    constants, schedule = get_constants(app), game(app).schedule
    for name in ("NUM_ROUNDS", "num_rounds"):
        if schedule and vars(constants).get(name) == 1:
            type.__setattr__(constants, name, PerSession(lambda config: len(schedule(config))))


def _adopt_functions(app: str) -> None:
    """Put the functions that oTree calls by their names where it looks for them."""
    models, pages = get_models_module(app), get_pages_module(app)
    modules = [models, pages, sys.modules.get(f"{app}.export")]
    for module in filter(None, modules):
        for name, function in list(vars(module).items()):
            for owner in _owners(name, models, pages) if inspect.isfunction(function) else ():
                if vars(owner).get(name, function) is not function:
                    raise LabError(
                        f"{app} defines {name} twice, in {function.__module__} and in "
                        f"{vars(owner)[name].__module__}. Keep one of them."
                    )
                setattr(owner, name, function)


def _owners(name: str, models: ModuleType, pages: ModuleType) -> list[Any]:
    if name.startswith("custom_export"):
        return [models]
    if name in _OF_A_SUBSESSION:
        return [models.Subsession]
    if of_a_field := _OF_A_FIELD.fullmatch(name):
        classes = (models.Player, models.Group)
        return [model for model in classes if of_a_field[1] in model.__table__.columns]
    return [
        models.Subsession if page.wait_for_all_groups else models.Group
        for page in pages.page_sequence
        if getattr(page, "after_all_players_arrive", None) == name
    ]
